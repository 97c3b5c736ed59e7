// Keeps one process's state in step with a ledger that others append to as well. All of it runs under the lock.

import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { firstKey, type Keys } from '../../shared/formats/keys/keys.ts';
import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { copyRange, makeFolder, writeAll } from '../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import type { Log } from '../../shared/host/log.ts';
import { MIB, tooLarge } from '../../shared/limits.ts';
import type { KeystoreFiles } from '../keystore/keystore.ts';
import { writeUnderLock } from '../keystore/keystore.ts';
import { Damage, follow, missingLedger } from './chain.ts';
import { type Derived, openDerived } from './derived.ts';
import { crcUpTo, type Line, MAX_ENTRY_BYTES } from './lines.ts';
import { type ReplaySource, replay } from './replay.ts';
import { addEntry, emptyState, type LedgerState, loadProgress, loadState, saveIfDue, saveProgress } from './state.ts';
import { dropProgress, forceFullRead, isAhead, readTip, sameStamp, stampOf, type Tip, writeTip } from './tip.ts';

/** The ledger while the lock is held. */
export interface OpenLedger {
  fd: number;
  keys: Keys;
  derived: Derived;
  state(): LedgerState;
  /** Reads the whole ledger again, because an index is damaged. It may throw `Rebuilding`. */
  rebuild(): void;
  /** Returns only once the line is on the disk. */
  append(line: string): Entry;
}

export type LedgerWriter = <T>(work: (ledger: OpenLedger) => T) => T;

/**
 * Thrown when a rebuild has held the lock long enough. Nothing was appended. Release the lock, then retry the same
 * work.
 */
export class Rebuilding extends Error {}

/**
 * How long a rebuild holds the lock at a time. Other processes wait much longer than this for the lock or for a
 * greeting.
 */
const TURN_MS = 250;

