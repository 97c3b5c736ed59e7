// A record publishes κ, and the pages of a bake are public. So whoever has the bake can try short walks until one gives
// that κ, unless the key also holds something that they cannot guess. Each later key inherits the salt.
import { randomBytes } from 'node:crypto';
import { sha256Hex } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { type CityKey, type StampedKey, stamp } from '../../../shared/formats/city/key.ts';
import type { View } from '../../gate/kind.ts';
import { headKey, headRecord } from './head.ts';

const SALT_DIGITS = 32;

const isSalted = ({ salt }: CityKey): boolean => typeof salt === 'string' && salt.length >= SALT_DIGITS;

export const randomSalt = (): string => randomBytes(SALT_DIGITS / 2).toString('hex');

/**
 * Adds a salt to a key that has none, if the keystore has a salt of its own. The new salt is derived and not random, so
 * a request that is retried after approval gives exactly the key that the owner saw.
 */
export function withKeystoreSalt({ salt }: View, key: StampedKey): StampedKey {
  if (salt === undefined || 'salt' in key) return key;
  return stamp({ ...key, salt: sha256Hex(`${salt}\n${key.kappa}`).slice(0, SALT_DIGITS) });
}

function readableHead(view: View): StampedKey | undefined {
  try {
    return headKey(view);
  } catch (error) {
    if (error instanceof Refusal && error.code === 'locked') return undefined;
    throw error;
  }
}

/** Undefined if nothing was signed, or if the head key has a salt. */
export function saltWarning(view: View, key = readableHead(view)): string | undefined {
  if (!headRecord(view) || (key && isSalted(key))) return undefined;
  return (
    `${key ? 'The head key has no salt' : 'The head key could not be read, and may have no salt'}, so whoever has its ` +
    'record and the bake can guess a short walk. The owner can run "sovereign city salt". That protects later records: ' +
    'those already signed stay guessable.'
  );
}
