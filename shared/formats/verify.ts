// Verifies a document of any kind. `mage verify` and `record_verify` both come here.

import { isObject, sameJson } from '../json.ts';
import { pinnedKey } from '../signer.ts';
import { looksLikeCard, verifyCard } from './city/card.ts';
import { keyFault } from './city/key.ts';
import { KEY_RECORD } from './city/record.ts';
import { recordIn, verifySealed } from './city/sealed.ts';
import { looksLikeReceipt, PROVES, RECEIPT_KINDS, receiptIn, verifyReceipt } from './delta/verify.ts';
import { type Document, isResultWith } from './document.ts';
import { EVIDENCE_FORMATS } from './evidence/verify.ts';
import { looksLikeCheckpoint, openCheckpoint, verifyCheckpoint } from './ledger/checkpoint.ts';
import { CONSISTENCY_PROOF, INCLUSION_PROOF, verifyConsistency, verifyInclusion } from './ledger/proof.ts';
import { LEDGER_REPORT, REPORT_PROVES, verifyReport } from './ledger/report.ts';
import { RELATIONSHIP, verifyRelationship } from './meeting/relationship.ts';
import {
  ADDRESS,
  ATTESTATION,
  type AttestationOptions,
  CARRIER,
  looksLikeAgeFile,
  PSI_FINISH,
  PSI_OFFER,
  PSI_REPLY,
  type StatementKind,
  verifyAttestation,
  verifyStatement,
} from './meeting/statement.ts';
import { type Verdict, type VerifyOptions, verdict } from './verdict.ts';

interface Format {
  kind: string;
  /** Goes by shape alone. The verifier then insists on its exact kind. */
  matches(document: Document): boolean;
  verify(document: Document, options: AttestationOptions): Verdict;
  /** What a good verdict shows, and what it does not. */
  proves: string;
}

const hasKind = (value: unknown, kind: string): boolean => isObject(value) && value.kind === kind;

const statementFormat = (kind: string, signed: StatementKind, proves: string): Format => ({
  kind,
  matches: ({ value }) => hasKind(value, signed),
  verify: ({ value }, options) => verifyStatement(signed, value, options),
  proves,
});

const PSI_PROVES =
  'The signer sent this message to that counterpart. It shows no page, and not that the set was honest.';

const FORMATS: Format[] = [
  {
    kind: 'key-record',
    matches: (document) => document.png !== undefined || hasKind(recordIn(document).record, KEY_RECORD),
    verify: verifySealed,
    proves: 'The signer signed this κ. It does not show that the pages were read, or that this key is the latest.',
  },
  // Early, because a key may hold any member, and so could carry a real record of a kind below.
  {
    kind: 'city-key',
    matches: ({ value }) => keyFault(value) === undefined,
    verify: (_, { signer }) =>
      verdict('A City Key alone is unsigned. Verify its record or its sealed sigil.', undefined, pinnedKey(signer)),
    proves: '',
  },
  {
    kind: 'checkpoint',
    matches: ({ value }) => looksLikeCheckpoint(value),
    verify: ({ value }, options) => verifyCheckpoint(value, options),
    proves: "The signer's ledger once had this size and root. It does not show that the signer keeps only one ledger.",
  },
  {
    kind: 'inclusion-proof',
    matches: ({ value }) => hasKind(value, INCLUSION_PROOF),
    verify: ({ value }, { signer }) => verifyInclusion(value, { signer }),
    proves: "This entry is in the signer's ledger at that checkpoint. It shows nothing of the other entries.",
  },
  {
    kind: 'consistency-proof',
    matches: ({ value }) => hasKind(value, CONSISTENCY_PROOF),
    verify: ({ value }, options) => verifyConsistency(value, options),
    proves: 'The later checkpoint extends the earlier one. Check that the earlier one is the one that you kept.',
  },
  {
    kind: 'ledger-report',
    matches: ({ value }) => hasKind(value, LEDGER_REPORT),
    verify: ({ value }, { signer }) => verifyReport(value, { signer }),
    proves: REPORT_PROVES,
  },
  ...RECEIPT_KINDS.map(
    (kind): Format => ({
      kind: `${kind}-receipt`,
      matches: ({ value }) => looksLikeReceipt(value, kind),
      verify: ({ value }, options) => verifyReceipt(value, options),
      proves: PROVES[kind],
    }),
  ),
  ...EVIDENCE_FORMATS.map(
    (format): Format => ({
      ...format,
      matches: ({ value }) => format.matches(value),
      verify: ({ value }, options) => format.verify(value, options),
    }),
  ),
  {
    kind: 'relationship',
    matches: ({ value }) => hasKind(value, RELATIONSHIP),
    verify: ({ value }, options) => verifyRelationship(value, options),
    proves: 'Both parties signed these terms. It does not show what they share, or that they are two people.',
  },
  {
    kind: 'attestation',
    matches: ({ value }) => hasKind(value, ATTESTATION),
    verify: ({ value }, options) => verifyAttestation(value, options),
    proves:
      'The signer says that this is true of its key. That is its word, not a proof. Check the audience and nonce.',
  },
  statementFormat('carrier-address', ADDRESS, 'The signer takes carriers at this age recipient.'),
  statementFormat(
    'carrier-note',
    CARRIER,
    'The signer sealed this key for that recipient. It does not show that it arrived.',
  ),
  statementFormat('psi-offer', PSI_OFFER, PSI_PROVES),
  statementFormat('psi-reply', PSI_REPLY, PSI_PROVES),
  statementFormat('psi-finish', PSI_FINISH, PSI_PROVES),
  {
    kind: 'carrier',
    matches: ({ value }) => looksLikeAgeFile(value),
    verify: (_, { signer }) =>
      verdict(
        'It is encrypted. Its recipient can open it with carrier_open, and verify the sigil.',
        undefined,
        pinnedKey(signer),
      ),
    proves: '',
  },
  {
    kind: 'agent-card',
    matches: ({ value }) => looksLikeCard(value),
    verify: ({ value }, options) => verifyCard(value, options),
    proves: 'The signer chose this name and tier. It does not show that either is true.',
  },
];

