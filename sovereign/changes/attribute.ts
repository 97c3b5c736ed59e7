// Decides which of the changes found during a call were made by that call, and which files are then the session's own
// work.
import { type Entry, isSame, isUnder, parentOf, statsReader, tickOf } from './entry.ts';
import { isRuleFile } from './ignores.ts';
import type { Project } from './look.ts';
import type { OpenCall } from './state.ts';

/** How long a client may take to report a call's end. */
const REPORT_MS = 5000;
const LONGEST_PAST = 50;

export interface Claim {
  name: string;
  before: Entry | undefined;
  after: Entry | undefined;
  /** The file's entry under its old name, if the call moved it here. */
  source?: Entry | undefined;
  /** The file is older than the call, and was moved in from a place that is not watched. */
  movedIn?: true | undefined;
}

export interface Ending {
  endedAt: number;
  /** How long the call ran, as the client measured it. This leaves out any wait for the person's approval. */
  durationMs?: number | undefined;
  /** The calls that other sessions have under way. */
  concurrentCalls: OpenCall[];
}

const isEarlier = (time: number, than: number): boolean => time < than - tickOf(time);

export function claimsOf(
  { root, state }: Project,
  call: OpenCall,
  { endedAt, durationMs, concurrentCalls }: Ending,
): Claim[] {
  const statsOf = statsReader(root);
  const names = ({ named }: OpenCall, name: string): boolean => named.some((place) => isUnder(name, place));
  const found = call.before
    .map(([name, before]): Claim => ({ name, before: before ?? undefined, after: state.entries.get(name) }))
    .filter(({ before, after }) => !isSame(before, after));
  const replaced = new Map(
    found.flatMap(({ before, after }) => (before && before.ino !== after?.ino ? [[before.ino, before]] : [])),
  );
  const rulesChanged = found.some(({ name }) => isRuleFile(name));
  const ranFrom = durationMs === undefined ? 0 : endedAt - durationMs - REPORT_MS;

  /** When a file last changed. For a deleted file, this uses the nearest folder above it that still exists. */
  const changedAt = (name: string): number => statsOf(name)?.ctimeMs ?? (name ? changedAt(parentOf(name)) : endedAt);

  return found.flatMap((claim): Claim[] => {
    const { name, before, after } = claim;
    if (!call.named.includes(name)) {
      if ((before ?? after)?.despiteRules === 'named') return [];
      if (!names(call, name) && concurrentCalls.some((concurrent) => concurrent.named.includes(name))) return [];
    }
    const stats = after && after.ino !== before?.ino ? statsOf(name) : undefined;
    const isOld = stats !== undefined && isEarlier(stats.birthtimeMs || stats.mtimeMs, call.startedAt);
    const source = isOld ? replaced.get(stats.ino) : undefined;
    if (source) return [{ ...claim, source }];
    // The file changed before the call began to run, so the person edited it while the call waited for approval.
    if (changedAt(name) < ranFrom) return [];
    if (!isOld) return [claim];
    // An old file that used to be ignored is not a change. It is only being seen for the first time.
    const wasHidden = !before && !call.named.includes(name) && (rulesChanged || after?.despiteRules);
    return wasHidden ? [] : [{ ...claim, movedIn: true }];
  });
}

/**
 * The git blob ids of a file's versions, back to the last one that someone other than this session wrote. Returns
 * undefined if only this session has ever written the file.
 */
function pastOf({ own, blob, converted }: Entry, session: string): string[] | undefined {
  const now = [blob, converted].filter((name) => name !== undefined);
  if (own?.session !== session) return now;
  return own.past && [...own.past.slice(0, 2), ...[...own.past.slice(2), ...now].slice(-LONGEST_PAST)];
}

/**
 * Returns the new entry of each file that is now the session's own work. If a file contains anything that the person
 * wrote, its entry keeps a `past`. Such a file counts as the session's only if one of those past versions is committed.
 */
export function ownWork({ state }: Project, { session, startedAt }: OpenCall, claims: Claim[]): [string, Entry][] {
  const hashes = new Set(claims.flatMap(({ after }) => (after?.size && after.hash) || []));
  const changed = new Set(claims.map(({ name }) => name));
  const originals = new Map<string | undefined, Entry>();
  const addOriginal = (entry?: Entry): unknown =>
    entry?.hash && hashes.has(entry.hash) && pastOf(entry, session) && originals.set(entry.hash, entry);
  if (claims.some(({ before }) => !before))
    for (const [name, entry] of state.entries) if (!changed.has(name)) addOriginal(entry);
  for (const { before } of claims) addOriginal(before);
  // If a file was deleted and its content is found nowhere else, the call may have edited it into any of the other
  // files.
  const sources = new Set(claims.map(({ source }) => source));
  const vanished = claims.flatMap(({ before, after }) =>
    before && !after && !sources.has(before) && !hashes.has(before.hash ?? '') && pastOf(before, session) ? before : [],
  );

  return claims.flatMap(({ name, before, after, source, movedIn }): [string, Entry][] => {
    if (after?.heldBy !== 'store' || movedIn) return [];
    const origin = source ?? originals.get(after.hash);
    // A file that is moved from another disk gets a new inode, but keeps its old modification time.
    if (!origin && !before && isEarlier(after.mtime, startedAt)) return [];
    const parts = new Set([before, origin, ...(origin ? [] : vanished.slice(0, 2))]);
    const pasts = [...parts].map((part) => part && pastOf(part, session)).filter((past) => past !== undefined);
    return pasts.length > 1 ? [] : [[name, { ...after, own: { session, past: pasts[0] } }]];
  });
}
