// Builds a report of the ledger. Lines are copied unchanged, even if damaged, because the report's reader checks them.

import { base64 } from '@scure/base';
import { CodedError } from '../../shared/errors.ts';
import { isGuessableLine } from '../../shared/formats/evidence/guessable.ts';
import { parseEntry } from '../../shared/formats/ledger/entry.ts';
import { addLeaf, emptyFrontier, leafHash } from '../../shared/formats/ledger/merkle.ts';
import { LEDGER_REPORT, type LedgerReport } from '../../shared/formats/ledger/report.ts';
import { embeddable, MAX_REPORT_BYTES } from '../../shared/formats/ledger/report-page.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { MIB, tooLarge } from '../../shared/limits.ts';
import type { Gate } from '../gate/gate.ts';
import { historyOrEmpty } from '../gate/key-changes.ts';
import type { View } from '../gate/kind.ts';
import { headKey, headRecord } from '../kinds/key/head.ts';
import { withCosignatures } from '../kinds/witnesses.ts';
import { Damage } from '../ledger/chain.ts';
import { readLines } from '../ledger/lines.ts';

export interface ReportRequest {
  /** How many of the newest entries to keep. */
  limit: number;
  walks?: boolean;
  /** Whether the gate has the seed, and so can sign a checkpoint. */
  unlocked: boolean;
  /** Called now and then with the number of ledger lines read so far. */
  onRead?(lines: number): void;
  /** Called with the last entry whose unsalted hash would let a call be guessed. It and all before it are left out. */
  onPrivate?(seq: number): void;
}

type Snapshot = Pick<LedgerReport, 'checkpoint' | 'noCheckpoint' | 'head'> & { size: number };

/** The bytes that a value takes up in a report, with its comma. */
const costOf = (value: unknown): number => Buffer.byteLength(embeddable(value)) + 1;

function headIn(view: View): LedgerReport['head'] {
  const [key, vta] = [headKey(view), headRecord(view)];
  return key && vta && { key, vta };
}

/**
 * Only this step needs the lock. The ledger only grows, so its first `size` lines can be read afterwards without it.
 */
async function snapshotOf(gate: Gate, { walks, unlocked }: ReportRequest): Promise<Snapshot> {
  try {
    if (!unlocked) return await gate.read(({ history }) => ({ size: history.size(), noCheckpoint: 'locked' }));
    return await gate.transact((tx) => ({
      size: tx.history.size(),
      checkpoint: withCosignatures(tx, tx.checkpoint()),
      head: walks ? headIn(tx) : undefined,
    }));
  } catch (error) {
    if (error instanceof Damage) return { size: Number.POSITIVE_INFINITY, noCheckpoint: 'ledger_damaged' };
    throw error;
  }
}

type Excerpt = Pick<LedgerReport, 'omitted' | 'peaks' | 'entries'>;

/**
 * Keeps as many of the newest of the first `size` lines as fit, going back no further than the last guessable line.
 * Older lines are represented only by the peaks of their Merkle tree.
 */
function newestLines(file: string, size: number, { limit, onRead, onPrivate }: ReportRequest, room: number): Excerpt {
  const tree = emptyFrontier();
  const kept = new Map<number, { text: string; cost: number }>();
  let [used, lastPrivate] = [0, 0];
  ifPresent(() =>
    withFile(file, 'r', (fd) => {
      for (const { text, whole } of readLines(fd)) {
        const index = tree.size + kept.size;
        if (index === size || (!whole && !parseEntry(text, 0))) return;
        if ((index + 1) % 1000 === 0) onRead?.(index + 1);
        const cost = costOf(text);
        kept.set(index, { text, cost });
        used += cost;
        if (isGuessableLine(text)) lastPrivate = index + 1;
        for (
          let oldest = kept.get(tree.size);
          oldest && (kept.size > limit || used > room || tree.size < lastPrivate);
          oldest = kept.get(tree.size)
        ) {
          kept.delete(tree.size);
          used -= oldest.cost;
          addLeaf(tree, leafHash(oldest.text));
        }
      }
    }),
  );
  if (lastPrivate > 0 && lastPrivate === tree.size) onPrivate?.(lastPrivate);
  const peaks = tree.peaks.map((peak) => base64.encode(peak));
  return { omitted: tree.size, peaks, entries: [...kept.values()].map(({ text }) => text) };
}

export async function makeReport(gate: Gate, request: ReportRequest): Promise<LedgerReport> {
  const { files } = gate.keystore;
  const { size, ...signed } = await snapshotOf(gate, request);
  const own = gate.keystore.keys();
  const named = { signer: historyOrEmpty(own).did, keys: own.keyHistory };
  const room = MAX_REPORT_BYTES - costOf(signed) - costOf(named.keys ?? null);
  if (room < 0) throw tooLarge('The head key that --walks adds', `${MAX_REPORT_BYTES / MIB} MiB`);
  const excerpt = newestLines(files.ledger, size, request, room);
  return { kind: LEDGER_REPORT, ...named, ...excerpt, ...signed };
}

/** Returns false if the owner gives no passphrase. The report can still list the entries, which are already signed. */
export async function unlockIfWilling(gate: Gate, passphrase: () => Promise<string>): Promise<boolean> {
  try {
    await gate.unlock(passphrase);
    return true;
  } catch (error) {
    if (error instanceof CodedError && error.code === 'no_secret') return false;
    throw error;
  }
}
