// The ledger and the recent refusals, as a person reads them. It checks the signatures of the entries that it shows.
import fs from 'node:fs';
import { type Entry, entrySigned, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { summarise } from '../../shared/formats/registry.ts';
import { withFile } from '../../shared/host/files.ts';
import type { JsonObject } from '../../shared/json.ts';
import { isoToMs } from '../../shared/time.ts';
import type { Keystore } from '../gate/gate.ts';
import { type LoggedRefusal, readRefusals } from '../gate/refusals.ts';
import { KINDS } from '../kinds/registry.ts';
import { missingLedger, REPAIR } from '../ledger/chain.ts';
import { readLines } from '../ledger/lines.ts';

export const ENTRY_KINDS = [...new Set(KINDS.map(({ name }) => name)), REPAIR];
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
  /** The record's own verdict, or else `signed`. `altered` if the entry's signature does not hold. */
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

const verdictOf = ({ record }: Entry): string => (typeof record.verdict === 'string' ? record.verdict : 'signed');

function rowOf(text: string, entry: Entry, publicKeyHex: string): LogRow {
  const { seq, at, kind, by, record } = entry;
  if (!entrySigned(text, entry, publicKeyHex)) {
    return { seq, at, kind, by, verdict: 'altered', summary: 'Run "swordsman verify".', record };
  }
  return { seq, at, kind, by, verdict: verdictOf(entry), summary: summarise(record), record };
}

export function readLog({ files, identity }: Keystore, filter: LogFilter): LedgerLog {
  const { publicKeyHex } = identity();
  const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY, limit } = filter;
  const fits = (at: string, kind: string, verdict: string): boolean => {
    const time = isoToMs(at) ?? 0;
    return time >= since && time <= until && (filter.kind ?? kind) === kind && (filter.verdict ?? verdict) === verdict;
  };
  if (!fs.existsSync(files.ledger)) throw missingLedger();
  const newest: { text: string; entry: Entry }[] = [];
  let [line, matched, unreadable] = [0, 0, 0];
  withFile(files.ledger, 'r', (fd) => {
    for (const { text } of readLines(fd)) {
      const entry = parseEntry(text, ++line);
      if (!entry) {
        unreadable++;
        continue;
      }
      if (!fits(entry.at, entry.kind, verdictOf(entry))) continue;
      matched++;
      if (newest.push({ text, entry }) >= 2 * limit) newest.splice(0, limit);
    }
  });
  const refusals = readRefusals(files).filter(({ at }) => fits(at, '', 'refused'));
  const entries = newest.slice(-limit).map(({ text, entry }) => rowOf(text, entry, publicKeyHex));
  return { entries, matched, unreadable, refusals: refusals.slice(-limit) };
}
