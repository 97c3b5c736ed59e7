// The signed record of a City Key (`agentprivacy.vta/1`): alone, in a sealed sigil, or in a saved tool result.
import { hex } from '@scure/base';
import * as z from 'zod';
import { hexSignatureHolds, isDigest, isHex } from '../../crypto.ts';
import { canonical, isObject, type JsonObject, textIn } from '../../json.ts';
import { didOf, type PublicIdentity, publicIdentity } from '../../signer.ts';
import { counted, quoted, someLines } from '../../text.ts';
import { isoToMs } from '../../time.ts';
import { type Document, isResultWith } from '../document.ts';
import { BAD_SIGNATURE, type Fault, type Format, fault, hasKind, type Signable, withinResult } from '../format.ts';
import { digestField, hexField, listField, otherMembers, shapeFault, shapeOf, timeField } from '../shape.ts';
import type { VerifyOptions } from '../trust.ts';
import { type CityKey, kappaOf, keyFault, namesOtherSigner, stepsOf, walksOf } from './key.ts';
import { type Liveness, type LivenessQuestion, liveness } from './liveness.ts';

export const KEY_RECORD = 'agentprivacy.vta/1';

export interface KeyRecord extends PublicIdentity {
  kind: typeof KEY_RECORD;
  kappa: string;
  prior: string | null;
  at: string;
  walks: number;
  vrcs: string[];
  sig: string;
}

const SHAPE = shapeOf(
  {
    kind: z.literal(KEY_RECORD),
    publicKeyHex: hexField(32),
    kappa: digestField,
    prior: z.string().nullish(),
    at: timeField,
    walks: z.int().min(0).nullish(),
    vrcs: listField.nullish(),
    // These two are not signed, but must derive from the key.
    participantId: z.string().nullish(),
    did: z.string().nullish(),
    sig: hexField(64),
  },
  'any',
);

function payloadOf({ kind, publicKeyHex, kappa, prior, at, walks, vrcs }: JsonObject): JsonObject {
  return { kind, publicKeyHex, kappa, prior: prior ?? null, at, walks: walks ?? 0, vrcs: vrcs ?? [] };
}

/** The bytes that `sig` covers. */
const recordText = (record: JsonObject): string => canonical(payloadOf(record));

/** Why a record does not hold, or undefined if it does. */
export function recordFault(record: unknown): Fault | undefined {
  if (!hasKind(record, KEY_RECORD)) return fault('wrong_kind', `It is not an ${KEY_RECORD} record.`);
  const malformed = shapeFault(record, SHAPE);
  if (malformed) return malformed;
  const identity = publicIdentity(String(record.publicKeyHex));
  const untrue = (['participantId', 'did'] as const).find(
    (name) => (record[name] ?? identity[name]) !== identity[name],
  );
  if (untrue) return fault('malformed', `${untrue} does not derive from publicKeyHex.`);
  return hexSignatureHolds(identity.publicKeyHex, recordText(record), record.sig) ? undefined : BAD_SIGNATURE;
}

/** Why a key is not the one that the record signs, or undefined if it is. */
function mismatch(record: JsonObject, value: unknown): Fault | undefined {
  const malformed = keyFault(value);
  if (malformed) return fault('malformed', `The key is not a City Key: ${malformed}.`);
  const key = value as CityKey;
  if (kappaOf(key) !== record.kappa) {
    return fault(
      'changed',
      'The key was changed after signing, or is another one: it does not give the signed hash, κ.',
    );
  }
  if ((key.kappa ?? record.kappa) !== record.kappa) {
    return fault('changed', 'The key was changed after signing: it carries a stamp that is not its κ.');
  }
  if ((key.prior ?? null) !== (record.prior ?? null)) return fault('malformed', "The key's prior is not the record's.");
  const { publicKeyHex } = record;
  const isOwn = isHex(publicKeyHex, 32) && !namesOtherSigner(key, publicKeyHex);
  return isOwn ? undefined : fault('wrong_signer', 'The key names another signer.');
}

/** The key record in a document, with the key that came with it, if any. */
export function recordIn({ value, png }: Document): { record: unknown; keys: unknown[] } {
  if (png) return { record: png.record, keys: value === undefined ? [] : [value] };
  // A saved result of key_sign or key_head.
  if (isResultWith('vta', value)) return { record: value.vta, keys: value.key == null ? [] : [value.key] };
  return { record: value, keys: [] };
}