export interface DocumentVerdict extends Verdict {
  kind: string;
  proves?: string;
  /** The verdict on the proof, if one was given. */
  proof?: Verdict;
}

export interface DocumentOptions extends AttestationOptions {
  /** An inclusion proof of this very record, or a consistency proof that starts from this very checkpoint. */
  proof?: unknown;
}

/** A saved `ledger_checkpoint` result stands for its proof, or else for its checkpoint. */
function unwrap(value: unknown): unknown {
  return isResultWith('verifierKey', value) ? (value.proof ?? value.checkpoint) : value;
}

function verifyProofOf(document: Document, proof: unknown, { signer }: VerifyOptions): Verdict {
  if (!looksLikeCheckpoint(document.value))
    return verifyInclusion(proof, { signer, record: receiptIn(recordIn(document).record) });
  const result = verifyConsistency(proof, { signer });
  const since = openCheckpoint(isObject(proof) && proof.since).checkpoint;
  const same = sameJson(since ?? null, openCheckpoint(document.value).checkpoint ?? null);
  return result.ok && !same ? { ...result, ok: false, why: 'The proof starts from another checkpoint.' } : result;
}

/** Recognises a document by its shape and checks it. Use `documentFromBytes` to read one from a file. */
export function verifyDocument(given: Document, options: DocumentOptions = {}): DocumentVerdict {
  const { proof: _, ...expected } = options;
  const document = given.png ? given : { value: unwrap(given.value) };
  const format = FORMATS.find(({ matches }) => matches(document));
  if (!format) {
    const why = 'It is not a signed record, receipt, sigil, card, checkpoint or proof of any kind known here.';
    return { kind: 'unknown', ...verdict(why, undefined, pinnedKey(options.signer)) };
  }
  const result = { kind: format.kind, ...format.verify(document, expected) };
  if (!result.ok) return result;
  if (format.kind !== 'attestation' && (expected.audience ?? expected.nonce) !== undefined) {
    return { ...result, ok: false, why: 'An audience or nonce was expected, and it is not an attestation.' };
  }
  if (options.proof === undefined) return { ...result, proves: format.proves };

  // The ledger must be that of the record's own signer.
  const proof = verifyProofOf(document, unwrap(options.proof), { signer: result.signer ?? undefined });
  const outcome = proof.ok ? { proves: format.proves } : { ok: false, why: proof.why };
  return { ...result, ...outcome, proof: { ...proof, pinned: result.pinned } };
}
