// A ledger report: the newest lines of a ledger, with what ties them to the rest. docs/reference/formats.md gives the format.

import * as z from 'zod';
import { isObject, type JsonObject, listIn, objectIn, sameJson, textIn } from '../../json.ts';
import { publicKeyFrom, tryBase64 } from '../../signer.ts';
import { countedEntries, withCommas } from '../../text.ts';
import { keyRecordFormat } from '../city/record.ts';
import { type CheckContext, type Fault, type Format, fault, hasKind, type Reading, under } from '../format.ts';
import type { KeyHistory } from '../keys/history.ts';
import { endsAt, type Keys, placeOf } from '../keys/keys.ts';
import { didField, listField, objectField, otherMembers, shapeFault, shapeOf } from '../shape.ts';
import type { Pins, VerifyOptions } from '../trust.ts';
import { type Chain, checkNext, extend } from './chain.ts';
import { type Checkpoint, checkpointPayload, noteIn, openCheckpoint } from './checkpoint.ts';
import { type Entry, entryPayload } from './entry.ts';
import { type Hash, rootOf, sameHash } from './merkle.ts';

export const LEDGER_REPORT = 'sovereign-suite.ledger-report/1';

export interface LedgerReport {
  kind: typeof LEDGER_REPORT;
  /** The signer's first key. */
  signer: string;
  /** Present once the signer has a recovery key. */
  keys?: KeyHistory;
  /** How many older entries are left out, and the roots of their perfect subtrees, in base64. */
  omitted: number;
  peaks: string[];
  entries: string[];
  checkpoint?: string;
  /** Why there is no checkpoint. This is unsigned, so it is only ever used to make a verdict worse. */
  noCheckpoint?: 'locked' | 'ledger_damaged';
  /** The head key, which names the pages that were walked, and its record. */
  head?: { key: JsonObject; vta: object };
}

const SHAPE = shapeOf(
  {
    kind: z.literal(LEDGER_REPORT),
    signer: didField,
    keys: z.unknown().optional(),
    omitted: z.int().min(0),
    peaks: z.array(z.string().refine((text) => tryBase64(text)?.length === 32)),
    entries: listField,
    checkpoint: z.string().optional(),
    head: z.object({ key: objectField, vta: objectField }).optional(),
  },
  'any',
);

export interface ReportOptions extends VerifyOptions {
  /** A checkpoint that was kept from earlier, which the report's ledger must extend. */
  proof?: unknown;
  /** Called with each entry once it has been verified. */
  onEntry?(entry: Entry, shareDone: number): void;
}

export interface ReportFacts {
  omitted?: number;
  /** How many entries the report holds, good or bad. */
  entries?: number;
  /** The number in the ledger of the first entry that is bad or missing. */
  firstBad?: number;
  /** Whether a signed checkpoint ends at the last entry. Without one, the end could have been cut off. */
  checkpointed?: boolean;
  /** The size of the earlier checkpoint, if the ledger was shown to extend it. */
  sinceSize?: number;
}

type ReportFault = Fault & { firstBad?: number };

/** The chain before the first entry shown. A tree has one peak for each bit of its size. */
function chainBefore({ omitted, peaks }: LedgerReport): Chain | undefined {
  if (peaks.length !== omitted.toString(2).replaceAll('0', '').length) return undefined;
  const tree = { size: omitted, peaks: peaks.map(tryBase64) as Hash[] };
  return { tree, leaf: omitted === 0 ? null : undefined, numbered: false };
}

interface Followed {
  fault?: ReportFault;
  entries: Entry[];
  rootThen?: Hash;
  /** The key of the last entry. */
  signer?: string;
}

/** Checks each line and adds it to the chain, up to the first bad one. The root is noted at the size `rootAt`. */
function follow(lines: unknown[], chain: Chain, keys: Keys, rootAt: number, { onEntry }: ReportOptions): Followed {
  const found: Followed = { entries: [], rootThen: rootAt === chain.tree.size ? rootOf(chain.tree) : undefined };
  let told = 0;
  for (const line of lines.map(textIn)) {
    const { entry, signer, fault: why } = checkNext(chain, line, keys);
    if (!entry) return { ...found, fault: { code: 'broken_chain', why, firstBad: chain.tree.size + 1 } };
    extend(chain, line, entry);
    if (entry.seq === rootAt) found.rootThen = rootOf(chain.tree);
    found.entries.push(entry);
    found.signer = signer?.publicKeyHex;
    // A stolen key's entries are not reported as verified until the key history, or a later key's entry, vouches for
    // them.
    const atEnd = signer?.end?.size === entry.seq && endsAt(signer, { size: entry.seq, root: rootOf(chain.tree) });
    if (signer?.stolen && !atEnd) continue;
    for (; told < found.entries.length; told++) onEntry?.(found.entries[told] as Entry, (told + 1) / lines.length);
  }
  return found;
}

