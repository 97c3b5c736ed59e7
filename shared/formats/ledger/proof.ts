// Proofs that stand alone: each carries the signed checkpoints that it is about.

import * as z from 'zod';
import { type JsonObject, objectIn, sameJson } from '../../json.ts';
import { tryBase64 } from '../../signer.ts';
import { countedEntries } from '../../text.ts';
import { type CheckContext, type Fault, type Format, fault, hasKind, type Reading, under } from '../format.ts';
import type { KeyHistory } from '../keys/history.ts';
import { placeOf } from '../keys/keys.ts';
import { otherMembers, type Shape, shapeFault, shapeOf } from '../shape.ts';
import type { Pins, VerifyOptions } from '../trust.ts';
import {
  checkpointPayload,
  type GoodCheckpoint,
  ledgerDocumentIn,
  openCheckpoint,
  withinCheckpointResult,
} from './checkpoint.ts';
import { entryPayload, entrySigned, entrySigner, parseEntry } from './entry.ts';
import { consistencyHolds, type Hash, inclusionHolds, leafHash } from './merkle.ts';
import { looksLikeTlogProof, parseTlogProof } from './tlog-proof.ts';

export const INCLUSION_PROOF = 'sovereign-suite.inclusion-proof/1';
export const CONSISTENCY_PROOF = 'sovereign-suite.consistency-proof/1';

/** No tree that a checkpoint can describe is this deep. */
const MAX_PATH = 64;

export interface InclusionProof {
  kind: typeof INCLUSION_PROOF;
  checkpoint: string;
  /** The entry's number. Its leaf index is one less. */
  seq: number;
  /** The ledger's line, which is the leaf. */
  entry: string;
  hashes: string[];
  /** Present once the signer has changed keys. */
  keys?: KeyHistory;
}

export interface ConsistencyProof {
  kind: typeof CONSISTENCY_PROOF;
  since: string;
  checkpoint: string;
  hashes: string[];
  keys?: KeyHistory;
}

const COMMON = {
  kind: z.string(),
  checkpoint: z.string(),
  hashes: z.array(z.string().refine((text) => tryBase64(text)?.length === 32)).max(MAX_PATH),
  keys: z.unknown().optional(),
};
const INCLUSION = shapeOf({ ...COMMON, seq: z.int(), entry: z.string() }, 'any');
const CONSISTENCY = shapeOf({ ...COMMON, since: z.string() }, 'any');

/** A proof alone, in a saved result, or written as a `.tlog-proof`. */
function proofIn(given: unknown): unknown {
  return looksLikeTlogProof(given) ? { kind: INCLUSION_PROOF, ...parseTlogProof(given) } : ledgerDocumentIn(given);
}

const carriedKeys: Format['carriedKeys'] = ({ value }) => objectIn(ledgerDocumentIn(value)).keys;

/** Does what the two proofs share, and leaves the rest to `prove`. */
function readProof<Facts extends object>(
  given: unknown,
  pins: Pins,
  { id, name, shape }: { id: string; name: string; shape: Shape },
  prove: (proof: JsonObject, opened: GoodCheckpoint, path: Hash[]) => Reading<Partial<Facts>>,
): Reading<Partial<Facts>> {
  const proof = proofIn(given);
  if (!hasKind(proof, id)) return { fault: fault('wrong_kind', `It is not ${name}.`), facts: {} };
  if (looksLikeTlogProof(given) && proof.entry === undefined) {
    return failing('malformed', 'The .tlog-proof is not whole, or has no extra line with its entry.');
  }
  const opened = openCheckpoint(proof.checkpoint, pins.keysOf);
  const signers = opened.publicKeyHex ? [opened.publicKeyHex] : [];
  if (!opened.checkpoint) return { fault: fault(opened.code, opened.fault), signers, facts: {} };
  const malformed = shapeFault(proof, shape);
  if (malformed) return { fault: malformed, signers, facts: {} };

  const reading = prove(proof, opened, (proof.hashes as string[]).map(tryBase64) as Hash[]);
  const unsigned = [
    ...otherMembers(proof, shape),
    ...under('checkpoint', opened.unchecked),
    ...(reading.unsigned ?? []),
  ];
  return withinCheckpointResult(given, opened, {
    ...reading,
    signers,
    unsigned,
    checkpoint: opened.note,
    tree: opened.checkpoint,
  });
}

const failing = (code: Fault['code'], why: string): Reading => ({ fault: fault(code, why), facts: {} });

export interface InclusionOptions extends VerifyOptions {
  /** The record that the proof must be about. A good proof of some other entry says nothing of this one. */
  record?: unknown;
  /** The key, in hex, that signed that record. If it has ended, the entry must be from before its end. */
  recordSigner?: string;
}

export interface InclusionFacts {
  size?: number;
  entry?: { seq: number; at: string; kind: string; by: string; record: JsonObject };
}

