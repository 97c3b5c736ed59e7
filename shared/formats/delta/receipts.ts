// The formats of the four kinds of receipt. Two are signed; of the other two, only the hashes can be checked.
import { base64 } from '@scure/base';
import { signatureHolds } from '../../crypto.ts';
import { isObject, type JsonObject, listIn, objectIn, textIn, without } from '../../json.ts';
import { publicKeyFrom, tryBase64 } from '../../signer.ts';
import { quoted, someLines } from '../../text.ts';
import { BAD_SIGNATURE, type Fault, type Format, fault, type Reading, type Signable, under } from '../format.ts';
import type { Pins } from '../trust.ts';
import { type CanonReceipt, canonHash, canonIdOf, canonText, UNHASHED } from './canon.ts';
import { type Finding, findingIn, findingSentence } from './finding.ts';
import { hashesOf, type ReceiptKind } from './hashes.ts';
import { hashedMembers, type NetworkReceipt, type NetworkSignature, signedText, taggedScore } from './network.ts';
import { isFiniteNumber, isText } from './primitives.ts';
import { looksLikeReceipt, receiptIn, receiptKind, withinHolder } from './saved.ts';

export interface ReceiptFacts {
  hashesOk: boolean;
  /** The outermost hash. */
  recomputedHash?: string;
  /** Whether a network or canon receipt has a signature at all. */
  signed?: boolean;
  signatureOk?: boolean;
  /** What a good signature covers. */
  finding?: Finding;
  claimId?: string;
  vScore?: number;
}

interface Signing {
  signed: boolean;
  /** The key that the receipt names, or else the pinned one that its signature holds under. */
  key?: string | undefined;
  /** Undefined if there was nothing to check, or no key to check it with. */
  holds?: boolean;
}

/** What is particular to a signed kind of receipt. `content` is asked only of one whose hashes and signature hold. */
interface SignedReceipt {
  signing(receipt: JsonObject, pins: Pins): Signing;
  content(receipt: JsonObject): Pick<Reading<ReceiptFacts>, 'goodFacts' | 'payload' | 'unsigned' | 'says'>;
}

const holds = (key: string, text: string, signature: unknown): boolean =>
  signatureHolds(key, text, tryBase64(signature) ?? new Uint8Array());

const NO_SIGNER = fault(
  'bad_signature',
  "Its signature holds under no key known here: it was changed, or is another signer's.",
);

function signingFault({ signed, key, holds }: Signing): Fault | undefined {
  if (!signed) return fault('unsigned', 'Its hashes hold, but it is unsigned, so anyone could have made it.');
  if (holds === undefined) return fault('incomplete', "Its signature does not name a key. Give the signer's.");
  if (holds) return undefined;
  return key ? BAD_SIGNATURE : NO_SIGNER;
}

const NO_RECEIPT = fault('wrong_kind', 'It is not a receipt: it has no receiptHash, content_hash, masterHash or hash.');

function readReceipt(kind: ReceiptKind, given: unknown, pins: Pins, own?: SignedReceipt): Reading<ReceiptFacts> {
  const receipt = receiptIn(given);
  if (!isObject(receipt) || !receiptKind(receipt)) return { fault: NO_RECEIPT, facts: { hashesOk: false } };
  const { hash, fault: unsound } = hashesOf(kind, receipt);
  const hashes = { hashesOk: unsound === undefined, recomputedHash: hash };
  if (!own) return withinHolder(given, { fault: unsound, facts: hashes, unsigned: Object.keys(receipt) }, {}, pins);

  const signing = own.signing(receipt, pins);
  const signers = signing.key ? [signing.key] : [];
  const facts = { ...hashes, signed: signing.signed, signatureOk: signing.holds && signers.some(pins.accepts) };
  const found = unsound ?? signingFault(signing);
  if (found) return { fault: found, signers, facts };
  const content = own.content(receipt);
  const { vScore, claimId, finding } = content.goodFacts ?? {};
  const { occurredAt, payload } = objectIn(content.payload);
  const copies = {
    finding,
    claim: canonText(objectIn(content.payload)) || undefined,
    v_score: vScore,
    claimId,
    asOf: occurredAt,
    masterReceipt: payload,
  };
  return withinHolder(given, { signers, facts, ...content, record: receipt }, copies, pins);
}

function receiptFormat<const Kind extends ReceiptKind>(
  kind: Kind,
  words: Pick<Format, 'shows' | 'doesNotShow' | 'discloses' | 'summary'>,
  own?: SignedReceipt,
): Format<ReceiptFacts, object, `${Kind}-receipt`> {
  return {
    kind: `${kind}-receipt`,
    fits: ({ value }) => looksLikeReceipt(value, kind),
    check: ({ value }, { pins }) => readReceipt(kind, value, pins, own),
    ...words,
  };
}

function isSignature(value: unknown): value is NetworkSignature {
  if (!isObject(value)) return false;
  return (
    value.alg === 'ed25519' && isText(value.publicKeyRef) && (value.signedAt === undefined || isText(value.signedAt))
  );
}

/** The sources that a signed payload kept. Earlier releases and other tools sign no addresses. */
export function sourcesIn(payload: unknown): { title: string; address: string }[] {
  const { sources, base } = objectIn(payload);
  const listed = Array.isArray(sources) ? sources : listIn(objectIn(base).sources).map((title) => ({ title }));
  return listed.map(objectIn).map(({ title, address }) => ({ title: textIn(title), address: textIn(address) }));
}