function endFault(
  report: LedgerReport,
  { tree, numbered }: Chain,
  keys: Keys,
  keysOf: Pins['keysOf'],
): ReportFault | undefined {
  if (report.noCheckpoint === 'ledger_damaged') {
    const why = 'The Swordsman found the ledger damaged or cut short. Its owner should run "sovereign verify".';
    return fault('ledger_damaged', why);
  }
  if (report.checkpoint === undefined) {
    // Anyone can put published key records in a list. Only a signed root or a checkpoint shows that they form a ledger.
    const why = 'Nothing in it is signed as part of a ledger. Ask for a report with a checkpoint.';
    return numbered ? undefined : fault('unsigned', why);
  }
  const opened = openCheckpoint(report.checkpoint, keysOf);
  if (!opened.checkpoint) return fault(opened.code, opened.fault);
  if (placeOf(keys, opened.publicKeyHex) < 0) return fault('wrong_signer', "The checkpoint is another key's.");
  const { size, root } = opened.checkpoint;
  if (size > tree.size) {
    const firstBad = tree.size + 1;
    return { code: 'broken_chain', why: `Entry ${firstBad} is missing: the checkpoint has ${size}.`, firstBad };
  }
  if (size === tree.size && sameHash(root, rootOf(tree))) return undefined;
  return fault('changed', "The entries do not give the checkpoint's size and root.");
}

/** The walks are signed by their own record, so they add to what a report says, and not to its payload. */
function readHead({ head }: LedgerReport, entries: Entry[], keys: Keys, context: CheckContext): Reading {
  if (head === undefined) return { facts: {} };
  const reading = keyRecordFormat.check({ value: { ...head } }, { pins: context.pins, summarise: context.summarise });
  const lastKey = entries.findLast(({ kind }) => kind === 'key');
  const signer = keys[placeOf(keys, reading.signers?.[0])];
  const found =
    reading.fault ??
    (signer ? undefined : fault('wrong_signer', "They are another key's.")) ??
    (signer?.stolen && !lastKey
      ? fault('stolen_key', 'Their key was stolen, and their entry is not shown.')
      : undefined) ??
    (signer && context.pins.endOf(signer.publicKeyHex) && !lastKey
      ? fault('signer_ended', 'Your trust file ends their signer, and their entry is not shown.')
      : undefined) ??
    (lastKey && !sameJson(lastKey.record, head.vta)
      ? fault('changed', 'They are not those of its last key entry.')
      : undefined);
  if (found) return { fault: { ...found, why: `Its walks do not verify. ${found.why}` }, facts: {} };
  const notices = lastKey
    ? []
    : ['The walks are signed, but their entry is not among those shown, so a later key may exist.'];
  return { facts: {}, says: reading.says, unsigned: under('head', reading.unsigned), notices };
}

/** What it means that a ledger extends a checkpoint of this size. */
export const extensionInWords = (size: number): string =>
  `Nothing in the first ${countedEntries(size)}, which your checkpoint covers, has been changed or removed since. ` +
  'That does not show that everything later was recorded, or that others are shown the same ledger.';

/** Compares the report's ledger with a checkpoint that the caller kept. */
function compare(kept: Checkpoint, omitted: number, size: number, rootThen: Hash | undefined): Reading<ReportFacts> {
  if (kept.size > size) {
    const why =
      `The report is older than your checkpoint: it ends at entry ${size}, and the checkpoint has ${countedEntries(kept.size)}. ` +
      'Ask for a new report. If that is no longer, the ledger was rolled back.';
    return { fault: fault('report_older', why), facts: {} };
  }
  if (kept.size < omitted) {
    const gap =
      `Your checkpoint could not be compared: it has ${countedEntries(kept.size)}, and the report starts at entry ${omitted + 1}. ` +
      `Ask for a report made with --limit ${size - kept.size} or more, or for "sovereign ledger prove --since" of your checkpoint.`;
    return { gaps: [gap], facts: {} };
  }
  if (rootThen && sameHash(rootThen, kept.root)) {
    return {
      facts: { sinceSize: kept.size },
      says: [extensionInWords(kept.size)],
    };
  }
  return { fault: fault('history_differs', 'The ledger does not extend that checkpoint.'), facts: {} };
}

function countsInWords(entries: Entry[]): string[] {
  const counts = new Map<string, number>();
  for (const { kind } of entries) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return entries.length > 0 ? [`Entries: ${[...counts].map(([kind, count]) => `${count} ${kind}`).join(', ')}`] : [];
}

