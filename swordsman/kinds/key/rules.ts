// The rules for signing a City Key, in the order in which they are checked. Nothing in the caller's key is trusted: κ
// is computed again, old walks must match the head key, and new walks are derived again from the Swordsman's own bake.

import { isDigest } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import {
  type CityKey,
  DEFAULT_KEY,
  namesOtherSigner,
  type StampedKey,
  walksOf,
} from '../../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../../shared/formats/city/record.ts';
import { type BakedPages, MAX_STEPS, walkOn } from '../../../shared/formats/city/walk.ts';
import { isObject, type JsonObject, sameJson, without } from '../../../shared/json.ts';
import { MIB } from '../../../shared/limits.ts';
import type { PublicIdentity } from '../../../shared/signer.ts';
import { isShortLine, quoted } from '../../../shared/text.ts';
import { ASK_FOR_ADOPT, headWithin, sharedWalks } from './head.ts';
import type { KeyPolicy } from './kind.ts';

const MAX_KEY_BYTES = 4 * MIB;
const MAX_NAME_CHARACTERS = 200;

export interface KeyOffer {
  key: StampedKey;
  identity: PublicIdentity;
  policy: KeyPolicy;
  /** The last signed record, and its key if the keystore holds that. */
  record: KeyRecord | undefined;
  head: StampedKey | undefined;
  bake(): BakedPages;
}

/** `prior` is copied into the signed record, so it must not be free text. */
export function checkPriorShape({ prior }: CityKey): void {
  if (prior == null || isDigest(prior)) return;
  throw new Refusal('not_a_city_key', 'key.prior is not a sha256: digest. Use the key from key_evolve.');
}

export function checkOwnIdentity({ key, identity, policy }: Pick<KeyOffer, 'key' | 'identity' | 'policy'>): void {
  if (!policy.signOnlyOwnBearer || !namesOtherSigner(key, identity.publicKeyHex)) return;
  throw new Refusal(
    'foreign_bearer',
    `The key's identity or did names someone else. Only keys of ${identity.did} are signed.`,
  );
}

export function alreadySigned(vta: KeyRecord): Refusal {
  return new Refusal('already_signed', 'This key is already signed, and vta is its record. Nothing more is needed.', {
    vta,
  });
}

function checkNew({ key, record }: KeyOffer): void {
  if (!record || walksOf(key).length !== (record.walks ?? 0)) return;
  if (key.kappa === record.kappa || headWithin(key, record)) throw alreadySigned(record);
}

function checkPrior({ key, record, policy }: KeyOffer): void {
  if (!record && key.prior != null && !policy.allowGenesisWithPrior) {
    throw new Refusal('prior_not_head', 'The policy allows no prior on a first key. Offer one that has none.');
  }
  if (record && key.prior !== record.kappa && policy.signOnlyChainedEvolutions) {
    const message =
      "The key's prior is not the last signed key. Call key_sign with just the walk, or evolve key_head's key.";
    throw new Refusal('prior_not_head', message, { ledgerHead: record.kappa });
  }
}

function checkHistory({ key, policy }: KeyOffer, base: CityKey | undefined, kept: number): void {
  if (!policy.signOnlyChainedEvolutions || (base && kept === walksOf(base).length)) return;
  const fault = kept < walksOf(key).length ? 'changes' : 'lacks';
  throw new Refusal(
    'history_rewritten',
    base
      ? `The key ${fault} walks[${kept}], which is already signed. Evolve key_head's key, and only add to it.`
      : `The key does not contain the last signed key, and this keystore has no copy of that. ${ASK_FOR_ADOPT}`,
  );
}

/**
 * The members that only the owner may change. Where `named` names this identity and `key` does not, the name is filled
 * in, so that adding it does not count as a change.
 */
