// The network receipt: the envelope that is signed and exchanged.
import { digest, isDigest } from '../../crypto.ts';
import { canonical, isObject, type JsonObject } from '../../json.ts';
import { isoToMs } from '../../time.ts';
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

const RELATIONS: unknown[] = ['follows', 'caused-by', 'references', 'part-of', 'responds-to'];

const isString = (value: unknown): value is string => typeof value === 'string';
const upTo = (value: unknown, most: number): boolean => isString(value) && value.length <= most;
const isZonedTime = (value: unknown): boolean => isoToMs(value) !== undefined && /T.*[Z+-]/.test(String(value));
const isLink = (link: unknown): boolean =>
  isObject(link) && isDigest(link.hash) && RELATIONS.includes(link.rel) && upTo(link.label ?? '', 256);

type Rules = Record<string, (value: unknown) => boolean>;

const REQUIRED: Rules = {
  schemaVersion: (value) => value === SCHEMA_VERSION,
  kind: isText,
  claim: (value) => isObject(value) && isText(value.id) && isText(value.text),
  source: isText,
  action: isText,
  occurredAt: isZonedTime,
  payload: isObject,
};

const OPTIONAL: Rules = {
  topic: isText,
  narrative: (value) => upTo(value, MAX_NARRATIVE),
  tags: (value) => Array.isArray(value) && value.every(isString),
  chainId: (value) => upTo(value, 128),
  sdk: (value) => isObject(value) && [value.name, value.version, value.integrityHash].every(isString),
  links: (value) => Array.isArray(value) && value.length <= 50 && value.every(isLink),
};

const HASHED = [...Object.keys(REQUIRED), ...Object.keys(OPTIONAL)];

/** The first member that is missing or malformed. */
export function badNetworkMember(receipt: JsonObject): string | undefined {
  const bad =
    Object.entries(REQUIRED).find(([name, holds]) => !holds(receipt[name])) ??
    Object.entries(OPTIONAL).find(([name, holds]) => receipt[name] != null && !holds(receipt[name]));
  return bad?.[0] ?? (receipt.kind === 'master' && !receipt.narrative ? 'narrative' : undefined);
}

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
