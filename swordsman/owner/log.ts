// The ledger and the recent refusals, as a person reads them. This checks no signature: `verify` does.
import fs from 'node:fs';
import { withFile } from '../../shared/host/files.ts';
import type { JsonObject } from '../../shared/json.ts';
import { parseEntry } from '../../shared/ledger/entry.ts';
import { counted } from '../../shared/text.ts';
import { isoToMs } from '../../shared/time.ts';
import type { KeystoreFiles } from '../keystore.ts';
import { missingLedger } from '../ledger/chain.ts';
import { readLines } from '../ledger/lines.ts';
import { type LoggedRefusal, readRefusals } from '../refusals.ts';
import { receiptSummary } from '../rules/summary.ts';

const failuresIn = (dimensions: unknown): string =>
  Object.values(dimensions ?? {})
    .map((dimension) => (dimension?.reason ? `; ${dimension.reason}` : ''))
    .join('');

/** One line about a record, for each kind of entry. */
const SUMMARIES = new Map<string, (record: JsonObject) => string>([
  ['key', ({ kappa, walks }) => `${String(kappa).slice(0, 23)}…, ${counted(Number(walks ?? 0), 'walk')}`],
  ['receipt', receiptSummary],
  ['canon', receiptSummary],
  ['import', receiptSummary],
  ['evidence', ({ tool, caller, dimensions }) => `${tool} for ${caller}${failuresIn(dimensions)}`],
  ['consent', ({ request, operation }) => `request ${request}, ${String(operation).slice(0, 23)}…`],
  ['address', ({ recipient }) => String(recipient)],
  ['carrier', ({ signer, to }) => `from ${signer} to ${to}`],
  ['psi', ({ kind, signer, to }) => `${/psi-(\w+)/.exec(String(kind))?.[1]} from ${signer} to ${to}`],
  ['vrc', ({ sigB, proverb }) => `${sigB ? 'complete' : 'offered'}, ${JSON.stringify(proverb)}`],
  ['attestation', ({ predicate, audience }) => `${JSON.stringify(predicate)} for ${audience}`],
  ['repair', ({ fault, kept, reentered }) => `${fault} Kept ${kept}, entered ${reentered} again.`],
]);

export const ENTRY_KINDS = [...SUMMARIES.keys()];
export const VERDICTS = ['signed', 'refused', 'allowed', 'denied', 'approved'];

export interface LogFilter {
  kind?: string;
  verdict?: string;
  since?: number;
  until?: number;
  /** How many of the newest to keep. */
  limit: number;
}

export interface LogRow {
  seq: number;
  at: string;
  kind: string;
  by: string;
  /** The record's own verdict, or else `signed`. */
  verdict: string;
  summary: string;
  record: JsonObject;
}

export interface LedgerLog {
  entries: LogRow[];
  /** How many entries fit the filter, shown or not. */
  matched: number;
  unreadable: number;
  refusals: LoggedRefusal[];
}

export function readLog(files: KeystoreFiles, filter: LogFilter): LedgerLog {
  const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY, limit } = filter;
  const fits = (at: string, kind: string, verdict: string): boolean => {
    const time = isoToMs(at) ?? 0;
    return time >= since && time <= until && (filter.kind ?? kind) === kind && (filter.verdict ?? verdict) === verdict;
  };
  if (!fs.existsSync(files.ledger)) throw missingLedger();
  const entries: LogRow[] = [];
  let [line, matched, unreadable] = [0, 0, 0];
  withFile(files.ledger, 'r', (fd) => {
    for (const { text } of readLines(fd)) {
      const entry = parseEntry(text, ++line);
      if (!entry) {
        unreadable++;
        continue;
      }
      const { seq, at, kind, by, record } = entry;
      const verdict = typeof record.verdict === 'string' ? record.verdict : 'signed';
      if (!fits(at, kind, verdict)) continue;
      matched++;
      entries.push({ seq, at, kind, by, verdict, summary: SUMMARIES.get(kind)?.(record) ?? '', record });
      if (entries.length >= 2 * limit) entries.splice(0, limit);
    }
  });
  const refusals = readRefusals(files).filter(({ at }) => fits(at, '', 'refused'));
  return { entries: entries.slice(-limit), matched, unreadable, refusals: refusals.slice(-limit) };
}
