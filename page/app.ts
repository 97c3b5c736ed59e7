// The page's controls. Any change takes the old verdict down at once, and starts the check again.
import { isDigest } from '../shared/crypto.ts';
import { DOCUMENT_KINDS } from '../shared/formats/registry.ts';
import { checkSize } from '../shared/limits.ts';
import { publicKeyFrom } from '../shared/signer.ts';
import { textToBytes } from '../shared/text.ts';
import { fill, html, printWholeLists } from './dom.ts';
import { forgetFilters } from './filters.ts';
import { type Given, looksLike } from './inspect.ts';
import { findingView, problemView, type Shown } from './views/verdict.ts';
import { createChecker, messageOf } from './worker.ts';

const ROLES = ['document', 'proof'] as const;
type Role = (typeof ROLES)[number];

/** A file that cannot be read has a problem in place of its bytes. */
type Slot = Pick<Given, 'name'> & Partial<Given> & { problem?: string };

const BAD_PIN = 'The signer to pin is not an Ed25519 public key. Give a did:key, 64 hex digits, base64 or PEM.';
const SEVERAL_FILES = 'Give one file at a time. A proof has its own place.';
const NO_FILE = { document: '', proof: 'For a report, an old checkpoint.' };
const NO_TRUST = "A key history, a team's trust file, or a witness policy.";

const byId = <E extends HTMLElement>(id: string): E => document.getElementById(id) as E;

/** Evidence may also be pinned by a key's fingerprint. */
const isPin = (text: string): boolean => publicKeyFrom(text) !== undefined || isDigest(text.toLowerCase());

const isRead = (slot: Slot | undefined): slot is Given => slot?.bytes !== undefined;

async function slotOf(files: File[]): Promise<Slot> {
  if (files.length > 1) return { name: '', problem: SEVERAL_FILES };
  const file = files[0] as File;
  const { name } = file;
  try {
    checkSize(file.size, name);
    return { name, bytes: new Uint8Array(await file.arrayBuffer()) };
  } catch (error) {
    const problem = error instanceof DOMException ? `${name} cannot be read. Choose a file.` : messageOf(error);
    return { name, problem };
  }
}

const pasted = (content: string): Slot => ({ name: 'The pasted text', bytes: textToBytes(content) });

