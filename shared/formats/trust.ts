// Whose signatures a verifier accepts, and for what part of their history. Who is trusted comes from the caller alone.
// A document may bring a key history, which counts only where it goes on from all that the caller knows.

import { hex } from '@scure/base';
import { digest, isDigest } from '../crypto.ts';
import { CodedError } from '../errors.ts';
import { pinnedKey, SPKI_PREFIX } from '../signer.ts';
import { type Fault, fault } from './format.ts';
import { type CheckedHistory, extendsHistory, type KeyHistory, openHistory } from './keys/history.ts';
import { firstKey, type IdentityKey, type Keys, placeOf, soleKey } from './keys/keys.ts';
import { openCheckpoint } from './ledger/checkpoint.ts';
import type { WitnessPolicy } from './ledger/witness-policy.ts';
import { readMarks, type SignerEnd } from './trust-end.ts';

export interface TrustedSigner {
  /** A did:key, a public key in hex, base64 or PEM, or a key's `sha256:` fingerprint. */
  key: string;
  /** What the verdict calls this signer. */
  name?: string;
  /** The signer's key history, as `sovereign key history --json` prints it. `key` may be any key in it. */
  keys?: unknown;
  /** The signer's last checkpoint. Nothing of theirs verifies unless their ledger held it by then. */
  until?: string | undefined;
  /** What that ledger held, as `sovereign key trust --end` lists it. Without it, a proof must be against `until` itself. */
  earlier?: string | undefined;
}

export interface Trust {
  /** Default: the keys of the witness policy's logs, if it has any. */
  signers?: TrustedSigner[] | undefined;
  /** Who must have cosigned the ledger that a document is in. `parseWitnessPolicy` reads one. */
  witnesses?: WitnessPolicy | undefined;
}

export interface VerifyOptions {
  /** The one signer to insist on. It is short for `trust: {signers: [{key}]}`. */
  signer?: string;
  /** The key history of that signer, or of one of `trust.signers`. */
  keyHistory?: unknown;
  trust?: Trust;
  /** Key histories that were found on this machine. One counts unless it is bad, or disagrees with one that was given. */
  localHistories?: unknown[];
  /** No key history may be dated after this. Default: the clock. */
  now?: number;
}

/** `key` signed the last checkpoint. */
type TrustedEnd = SignerEnd & { key: string; given: TrustedSigner };

/** A `Trust`, read and ready to ask. */
export interface Pins {
  /** False if the caller named nobody. Then any signer passes, and the verdict says that it is unpinned. */
  pinned: boolean;
  /** The pinned keys in hex, for a signature that does not name its own. */
  keys: string[];
  signerOf(publicKeyHex: string): TrustedSigner | undefined;
  accepts(publicKeyHex: string): boolean;
  /** The newest history that is known to hold this key. */
  historyOf(publicKeyHex: string): KeyHistory | undefined;
  /** All the keys of the identity that has this one. With no history, it stands alone. */
  keysOf(publicKeyHex: string): Keys;
  /** What is known of this key itself. */
  about(publicKeyHex: string): IdentityKey;
  /** Where the caller's trust in this key's identity ends, if it does. */
  endOf(publicKeyHex: string): TrustedEnd | undefined;
  /** Whether the caller gave a history that holds this key's identity, and not only the document. */
  gaveHistory(publicKeyHex: string): boolean;
  /** Why the history that the document brought is not believed. */
  fault?: Fault | undefined;
}

/** The hash of a key's SubjectPublicKeyInfo, as CCS names a signer. */
export const fingerprintOf = (publicKeyHex: string): string => digest(hex.decode(SPKI_PREFIX + publicKeyHex));

function signersIn({ signer, trust }: VerifyOptions): TrustedSigner[] | undefined {
  if (signer !== undefined && trust?.signers) throw new CodedError('bad_input', 'Give signer or trust, not both.');
  if (signer !== undefined) return [{ key: signer }];
  if (!trust || trust.signers) return trust?.signers;
  const logs = trust.witnesses?.logs.map(({ publicKeyHex }) => ({ key: publicKeyHex }));
  return logs?.length === 0 ? undefined : (logs ?? []);
}

const FORKED = fault(
  'keys_differ',
  "It carries a key history that disagrees with the one that you gave. One of the two is not the owner's.",
);

const sharesKey = (a: CheckedHistory, b: CheckedHistory): boolean =>
  a.keys.some(({ publicKeyHex }) => placeOf(b.keys, publicKeyHex) >= 0);

/** Adds a history to those that are known, in place of an older one of the same identity. False if they disagree. */
function learn(known: CheckedHistory[], added: CheckedHistory): boolean {
  const [old, another] = known.filter((one) => sharesKey(one, added));
  if (another) return false;
  if (!old) known.push(added);
  else if (extendsHistory(added.history, old.history)) known[known.indexOf(old)] = added;
  else return extendsHistory(old.history, added.history);
  return true;
}

