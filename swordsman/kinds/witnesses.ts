// The Swordsman's part in witnessing. It compares and proves, and leaves all talk with a witness to `sovereign`.
import { base64 } from '@scure/base';
import * as z from 'zod';
import { CodedError } from '../../shared/errors.ts';
import type { Checkpoint } from '../../shared/formats/ledger/checkpoint.ts';
import { joinNotes, partsOf } from '../../shared/formats/ledger/cosignature.ts';
import { consistencyPath, emptyFrontier, rootOf, sameHash } from '../../shared/formats/ledger/merkle.ts';
import { readWitnesses } from '../../shared/host/witness-files.ts';
import { READ_ONLY, tool } from '../../shared/mcp/tool.ts';
import { tryBase64 } from '../../shared/signer.ts';
import { countedEntries } from '../../shared/text.ts';
import type { SwordsmanContext } from '../context.ts';
import { originIn } from '../gate/gate.ts';
import type { View } from '../gate/kind.ts';
import { ownCheckpoint } from './checkpoint.ts';

/** Undefined for a text that is not a checkpoint of this ledger's, by one of its keys. */
function checkpointOf(view: View, note: string): Checkpoint | undefined {
  try {
    const checkpoint = ownCheckpoint(note, view.keys);
    return checkpoint.origin === originIn(view) ? checkpoint : undefined;
  } catch (error) {
    if (error instanceof CodedError) return undefined;
    throw error;
  }
}

function mismatchWith({ history }: View, { size, root }: Checkpoint): { code: string; why: string } | undefined {
  const holds = `holds a checkpoint of ${countedEntries(size)}`;
  if (size > history.size()) {
    return { code: 'rollback', why: `${holds}, and this ledger has ${history.size()}: it was rolled back.` };
  }
  if (sameHash(root, size === 0 ? rootOf(emptyFrontier()) : history.rangeHash(0, size))) return undefined;
  return { code: 'fork', why: `${holds} that are not this ledger's, so two copies of the keystore have signed.` };
}

const UNKNOWN_SIGNER =
  'It holds a checkpoint of another history, under a key that this keystore does not know. If a later copy was rotated, ' +
  'put that back, or run "sovereign key rotate" with the newest recovery file.';

/** Whether a text, whoever signed it, names this ledger and a history that is not this one. */
function claimsOtherHistory(view: View, note: string): boolean {
  const [origin, size = '', written] = partsOf(note).body.split('\n');
  const root = tryBase64(written);
  if (origin !== originIn(view) || !root || !/^\d{1,15}$/.test(size)) return false;
  return mismatchWith(view, { origin, size: Number(size), root }) !== undefined;
}

export const ledgerCompare = tool({
  name: 'ledger_compare',
  unlisted: true,
  description: 'Look among kept checkpoints for one that the ledger does not extend.',
  input: z.strictObject({ kept: z.array(z.string()).max(100) }),
  annotations: READ_ONLY,
  run: ({ kept }, { gate }: SwordsmanContext) =>
    gate.read((view) => {
      const checkpoints = kept.flatMap((note) => checkpointOf(view, note) ?? []);
      const mismatch = checkpoints.map((checkpoint) => mismatchWith(view, checkpoint)).find(Boolean);
      // It raises no alarm, since anyone could have written it. But it is just what a later rotation leaves.
      if (!mismatch && kept.some((note) => claimsOtherHistory(view, note))) {
        throw new CodedError('not_witnessed', UNKNOWN_SIGNER);
      }
      return { mismatch };
    }),
});

export const ledgerPath = tool({
  name: 'ledger_path',
  unlisted: true,
  description: 'The hashes of a consistency proof between two sizes of the ledger.',
  input: z.strictObject({ from: z.int().min(0), to: z.int().min(0) }),
  annotations: READ_ONLY,
  run: ({ from, to }, { gate }: SwordsmanContext) =>
    gate.read(({ history }) => {
      if (from > to || to > history.size())
        throw new CodedError('no_such_entry', 'The ledger was never of those sizes.');
      return { hashes: consistencyPath(from, to, history.rangeHash).map((hash) => base64.encode(hash)) };
    }),
});

const cosignedNotes = ({ files }: View): string[] =>
  readWitnesses(files.folder).flatMap(({ place, last }) => ('key' in place && last ? [last.checkpoint] : []));

/** A checkpoint, with whatever cosignatures witnesses have given it. */
export const withCosignatures = (view: View, checkpoint: string): string =>
  joinNotes(checkpoint, ...cosignedNotes(view));

/** Of the cosigned checkpoints that hold this entry, the one with the most cosignatures. */
export function witnessedCheckpoint(view: View, seq: number): { note: string; size: number } | undefined {
  const found = cosignedNotes(view).flatMap((note) => {
    const checkpoint = checkpointOf(view, note);
    // Verifiers may no longer take an earlier key's word for a checkpoint.
    const isCurrent = checkpoint && checkpoint.size > (view.keys.at(-2)?.end?.size ?? -1);
    const holdsEntry = isCurrent && checkpoint.size >= seq && !mismatchWith(view, checkpoint);
    return holdsEntry ? [{ note: withCosignatures(view, note), size: checkpoint.size }] : [];
  });
  return found.sort((a, b) => b.note.split('\n').length - a.note.split('\n').length)[0];
}
