// Names a recovery key, or replaces the signing key. Either change takes effect in one write of identity.json, which
// holds both the seed and the key history. The recovery file is written before that, and the ledger's entry after it.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hex } from '@scure/base';
import { CodedError } from '../../shared/errors.ts';
import {
  type CheckedHistory,
  earliestChange,
  extendHistory,
  extendsHistory,
  type HistorySigner,
  KEY_HISTORY,
  type KeyHistory,
  MAX_KEYS,
  openHistory,
} from '../../shared/formats/keys/history.ts';
import { firstKey, type KeyEnd, type Keys } from '../../shared/formats/keys/keys.ts';
import { didOf, publicIdentity } from '../../shared/signer.ts';
import { cardFor } from '../keystore/card.ts';
import { identityFile, type SeedMember, type StoredIdentity, seedMember } from '../keystore/identity.ts';
import type { NextRecovery } from '../keystore/recovery-file.ts';
import { type SigningKey, signingKey } from '../keystore/signing-key.ts';
import { type Kind, kind, type Transaction, type View } from './kind.ts';

/** The kind and lane of an entry that holds the key history. */
const KEYS = 'keys';

export const keysKind = kind({ name: KEYS, lane: KEYS });

/** Gives the new text of identity.json. It runs under the lock. */
export type KeyChange = (view: View, key: SigningKey, stored: StoredIdentity) => string;

export function checkNoRecovery(history: KeyHistory | undefined): void {
  if (!history) return;
  throw new CodedError(
    'recovery_exists',
    'This identity has a recovery key, and only that key can name another. Use "sovereign key rotate --recovery FILE".',
  );
}

export function nameRecovery(next: NextRecovery): KeyChange {
  return ({ keys, keyHistory, history, now }, key, stored) => {
    checkNoRecovery(keyHistory);
    // Check the ledger too, because identity.json may have been restored from before the recovery key was named.
    checkNoRecovery(history.head(KEYS)?.record as KeyHistory | undefined);
    const first = extendHistory(undefined, { now, keys, commitment: next.commitment, updater: key, newest: key });
    next.save(first);
    return identityFile({ ...stored, keyHistory: first });
  };
}

/** A recovery file may list rotations that a restored backup lacks, but it must list all that the keystore has. */
export function checkRecoveryFits({ history: theirs }: CheckedHistory, ours: KeyHistory): void {
  const wrong = (why: string): CodedError => new CodedError('wrong_recovery', `${why} Nothing was changed.`);
  if (theirs.did !== ours.did) throw wrong(`The recovery file is for ${theirs.did}, and this is ${ours.did}.`);
  if (!extendsHistory(theirs, ours)) {
    throw wrong('The recovery file was used already, or never took effect. Give the newest one.');
  }
  if (theirs.log.length >= MAX_KEYS) throw wrong(`An identity has at most ${MAX_KEYS} keys. Make a new one.`);
}

/** Marks the end of every key that has none yet. A key that this ledger never used ends where it would have begun. */
function retire(known: Keys, ours: Keys, end: KeyEnd, stolen: boolean): Keys {
  // A repair may have left the ledger shorter than it was when an earlier key ended.
  const within = (earlier: KeyEnd | undefined): KeyEnd => (earlier && earlier.size <= end.size ? earlier : end);
  return known.map((key, index) => ({
    publicKeyHex: key.publicKeyHex,
    end: within(ours[index]?.end),
    // After a theft every earlier key counts as stolen, since its seed may be in a backup or in the disk's free blocks.
    ...((stolen || key.stolen) && { stolen: true }),
  }));
}

export interface Rotation {
  recovery: CheckedHistory;
  recoveryKey: HistorySigner;
  next: NextRecovery;
  stolen: boolean;
  /** The new seed is encrypted under this, if it is given. */
  passphrase?: string | undefined;
}

export async function rotation({ recovery, recoveryKey, next, stolen, passphrase }: Rotation): Promise<KeyChange> {
  const seedHex = randomBytes(32).toString('hex');
  const seed: SeedMember = await seedMember(seedHex, passphrase);
  const newest = signingKey(seedHex);
  const { publicKeyHex } = newest;
  const earliest = earliestChange(recovery.history);
  // Each entry of a key history needs a later second than the one before, and a script may rotate sooner than that.
  while (earliest > Date.now() && earliest - Date.now() <= 1000) await sleep(earliest - Date.now());
  return (view, key, stored) => {
    checkRecoveryFits(recovery, historyOrEmpty(view));
    if (view.now < earliest) {
      const last = recovery.history.log.at(-1)?.versionTime;
      throw new CodedError(
        'bad_keys',
        `The clock is behind the last change of keys, at ${last}. Nothing was changed. Set it right, and try again.`,
      );
    }
    const end = { size: view.history.size(), root: hex.encode(view.history.root()) };
    const keys = [...retire(recovery.keys, view.keys, end, stolen), { publicKeyHex }];
    const entry = { now: view.now, keys, commitment: next.commitment, updater: recoveryKey, newest };
    const keyHistory = extendHistory(recovery.history, entry);
    // Check the new history before the old seed is overwritten, because a keystore with a bad history does not open.
    const { fault } = openHistory(keyHistory, view.now);
    if (fault) throw new CodedError('bad_keys', `${fault.why} Nothing was changed. Run "sovereign verify".`);
    next.save(keyHistory);
    const card = stored.card && cardFor(stored.card, newest);
    return identityFile(
      { ...stored, ...publicIdentity(publicKeyHex), card, keyHistory, ring: key.ringFor(seedHex) },
      seed,
    );
  };
}

export function historyOrEmpty({ keys, keyHistory }: Pick<View, 'keys' | 'keyHistory'>): KeyHistory {
  return keyHistory ?? { kind: KEY_HISTORY, did: didOf(firstKey(keys)), log: [] };
}

/** The key history to put in a proof, so that the proof can be checked alone after a change of keys. */
export const carriedKeys = ({ keys, keyHistory }: View): { keys?: KeyHistory } =>
  keyHistory && keys.length > 1 ? { keys: keyHistory } : {};

/** The key history to put in a tool's result, for a record whose own format has no member for it. */
export const resultKeys = (view: View): { keyHistory?: KeyHistory } =>
  view.keyHistory && view.keys.length > 1 ? { keyHistory: view.keyHistory } : {};

/** Whether the latest change of keys is missing from the ledger. */
export function lacksKeyChange({ keyHistory, history }: View): boolean {
  if (!keyHistory) return false;
  return (history.head(KEYS)?.record as KeyHistory | undefined)?.log.length !== keyHistory.log.length;
}

/** The history's entry is added last, so that after a crash the next signer sees it missing and finishes the work. */
export function recordKeyChange(tx: Transaction, kinds: readonly Kind[]): void {
  for (const { afterRotation } of kinds) afterRotation?.(tx);
  const card = tx.keys.length > 1 && tx.identity.card;
  tx.append(keysKind, { record: historyOrEmpty(tx), ...(card && { notes: { card } }) });
}
