// A ledger report: the newest lines of a ledger, with what ties them to the rest. docs/report.md gives the format.
import { hex } from '@scure/base';
import { isObject, type JsonObject, sameJson } from '../../json.ts';
import { didOf, pinnedKey, publicKeyFrom, tryBase64 } from '../../signer.ts';
import { verifyKeyRecord } from '../city/record.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { noteIn, openCheckpoint } from './checkpoint.ts';
import { type Entry, entrySigned, parseEntry } from './entry.ts';
import { addLeaf, type Frontier, type Hash, leafHash, rootOf, sameHash } from './merkle.ts';

export const LEDGER_REPORT = 'sovereign-suite.ledger-report/1';

export const REPORT_PROVES =
  'The signer signed these entries in this order, with none between them left out. ' +
  'It does not show that there are no later ones, or that the signer keeps only one ledger.';

export interface LedgerReport {
  kind: typeof LEDGER_REPORT;
  signer: string;
  /** How many older entries are left out, and the roots of their perfect subtrees, in base64. */
  omitted: number;
  peaks: string[];
  entries: string[];
  checkpoint?: string;
  /** Why there is none. Nothing signs this, so it can only ever make a verdict worse. */
  noCheckpoint?: 'locked' | 'ledger_damaged';
  /** The head key, which names the pages that were walked, and its record. */
  head?: { key: JsonObject; vta: object };
}

export interface ReportOptions extends VerifyOptions {
  /** A checkpoint that was kept from earlier, which the report's ledger must extend. */
  since?: unknown;
  /** Told of each entry once it has passed. */
  onEntry?(entry: Entry, shareDone: number): void;
}

export interface ReportVerdict extends Verdict {
  omitted?: number;
  /** How many entries the report holds, good or bad. */
  entries?: number;
  /** The number in the ledger of the first entry that is bad or missing. */
  firstBad?: number;
  /** Whether a signed checkpoint ends at the last entry. Without one, the end could have been cut off. */
  checkpointed?: boolean;
  /** The size of the earlier checkpoint. */
  sinceSize?: number;
}

interface Fault {
  why: string;
  firstBad?: number;
}

/** A tree has one peak for each bit of its size. The first entry's signed root then vouches for them. */
function treeBefore({ omitted, peaks }: JsonObject): Frontier | undefined {
  if (typeof omitted !== 'number' || !Number.isSafeInteger(omitted) || omitted < 0) return undefined;
  if (!Array.isArray(peaks) || peaks.length !== omitted.toString(2).replaceAll('0', '').length) return undefined;
  const hashes = peaks.map(tryBase64);
  return hashes.every((hash): hash is Hash => hash?.length === 32) ? { size: omitted, peaks: hashes } : undefined;
}

/** What is wrong with a signed entry's place. */
function linkFault(entry: Entry, { last, leaf }: Followed, tree: Frontier): string | undefined {
  if (entry.bare) return last && !last.bare ? 'is a bare record, added by another signer' : undefined;
  if (entry.seq !== tree.size + 1) return `is missing: entry ${entry.seq} stands in its place`;
  const follows = (leaf === undefined || entry.prev === leaf) && entry.root === hex.encode(rootOf(tree));
  return follows ? undefined : 'does not follow the lines before it: one was changed';
}

interface Followed {
  fault?: Fault;
  last?: Entry;
  /** What the next entry's `prev` must be. Unknown after omitted entries, where `root` alone makes the link. */
  leaf?: string | null;
  lastKey?: Entry;
  /** The first bare record whose `prior` is not the one before it. */
  unchained?: number;
  rootThen?: Hash;
}

/** Checks each line and adds it to `tree`, up to the first bad one. The root is noted at the size `rootAt`. */
function follow(lines: unknown[], tree: Frontier, key: string, rootAt: number, { onEntry }: ReportOptions): Followed {
  const found: Followed = { rootThen: rootAt === tree.size ? rootOf(tree) : undefined };
  if (tree.size === 0) found.leaf = null;
  for (const [index, line] of lines.entries()) {
    const seq = tree.size + 1;
    const bad = (why: string): Followed => ({ fault: { why: `Entry ${seq} ${why}.`, firstBad: seq } });
    const entry = typeof line === 'string' ? parseEntry(line, seq) : undefined;
    if (typeof line !== 'string' || !entry) return bad('cannot be read, or is from a newer release');
    if (!entrySigned(line, entry, key)) return bad("was changed, or is another key's: its signature does not hold");
    const misplaced = linkFault(entry, found, tree);
    if (misplaced) return bad(misplaced);
    if (entry.bare && found.last && entry.record.prior !== found.last.record.kappa) found.unchained ??= seq;
    const leaf = leafHash(line);
    addLeaf(tree, leaf);
    found.leaf = hex.encode(leaf);
    if (seq === rootAt) found.rootThen = rootOf(tree);
    if (entry.kind === 'key') found.lastKey = entry;
    found.last = entry;
    onEntry?.(entry, (index + 1) / lines.length);
  }
  return found;
}

