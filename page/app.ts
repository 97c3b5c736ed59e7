// The page's controls. Any change takes the old verdict down at once, and starts the check again.
import { isDigest } from '../shared/crypto.ts';
import { checkSize } from '../shared/limits.ts';
import { publicKeyFrom } from '../shared/signer.ts';
import { textToBytes } from '../shared/text.ts';
import { fill, html } from './dom.ts';
import type { Given } from './inspect.ts';
import { findingView, problemView, type Shown } from './views/verdict.ts';
import { createChecker, messageOf } from './worker.ts';

type Role = 'document' | 'proof';

/** A file stands as its name alone while it is being read, or with a problem if it cannot be. */
type Slot = Pick<Given, 'name'> & Partial<Given> & { problem?: string };

const BAD_PIN = 'The signer to pin is not an Ed25519 public key. Give a did:key, 64 hex digits, base64 or PEM.';
const NO_FILE = { document: '', proof: 'For a report, an old checkpoint.' };

const byId = <E extends HTMLElement>(id: string): E => document.getElementById(id) as E;

/** Evidence may also be pinned by a key's fingerprint. */
const isPin = (text: string): boolean => publicKeyFrom(text) !== undefined || isDigest(text.toLowerCase());

const isRead = (slot: Slot): slot is Given => slot.bytes !== undefined;

async function contentOf(file: File): Promise<Partial<Slot>> {
  try {
    checkSize(file.size, file.name);
    return { bytes: new Uint8Array(await file.arrayBuffer()) };
  } catch (error) {
    return {
      problem: error instanceof DOMException ? `${file.name} cannot be read. Choose a file.` : messageOf(error),
    };
  }
}

export function startPage(script: string): void {
  const checker = createChecker(script);
  const slots: Partial<Record<Role, Slot>> = {};
  const [signer, text] = [byId<HTMLInputElement>('signer'), byId<HTMLTextAreaElement>('text')];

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
    const problem = badPin ? BAD_PIN : (given?.problem ?? proof?.problem);
    if (problem) show(problemView(problem));
    else if (!given) show({ spoken: '' });
    else {
      const bar = html('progress', { 'aria-label': 'Progress' });
      show({ spoken: 'Checking.', view: html('div', { class: 'card busy' }, 'Checking every signature…', bar) });
      if (!isRead(given) || (proof && !isRead(proof))) return;
      checker.start({ document: given, proof, signer: pin }, (news) => {
        if ('shareDone' in news) bar.value = news.shareDone;
        else show('error' in news ? problemView(news.error) : findingView(news.finding));
      });
    }
  }

  function put(role: Role, slot: Slot | undefined): void {
    slots[role] = slot;
    fill(byId(`${role}-name`), slot?.name ?? NO_FILE[role]);
    if (role === 'document') byId('handed-over').hidden = true;
    byId('proof-remove').hidden = !slots.proof;
    if (slots.document) document.body.classList.add('started');
    check();
  }

  function putText(name: string, content: string): void {
    put('document', content.trim() ? { name, bytes: textToBytes(content) } : undefined);
  }

  async function putFiles(role: Role, [file, another]: File[]): Promise<void> {
    if (!file) return;
    if (another) return put(role, { name: '', problem: 'Give one file at a time. A proof has its own place.' });
    const reading = { name: file.name };
    if (role === 'document') text.value = '';
    put(role, reading);
    const content = await contentOf(file);
    if (slots[role] === reading) put(role, { ...reading, ...content });
  }

  for (const role of ['document', 'proof'] as const) {
    const input = byId<HTMLInputElement>(`${role}-file`);
    byId(`${role}-choose`).addEventListener('click', () => input.click());
    input.addEventListener('change', () => {
      void putFiles(role, [...(input.files ?? [])]);
      // The same file, chosen again after an edit, must be read again.
      input.value = '';
    });
    put(role, undefined);
  }
  byId('proof-remove').addEventListener('click', () => {
    put('proof', undefined);
    byId('proof-choose').focus();
  });
  byId('paste-open').addEventListener('click', () => {
    const opening = byId('paste').hidden;
    byId('paste').hidden = !opening;
    byId('paste-open').setAttribute('aria-expanded', String(opening));
    if (opening) text.focus();
  });
  signer.addEventListener('input', check);
  text.addEventListener('input', () => putText('The pasted text', text.value));

  /** Text that is meant for a field is left to that field. */
  function receive(event: Event, data: DataTransfer | null, role: Role): void {
    const files = [...(data?.files ?? [])];
    if (files.length === 0 && (event.target instanceof HTMLInputElement || event.target === text)) return;
    event.preventDefault();
    const content = data?.getData('text/plain');
    if (files.length > 0) void putFiles(role, files);
    else if (content) {
      if (role === 'document') text.value = '';
      put(role, { name: 'The pasted text', bytes: textToBytes(content) });
    }
  }
  const roleAt = ({ target }: Event): Role => (byId('proof-zone').contains(target as Node) ? 'proof' : 'document');
  document.addEventListener('paste', (event) => receive(event, event.clipboardData, 'document'));
  document.addEventListener('dragover', (event) => {
    event.preventDefault();
    document.body.dataset.dropping = roleAt(event);
  });
  document.addEventListener('dragleave', () => delete document.body.dataset.dropping);
  document.addEventListener('drop', (event) => {
    delete document.body.dataset.dropping;
    receive(event, event.dataTransfer, roleAt(event));
  });

  const report = byId('report').textContent;
  if (!report) return;
  putText('The report in this page', report);
  byId('handed-over').hidden = false;
}
