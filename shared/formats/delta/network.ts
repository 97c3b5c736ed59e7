// The network receipt: the envelope that is signed and exchanged.
import * as z from 'zod';
import { digest } from '../../crypto.ts';
import { canonical, type JsonObject } from '../../json.ts';
import { digestField, objectField, shapeOf, timeField } from '../shape.ts';
import { finiteCanonical, isText } from './primitives.ts';

export const SCHEMA_VERSION = 'uvrn-receipt-4';
export const MAX_NARRATIVE = 500;

export type NetworkSignature = { alg: 'ed25519'; publicKeyRef: string; sig: string; signedAt?: string };

export type NetworkReceipt<Payload = object> = {
  schemaVersion: string;
  kind: string;
  claim: { id: string; text: string };
  source: string;
  action: string;
  occurredAt: string;
  payload: Payload;
  topic?: string;
  narrative?: string;
  tags?: string[];
  receiptHash: string;
  signature?: NetworkSignature;
};

const filled = z.string().refine(isText);
const link = z.object({
  hash: digestField,
  rel: z.enum(['follows', 'caused-by', 'references', 'part-of', 'responds-to']),
  label: z.string().max(256).nullish(),
});

const HASHED_MEMBERS = {
  schemaVersion: z.literal(SCHEMA_VERSION),
  kind: filled,
  claim: z.object({ id: filled, text: filled }),
  source: filled,
  action: filled,
  occurredAt: timeField.regex(/T.*[Z+-]/),
  payload: objectField,
  topic: filled.nullish(),
  narrative: z.string().max(MAX_NARRATIVE).nullish(),
  tags: z.array(z.string()).nullish(),
  chainId: z.string().max(128).nullish(),
  sdk: z.object({ name: z.string(), version: z.string(), integrityHash: z.string() }).nullish(),
  links: z.array(link).max(50).nullish(),
};
const HASHED = Object.keys(HASHED_MEMBERS);

export const NETWORK_SHAPE = shapeOf(HASHED_MEMBERS, 'any');

/** The members that the hash covers. Any other is neither hashed nor signed. */
export function hashedMembers(receipt: JsonObject): JsonObject {
  return Object.fromEntries(HASHED.filter((name) => receipt[name] != null).map((name) => [name, receipt[name]]));
}

export function networkHash(receipt: JsonObject): string {
  return digest(finiteCanonical(hashedMembers(receipt), 'the receipt'));
}

/** The exact text that the signature covers. */
export function signedText(
  { receiptHash, schemaVersion }: Pick<NetworkReceipt, 'receiptHash' | 'schemaVersion'>,
  { publicKeyRef, signedAt }: Pick<NetworkSignature, 'publicKeyRef' | 'signedAt'>,
): string {
  return canonical({ publicKeyRef, receiptHash, schemaVersion, sigVersion: 'uvrn-sig-1', signedAt });
}

/** The score that the hash covers. A receipt from another tool may have none. */
export function taggedScore({ tags }: NetworkReceipt): number | undefined {
  const [tag, another] = tags?.filter((text) => text.startsWith('vscore:')) ?? [];
  const score = Number(/^vscore:(\d+(\.\d+)?)$/.exec(tag ?? '')?.[1]);
  return another === undefined && score <= 100 ? score : undefined;
}

const DOMAINS = ['markets', 'products', 'news', 'research', 'claims', 'custom'];

export const dashed = (text: string): string => text.replace(/[^A-Za-z0-9]+/g, '-').replace(/^-|-$/g, '');

function topicPass(topic: string): string {
  const [first = '', subject = '', ...instrument] = topic.split('/').filter(Boolean);
  const name = dashed(first.toLowerCase());
  const domain = DOMAINS.includes(name) ? name : `custom/${name || 'unspecified'}`;
  return [domain, dashed(subject.toLowerCase()), dashed(instrument.join('/'))].filter(Boolean).join('/');
}

/** The format asks for two passes, and the second changes a topic that the first put under `custom`. */
export function topicOf(written: string): string {
  return topicPass(topicPass(written));
}