function endFault(report: JsonObject, tree: Frontier, key: string, { last, unchained }: Followed): Fault | undefined {
  if (report.noCheckpoint === 'ledger_damaged') {
    return { why: 'The Swordsman found the ledger damaged or cut short. Its owner should run "swordsman verify".' };
  }
  if (report.checkpoint === undefined) {
    if (!last) return { why: 'The report holds nothing that is signed.' };
    // No root covers these records, so only `prior` orders them.
    if (!last.bare || !unchained) return undefined;
    return { why: `Entry ${unchained} does not follow the record before it.`, firstBad: unchained };
  }
  const { checkpoint, publicKeyHex, fault } = openCheckpoint(report.checkpoint);
  if (!checkpoint) return { why: fault };
  if (publicKeyHex !== key) return { why: "The checkpoint is another key's." };
  if (checkpoint.size > tree.size) {
    return {
      why: `Entry ${tree.size + 1} is missing: the checkpoint has ${checkpoint.size}.`,
      firstBad: tree.size + 1,
    };
  }
  const same = checkpoint.size === tree.size && sameHash(checkpoint.root, rootOf(tree));
  return same ? undefined : { why: "The entries do not give the checkpoint's size and root." };
}

function headFault(head: unknown, key: string, lastKey: Entry | undefined): string | undefined {
  if (head === undefined) return undefined;
  if (!isObject(head)) return 'Its head is malformed.';
  const { why } = verifyKeyRecord(head.vta, { keys: [head.key], signer: key });
  if (why) return `Its walks do not verify. ${why}`;
  return lastKey && !sameJson(lastKey.record, head.vta) ? 'Its walks are not those of its last key entry.' : undefined;
}

function sinceFault(note: unknown, key: string, omitted: number, rootThen: Hash | undefined): string | undefined {
  const { checkpoint, publicKeyHex } = openCheckpoint(note);
  if (!checkpoint || publicKeyHex !== key) return "The proof of a report must be a good checkpoint of the signer's.";
  if (checkpoint.size < omitted) return 'The earlier checkpoint is older than these entries. Ask for a longer report.';
  return rootThen && sameHash(rootThen, checkpoint.root) ? undefined : 'The ledger does not extend that checkpoint.';
}

/** Checks every entry and link, the checkpoint, and the walks if there are any. */
export function verifyReport(report: unknown, options: ReportOptions = {}): ReportVerdict {
  const pin = pinnedKey(options.signer);
  if (!isObject(report) || report.kind !== LEDGER_REPORT) {
    return verdict('It is not a ledger report, or is from a newer release.', undefined, pin);
  }
  const [key, tree, lines] = [
    publicKeyFrom(typeof report.signer === 'string' ? report.signer : ''),
    treeBefore(report),
    report.entries,
  ];
  if (!key || didOf(key) !== report.signer || !tree || !Array.isArray(lines)) {
    return verdict('Its signer, omitted, peaks or entries are malformed.', undefined, pin);
  }
  // A stranger's entries are not worth checking, and must not be handed to `onEntry` as good.
  if (pin !== undefined && pin !== key) return verdict(undefined, key, pin);

  const omitted = tree.size;
  const since = noteIn(options.since);
  const sinceSize = openCheckpoint(since).checkpoint?.size;
  const found = follow(lines, tree, key, sinceSize ?? -1, options);
  const fault = found.fault ?? endFault(report, tree, key, found);
  const why =
    fault?.why ??
    headFault(report.head, key, found.lastKey) ??
    (options.since === undefined ? undefined : sinceFault(since, key, omitted, found.rootThen));
  const outcome = why ? { firstBad: fault?.firstBad } : { checkpointed: report.checkpoint !== undefined, sinceSize };
  return { ...verdict(why, key, pin), omitted, entries: lines.length, ...outcome };
}