/** With `readOnly` it needs no lock, because it neither mends the ledger nor writes to the derived folder. */
export function ledgerWriter(
  files: KeystoreFiles,
  keys: Keys,
  log: Log,
  { readOnly = false, turnMs = TURN_MS } = {},
): LedgerWriter {
  const stored = openDerived(files.derived, firstKey(keys));
  const derived: Derived = readOnly ? { ...stored, write() {}, extendIndex: () => undefined } : stored;
  const flags = readOnly ? 'r' : fs.constants.O_RDWR | fs.constants.O_APPEND;
  /** Undefined whenever it may not match the file. */
  let state: LedgerState | undefined;
  let ownTip: Tip | undefined;

  /**
   * Truncates the ledger. It opens the file again, since Windows cannot truncate a file that was opened for appending.
   */
  const cutAt = (end: number): void => withFile(files.ledger, 'r+', (fd) => fs.ftruncateSync(fd, end));

  /**
   * Moves an incomplete last line to a file of its own. Its signature was never returned, but nothing is thrown away.
   */
  function setAside(fd: number, torn: Line, after: number): void {
    const file = path.join(files.setAside, `torn-after-${after}-${sha256Hex(torn.text).slice(0, 12)}.txt`);
    makeFolder(files.setAside);
    writeUnderLock(file, (copy) => copyRange(fd, copy, torn.start, torn.end));
    cutAt(torn.start);
    log('warn', `A torn line after entry ${after} of the ledger was set aside in ${file}.`);
  }

  function saveState(fd: number, reached: LedgerState): void {
    ownTip = writeTip(derived, reached, stampOf(fd));
    saveIfDue(reached, derived);
    state = reached;
  }

  function catchUp(fd: number, from: LedgerState, tip: Tip | undefined, onBreak?: ReplaySource['onBreak']): void {
    state = undefined;
    const unfinished = replay(from, { fd, keys, derived, known: tip, onBreak });
    if (readOnly) {
      state = from;
      return;
    }
    if (unfinished && from.end > unfinished.start) writeAll(fd, Buffer.from('\n'));
    else if (unfinished) setAside(fd, unfinished, from.tree.size);
    // A writer may have died between its write and its sync. Sync now, because a retried request may be given that
    // entry.
    if (!sameStamp(tip, stampOf(fd))) fs.fdatasyncSync(fd);
    saveState(fd, from);
  }

  /**
   * Reads the whole ledger in short turns and saves its progress, so that it finishes even if every process is
   * short-lived.
   */
  function rebuildInTurns(fd: number, tip: Tip | undefined): void {
    const [stamp, deadline] = [stampOf(fd), performance.now() + turnMs];
    let canSave = !readOnly;
    catchUp(fd, (canSave && loadProgress(derived, stamp)) || emptyState(), tip, (reached) => {
      if (!canSave || performance.now() < deadline) return;
      canSave = saveProgress(reached, derived, stamp);
      if (canSave) throw new Rebuilding();
    });
    dropProgress(derived);
  }

  /** The cached state of the ledger's earlier entries, if it can still be trusted. */
  function cachedStateFor(fd: number, tip: Tip | undefined): LedgerState | undefined {
    if (!tip || tip.modified === 'unknown') return undefined;
    const [stamp, known] = [stampOf(fd), state ?? loadState(derived)];
    // The file is unchanged or has grown, which is what another Swordsman's appends look like.
    if (sameStamp(tip, stamp) || stamp.bytes > tip.bytes) return known;
    // Something else touched the file. A copy or a backup tool often changes only the date, so compare the checksum.
    if (known?.crc === undefined || loadProgress(derived, stamp)) return undefined;
    return crcUpTo(fd, known.end) === known.crc ? known : undefined;
  }

  function refresh(fd: number): void {
    let tip = readTip(derived);
    if (ownTip && isAhead(ownTip, tip)) {
      // The tip on disk is older than ours, so it was lost or a backup was restored. Write ours back for the other
      // processes.
      forceFullRead(derived, ownTip);
      tip = { ...ownTip, modified: 'unknown' };
    }
    const stamp = stampOf(fd);
    if (state && sameStamp(tip, stamp) && sameStamp(ownTip, stamp)) return;
    const cached = cachedStateFor(fd, tip);
    try {
      if (cached) catchUp(fd, cached, tip);
    } catch (error) {
      // The cached state may be what is damaged, so read the whole ledger before reporting damage.
      if (!(error instanceof Damage)) throw error;
    }
    if (!cached || !state) rebuildInTurns(fd, tip);
  }

  /**
   * Work that has already appended an entry cannot be retried, so in that case the rebuild keeps the lock until it
   * ends.
   */
  function rebuild(fd: number, hasAppended: boolean): void {
    if (!readOnly) forceFullRead(derived);
    if (hasAppended) catchUp(fd, emptyState(), readTip(derived));
    else rebuildInTurns(fd, readTip(derived));
  }

  function append(fd: number, text: string): Entry {
    const reached = state as LedgerState;
    const entry = follow(reached, text);
    const bytes = Buffer.from(`${text}\n`);
    if (bytes.length > MAX_ENTRY_BYTES) throw tooLarge('The ledger entry', `${MAX_ENTRY_BYTES / MIB} MiB`);
    const start = stampOf(fd).bytes;
    state = undefined;
    try {
      writeAll(fd, bytes);
      fs.fdatasyncSync(fd);
    } catch (error) {
      // After a failed sync the kernel may mark the pages clean without writing them, so remove the line.
      cutAt(start);
      throw error;
    }
    addEntry(reached, { text, start, end: start + bytes.length, whole: true }, entry);
    saveState(fd, reached);
    return entry;
  }

  return (work) => {
    const fd = ifPresent(() => fs.openSync(files.ledger, flags));
    if (fd === undefined) throw missingLedger();
    try {
      refresh(fd);
      const before = state?.end;
      return work({
        fd,
        keys,
        derived,
        state: () => state as LedgerState,
        rebuild: () => rebuild(fd, state?.end !== before),
        append: (line) => append(fd, line),
      });
    } finally {
      fs.closeSync(fd);
    }
  };
}
