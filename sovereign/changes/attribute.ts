// Decides which of the changes that were found during a call are that call's, and whose work each file then is.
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
  /** The file that the call moved or copied here. */
  source?: Entry | undefined;
  /** It is older than the call, and comes from nowhere that is watched. */
  movedIn?: true | undefined;
}

export interface Ending {
  endedAt: number;
  /** As the client measured it, without the time that a question waited for its answer. */
  durationMs?: number | undefined;
  /** The calls that other sessions have under way. */
  rivals: OpenCall[];
}

const isEarlier = (time: number, than: number): boolean => time < than - tickOf(time);

export function claimsOf({ root, state }: Project, call: OpenCall, { endedAt, durationMs, rivals }: Ending): Claim[] {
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

  /** For a file that has gone, the last change to the nearest folder that has not. */
  const changedAt = (name: string): number => statsOf(name)?.ctimeMs ?? (name ? changedAt(parentOf(name)) : endedAt);

  return found.flatMap((claim): Claim[] => {
    const { name, before, after } = claim;
    if (!call.named.includes(name)) {
      if ((before ?? after)?.despiteRules === 'named') return [];
      if (!names(call, name) && rivals.some((rival) => rival.named.includes(name))) return [];
    }
    const stats = after && after.ino !== before?.ino ? statsOf(name) : undefined;
    const isOld = stats !== undefined && isEarlier(stats.birthtimeMs || stats.mtimeMs, call.startedAt);
    const source = isOld ? replaced.get(stats.ino) : undefined;
    if (source) return [{ ...claim, source }];
    // The person went on working while the call waited for their answer.
    if (changedAt(name) < ranFrom) return [];
    if (!isOld) return [claim];
    // A file that was there all along has only come into view.
    const wasHidden = !before && !call.named.includes(name) && (rulesChanged || after?.despiteRules);
    return wasHidden ? [] : [{ ...claim, movedIn: true }];
  });
}

/** Git's names for what a file has held, back to the last time that anyone else wrote it. Undefined if nobody has. */
function pastOf({ own, blob, converted }: Entry, session: string): string[] | undefined {
  const now = [blob, converted].filter((name) => name !== undefined);
  if (own?.session !== session) return now;
  return own.past && [...own.past.slice(0, 2), ...[...own.past.slice(2), ...now].slice(-LONGEST_PAST)];
}

/**
 * The files that are now the session's own work, each with its new entry. A file that holds something of the person's
 * keeps a `past`, and counts as the session's only once some part of that past is found to be committed.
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
  // A file that went without a trace may have been rewritten into any of the others.
  const sources = new Set(claims.map(({ source }) => source));
  const vanished = claims.flatMap(({ before, after }) =>
    before && !after && !sources.has(before) && !hashes.has(before.hash ?? '') && pastOf(before, session) ? before : [],
  );

  return claims.flatMap(({ name, before, after, source, movedIn }): [string, Entry][] => {
    if (after?.heldBy !== 'store' || movedIn) return [];
    const origin = source ?? originals.get(after.hash);
    // A move from another disk makes a new file, but keeps its time.
    if (!origin && !before && isEarlier(after.mtime, startedAt)) return [];
    const parts = new Set([before, origin, ...(origin ? [] : vanished.slice(0, 2))]);
    const pasts = [...parts].map((part) => part && pastOf(part, session)).filter((past) => past !== undefined);
    return pasts.length > 1 ? [] : [[name, { ...after, own: { session, past: pasts[0] } }]];
  });
}