const NETWORK: SignedReceipt = {
  signing(receipt, pins) {
    const { signature } = receipt;
    if (signature == null) return { signed: false };
    if (!isSignature(signature)) return { signed: true, holds: false };
    // Other tools put any label here.
    const named = signature.publicKeyRef.startsWith('did:key:') && publicKeyFrom(signature.publicKeyRef);
    const keys = named ? [named] : pins.keys;
    if (keys.length === 0) return { signed: true };
    const key = keys.find((key) => holds(key, signedText(receipt as NetworkReceipt, signature), signature.sig));
    return { signed: true, key: named || key, holds: key !== undefined };
  },
  content(receipt) {
    const network = receipt as NetworkReceipt;
    const { alg: _, sig, publicKeyRef, signedAt, ...others } = network.signature as NetworkSignature;
    const payload = {
      ...hashedMembers(receipt),
      receiptHash: network.receiptHash,
      signature: { publicKeyRef, signedAt },
    };
    const [vScore, finding] = [taggedScore(network), findingIn(network.payload)];
    const sources = sourcesIn(network.payload).map(({ title, address }) =>
      `Source: ${quoted(title)} ${address}`.trim(),
    );
    return {
      goodFacts: { ...(finding && { finding }), claimId: network.claim.id, vScore },
      payload,
      unsigned: [...Object.keys(without(receipt, ...Object.keys(payload))), ...under('signature', Object.keys(others))],
      says: [
        ...(network.narrative ? [`Finding: ${network.narrative.replace(` Claim: ${network.claim.text}`, '')}`] : []),
        `Claim: ${network.claim.text}`,
        ...someLines(sources),
      ],
    };
  },
};

/** A network receipt, with the members of its signature that are signed too. */
export type NetworkBody = Omit<NetworkReceipt, 'signature'> & { signature: Omit<NetworkSignature, 'sig'> };

export const networkFormat: Format<ReceiptFacts, object, 'network-receipt'> & Signable<NetworkBody, NetworkReceipt> = {
  ...receiptFormat(
    'network',
    {
      shows: 'The signer signed this claim, payload and tags, and nothing beside them.',
      doesNotShow: 'It does not show that the sources are true.',
      discloses:
        "the claim, its finding and score, and each source's title, number and address; in a ledger entry, the address's query too",
      summary({ claim, tags, receiptHash, payload }) {
        const finding = findingIn(payload);
        const score = listIn(tags)
          .map(textIn)
          .find((tag) => /^vscore:[\d.]{1,5}$/.test(tag));
        return `${finding ? `${finding.verdict}, ` : ''}${String(receiptHash).slice(0, 23)}…, ${score ?? 'no score'}, ${quoted(textIn(objectIn(claim).text))}`;
      },
    },
    NETWORK,
  ),
  signedText: (body) => signedText(body, body.signature),
  withSignature: (body, signature) => ({ ...body, signature: { ...body.signature, sig: base64.encode(signature) } }),
};

const CANON: SignedReceipt = {
  signing({ public_key, content_hash, signature }) {
    if (!signature) return { signed: false };
    const key = isText(public_key) ? publicKeyFrom(public_key) : undefined;
    return { signed: true, key, holds: key !== undefined && holds(key, textIn(content_hash), signature) };
  },
  content(receipt) {
    const { vScore } = objectIn(receipt.final_snapshot);
    const [text, finding] = [canonText(receipt), findingIn(receipt.drift_receipt)];
    return {
      goodFacts: {
        ...(finding && { finding }),
        claimId: String(receipt.claim_id),
        vScore: isFiniteNumber(vScore) ? vScore : undefined,
      },
      payload: without(receipt, 'signature', ...UNHASHED),
      unsigned: UNHASHED.filter((name) => name in receipt),
      says: [
        `The claim with the id ${quoted(String(receipt.claim_id))} is canon, by the receipt ${receipt.receipt_id}.`,
        ...(finding ? [`Finding: ${findingSentence(finding)}`] : []),
        ...(text ? [`Claim: ${text}`] : []),
      ],
    };
  },
};

export const canonFormat: Format<ReceiptFacts, object, 'canon-receipt'> & Signable<JsonObject, CanonReceipt> = {
  ...receiptFormat(
    'canon',
    {
      shows: 'The signer declared this claim canon.',
      doesNotShow: 'That rests on its own word, and does not show that the claim is true.',
      discloses: 'the claim, its finding and its score',
      summary: ({ canon_id, claim_id }) => `${canon_id}, ${quoted(String(claim_id))}`,
    },
    CANON,
  ),
  signedText: canonHash,
  withSignature(body, signature) {
    const hash = canonHash(body);
    const added = { content_hash: hash, signature: base64.encode(signature), storage_proofs: [] };
    return { canon_id: canonIdOf(hash), ...body, ...added } as unknown as CanonReceipt;
  },
};

const ONLY_HASHES = {
  shows: 'Only its hashes were checked.',
  doesNotShow: 'It is unsigned, so anyone could have made it.',
  discloses: "each source's title and number",
};

export const masterFormat = receiptFormat('master', { ...ONLY_HASHES, summary: ({ claim }) => quoted(String(claim)) });
export const deltaFormat = receiptFormat('delta', {
  ...ONLY_HASHES,
  summary: ({ bundleId, outcome }) => `${quoted(String(bundleId))}, ${outcome}`,
});

/** The format to hold a value to, when the caller says that it is a receipt. */
export function receiptFormatOf(value: unknown): Format<ReceiptFacts> {
  const formats = { network: networkFormat, canon: canonFormat, master: masterFormat, delta: deltaFormat };
  return formats[receiptKind(receiptIn(value)) ?? 'network'];
}
