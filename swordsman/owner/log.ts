// The ledger and the recent refusals, as a person reads them. It checks the signatures of the entries that it shows.

import fs from 'node:fs';
import { DECIDED } from '../../shared/call.ts';
import { entryDecision } from '../../shared/formats/account/decision.ts';
import { stepIn } from '../../shared/formats/account/step.ts';
import { withoutGuessable } from '../../shared/formats/evidence/guessable.ts';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import { type Entry, entrySigner, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { summarise } from '../../shared/formats/registry.ts';
import { withFile } from '../../shared/host/files.ts';
import type { UncheckedCall } from '../../shared/host/unchecked.ts';
import type { JsonObject } from '../../shared/json.ts';
import { isoToMs } from '../../shared/time.ts';
import type { Keystore } from '../gate/gate.ts';
import { type LoggedRefusal, readRefusals } from '../gate/refusals.ts';
import { KINDS } from '../kinds/registry.ts';
import { readLinesBackwards } from '../ledger/backwards.ts';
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
  /** The person was asked about the call. The record's format has no such verdict, so the record says `denied`. */
  asked?: true;
  summary: string;
  record: JsonObject;
}

/** The verdict as people are shown it. */
export const verdictWord = ({ verdict, asked }: LogRow): string => (asked ? DECIDED.ask : verdict);

export interface LedgerLog {
  entries: LogRow[];
  /** How many entries fit the filter, shown or not. */
  matched: number;
  unreadable: number;
  refusals: LoggedRefusal[];
}

function verdictOf({ record, notes }: Entry): string {
  if (notes?.unchecked) return DECIDED.deny;
  return typeof record.verdict === 'string' ? record.verdict : 'signed';
}

/** A key that is the same for a call's entry and for its outcome's entry. */
function callNameIn(entry: Entry): string | undefined {
  const step = stepIn(entry);
  return step && `${step.session} ${step.of ?? step.n}`;
}

/** `ran` is whether an outcome was recorded for the entry's call. */
function summaryOf({ record, notes = {} }: Entry, ran: boolean): string {
  const { probe, outcome } = notes;
  const more = [probe && "doctor's probe, not an agent's call", ran && 'then it ran', outcome];
  return [summarise(record), ...more].filter(Boolean).join('; ');
}

function rowOf(text: string, entry: Entry, keys: Keys, ran: boolean): LogRow {
  const { seq, at, kind, by } = entry;
  const record = withoutGuessable(entry.record);
  if (!entrySigner(text, entry, keys)) {
    return { seq, at, kind, by, verdict: 'altered', summary: 'Run "sovereign verify".', record };
  }
  return {
    seq,
    at,
    kind,
    by,
    verdict: verdictOf(entry),
    ...(entryDecision(entry) === 'ask' && { asked: true }),
    summary: summaryOf(entry, ran),
    record,
  };
}

/** Merges the Swordsman's own refusals with the calls that a hook or the proxy denied because it got no verdict. */
function refusalsOf(files: Keystore['files'], noted: UncheckedCall[]): LoggedRefusal[] {
  const unchecked = noted.map(({ at, client, tool, code, message }) => {
    return { at, tool: `${tool || 'A call'} for ${client}`, code, message };
  });
  return [...readRefusals(files), ...unchecked].sort((a, b) => a.at.localeCompare(b.at));
}

/** Where the last `count` entries start, and how many came before. Undefined unless their numbers run in order. */
function tailOf(fd: number, count: number): { start: number; before: number } | undefined {
  let [taken, next] = [0, 0];
  for (const { text, start } of readLinesBackwards(fd)) {
    const entry = parseEntry(text, 0);
    if (!entry || entry.bare || (taken > 0 && entry.seq !== next)) return undefined;
    next = entry.seq - 1;
    if (++taken === count) return { start, before: next };
  }
  return undefined;
}

export function readLog(keystore: Keystore, filter: LogFilter, unchecked: UncheckedCall[] = []): LedgerLog {
  const [{ files }, { keys }] = [keystore, keystore.keys()];
  const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY, limit } = filter;
  const fits = (at: string, kind: string, verdict: string): boolean => {
    const time = isoToMs(at) ?? 0;
    return time >= since && time <= until && (filter.kind ?? kind) === kind && (filter.verdict ?? verdict) === verdict;
  };
  if (!fs.existsSync(files.ledger)) throw missingLedger();
  const newest: { text: string; entry: Entry }[] = [];
  /** For each call that was asked about or denied, whether it ran all the same. */
  const stopped = new Map<string | undefined, boolean>();
  let [line, matched, unreadable] = [0, 0, 0];
  withFile(files.ledger, 'r', (fd) => {
    // With no filter every entry matches, and its number says how many came before it.
    const isAll = [filter.kind, filter.verdict, filter.since, filter.until].every((given) => given === undefined);
    const tail = isAll ? tailOf(fd, limit) : undefined;
    line = matched = tail?.before ?? 0;
    for (const { text } of readLines(fd, tail?.start)) {
      const entry = parseEntry(text, ++line);
      if (!entry) {
        unreadable++;
        continue;
      }
      const call = callNameIn(entry);
      if (call && (entryDecision(entry) ?? 'allow') !== 'allow') stopped.set(call, false);
      else if (stopped.has(call)) stopped.set(call, true);
      if (!fits(entry.at, entry.kind, verdictOf(entry))) continue;
      matched++;
      if (newest.push({ text, entry }) >= 2 * limit) newest.splice(0, limit);
    }
  });
  const refusals = refusalsOf(files, unchecked).filter(({ at }) => fits(at, '', 'refused'));
  const entries = newest
    .slice(-limit)
    .map(({ text, entry }) =>
      rowOf(text, entry, keys, entry.kind === 'evidence' && stopped.get(callNameIn(entry)) === true),
    );
  return { entries, matched, unreadable, refusals: refusals.slice(-limit) };
}
