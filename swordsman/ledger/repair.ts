// The owner's way on from a damaged ledger. The good beginning stays as it is, each later entry whose own signature
// holds is entered again, and a last entry records the repair. The damaged file is kept whole.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Entry, EntryBody } from '../../shared/formats/ledger/entry.ts';
import { withFile } from '../../shared/host/files.ts';
import { msToIso } from '../../shared/time.ts';
import { copyRange, makeFolder, syncFolder, writeAll, writeDurably } from '../disk.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { changeTo, KEY, provenHead } from '../kinds/key/head.ts';
import { auditLedger } from './audit.ts';
import { extend, isEarlier, type Links, linksAfter, REPAIR } from './chain.ts';
import { openDerived } from './derived.ts';
import { lineAt } from './lines.ts';
import { salvage } from './salvage.ts';
import { readTip, stampOf, writeTip } from './tip.ts';

export type Repair = {
  kind: 'sovereign-suite.repair/1';
  id: string;
  fault: string;
  /** Entries that stand unchanged, entries entered again under new numbers, and lines that were not. */
  kept: number;
  reentered: number;
  dropped: number;
  /** The folder in `set-aside/` that holds the ledger as it was found. */
  setAside: string;
};

/** What the gate lends a repair. It can sign ledger entries, and no record. */
export interface Pen {
  publicKeyHex: string;
  signEntry(body: EntryBody): string;
  seal(value: unknown): string;
}

function keepEvidence(files: KeystoreFiles, name: string): void {
  const folder = path.join(files.setAside, name);
  makeFolder(files.setAside);
  makeFolder(folder);
  if (!fs.existsSync(files.ledger)) return;
  const copy = path.join(folder, path.basename(files.ledger));
  fs.copyFileSync(files.ledger, copy, fs.constants.COPYFILE_EXCL);
  withFile(copy, 'r+', fs.fsyncSync);
  syncFolder(folder);
}

export function repairLedger(files: KeystoreFiles, pen: Pen, now: number, assertHeld: () => void): Repair | undefined {
  const { publicKeyHex } = pen;
  const derived = openDerived(files.derived, publicKeyHex);
  let lastKey: Entry | undefined;
  function onEntry(entry: Entry): void {
    if (entry.lane === KEY) lastKey = entry;
  }
  // Without the witness, so that a sound ledger which is merely not the expected one is kept to its end.
  const { chain, end, damage: own } = auditLedger(files.ledger, publicKeyHex, { onEntry });
  const damage = own ?? auditLedger(files.ledger, publicKeyHex, { witness: readTip(derived) }).damage;
  if (!damage) return undefined;

  const [id, at, kept] = [randomUUID(), msToIso(now), chain.tree.size];
  const setAside = `repair-${at.slice(0, 10)}-${id.slice(0, 8)}`;
  const counts = { kept, reentered: 0, dropped: 0 };
  const repair = (): Repair => ({ kind: 'sovereign-suite.repair/1', id, fault: damage.fault, ...counts, setAside });
  keepEvidence(files, setAside);

  writeDurably(files.ledger, (draft) => {
    function enter(body: Omit<EntryBody, keyof Links>): void {
      const entry = { ...body, ...linksAfter(chain), bare: undefined };
      const line = pen.signEntry(entry);
      writeAll(draft, Buffer.from(`${line}\n`));
      extend(chain, line, entry);
      onEntry(entry);
    }
    function carryOver(old: number): void {
      copyRange(old, draft, 0, end);
      const lacksNewline = end > 0 && lineAt(old, end - 1)?.start === end - 1;
      if (lacksNewline) writeAll(draft, Buffer.from('\n'));
      const { entries, dropped } = salvage(old, { end, numberedTo: chain.numbered ? kept : 0, lastKey }, publicKeyHex);
      for (const entry of entries) enter(entry);
      Object.assign(counts, { reentered: chain.tree.size - kept, dropped });
    }
    if (fs.existsSync(files.ledger)) withFile(files.ledger, 'r', carryOver);
    // The head's entry, or a change that it builds on, may be among the lost. Going on from an earlier key would fork.
    const head = provenHead(derived, publicKeyHex);
    if (head && !isEarlier(head.record, lastKey?.record as { at: string } | undefined)) {
      enter({
        at,
        kind: KEY,
        lane: KEY,
        by: 'owner',
        record: { ...head.record },
        sealed: pen.seal(changeTo(head.key)),
      });
    }
    enter({ at, kind: REPAIR, lane: REPAIR, by: 'owner', record: repair() });
    assertHeld();
  });
  // A signer that is running finds this tip ahead of its own, and so takes up the repaired ledger.
  writeTip(derived, chain, withFile(files.ledger, 'r', stampOf));
  return repair();
}