export function startPage(script: string): void {
  const checker = createChecker(script);
  const slots: Partial<Record<Role, Slot>> = {};
  /** What the reader trusts stays while documents come and go. */
  let trust: Slot[] = [];
  const [signer, text] = [byId<HTMLInputElement>('signer'), byId<HTMLTextAreaElement>('text')];
  const kind = byId<HTMLSelectElement>('kind');
  /** Files are put in the order given, and nothing is checked until all of them have been read. */
  let [arrivals, waiting] = [Promise.resolve(), 0];

  function show({ spoken, view }: Shown): void {
    fill(byId('status'), spoken);
    fill(byId('result'), view);
  }

  function check(): void {
    checker.stop();
    const pin = signer.value.trim() || undefined;
    const badPin = pin !== undefined && !isPin(pin);
    signer.setAttribute('aria-invalid', String(badPin));
    const { document: given, proof } = slots;
    const problem = badPin ? BAD_PIN : [given, proof, ...trust].find((slot) => slot?.problem)?.problem;
    const bar = html('progress', { 'aria-label': 'Progress' });
    const busy = { spoken: 'Checking.', view: html('div', { class: 'card busy' }, 'Checking every signature…', bar) };
    if (waiting > 0) show(busy);
    else if (problem) show(problemView(problem));
    else if (!isRead(given)) show({ spoken: '' });
    else {
      show(busy);
      const demands = { signer: pin, kind: kind.value || undefined, trust: trust.filter(isRead) };
      checker.start({ document: given, proof: isRead(proof) ? proof : undefined, ...demands }, (news) => {
        if ('shareDone' in news) bar.value = news.shareDone;
        else show('error' in news ? problemView(news.error) : findingView(news.finding));
      });
    }
  }

  function put(role: Role, slot: Slot | undefined): void {
    if (role === 'document') {
      // A proof is about one document. One that was given first waits for its own.
      if (slots.document) slots.proof = undefined;
      forgetFilters();
      document.body.classList.remove('own-session');
      byId('handed-over').hidden = true;
    }
    slots[role] = slot;
    for (const each of ROLES) fill(byId(`${each}-name`), slots[each]?.name ?? NO_FILE[each]);
    byId('proof-remove').hidden = !slots.proof;
    if (slots.document) document.body.classList.add('started');
    check();
  }

  /** A checkpoint that lands on a report is meant to be compared with it, and its own verdict would mislead. */
  function roleOf(slot: Slot): Role {
    const loaded = slots.document;
    const compares =
      isRead(slot) && isRead(loaded) && looksLike('checkpoint', slot) && looksLike('ledger-report', loaded);
    return compares ? 'proof' : 'document';
  }

  function inTurn<Arrived>(arriving: Arrived | Promise<Arrived>, take: (arrived: Arrived) => void): void {
    waiting++;
    check();
    arrivals = arrivals.then(async () => {
      const arrived = await arriving;
      waiting--;
      take(arrived);
    });
  }

  /** With no role given, what arrives decides. */
  function accept(arriving: Slot | Promise<Slot>, given?: Role): void {
    inTurn(arriving, (slot) => {
      const role = given ?? roleOf(slot);
      if (role === 'document') text.value = '';
      put(role, slot);
    });
  }

  for (const role of ROLES) {
    const input = byId<HTMLInputElement>(`${role}-file`);
    byId(`${role}-choose`).addEventListener('click', () => input.click());
    input.addEventListener('change', () => {
      if (input.files?.length) accept(slotOf([...input.files]), role);
      // The same file, chosen again after an edit, must be read again.
      input.value = '';
    });
    put(role, undefined);
  }
  byId('proof-remove').addEventListener('click', () => {
    put('proof', undefined);
    byId('proof-choose').focus();
  });
  function putTrust(files: Slot[]): void {
    trust = files;
    fill(byId('trust-name'), trust.map(({ name }) => name).join(', ') || NO_TRUST);
    byId('trust-remove').hidden = trust.length === 0;
    check();
  }
  function addTrust(files: File[]): void {
    inTurn(Promise.all(files.map((file) => slotOf([file]))), (added) => putTrust([...trust, ...added]));
  }
  const trustInput = byId<HTMLInputElement>('trust-file');
  byId('trust-choose').addEventListener('click', () => trustInput.click());
  trustInput.addEventListener('change', () => {
    addTrust([...(trustInput.files ?? [])]);
    trustInput.value = '';
  });
  byId('trust-remove').addEventListener('click', () => {
    putTrust([]);
    byId('trust-choose').focus();
  });
  putTrust([]);
  byId('paste-open').addEventListener('click', () => {
    const opening = byId('paste').hidden;
    byId('paste').hidden = !opening;
    byId('paste-open').setAttribute('aria-expanded', String(opening));
    if (opening) text.focus();
  });
  printWholeLists();
  signer.addEventListener('input', check);
  kind.append(...DOCUMENT_KINDS.toSorted().map((name) => html('option', {}, name)));
  kind.addEventListener('change', check);
  text.addEventListener('input', () => put('document', text.value.trim() ? pasted(text.value) : undefined));

  document.addEventListener('paste', (event) => {
    const files = [...(event.clipboardData?.files ?? [])];
    const content = event.clipboardData?.getData('text/plain');
    // Text that is meant for a field is left to that field.
    if (files.length === 0 && (!content || event.target === signer || event.target === text)) return;
    event.preventDefault();
    accept(files.length > 0 ? slotOf(files) : pasted(content as string));
  });

  // Only files are taken. Text is dragged by accident, while selecting it, so it can go nowhere but into the pin.
  const zoneOf = ({ target }: Event): 'proof' | 'trust' | undefined =>
    (['proof', 'trust'] as const).find((zone) => byId(`${zone}-zone`).contains(target as Node));
  document.addEventListener('dragover', (event) => {
    event.preventDefault();
    if (!event.dataTransfer?.types.includes('Files')) return;
    document.body.dataset.dropping = zoneOf(event) ?? 'document';
  });
  document.addEventListener('dragleave', () => delete document.body.dataset.dropping);
  document.addEventListener('drop', (event) => {
    delete document.body.dataset.dropping;
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length > 0 || event.target !== signer) event.preventDefault();
    if (files.length === 0) return;
    const zone = zoneOf(event);
    if (zone === 'trust') addTrust(files);
    else accept(slotOf(files), zone);
  });

  const report = byId('report').textContent;
  if (!report?.trim()) return;
  const own = { name: 'The report in this page', bytes: textToBytes(report) };
  put('document', own);
  document.body.classList.toggle('own-session', looksLike('session-report', own));
  byId('handed-over').hidden = false;
}
