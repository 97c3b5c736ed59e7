// Repairs a damaged ledger. The entries before the damage stay as they are. Each later entry with a valid signature is
// appended again under a new number, and a last entry records the repair. A copy of the damaged file is kept.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { firstKey, type Keys } from '../../shared/formats/keys/keys.ts';
import { isEarlier, type Links, linksAfter } from '../../shared/formats/ledger/chain.ts';
import {
  ENTRY_FORMAT,
  type Entry,
  type EntryBody,
  entrySigner,
  parseEntry,
} from '../../shared/formats/ledger/entry.ts';
import { REPAIR_RECORD } from '../../shared/formats/ledger/owner-records.ts';
import { copyRange, makeFolder, syncFolder, writeAll } from '../../shared/host/disk.ts';
import { withFile } from '../../shared/host/files.ts';
import { msToIso } from '../../shared/time.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { writeUnderLock } from '../keystore/keystore.ts';
import { auditLedger } from './audit.ts';
import { addToChain, originAfter, REPAIR } from './chain.ts';
import { type Derived, openDerived } from './derived.ts';
import { lineAt, readLines } from './lines.ts';
import { readTip, stampOf, writeTip } from './tip.ts';

export type Repair = {
  kind: typeof REPAIR_RECORD;
  id: string;
  fault: string;
  /** How many entries were kept unchanged, how many were appended again, and how many lines were dropped. */
  kept: number;
  reentered: number;
  dropped: number;
  /** The folder in `set-aside/` that holds the ledger as it was found. */
  setAside: string;
  /** The ledger's origin until this repair. */
  replaces: string;
};

/** What the gate provides for a repair. It can sign ledger entries, but not the records inside them. */
export interface RepairSigner {
  keys: Keys;
  signEntry(body: EntryBody): string;
  /** The reason for any alarm on this origin. An alarm calls for a repair even if the ledger is undamaged. */
  alarmOn(origin: string): string | undefined;
  /**
   * Given the last surviving entry of each lane, returns entries that restore any newer ones which may have been lost.
   */
  lostHeads(
    derived: Derived,
    heads: ReadonlyMap<string, Entry>,
  ): Pick<EntryBody, 'kind' | 'lane' | 'record' | 'sealed'>[];
}

const ENTRY_START = `{"format":"${ENTRY_FORMAT}"`;
const ENTRY_END = /^.*,"sig":"[0-9a-f]{128}"}/s;

/**
 * Splits a line into the entries that it may hold, since a lost newline joins an entry to the next one or to garbage.
 */
function piecesOf(line: string): string[] {
  const [first = '', ...rest] = line.split(ENTRY_START);
  const pieces = [first, ...rest.map((piece) => ENTRY_START + piece)].filter(Boolean);
  return pieces.map((piece) => ENTRY_END.exec(piece)?.[0] ?? piece);
}

interface GoodPart {
  end: number;
  /** The number of its last entry, or 0 if it has only bare records. */
  numberedTo: number;
  /** The last entry in each lane. */
  heads: ReadonlyMap<string, Entry>;
}

/**
 * Finds the entries after the damage that this identity signed, in their original order. A copy of an earlier entry is
 * left out, so that it cannot become its lane's head again. The file is read twice, to avoid holding it in memory.
 */