const NO_CHECKPOINT = 'The report has no checkpoint, so anyone who held it could have cut entries off its end.';

/** Checks every entry and link, then the checkpoint, the walks and a checkpoint that the caller kept. */
function readReport(report: LedgerReport, chain: Chain, options: ReportOptions & CheckContext): Reading<ReportFacts> {
  const key = publicKeyFrom(report.signer) as string;
  // An untrusted signer's entries are not checked, and must not reach `onEntry` as if they were good.
  if (!options.pins.accepts(key)) return { signers: [key], facts: {} };
  const { omitted } = report;
  const { keysOf } = options.pins;
  const keys = keysOf(key);
  const failed = ({ firstBad, ...found }: ReportFault): Reading<ReportFacts> => ({
    fault: found,
    signers: [key],
    facts: { omitted, entries: report.entries.length, firstBad },
  });

  // If trust in the signer has ended, `onEntry` is not called, since the report may yet prove to come after that end.
  const told = options.pins.endOf(key) ? {} : options;
  const kept = options.proof === undefined ? undefined : openCheckpoint(noteIn(options.proof), keysOf);
  const {
    entries,
    rootThen,
    signer: lastSigner = key,
    fault: broken,
  } = follow(report.entries, chain, keys, kept?.checkpoint?.size ?? -1, told);
  const unsound = broken ?? endFault(report, chain, keys, keysOf);
  if (unsound) return failed(unsound);
  const head = readHead(report, entries, keys, options);
  if (head.fault) return failed(head.fault);
  if (kept && (!kept.checkpoint || placeOf(keys, kept.publicKeyHex) < 0)) {
    return failed(fault('wrong_proof', "The proof of a report must be a good checkpoint of the signer's."));
  }
  const { size } = chain.tree;
  const compared = kept?.checkpoint && compare(kept.checkpoint, omitted, size, rootThen);
  if (compared?.fault) return failed(compared.fault);

  const end = openCheckpoint(report.checkpoint, keysOf);
  const newest = `These are the newest ${withCommas(entries.length)} of ${countedEntries(size)}. The older ones are here only as hashes.`;
  return {
    // The last signature covers all that came before it.
    signers: [end.checkpoint ? end.publicKeyHex : lastSigner],
    tree: { size, root: rootOf(chain.tree) },
    facts: { omitted, entries: entries.length, checkpointed: end.checkpoint !== undefined, ...compared?.facts },
    payload: {
      omitted,
      entries: entries.map(entryPayload),
      ...(end.checkpoint && { checkpoint: checkpointPayload(end.checkpoint) }),
    },
    unsigned: [...otherMembers({ ...report }, SHAPE), ...under('checkpoint', end.unchecked), ...(head.unsigned ?? [])],
    checkpoint: report.checkpoint,
    says: [...countsInWords(entries), ...(compared?.says ?? []), ...(head.says ?? [])],
    gaps: [...(end.checkpoint ? [] : [NO_CHECKPOINT]), ...(compared?.gaps ?? [])],
    notices: [...(omitted > 0 ? [newest] : []), ...(head.notices ?? [])],
  };
}

export const reportFormat: Format<ReportFacts, ReportOptions, 'ledger-report'> = {
  kind: 'ledger-report',
  // Any version fits, so that a newer one gets a clear error.
  fits: ({ value }) => isObject(value) && textIn(value.kind).startsWith('sovereign-suite.ledger-report/'),
  answers: ['proof'],
  carriedKeys: ({ value }) => objectIn(value).keys,
  check({ value }, options) {
    if (!hasKind(value, LEDGER_REPORT)) {
      return { fault: fault('unknown_format', 'It is not a ledger report, or is from a newer release.'), facts: {} };
    }
    const malformed = shapeFault(value, SHAPE);
    if (malformed) return { fault: malformed, facts: {} };
    const report = value as unknown as LedgerReport;
    const chain = chainBefore(report);
    if (!chain) return { fault: fault('malformed', 'peaks does not fit omitted.'), facts: {} };
    return readReport(report, chain, options);
  },
  shows: 'The signer signed these entries in this order, with none between them left out.',
  doesNotShow: 'It does not show that there are no later ones, or that the signer keeps only one ledger.',
  discloses: "the ledger's size, and all of each entry but its encrypted part",
  summary({ omitted, entries }) {
    const shown = listIn(entries);
    const range = `entries ${Number(omitted) + 1} to ${Number(omitted) + shown.length}`;
    return shown.length > 0 ? `${range}, from ${objectIn(shown[0]).at} to ${objectIn(shown.at(-1)).at}` : 'no entries';
  },
};
