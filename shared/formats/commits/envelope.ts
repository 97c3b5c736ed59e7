// A commit's attestation is a statement in a DSSE envelope: https://github.com/secure-systems-lab/dsse.
import { concatBytes } from '@noble/hashes/utils.js';
import { base64 } from '@scure/base';
import * as z from 'zod';
import { digest, signatureHolds } from '../../crypto.ts';
import { isObject, objectIn, repeatsMember, tryJson } from '../../json.ts';
import { didOf, publicKeyFrom, tryBase64 } from '../../signer.ts';
import { bytesToText, counted, textToBytes } from '../../text.ts';
import { BAD_SIGNATURE, type Fault, type Format, fault, type Signable } from '../format.ts';
import { openCheckpoint } from '../ledger/checkpoint.ts';
import { entryRecordFormat } from '../ledger/owner-records.ts';
import { shapeFault, shapeOf } from '../shape.ts';
import type { Pins } from '../trust.ts';
import { type CommitStatement, commitOf, findingsIn, PREDICATE_TYPE, statementSchema } from './statement.ts';
import { findingsWords, linesIn, shortId } from './words.ts';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const COMMITMENT = 'sovereign-suite.commit-commitment/1';

export interface Envelope {
  payloadType: typeof PAYLOAD_TYPE;
  payload: string;
  signatures: [{ keyid?: string; sig: string }];
}

const SHAPE = shapeOf({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: z.tuple([z.strictObject({ keyid: z.string().max(200).optional(), sig: z.string() })]),
});

/**
 * The text that DSSE puts before the payload when signing. It is not JSON, so the signature cannot be reused for
 * another format.
 */
const preamble = (payload: Uint8Array): string => `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `;

/**
 * All that the ledger keeps of an attestation. The statement is salted, so neither member can confirm a guess at it.
 */
export type Commitment = { kind: typeof COMMITMENT; hash: string; envelopeSig: string };

const commitmentTo = (payload: Uint8Array, signature: Uint8Array): Commitment => ({
  kind: COMMITMENT,
  hash: digest(payload),
  envelopeSig: base64.encode(signature),
});

const payloadOf = (statement: CommitStatement): Uint8Array => textToBytes(JSON.stringify(statement));

export const commitSigning: Signable<CommitStatement, Commitment> = {
  signedText: (statement) => preamble(payloadOf(statement)) + JSON.stringify(statement),
  withSignature: (statement, signature) => commitmentTo(payloadOf(statement), signature),
};

export const envelopeOf = (statement: CommitStatement, { envelopeSig }: Commitment): Envelope => ({
  payloadType: PAYLOAD_TYPE,
  payload: base64.encode(payloadOf(statement)),
  signatures: [{ keyid: statement.predicate.signer, sig: envelopeSig }],
});

export const commitCommitmentFormat = entryRecordFormat({
  kind: 'commit-commitment',
  id: COMMITMENT,
  discloses: 'only that a commit was attested, and when. Whoever has its note can tell which',
  summary: ({ hash }) => `${String(hash).slice(0, 23)}…`,
});

/** Reads a payload whose signature holds under `key`. */
function statementIn(payload: Uint8Array, key: string, pins: Pins): { statement: CommitStatement } | { fault: Fault } {
  const text = bytesToText(payload);
  const value = tryJson(text);
  if (objectIn(value).predicateType !== PREDICATE_TYPE)
    return { fault: fault('unknown_format', 'Its statement is of another kind, or from a newer release.') };
  if (repeatsMember(text, value)) return { fault: fault('ambiguous', 'Its statement names a member twice.') };
  const statement = statementSchema.safeParse(value).data;
  if (!statement) return { fault: fault('malformed', 'A member of its statement is missing or malformed.') };
  const { signer, trace, checkpoint } = statement.predicate;
  const opened = openCheckpoint(checkpoint, pins.keysOf);
  const isOwn = signer === didOf(key) && opened.checkpoint && opened.publicKeyHex === key;
  if (isOwn && trace.vcs.revision === commitOf(statement)) return { statement };
  return { fault: fault('malformed', 'Its signer, its checkpoint and its trace do not belong together.') };
}

export const commitFormat: Format<{ commit?: string }, object, 'commit-attestation'> = {
  kind: 'commit-attestation',
  fits: ({ value }) => isObject(value) && value.payloadType === PAYLOAD_TYPE,
  carriedKeys({ value }) {
    // A key history has signatures of its own, so it can be read before the envelope's is checked.
    const payload = tryBase64(objectIn(value).payload);
    return payload && objectIn(objectIn(tryJson(bytesToText(payload))).predicate).keys;
  },
  check({ value }, { pins }) {
    const malformed = shapeFault(objectIn(value), SHAPE);
    if (malformed) return { fault: malformed, facts: {} };
    const { payload: encoded, signatures } = value as Envelope;
    const [payload, signature] = [tryBase64(encoded), tryBase64(signatures[0].sig)];
    if (!payload || !signature) return { fault: fault('malformed', 'Its payload or sig is not base64.'), facts: {} };

    // Nothing covers `keyid`, so it only says which key to try first.
    const hint = publicKeyFrom(signatures[0].keyid ?? '');
    const hinted = hint ? [hint] : [];
    const signed = concatBytes(textToBytes(preamble(payload)), payload);
    const key = [...hinted, ...pins.keys].find((candidate) => signatureHolds(candidate, signed, signature));
    if (!key) return { fault: BAD_SIGNATURE, signers: hinted, facts: {} };

    const read = statementIn(payload, key, pins);
    if ('fault' in read) return { fault: read.fault, signers: [key], facts: {} };
    return {
      signers: [key],
      facts: {},
      goodFacts: { commit: commitOf(read.statement) },
      payload: read.statement,
      says: findingsWords(findingsIn(read.statement)),
      record: commitmentTo(payload, signature),
    };
  },
  shows: "By the signer's records, agents wrote these lines of this commit, and these checks ran on exactly its tree.",
  doesNotShow:
    "It does not show who wrote the other lines: an agent that ran without the hook leaves no record. A check's result is the client's word.",
  discloses:
    "the agent's lines in one commit, its sessions' clients and counts of calls, the public hosts that they read, the checks' commands, and how many entries the ledger has",
  summary(record) {
    const statement = statementSchema.safeParse(record).data;
    if (!statement) return '';
    return `commit ${shortId(commitOf(statement))}: ${counted(linesIn(statement.predicate.trace.files), 'line')} by an agent`;
  },
};