function proveInclusion(
  { seq, entry: line }: InclusionProof,
  { checkpoint, publicKeyHex }: GoodCheckpoint,
  path: Hash[],
  options: InclusionOptions & CheckContext,
): Reading<InclusionFacts> {
  if (!inclusionHolds(leafHash(line), seq - 1, checkpoint, path)) {
    return failing('changed', "The entry is not in the checkpoint's tree.");
  }
  const entry = parseEntry(line, seq);
  const keys = options.pins.keysOf(publicKeyHex);
  if (entry?.seq !== seq || !entrySigner(line, entry, keys)) {
    const ended = entry?.seq === seq && keys.find((key) => key.end && entrySigned(line, entry, key.publicKeyHex));
    if (ended) {
      const why = `Its key ended at entry ${ended.end?.size} of the ledger, and it signed entry ${seq}.`;
      return ended.stolen ? failing('stolen_key', `${why} That key was reported stolen.`) : failing('retired_key', why);
    }
    return failing('bad_signature', "The entry is not signed by the checkpoint's signer.");
  }
  const { at, kind, by, record } = entry;
  if ('record' in options && !sameJson(options.record, record)) {
    return failing('wrong_proof', 'The proof is of another record.');
  }
  const { stolen, end } = options.pins.about(options.recordSigner ?? publicKeyHex);
  if (end && seq > end.size) {
    const [code, how] = stolen ? (['stolen_key', 'stolen'] as const) : (['retired_key', 'retired'] as const);
    return failing(code, `The record's key was ${how}, and this entry is after its end at entry ${end.size}.`);
  }
  return {
    facts: { size: checkpoint.size, entry: { seq, at, kind, by, record } },
    payload: { checkpoint: checkpointPayload(checkpoint), entry: entryPayload(entry) },
    says: [`${kind}: ${options.summarise(record)}`],
  };
}

export const inclusionFormat: Format<InclusionFacts, InclusionOptions, 'inclusion-proof'> = {
  kind: 'inclusion-proof',
  fits: ({ value }) => hasKind(proofIn(value), INCLUSION_PROOF),
  carriedKeys,
  check: ({ value }, options) =>
    readProof(
      value,
      options.pins,
      { id: INCLUSION_PROOF, name: 'an inclusion proof', shape: INCLUSION },
      (proof, opened, path) => proveInclusion(proof as unknown as InclusionProof, opened, path, options),
    ),
  shows: "This entry is in the signer's ledger at that checkpoint.",
  doesNotShow: 'It shows nothing of the other entries.',
  discloses: "one entry, and the ledger's size",
  summary: ({ entry, checkpoint }) => `entry ${objectIn(entry).seq} of ${objectIn(checkpoint).size}`,
};

export interface ConsistencyOptions extends VerifyOptions {
  /** The checkpoint that the proof must start from. */
  since?: unknown;
}

export interface ConsistencyFacts {
  sinceSize?: number;
  /** Compare this with the checkpoint that you kept: the proof is about the one that it carries. */
  sinceRoot?: string;
  size?: number;
}

function proveConsistency(
  proof: JsonObject,
  { checkpoint, publicKeyHex }: GoodCheckpoint,
  path: Hash[],
  options: ConsistencyOptions & CheckContext,
): Reading<ConsistencyFacts> {
  const { keysOf } = options.pins;
  const earlier = openCheckpoint(proof.since, keysOf);
  if (!earlier.checkpoint) return failing(earlier.code, `since: ${earlier.fault}`);
  if (placeOf(keysOf(publicKeyHex), earlier.publicKeyHex) < 0)
    return failing('wrong_signer', 'Its two checkpoints have different signers.');
  if (!consistencyHolds(earlier.checkpoint, checkpoint, path)) {
    return failing('history_differs', 'The later tree does not extend the earlier one.');
  }
  if (
    options.since !== undefined &&
    !sameJson(openCheckpoint(options.since, keysOf).checkpoint ?? null, earlier.checkpoint)
  ) {
    return failing('wrong_proof', 'The proof starts from another checkpoint.');
  }
  const since = checkpointPayload(earlier.checkpoint);
  return {
    facts: { sinceSize: since.size, sinceRoot: since.root, size: checkpoint.size },
    payload: { since, checkpoint: checkpointPayload(checkpoint) },
    unsigned: under('since', earlier.unchecked),
  };
}

export const consistencyFormat: Format<ConsistencyFacts, ConsistencyOptions, 'consistency-proof'> = {
  kind: 'consistency-proof',
  fits: ({ value }) => hasKind(ledgerDocumentIn(value), CONSISTENCY_PROOF),
  carriedKeys,
  check: ({ value }, options) =>
    readProof(
      value,
      options.pins,
      { id: CONSISTENCY_PROOF, name: 'a consistency proof', shape: CONSISTENCY },
      (proof, opened, path) => proveConsistency(proof, opened, path, options),
    ),
  shows: 'The later checkpoint extends the earlier one.',
  doesNotShow: 'Check that the earlier one is the one that you kept.',
  discloses: "the ledger's size at two moments",
  summary: ({ since, checkpoint }) =>
    `from ${objectIn(since).size} to ${countedEntries(Number(objectIn(checkpoint).size))}`,
};
