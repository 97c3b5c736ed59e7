// Summarises a session from its signed steps. A signer can sign any text, so each detail's type is checked.
import { type JsonObject, listIn, objectIn, textIn } from '../../json.ts';
import { counted } from '../../text.ts';
import { type Change, GAPS, netChange } from './changes.ts';
import { decisionNamed } from './decision.ts';
import { type LastTest, lastTestOf } from './last-test.ts';
import { callAndOutcome, outcomeOf, type TimelineRow } from './timeline.ts';

const changesOf = ({ outcome }: TimelineRow): JsonObject => objectIn(outcome?.details?.changes);

const CHANGES: unknown[] = ['added', 'modified', 'deleted'] satisfies Change[];

export interface SessionFile {
  /** The folder that was watched. It is empty for a file that is known only because a tool named it. */
  root: string;
  path: string;
  /**
   * `temporary` means created and then deleted. `named` means that a tool was asked to change it, but the disk was not
   * checked.
   */
  change: Change | 'temporary' | 'named';
  /** Oldest first, each with what was recorded of its change. */
  edits: { call: TimelineRow; recorded: JsonObject }[];
}

/** The files that a tool was asked to change, and that are outside what the hook looked at. */
function namedFiles(call: TimelineRow): string[] {
  if (!outcomeOf(call) || outcomeOf(call) === 'failed') return [];
  const { root, gap } = changesOf(call);
  const normalised = (file: string): string => file.replaceAll('\\', '/').toLowerCase();
  const isWatched = (file: string): boolean =>
    !gap && textIn(root) !== '' && normalised(file).startsWith(`${normalised(textIn(root))}/`);
  return listIn(call.details?.files)
    .map(textIn)
    .filter((file) => !isWatched(file));
}

function changeOf(edits: SessionFile['edits']): SessionFile['change'] {
  const changes = edits.map(({ recorded }) => recorded.change).filter((change) => CHANGES.includes(change)) as Change[];
  const [first, last] = [changes[0], changes.at(-1)];
  return first && last ? (netChange(first, last) ?? 'temporary') : 'named';
}

export function sessionFiles(rows: TimelineRow[]): SessionFile[] {
  const files = new Map<string, Omit<SessionFile, 'change'>>();
  function add(root: string, path: string, call: TimelineRow, recorded: JsonObject): void {
    const whole = root ? `${root}/${path}` : path;
    const file = files.get(whole) ?? { root, path, edits: [] };
    if (file.edits.at(-1)?.call !== call) file.edits.push({ call, recorded });
    files.set(whole, root ? { ...file, root, path } : file);
  }
  // Calls that run side by side change files in the order in which they end.
  for (const call of rows.toSorted((a, b) => (a.outcome?.n ?? 0) - (b.outcome?.n ?? 0))) {
    const { root, files: changed } = changesOf(call);
    for (const file of listIn(changed).map(objectIn)) add(textIn(root), textIn(file.path), call, file);
    for (const file of namedFiles(call)) add('', file, call, {});
  }
  const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
  return sorted.map(([, file]) => ({ ...file, change: changeOf(file.edits) }));
}

const wasDenied = ({ details, outcome }: TimelineRow): boolean =>
  decisionNamed(details?.decision) === 'deny' && !outcome;

/** Why the list of files may be wrong, a sentence for each cause. */
export function doubtsAboutFiles(calls: TimelineRow[]): string[] {
  const doubts = new Map<string, number>();
  const note = (why: string): void => void doubts.set(why, (doubts.get(why) ?? 0) + 1);
  for (const call of calls) {
    const [{ gap, overlapped }, { details, outcome }] = [changesOf(call), call];
    const [, cause] = Object.entries(GAPS).find(([name]) => name === gap) ?? [];
    if (gap) note(`may have changed more: ${cause ?? GAPS.failed}`);
    if (overlapped) note("ran while another session was at work in the project, so a change may be that session's");
    if (outcome?.details?.unfinished === 'background') note('went on in the background, and may have changed more');
    if (details?.mayWrite && !outcome && decisionNamed(details.decision) === 'allow')
      note('never reported an end, and may have changed more');
  }
  const isLookedAt = calls.some((call) => changesOf(call).root !== undefined);
  const unwatched = !isLookedAt && calls.some((call) => objectIn(call.details?.arguments).command && outcomeOf(call));
  return [
    ...[...doubts].map(([why, count]) => `${counted(count, 'call')} ${why}.`),
    ...(unwatched
      ? ['The project was not looked at during any call, so what a command changed would not be listed.']
      : []),
  ];
}

/** Each branch that a call moved or deleted, with where it pointed first and last. */
export function movedRefs(calls: TimelineRow[]): { name: string; before: string; after: string }[] {
  const refs = new Map<string, { name: string; before: string; after: string }>();
  for (const ref of calls.flatMap((call) => listIn(changesOf(call).refs).map(objectIn))) {
    const name = textIn(ref.name);
    refs.set(name, { name, before: refs.get(name)?.before ?? textIn(ref.before), after: textIn(ref.after) });
  }
  return [...refs.values()].filter(({ before, after }) => before !== after);
}

export const lastTestIn = (calls: TimelineRow[]): LastTest | null => lastTestOf(calls.map(callAndOutcome));

const distinctTexts = (lists: unknown[]): string[] => [...new Set(lists.flatMap(listIn).map(textIn))].filter(Boolean);

/** The outside sources that a session read, and the hosts that its calls sent to or may have. */
export function outsideOf(calls: TimelineRow[]): { sources: string[]; sentTo: string[] } {
  const mayHaveRun = (call: TimelineRow): boolean =>
    !wasDenied(call) && (decisionNamed(call.details?.decision) !== 'ask' || Boolean(call.outcome));
  return {
    sources: distinctTexts(calls.map(({ outcome }) => outcome?.details?.sources)),
    sentTo: distinctTexts(calls.filter(mayHaveRun).map(({ details }) => details?.sentTo)),
  };
}

/** `asked`, `denied`, `failed` and `files` count only what is shown. */
export type SessionCounts = Record<
  'calls' | 'asked' | 'denied' | 'failed' | 'files' | 'withheld' | 'erased' | 'confined',
  number
>;

export function countsOf(rows: TimelineRow[]): SessionCounts {
  const calls = rows.filter(({ type }) => type === 'call');
  const count = (fits: (call: TimelineRow) => unknown): number => calls.filter(fits).length;
  return {
    calls: calls.length,
    asked: count(({ details }) => decisionNamed(details?.decision) === 'ask'),
    denied: count(({ details }) => decisionNamed(details?.decision) === 'deny'),
    failed: count((call) => outcomeOf(call) === 'failed'),
    files: sessionFiles(calls).filter(({ change }) => change !== 'temporary').length,
    withheld: count(({ state }) => state === 'withheld'),
    erased: count(({ state }) => state === 'erased'),
    confined: count(({ confined }) => confined),
  };
}
