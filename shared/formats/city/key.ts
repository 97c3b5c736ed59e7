// The City Key, and κ, the hash that names it.
import { digestOf } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { isObject, type JsonObject, without } from '../../json.ts';
import { didOf } from '../../signer.ts';
import { isVertex } from './lattice.ts';

/** Unknown members are kept and hashed, and other tools write their own shapes into `walks`. */
export interface CityKey extends JsonObject {
  version: 1;
  palette: JsonObject;
  descriptions: JsonObject;
  walks?: unknown[] | null;
}

export type StampedKey = CityKey & { kappa: string };

export const DEFAULT_PALETTE = { cool: '#141a3d', warm: '#f0eee8', sword: '#e8523a', mage: '#4dd9e8' };

export const DEFAULT_KEY: CityKey = { name: 'city key', version: 1, palette: DEFAULT_PALETTE, descriptions: {} };

/** Why a value is not a City Key, or undefined if it is one. */
export function keyFault(value: unknown): string | undefined {
  if (!isObject(value)) return 'it is not a JSON object';
  if (value.version !== 1) return 'its version is not 1';
  if (!isObject(value.palette)) return 'it has no palette object';
  if (!isObject(value.descriptions)) return 'it has no descriptions object';
  if (value.walks != null && !Array.isArray(value.walks)) return 'its walks are not an array';
  return undefined;
}

export function asCityKey(value: unknown, field: string, Failure = CodedError): CityKey {
  const fault = keyFault(value);
  if (!fault) return value as CityKey;
  throw new Failure('not_a_city_key', `${field} is not a City Key: ${fault}. Use the key from key_evolve or key_head.`);
}

export function kappaOf(key: CityKey): string {
  return digestOf(without(key, 'kappa'));
}

export function stamp(key: CityKey): StampedKey {
  return { ...key, kappa: kappaOf(key) };
}

/** Stamps a key, unless it carries a stamp that its content does not give. */
export function restamp(key: CityKey, field: string, Failure = CodedError): StampedKey {
  const stamped = stamp(key);
  if (key.kappa == null || key.kappa === stamped.kappa) return stamped;
  throw new Failure(
    'kappa_mismatch',
    `${field} was changed after it was stamped: its content gives ${stamped.kappa}. ` +
      'Use the unchanged key, or remove its "kappa" member if the change is meant.',
  );
}

export function walksOf(key: CityKey): unknown[] {
  return key.walks ?? [];
}

/** Whether the key names a signer other than this public key. */
export function namesOtherSigner(key: CityKey, publicKeyHex: string): boolean {
  const named = isObject(key.identity) ? key.identity.publicKeyHex : undefined;
  return (named != null && named !== publicKeyHex) || (key.did != null && key.did !== didOf(publicKeyHex));
}

const arrayOrNone = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const ascending = (values: unknown[]): number[] => [...new Set(values.filter(isVertex))].sort((a, b) => a - b);

/** The steps of each walk, as far as they have our shape. */
export function stepsOf(key: CityKey): JsonObject[][] {
  return walksOf(key).map((walk) => arrayOrNone(isObject(walk) && walk.steps).filter(isObject));
}

function litVertices(key: CityKey): number[] {
  return ascending(arrayOrNone(key.lit));
}

function walkedVertices(key: CityKey): number[] {
  return ascending(stepsOf(key).flatMap((steps) => steps.map((step) => step.vertex)));
}

/** The distinct elements of the pages that the key has walked. */
export function walkedElements(key: CityKey): Set<string> {
  const elements = stepsOf(key).flatMap((steps) => steps.map((step) => step.element));
  return new Set(elements.filter((element) => typeof element === 'string'));
}

export interface Derivation {
  kappa: 'verified' | 'mismatch' | 'unlabelled';
  derived: string;
  stamped: unknown;
  prior: unknown;
  glyphs: string;
  lit: number[];
  walked: number[];
  walks: number;
  name: unknown;
}

/** Re-derives κ, and says whether the stamp agrees. */
export function deriveKey(key: CityKey): Derivation {
  const derived = kappaOf(key);
  const stamped = key.kappa ?? null;
  const label = stamped === derived ? 'verified' : 'mismatch';
  return {
    kappa: stamped === null ? 'unlabelled' : label,
    derived,
    stamped,
    prior: key.prior ?? null,
    glyphs: derived.slice('sha256:'.length),
    lit: litVertices(key),
    walked: walkedVertices(key),
    walks: walksOf(key).length,
    name: key.name ?? null,
  };
}

/** What two keys have in common, found by looking at both. */
export function compareKeys(a: CityKey, b: CityKey): JsonObject {
  const held = (key: CityKey): number[] => ascending([...walkedVertices(key), ...litVertices(key)]);
  const [ofA, ofB, elementsOfB] = [held(a), held(b), walkedElements(b)];
  return {
    kappaA: kappaOf(a),
    kappaB: kappaOf(b),
    intersectionVertices: ofA.filter((vertex) => ofB.includes(vertex)),
    aOnly: ofA.filter((vertex) => !ofB.includes(vertex)),
    bOnly: ofB.filter((vertex) => !ofA.includes(vertex)),
    intersectionElements: [...walkedElements(a)].filter((element) => elementsOfB.has(element)).length,
  };
}
