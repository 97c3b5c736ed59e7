// The head key: the City Key that was last signed. Each entry holds, encrypted, only what its key changed, so the
// ledger grows linearly and the head can still be rebuilt from it.
import { Refusal } from '../../../shared/errors.ts';
import { type CityKey, kappaOf, type StampedKey, stamp, walksOf } from '../../../shared/formats/city/key.ts';
import type { KeyRecord } from '../../../shared/formats/city/record.ts';
import { verifyKeyRecord } from '../../../shared/formats/verifiers.ts';
import { type JsonObject, sameJson, without } from '../../../shared/json.ts';
import type { View } from '../../gate/kind.ts';
import type { Derived } from '../../ledger/derived.ts';

/** The kind and lane of a key record's entry. */
export const KEY = 'key';

const CACHE = 'head-key';

export interface KeyChange {
  /** How many of the earlier key's walks stay, and the walks that follow them. */
  keep: number;
  walks: unknown[];
  /** The key without its κ and with `walks` emptied. It is left out if nothing in it changed but `prior`. */
  shell?: JsonObject;
}

export function headRecord({ history }: View): KeyRecord | undefined {
  return history.head(KEY)?.record as KeyRecord | undefined;
}

function shellOf(key: CityKey): JsonObject {
  return { ...without(key, 'kappa'), ...(key.walks && { walks: [] }) };
}

/** How many walks two keys have in common from the start. */
export function sharedWalks(a: CityKey, b: CityKey): number {
  const [ours, theirs] = [walksOf(a), walksOf(b)];
  const first = ours.findIndex((walk, i) => i >= theirs.length || (walk !== theirs[i] && !sameJson(walk, theirs[i])));
  return first < 0 ? ours.length : first;
}

/** What to record so that `key` can be rebuilt, given the head key if the ledger holds that. */
export function changeTo(key: CityKey, head?: CityKey): KeyChange {
  const shell = shellOf(key);
  if (!head) return { keep: 0, walks: walksOf(key), shell };
  const keep = sharedWalks(head, key);
  const usual = sameJson(shell, { ...shellOf(head), prior: key.prior ?? null });
  return { keep, walks: walksOf(key).slice(keep), ...(!usual && { shell }) };
}

/** Applies the change of every key entry after number `seq` to the key as it then was. */
function replayChanges({ history, unseal }: View, seq: number, key?: CityKey): StampedKey | undefined {
  let shell = key && shellOf(key);
  const walks = key ? [...walksOf(key)] : [];
  for (const { lane, sealed, record } of history.from(seq + 1)) {
    if (lane !== KEY || !sealed) continue;
    const change = unseal<KeyChange>(sealed);
    shell = change.shell ?? (shell && { ...shell, prior: record.prior });
    walks.splice(change.keep);
    for (const walk of change.walks) walks.push(walk);
  }
  return shell && stamp({ ...shell, ...(Array.isArray(shell.walks) && { walks }) } as CityKey);
}

interface CachedHead {
  seq: number;
  key: StampedKey;
  record: KeyRecord;
}

export function rememberHead({ history, derived }: View, key: StampedKey): void {
  const { seq, record } = history.head(KEY) ?? {};
  derived.write(CACHE, { seq, key, record });
}

/** For a repair: the key that was last the head, if its own record proves that this identity signed it. */
export function provenHead(derived: Derived, signer: string): CachedHead | undefined {
  const cached = derived.read<CachedHead>(CACHE);
  return cached && verifyKeyRecord(cached.record, { keys: [cached.key], signer }).ok ? cached : undefined;
}

/**
 * The head key. Undefined if nothing was signed, or if the ledger has only the key's record, as in an older keystore.
 */
export function headKey(view: View): StampedKey | undefined {
  const head = view.history.head(KEY);
  if (!head) return undefined;
  const { kappa } = head.record;
  const cached = view.derived.read<CachedHead>(CACHE);
  if (cached && cached.key.kappa === kappa && kappaOf(cached.key) === kappa) return cached.key;
  if (!head.sealed) return undefined;
  // After a crash the cache is one entry behind, and the whole ledger need not be read.
  const caughtUp = cached && replayChanges(view, cached.seq, cached.key);
  const key = caughtUp?.kappa === kappa ? caughtUp : replayChanges(view, 0);
  if (!key || key.kappa !== kappa) return undefined;
  rememberHead(view, key);
  return key;
}

/**
 * Recovers the last signed key from `offered`, by removing its newer walks and restoring the old `prior`. Undefined if
 * that fails.
 */
export function headWithin(offered: CityKey, record: KeyRecord): StampedKey | undefined {
  const content = without(offered, 'walks', 'prior', 'kappa');
  const walks = walksOf(offered).slice(0, record.walks ?? 0);
  // A record does not say whether an empty member was written or left out.
  const walksForms = walks.length > 0 ? [{ walks }] : [{}, { walks }];
  const priorForms = record.prior == null ? [{}, { prior: null }] : [{ prior: record.prior }];
  return walksForms
    .flatMap((form) => priorForms.map((prior) => stamp({ ...content, ...form, ...prior } as CityKey)))
    .find((key) => key.kappa === record.kappa);
}

export const ASK_FOR_ADOPT = 'The owner can supply it with "sovereign city adopt KEY".';

/** The head key, for a request that cannot do without it. Undefined only if nothing was signed yet. */
export function knownHead(view: View): StampedKey | undefined {
  const [vta, key] = [headRecord(view), headKey(view)];
  if (!vta || key) return key;
  const message = `This keystore has the last key's record, but not the key. Offer key_sign an evolution of it. ${ASK_FOR_ADOPT}`;
  throw new Refusal('head_unknown', message, { vta });
}

export const nothingSigned = (): Refusal =>
  new Refusal('nothing_signed', 'No key has been signed yet. Call key_sign first.');

export function signedHead(view: View): StampedKey {
  const key = knownHead(view);
  if (!key) throw nothingSigned();
  return key;
}
