// The page's controls. Any change removes the old verdict at once and starts the check again.
import { SESSION_REPORT } from '../shared/formats/account/report.ts';
import { isPin, pinIn } from '../shared/formats/pin.ts';
import { textToBytes } from '../shared/text.ts';
import { listenForArrivals } from './arrivals.ts';
import { roleOf, type Unusable } from './companions.ts';
import { type Desk, isRead, type Slot, slotAt, withArrival, withDocument, withoutSlot, type Zone } from './desk.ts';
import { button, byId, fill, html, printWholeLists } from './dom.ts';
import { forgetFilters } from './filters.ts';
import { KIND_NAMES } from './kinds.ts';
import { findingView, problemView, type Shown } from './views/verdict.ts';
import { createChecker, type News } from './worker.ts';

const BAD_PIN =
  'The signer to pin is not a whole Ed25519 public key. Check it for a missing or mistyped character. ' +
  'It may be a did:key, 64 hex digits, base64 or PEM.';
const NO_PROOF = 'For a ledger report, an old checkpoint.';
const NO_TRUST = "A key history, a team's trust file, or a witness policy.";

export function startPage(script: string): void {
  byId('incomplete').remove();
  const checker = createChecker(script);
  const [signer, kind] = [byId<HTMLInputElement>('signer'), byId<HTMLSelectElement>('kind')];
  const usualTitle = document.title;
  let desk: Desk = { trust: [] };
  /** The banner's notice that the document or the pin has just been replaced. */
  let change: string | undefined;
  let hasFailed = false;
  /** Whether to scroll the next verdict into view, because the reader has just added something. */
  let shouldScroll = false;
  /** Files are added in the order given, and nothing is checked until all of them have been read. */
  let [arrivals, waiting] = [Promise.resolve(), 0];

  function show({ spoken, view, title }: Shown): void {
    fill(byId('status'), spoken);
    fill(byId('result'), view);
    document.title = title ?? usualTitle;
    const banner = document.querySelector('.verdict');
    if (!banner || !shouldScroll) return;
    shouldScroll = false;
    banner.querySelector('h2')?.scrollIntoView({ block: 'nearest' });
  }

  function actionsFor({ place }: Pick<Unusable, 'place'>): HTMLElement[] {
    const slot = slotAt(desk, place) as Slot;
    const rest = withoutSlot(desk, place);
    return [
      button(`Remove ${slot.name}`, () => setDesk(rest)),
      button(`Check ${slot.name} by itself`, () => setDesk(withDocument(rest, slot))),
    ];
  }

  function onResult(news: Exclude<News, { shareDone: number }>): void {
    const frame = { name: desk.document?.name, change };
    const finding = 'finding' in news ? news.finding : undefined;
    hasFailed = finding?.verdict.ok === false;
    if ('error' in news) show(problemView(news.error, frame));
    else show(findingView(news.finding, { ...frame, actions: finding?.unusable.flatMap(actionsFor) ?? [] }));
  }

  function check(): void {
    checker.stop();
    const typed = signer.value.trim();
    const pin = typed ? (pinIn(typed) ?? typed) : undefined;
    const badPin = pin !== undefined && !isPin(pin);
    signer.setAttribute('aria-invalid', String(badPin));
    const { document: given, proof, trust } = desk;
    const problem = badPin ? BAD_PIN : [given, proof, ...trust].find((slot) => slot?.problem)?.problem;
    const bar = html('progress', { 'aria-label': 'Progress' });
    const busy = { spoken: 'Checking.', view: html('div', { class: 'card busy' }, 'Checking every signature…', bar) };
    if (waiting > 0) show(busy);
    else if (problem) onResult({ error: problem });
    else if (!isRead(given)) show({ spoken: '' });
    else {
      show(busy);
      const demands = { signer: pin, kind: kind.value || undefined, trust: trust.filter(isRead) };
      checker.start({ document: given, proof: isRead(proof) ? proof : undefined, ...demands }, (news) => {
        if ('shareDone' in news) bar.value = news.shareDone;
        else onResult(news);
      });
    }
  }

  function setDesk(next: Desk): void {
    const old = desk.document;
    desk = next;
    if (next.document !== old) {
      forgetFilters();
      document.body.classList.remove('own-session');
      document.body.classList.add('started');
      byId('handed-over').hidden = true;
      change = old && `This is another document. It replaced ${old.name}${hasFailed ? ', which does not verify' : ''}.`;
      hasFailed = false;
    }
    fill(byId('document-name'), next.document?.name);
    fill(byId('proof-name'), next.proof?.name ?? NO_PROOF);
    fill(byId('trust-name'), next.trust.map(({ name }) => name).join(', ') || NO_TRUST);
    byId('proof-remove').hidden = !next.proof;
    byId('trust-remove').hidden = next.trust.length === 0;
    check();
  }

  function receive(arriving: Slot[] | Promise<Slot[]>, zone?: Zone): void {
    waiting++;
    check();
    arrivals = arrivals.then(async () => {
      const slots = await arriving;
      waiting--;
      shouldScroll = true;
      // Add the document first, so that the files which came with it apply to it.
      const documents = zone ? [] : slots.filter((slot) => !isRead(slot) || !roleOf(slot));
      const several = { name: 'several files', problem: 'Give one document at a time.' };
      const inOrder = documents.length > 1 ? [several] : [...new Set([...documents, ...slots])];
      setDesk(inOrder.reduce((laid, slot) => withArrival(laid, slot, zone), desk));
    });
  }

  /** Only pasted text can become the pin. If a file could, its sender would choose whom the reader trusts. */
  function receiveText(content: string): void {
    const pin = pinIn(content);
    if (pin === undefined) {
      receive([{ name: 'the pasted text', bytes: textToBytes(content) }]);
      return;
    }
    const old = signer.value.trim();
    change = `What you pasted is now the pinned signer${old && old !== pin ? `, in place of ${old}` : ''}.`;
    signer.value = pin;
    shouldScroll = true;
    check();
  }

  listenForArrivals({ files: receive, text: receiveText });
  byId('proof-remove').addEventListener('click', () => {
    setDesk({ ...desk, proof: undefined });
    byId('proof-choose').focus();
  });
  byId('trust-remove').addEventListener('click', () => {
    setDesk({ ...desk, trust: [] });
    byId('trust-choose').focus();
  });
  signer.addEventListener('input', () => {
    change = undefined;
    shouldScroll = isPin(pinIn(signer.value) ?? '');
    check();
  });
  kind.append(...Object.entries(KIND_NAMES).map(([value, name]) => html('option', { value }, name)));
  kind.addEventListener('change', check);
  printWholeLists();

  const report = byId('report').textContent?.trim();
  setDesk(report ? withDocument(desk, { name: 'the report in this page', bytes: textToBytes(report) }) : desk);
  document.body.classList.toggle('own-session', Boolean(report?.slice(0, 100).includes(SESSION_REPORT)));
  byId('handed-over').hidden = !report;
}
