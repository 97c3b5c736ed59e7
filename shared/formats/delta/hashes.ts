// Whether a receipt of each of the four kinds is well formed and gives its own hash.
import * as z from 'zod';
import { CodedError } from '../../errors.ts';
import { type JsonObject, textIn } from '../../json.ts';
import { type Fault, fault } from '../format.ts';
import { listField, objectField, type Shape, shapeFault, shapeOf } from '../shape.ts';
import { canonHash, canonIdOf } from './canon.ts';
import { deltaHash } from './engine.ts';
import { masterHash } from './master.ts';
import { NETWORK_SHAPE, networkHash } from './network.ts';
import { isText } from './primitives.ts';

export type ReceiptKind = 'network' | 'canon' | 'master' | 'delta';

export interface Hashes {
  /** The outermost one. */
  hash?: string;
  fault?: Fault | undefined;
}

const filled = z.string().refine(isText);

const DELTA = shapeOf(
  { bundleId: filled, deltaFinal: z.number(), sources: listField, rounds: listField, outcome: filled },
  'any',
);
const MASTER = shapeOf(
  { envelopeVersion: z.literal(1), claim: z.string(), base: objectField, measurements: listField, nodes: listField },
  'any',
);
const CANON = shapeOf(
  {
    receipt_id: filled,
    claim_id: filled,
    drift_receipt: objectField,
    final_snapshot: objectField,
    block_state: z.literal('canonized'),
  },
  'any',
);

function compared(kind: ReceiptKind, receipt: JsonObject, shape: Shape, hash: string, stated: unknown): Hashes {
  const malformed = shapeFault(receipt, shape);
  if (malformed) return { hash, fault: { ...malformed, why: `The ${kind} receipt's ${malformed.why}` } };
  if (hash === stated) return { hash };
  return { hash, fault: fault('changed', `The ${kind} receipt was changed: it does not give its hash.`) };
}

const missing = (kind: ReceiptKind, member: string): Fault =>
  fault('malformed', `The ${kind} receipt's ${member} is missing or malformed.`);

const HASHES: Record<ReceiptKind, (receipt: JsonObject) => Hashes> = {
  delta: (receipt) => compared('delta', receipt, DELTA, deltaHash(receipt), receipt.hash),
  master(receipt) {
    const { hash, fault } = compared('master', receipt, MASTER, masterHash(receipt), receipt.masterHash);
    return { hash, fault: fault ?? HASHES.delta(receipt.base as JsonObject).fault };
  },
  canon(receipt) {
    const own = compared('canon', receipt, CANON, canonHash(receipt), receipt.content_hash);
    const isNamed = receipt.canon_id === canonIdOf(textIn(receipt.content_hash));
    return isNamed ? own : { ...own, fault: missing('canon', 'canon_id') };
  },
  network(receipt) {
    const outer = compared('network', receipt, NETWORK_SHAPE, networkHash(receipt), receipt.receiptHash);
    if (receipt.kind === 'master' && !receipt.narrative) return { ...outer, fault: missing('network', 'narrative') };
    if (outer.fault || (receipt.kind !== 'master' && receipt.kind !== 'delta')) return outer;
    return { ...outer, fault: HASHES[receipt.kind](receipt.payload as JsonObject).fault };
  },
};

export function hashesOf(kind: ReceiptKind, receipt: JsonObject): Hashes {
  try {
    return HASHES[kind](receipt);
  } catch (error) {
    if (error instanceof CodedError) return { fault: fault('malformed', error.message) };
    throw error;
  }
}
