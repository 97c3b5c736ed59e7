// The evidence in the ledger, as JSON arrays that `sovereign verify` and `verify_receipt` check.

import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { isGuessable } from '../../shared/formats/evidence/guessable.ts';
import { type Entry, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { withFile, writeNewFile } from '../../shared/host/files.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { asCaller } from '../../shared/host/sudo.ts';
import { MAX_BYTES } from '../../shared/limits.ts';
import { isoToMs } from '../../shared/time.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { evidenceKind } from '../kinds/evidence/rules.ts';
import { missingLedger } from '../ledger/chain.ts';
import { readLines } from '../ledger/lines.ts';
import type { Period } from './account/filter.ts';

export interface EvidenceExport {
  records: number;
  files: string[];
  /** Lines of the ledger that could not be read. If they held evidence, the chain shows the gap. */
  unreadable: number;
  /** How many records from an earlier release were left out, because their unsalted hashes let a call be guessed. */
  withheld: number;
}

/** The size of one exported file. It leaves room for carriage returns that may be added when the file is copied. */
const PART_BYTES = MAX_BYTES - 64 * 1024;

function* allEvidence(fd: number, onUnreadable = (): void => {}): Generator<Entry> {
  for (const { text, whole } of readLines(fd)) {
    const entry = parseEntry(text, 0);
    if (!entry && whole) onUnreadable();
    if (entry?.kind === evidenceKind.name) yield entry;
  }
}

/**
 * Yields everything from the period's first record to its last. Skipping one with a wrong time would break the chain.
 */
function* evidenceIn(fd: number, { since = 0, until }: Period, onUnreadable: () => void): Generator<Entry> {
  const isWithin = ({ at }: Entry): boolean =>
    Number(isoToMs(at)) >= since && Number(isoToMs(at)) <= (until ?? Number.POSITIVE_INFINITY);
  let last = until === undefined ? Number.POSITIVE_INFINITY : 0;
  if (until !== undefined) for (const entry of allEvidence(fd)) if (isWithin(entry)) last = entry.seq;
  let started = false;
  for (const entry of allEvidence(fd, onUnreadable)) {
    if (entry.seq > last) return;
    started ||= isWithin(entry);
    if (started) yield entry;
  }
}

/**
 * Evidence that does not fit in one file continues in NAME.2.json and so on. Each further file repeats the last record
 * of each channel so far, so that every link of the chain can be checked within one file.
 */
export function exportEvidence(
  files: KeystoreFiles,
  out: string,
  period: Period,
  partBytes = PART_BYTES,
): EvidenceExport {
  if (!fs.existsSync(files.ledger)) throw missingLedger();
  const { dir, name, ext } = path.parse(absolutePath(out));
  if (ext.toLowerCase() !== '.json') throw new CodedError('bad_usage', 'Give --export a file name that ends in .json.');
  const done: EvidenceExport = { records: 0, files: [], unreadable: 0, withheld: 0 };
  const heads = new Map<string, string>();
  let lines: string[] = [];
  let size = 0;

  function add(line: string): void {
    lines.push(line);
    size += Buffer.byteLength(line) + 2;
  }
  function writePart(): void {
    const part = done.files.length === 0 ? '' : `.${done.files.length + 1}`;
    const text = `[\n${lines.join(',\n')}\n]\n`;
    done.files.push(asCaller(() => writeNewFile(dir, `${name}${part}${ext}`, '.json', text)));
    [lines, size] = [[], 0];
  }

  withFile(files.ledger, 'r', (fd) => {
    // A chain cannot have a gap, so each channel is exported only from after its last record with an unsalted hash.
    const lastGuessable = new Map<string, number>();
    for (const { lane, seq, record } of allEvidence(fd)) if (isGuessable(record)) lastGuessable.set(lane, seq);
    for (const { lane, seq, record } of evidenceIn(fd, period, () => done.unreadable++)) {
      if (seq <= (lastGuessable.get(lane) ?? 0)) {
        done.withheld++;
        continue;
      }
      const line = JSON.stringify(record);
      if (size + Buffer.byteLength(line) > partBytes) {
        writePart();
        for (const head of heads.values()) add(head);
      }
      add(line);
      heads.set(lane, line);
      done.records++;
    }
  });
  if (done.records === 0 && done.withheld > 0) {
    throw new CodedError(
      'no_evidence',
      'All the evidence from that time has the unsalted hashes of an earlier release, from which a password could be ' +
        'guessed. Nothing was written. "sovereign report --session" shows those calls without them.',
    );
  }
  if (done.records === 0)
    throw new CodedError('no_evidence', 'The ledger holds no evidence from that time. Nothing was written.');
  writePart();
  return done;
}