function salvage(fd: number, good: GoodPart, keys: Keys): { entries: Iterable<Entry>; dropped: number } {
  const found: { seq: number; start: number; piece: number }[] = [];
  const seen = new Set<string>();
  const heads = new Map(good.heads);
  let seq = good.numberedTo;
  let dropped = 0;
  for (const { text, start } of readLines(fd, good.end)) {
    const before = found.length;
    piecesOf(text).forEach((line, piece) => {
      const entry = parseEntry(line, seq);
      const signed = entry && entrySigner(line, entry, keys);
      const head = entry && heads.get(entry.lane);
      const isNew = entry?.bare ? !head || isEarlier(head, entry) : Number(entry?.seq) > good.numberedTo;
      const id = sha256Hex(line);
      if (!entry || !signed || !isNew || seen.has(id)) return;
      seen.add(id);
      seq = entry.seq;
      heads.set(entry.lane, entry);
      found.push({ seq, start, piece });
    });
    if (found.length === before) dropped++;
  }
  function* entries(): Generator<Entry> {
    for (const { start, piece } of found.sort((a, b) => a.seq - b.seq)) {
      yield parseEntry(piecesOf(lineAt(fd, start)?.text ?? '')[piece] ?? '', 0) as Entry;
    }
  }
  return { entries: entries(), dropped };
}

function keepDamagedCopy(files: KeystoreFiles, name: string): void {
  const folder = path.join(files.setAside, name);
  makeFolder(files.setAside);
  makeFolder(folder);
  if (!fs.existsSync(files.ledger)) return;
  const copy = path.join(folder, path.basename(files.ledger));
  fs.copyFileSync(files.ledger, copy, fs.constants.COPYFILE_EXCL);
  withFile(copy, 'r+', fs.fsyncSync);
  syncFolder(folder);
}

export function repairLedger(
  files: KeystoreFiles,
  signer: RepairSigner,
  now: number,
  assertHeld: () => void,
): Repair | undefined {
  const { keys } = signer;
  const derived = openDerived(files.derived, firstKey(keys));
  const heads = new Map<string, Entry>();
  const onEntry = (entry: Entry): void => void heads.set(entry.lane, entry);
  // The first audit ignores the tip, so that a valid ledger which only differs from the expected one is kept in full.
  const { chain, end, damage: own } = auditLedger(files.ledger, keys, { onEntry });
  const damage = own ?? auditLedger(files.ledger, keys, { known: readTip(derived) }).damage;
  let replaces = originAfter(keys, heads.get(REPAIR));
  const fault = damage?.fault ?? signer.alarmOn(replaces);
  if (!fault) return undefined;

  const [id, at, kept] = [randomUUID(), msToIso(now), chain.tree.size];
  const setAside = `repair-${at.slice(0, 10)}-${id.slice(0, 8)}`;
  const counts = { kept, reentered: 0, dropped: 0 };
  const repair = (): Repair => ({ kind: REPAIR_RECORD, id, fault, ...counts, setAside, replaces });
  keepDamagedCopy(files, setAside);

  writeUnderLock(files.ledger, (draft) => {
    function enter(body: Omit<EntryBody, keyof Links>): void {
      const entry = { ...body, ...linksAfter(chain), bare: undefined };
      const line = signer.signEntry(entry);
      writeAll(draft, Buffer.from(`${line}\n`));
      addToChain(chain, line, entry);
      onEntry(entry);
    }
    function carryOver(old: number): void {
      copyRange(old, draft, 0, end);
      const lacksNewline = end > 0 && lineAt(old, end - 1)?.start === end - 1;
      if (lacksNewline) writeAll(draft, Buffer.from('\n'));
      const { entries, dropped } = salvage(old, { end, numberedTo: chain.numbered ? kept : 0, heads }, keys);
      for (const entry of entries) enter(entry);
      Object.assign(counts, { reentered: chain.tree.size - kept, dropped });
    }
    if (fs.existsSync(files.ledger)) withFile(files.ledger, 'r', carryOver);
    for (const head of signer.lostHeads(derived, heads)) enter({ at, by: 'owner', ...head });
    // An earlier repair may have been among the entries that were saved.
    replaces = originAfter(keys, heads.get(REPAIR));
    enter({ at, kind: REPAIR, lane: REPAIR, by: 'owner', record: repair() });
    assertHeld();
  });
  // A running Swordsman sees that this tip is newer than its own, and switches to the repaired ledger.
  writeTip(derived, chain, withFile(files.ledger, 'r', stampOf));
  return repair();
}