function learnGiven(
  known: CheckedHistory[],
  value: unknown,
  now: number | undefined,
  isPinned: (key: string) => boolean,
): void {
  const bad = (why: string): CodedError => new CodedError('bad_keys', `${why} Ask the signer for their key history.`);
  const opened = openHistory(value, now);
  if (opened.fault) throw bad(opened.fault.why);
  // Passing over it would leave the caller believing that a stolen key is shut out.
  if (!opened.keys.some(({ publicKeyHex }) => isPinned(publicKeyHex))) {
    throw bad('The key history does not hold the pinned key.');
  }
  if (!learn(known, opened)) throw bad('Two key histories of one signer disagree.');
}

function learnCarried(known: CheckedHistory[], value: unknown, now: number | undefined): Fault | undefined {
  const opened = openHistory(value, now);
  if (opened.fault) return opened.fault;
  return learn(known, opened) ? undefined : FORKED;
}

function pinOf({ key }: TrustedSigner): string {
  const fingerprint = key.trim().toLowerCase();
  return isDigest(fingerprint) ? fingerprint : pinnedKey(key);
}

const isPinOf = (trusted: TrustedSigner, key: string): boolean => [key, fingerprintOf(key)].includes(pinOf(trusted));

/** A range of commits asks for the same end once for each commit. */
const decoded = new WeakMap<TrustedSigner, Uint8Array>();

function readEnd(trusted: TrustedSigner, place: number, keysOf: Pins['keysOf']): TrustedEnd {
  const bad = (why: string): CodedError =>
    new CodedError('bad_trust', `Trusted signer ${place + 1} ${why} "sovereign key trust --end" writes a whole entry.`);
  if (trusted.until === undefined) throw bad('has "earlier" and no "until".');
  const opened = openCheckpoint(trusted.until, keysOf);
  if (!opened.checkpoint) throw bad(`has an "until" that cannot be used. ${opened.fault}`);
  if (!keysOf(opened.publicKeyHex).some(({ publicKeyHex }) => isPinOf(trusted, publicKeyHex)))
    throw bad('has an "until" that is a checkpoint of another signer.');
  const marks = decoded.get(trusted) ?? readMarks(trusted.earlier ?? '');
  if (!marks) throw bad('has an "earlier" that is not whole.');
  decoded.set(trusted, marks);
  return { key: opened.publicKeyHex, given: trusted, tree: opened.checkpoint, marks };
}

/**
 * A pin or a history that cannot be read is an error, and an empty list accepts nobody: none may count as no pin.
 * `carried` is the history that came with the document.
 */
export function pinsOf(options: VerifyOptions, carried?: unknown): Pins {
  const { now, localHistories = [] } = options;
  const signers = signersIn(options);
  const pinned = signers !== undefined;
  const byKey = new Map(signers?.map((trusted) => [pinOf(trusted), trusted]));
  const named = (key: string): TrustedSigner | undefined => byKey.get(key) ?? byKey.get(fingerprintOf(key));

  const known: CheckedHistory[] = [];
  for (const trusted of signers ?? []) {
    if (trusted.keys === undefined) continue;
    learnGiven(known, trusted.keys, now, (key) => isPinOf(trusted, key));
  }
  if (options.keyHistory !== undefined) learnGiven(known, options.keyHistory, now, (key) => !pinned || !!named(key));
  for (const local of localHistories) if (local !== undefined) learnCarried(known, local, now);
  const given = known.map(({ keys }) => firstKey(keys));
  const holding = (key: string): CheckedHistory | undefined => known.find(({ keys }) => placeOf(keys, key) >= 0);
  const keysOf = (key: string): Keys => holding(key)?.keys ?? soleKey(key);
  // Of two ends for one signer the earlier counts, and an entry with no end lifts neither.
  const ends = (signers ?? [])
    .flatMap((trusted, place) =>
      (trusted.until ?? trusted.earlier) === undefined ? [] : readEnd(trusted, place, keysOf),
    )
    .sort((a, b) => a.tree.size - b.tree.size);
  const unbelieved = carried === undefined ? undefined : learnCarried(known, carried, now);

  const namesOf = (key: string): string[] => keysOf(key).map(({ publicKeyHex }) => publicKeyHex);
  const signerOf = (key: string): TrustedSigner | undefined => namesOf(key).map(named).find(Boolean);
  return {
    pinned,
    keys: [...byKey.keys()].filter((key) => !isDigest(key)).flatMap(namesOf),
    signerOf,
    accepts: (key) => !pinned || signerOf(key) !== undefined,
    historyOf: (key) => holding(key)?.history,
    keysOf,
    about: (key) => keysOf(key).find(({ publicKeyHex }) => publicKeyHex === key) as IdentityKey,
    endOf: (key) => ends.find((end) => namesOf(key).includes(end.key)),
    gaveHistory: (key) => given.includes(firstKey(keysOf(key))),
    fault: unbelieved,
  };
}