/** A line for each of the newest walks, with its pages. */
function walksInWords(key: CityKey): string[] {
  const lines = stepsOf(key).map((steps, index) => {
    const walk = walksOf(key)[index];
    const name = isObject(walk) && typeof walk.name === 'string' ? `, ${quoted(walk.name)}` : '';
    const pages = steps.map(({ slug }) => quoted(textIn(slug)));
    return `Walk ${index + 1}${name}: ${someLines(pages).join(' → ')}`;
  });
  return someLines(lines.reverse());
}

function strippedFault({ value: key, png }: Document): Fault | undefined {
  if (!png || (png.record !== undefined && key !== undefined)) return undefined;
  if (key !== undefined) {
    return fault('unsigned', 'The picture holds a key, but no signature. Ask its sender for a sealed sigil.');
  }
  return fault(
    png.record === undefined ? 'unsigned' : 'changed',
    `The picture holds no ${png.record === undefined ? 'signed record' : 'key'}. Chat apps, editors and screenshots ` +
      'strip that from a sigil. Ask its sender for the original, as a file or in a zip.',
  );
}

const UNSIGNED_PICTURE =
  'The picture is not signed: only the key inside the file is. Anyone could have put another picture round that key.';

export interface KeyRecordOptions extends VerifyOptions {
  /** Keys that must each be the signed one. */
  keys?: unknown[];
  liveness?: LivenessQuestion;
}

export interface KeyRecordFacts {
  did: string | null;
  kappa: string | null;
  prior: string | null;
  at: string | null;
  keyChecked: boolean;
  keyMatches?: boolean;
  liveness?: Liveness;
}

export const keyRecordFormat: Format<KeyRecordFacts, KeyRecordOptions, 'key-record'> &
  Signable<Omit<KeyRecord, 'sig'>, KeyRecord> = {
  kind: 'key-record',
  fits: (document) => document.png !== undefined || hasKind(recordIn(document).record, KEY_RECORD),
  check(document, options) {
    const carried = recordIn(document);
    const keys = [...carried.keys, ...(options.keys ?? [])];
    const record = hasKind(carried.record, KEY_RECORD) ? carried.record : {};
    const wrongKey = keys.map((key) => mismatch(record, key)).find(Boolean);
    const found = strippedFault(document) ?? recordFault(carried.record) ?? wrongKey;
    const signers = isHex(record.publicKeyHex, 32) ? [record.publicKeyHex] : [];
    const holds = !found && signers.some((key) => options.pins.accepts(key) && !options.pins.about(key).stolen);
    const facts = {
      did: signers.map(didOf)[0] ?? null,
      kappa: isDigest(record.kappa) ? record.kappa : null,
      prior: isDigest(record.prior) ? record.prior : null,
      at: isoToMs(record.at) === undefined ? null : String(record.at),
      keyChecked: keys.length > 0,
      ...(keys.length > 0 && { keyMatches: !wrongKey }),
      ...(options.liveness && { liveness: liveness(record.at, holds, options.liveness) }),
    };
    if (found) return { fault: found, signers, facts };

    const says = keys.length > 0 ? walksInWords(keys[0] as CityKey) : [];
    const reading = { signers, facts, says, payload: payloadOf(record), unsigned: otherMembers(record, SHAPE), record };
    const { value } = document;
    if (document.png) return { ...reading, notices: [UNSIGNED_PICTURE] };
    if (!isResultWith('vta', value)) return reading;
    return withinResult(value, 'vta', reading, { key: carried.keys[0], kappa: record.kappa, did: facts.did });
  },
  signedText: (body) => recordText({ ...body }),
  withSignature: (body, signature) => ({ ...body, sig: hex.encode(signature) }),
  shows: 'The signer signed this κ, which is the hash of a key and its walks.',
  doesNotShow: 'It does not show that the pages were read, or that this key is the latest.',
  discloses:
    'when a key was signed and how many walks it had. If the key has no salt, a short walk can be guessed from its κ. ' +
    'A sigil shows every walk',
  summary: ({ kappa, walks }) => `${String(kappa).slice(0, 23)}…, ${counted(Number(walks ?? 0), 'walk')}`,
};

/**
 * A City Key alone is unsigned, but it is listed as a format. A key with a real record's members pasted in then fits
 * two formats, and fails as ambiguous.
 */
export const cityKeyFormat: Format<object, object, 'city-key'> = {
  kind: 'city-key',
  fits: ({ value }) => keyFault(value) === undefined,
  check: () => ({
    fault: fault('unsigned', 'A City Key alone is unsigned. Verify its record or its sealed sigil.'),
    facts: {},
  }),
  shows: 'Nothing, without its record.',
  doesNotShow: 'It does not show who made it.',
  discloses: 'every page of every walk',
  summary: ({ walks }) => counted(Array.isArray(walks) ? walks.length : 0, 'walk'),
};
