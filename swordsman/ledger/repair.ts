// The owner's way on from a damaged ledger. The good beginning stays as it is, each later entry whose own signature
// holds is entered again, and a last entry records the repair. The damaged file is kept whole.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { withFile } from '../../shared/host/files.ts';
import { type Entry, type EntryBody, entrySigned, parseEntry } from '../../shared/ledger/entry.ts';
import { msToIso } from '../../shared/time.ts';
import { copyRange, makeFolder, syncFolder, writeAll, writeDurably } from '../disk.ts';
import type { KeystoreFiles } from '../keystore.ts';
import { auditLedger } from './audit.ts';
import { extend, type Links, linksAfter } from './chain.ts';
import { openDerived } from './derived.ts';
import { lineAt, readLines } from './lines.ts';
import type { Place } from './summary.ts';
import { readTip, stampOf, writeTip } from './tip.ts';

/** The kind and lane of a repair's entry. */
export const REPAIR = 'repair';

export type Repair = {
  kind: 'sovereign-suite.repair/1';
  id: string;
  fault: string;
  /** Entries that stand unchanged, entries entered again under new numbers, and lines that were not. */
  kept: number;
  reentered: number;
  dropped: number;
  /** The folder in `set-aside/` that holds the keystore's history as it was found. */
  setAside: string;
};

/** The entries after `offset` that this key signed, in their first order. A copy of an old one cannot become the head. */
function salvage(
  fd: number,
  offset: number,
  numberedTo: number,
  publicKeyHex: string,
): { places: Place[]; lines: number } {
  const numbered = new Map<number, Place>();
  const bare: Place[] = [];
  let lines = 0;
  for (const { text, start } of readLines(fd, offset)) {
    lines++;
    const entry = parseEntry(text, 0);
    if (!entry || !entrySigned(text, entry, publicKeyHex)) continue;
    const { seq } = entry;
    if (entry.bare && numberedTo === 0 && numbered.size === 0) bare.push({ seq, start });
    if (seq > numberedTo && !numbered.has(seq)) numbered.set(seq, { seq, start });
  }
  return { places: [...bare, ...[...numbered.values()].sort((a, b) => a.seq - b.seq)], lines };
}

/** Copies the ledger and the head key, which may be later than any entry that survives. */
function keepEvidence(files: KeystoreFiles, name: string, headKey: unknown): void {
  const folder = path.join(files.setAside, name);
  makeFolder(files.setAside);
  makeFolder(folder);
  if (headKey) writeDurably(path.join(folder, 'head-key.json'), JSON.stringify(headKey));
  if (!fs.existsSync(files.ledger)) return;
  const copy = path.join(folder, path.basename(files.ledger));
  fs.copyFileSync(files.ledger, copy, fs.constants.COPYFILE_EXCL);
  withFile(copy, 'r+', fs.fsyncSync);
  syncFolder(folder);
}

export function repairLedger(
  files: KeystoreFiles,
  publicKeyHex: string,
  signEntry: (body: EntryBody) => string,
  now: number,
): Repair | undefined {
  const derived = openDerived(files.derived, publicKeyHex);
  // Without the witness, so that a sound ledger which is merely not the expected one is kept to its end.
  const { chain, end, damage: own } = auditLedger(files.ledger, publicKeyHex);
  const damage = own ?? auditLedger(files.ledger, publicKeyHex, { witness: readTip(derived) }).damage;
  if (!damage) return undefined;

  const id = randomUUID();
  const setAside = `repair-${msToIso(now).slice(0, 10)}-${id.slice(0, 8)}`;
  keepEvidence(files, setAside, derived.read<{ key: unknown }>('head-key')?.key);

  const kept = chain.tree.size;
  const repair: Repair = {
    kind: 'sovereign-suite.repair/1',
    id,
    fault: damage.fault,
    kept,
    reentered: 0,
    dropped: 0,
    setAside,
  };
  writeDurably(files.ledger, (draft) => {
    function enter(body: Omit<EntryBody, keyof Links>): void {
      const entry = { ...body, ...linksAfter(chain) };
      const line = signEntry(entry);
      writeAll(draft, Buffer.from(`${line}\n`));
      extend(chain, line, { ...entry, bare: undefined });
    }
    function carryOver(old: number): void {
      copyRange(old, draft, 0, end);
      const lacksNewline = end > 0 && lineAt(old, end - 1)?.start === end - 1;
      if (lacksNewline) writeAll(draft, Buffer.from('\n'));
      const { places, lines } = salvage(old, end, chain.numbered ? kept : 0, publicKeyHex);
      for (const { start } of places) enter(parseEntry(lineAt(old, start)?.text ?? '', 0) as Entry);
      [repair.reentered, repair.dropped] = [places.length, lines - places.length];
    }
    if (fs.existsSync(files.ledger)) withFile(files.ledger, 'r', carryOver);
    enter({ at: msToIso(now), kind: REPAIR, lane: REPAIR, by: 'owner', record: repair });
  });
  // A signer that is running finds this tip in place of its own, and so takes up the repaired ledger.
  writeTip(derived, chain, withFile(files.ledger, 'r', stampOf));
  return repair;
}