function ownerPart(key: CityKey, named: CityKey, { publicKeyHex, did }: PublicIdentity): JsonObject {
  const part = without(key, 'walks', 'prior', 'kappa');
  if (named.did === did) part.did ??= did;
  const identity = part.identity ?? {};
  if (isObject(named.identity) && named.identity.publicKeyHex === publicKeyHex && isObject(identity)) {
    part.identity = { ...identity, publicKeyHex: identity.publicKeyHex ?? publicKeyHex };
  }
  return part;
}

function checkOwnerPart({ key, identity, policy }: KeyOffer, base: CityKey | undefined): void {
  if (policy.allowKeyEdits) return;
  if (!base) throw new Refusal('owner_change', `This keystore has no copy of the last signed key. ${ASK_FOR_ADOPT}`);
  const [was, is] = [ownerPart(base, key, identity), ownerPart(key, key, identity)];
  const member = (part: JsonObject, name: string): unknown[] => (Object.hasOwn(part, name) ? [part[name]] : []);
  const changed = [...Object.keys(was), ...Object.keys(is)].find(
    (name) => !sameJson(member(was, name), member(is, name)),
  );
  if (changed === undefined) return;
  const message = `The key changes ${quoted(changed)}. Only walks may be added; the owner edits with "sovereign city adopt KEY".`;
  throw new Refusal('owner_change', message);
}

/** Whether the bake gives exactly this entry. Only the pages' names and the walk's are taken from it. */
function isBaked(walk: unknown, bake: BakedPages): boolean {
  if (!isObject(walk) || !Array.isArray(walk.steps)) return false;
  const pages = walk.steps.filter(isObject).map(({ site, slug }) => ({ site, slug }));
  const named = (page: JsonObject): page is { site: string; slug: string } =>
    typeof page.site === 'string' && typeof page.slug === 'string';
  const derived = walkOn(bake, pages.filter(named), typeof walk.name === 'string' ? walk.name : undefined).walk;
  return derived !== undefined && sameJson(derived, walk);
}

function checkBaked({ policy, bake }: KeyOffer, added: unknown[], kept: number): void {
  if (!policy.refuseUnbakedSteps || added.length === 0) return;
  const own = bake();
  const index = added.findIndex((walk) => !isBaked(walk, own));
  if (index < 0) return;
  throw new Refusal(
    'unbaked_step',
    `walks[${kept + index}] is not what the Swordsman's own bake gives for those pages. Walk only pages that ` +
      'guide_search finds, and have the owner check that both servers use the same bake.',
  );
}

function checkWalkSizes(added: unknown[]): void {
  for (const { name, steps } of added.filter(isObject)) {
    if (typeof name === 'string' && !isShortLine(name, MAX_NAME_CHARACTERS)) {
      throw new Refusal(
        'too_large',
        `A walk's name must be one line of at most ${MAX_NAME_CHARACTERS} characters. Shorten it.`,
      );
    }
    if (Array.isArray(steps) && steps.length > MAX_STEPS) {
      throw new Refusal('too_large', `A walk has at most ${MAX_STEPS} steps. Split it.`);
    }
  }
}

export function checkKeySize(key: CityKey): void {
  if (Buffer.byteLength(JSON.stringify(key)) <= MAX_KEY_BYTES) return;
  const message = `The key is over ${MAX_KEY_BYTES / MIB} MiB. The owner can start a smaller one with "sovereign city adopt KEY".`;
  throw new Refusal('too_large', message);
}

/** Throws the first refusal that applies. The gate applies the rate limit after these. */
export function checkKey(offer: KeyOffer): void {
  const { key, record, head } = offer;
  checkPriorShape(key);
  checkOwnIdentity(offer);
  checkNew(offer);
  checkPrior(offer);
  const base = record ? (head ?? headWithin(key, record)) : DEFAULT_KEY;
  const kept = base ? sharedWalks(base, key) : 0;
  const added = walksOf(key).slice(kept);
  checkHistory(offer, base, kept);
  checkOwnerPart(offer, base);
  checkBaked(offer, added, kept);
  checkWalkSizes(added);
  checkKeySize(key);
}
