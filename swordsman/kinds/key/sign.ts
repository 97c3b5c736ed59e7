// The ways in which a City Key comes to be signed: offered whole, evolved from the head, or adopted or salted by the owner.

import { Refusal } from '../../../shared/errors.ts';
import {
  type CityKey,
  DEFAULT_KEY,
  restamp,
  type StampedKey,
  stamp,
  walksOf,
} from '../../../shared/formats/city/key.ts';
import { KEY_RECORD, type KeyRecord } from '../../../shared/formats/city/record.ts';
import { type BakedPages, evolve, type MissingStep, type StepRequest } from '../../../shared/formats/city/walk.ts';
import { msToIso } from '../../../shared/time.ts';
import type { Transaction } from '../../gate/kind.ts';
import { commitments } from '../meeting/relationship.ts';
import { changeTo, headKey, headRecord, knownHead, rememberHead } from './head.ts';
import { keyKind, keyPolicy } from './kind.ts';
import { alreadySigned, checkKey, checkKeySize, checkOwnIdentity, checkPriorShape } from './rules.ts';
import { randomSalt, withKeystoreSalt } from './salt.ts';

export interface SignedKey {
  key: StampedKey;
  vta: KeyRecord;
  /** The κ of the last signed key. */
  ledgerHead: string;
  /** Also the number of this record's entry. */
  ledgerLength: number;
}

function signed(tx: Transaction, key: StampedKey, vta: KeyRecord): SignedKey {
  rememberHead(tx, key);
  return { key, vta, ledgerHead: key.kappa, ledgerLength: tx.history.size() };
}

export function signAsHead(tx: Transaction, key: StampedKey, head: StampedKey | undefined): SignedKey {
  const { publicKeyHex, participantId, did } = tx.identity;
  const prior = (key.prior ?? null) as string | null;
  const facts = { kappa: key.kappa, prior, at: msToIso(tx.now), walks: walksOf(key).length, vrcs: commitments(tx) };
  const body: Omit<KeyRecord, 'sig'> = { kind: KEY_RECORD, publicKeyHex, participantId, did, ...facts };
  const change = changeTo(key, head);
  const { record } = tx.sign(keyKind, { body, subject: { key, change, vrcs: facts.vrcs }, secret: change });
  return signed(tx, key, record);
}

function checkOffer(tx: Transaction, key: StampedKey, head: StampedKey | undefined, bake: () => BakedPages): void {
  checkKey({ key, identity: tx.identity, policy: keyPolicy.of(tx.policy), record: headRecord(tx), head, bake });
}

function checkExpected(key: StampedKey, kappa: string | undefined): void {
  if (kappa === undefined || kappa === key.kappa) return;
  throw new Refusal(
    'kappa_mismatch',
    `kappa is not what the Swordsman derives, which is ${key.kappa}. Evolve key_head's key, with the same walk and name.`,
  );
}

export function signOffered(tx: Transaction, offered: CityKey, bake: () => BakedPages, kappa?: string): SignedKey {
  const key = restamp(offered, 'key', Refusal);
  checkExpected(key, kappa);
  const head = headKey(tx);
  checkOffer(tx, key, head, bake);
  return signAsHead(tx, key, head);
}

export interface WalkRequest {
  steps: StepRequest[];
  name?: string;
  kappa?: string;
}

export type SignedWalk = SignedKey & { missing: MissingStep[]; note?: string };

const SALTED = "The key was given a random salt, so its κ is not the one that key_evolve gave. Evolve key_head's key.";

const NO_QUOTES = 'The quotes were neither checked nor signed: a walk names only pages. Use citation_sign for quotes.';

export function signWalk(tx: Transaction, request: WalkRequest, bake: () => BakedPages): SignedWalk {
  const record = headRecord(tx);
  // Evolving first would make a retry add its walk twice.
  if (record && record.kappa === request.kappa) throw alreadySigned(record);
  const head = knownHead(tx);
  const { key, missing } = evolve(head ?? stamp(DEFAULT_KEY), bake(), request.steps, request.name);
  checkExpected(key, request.kappa);
  checkOffer(tx, key, head, bake);
  // A caller that names a κ gets exactly that key.
  const final = request.kappa === undefined ? withKeystoreSalt(tx, key) : key;
  const note = [request.steps.some(({ hadQuote }) => hadQuote) && NO_QUOTES, final !== key && SALTED]
    .filter(Boolean)
    .join(' ');
  return { ...signAsHead(tx, final, head), missing, ...(note && { note }) };
}

export type Adoption = SignedKey & { outcome: 'signed' | 'supplied' | 'unchanged' };

/** Makes any of the owner's keys the head. Only the owner's command does this, and no tool can. */
export function adopt(tx: Transaction, offered: CityKey): Adoption {
  const key = restamp(offered, 'The key', Refusal);
  checkPriorShape(key);
  checkOwnIdentity({ key, identity: tx.identity, policy: keyPolicy.of(tx.policy) });
  checkKeySize(key);
  const [record, head] = [headRecord(tx), headKey(tx)];
  if (record?.kappa !== key.kappa) return { ...signAsHead(tx, key, head), outcome: 'signed' };
  if (head) return { ...signed(tx, key, record), outcome: 'unchanged' };
  // The key is signed already, so its record is entered again, this time with the key.
  const change = changeTo(key);
  tx.append(keyKind, { record, subject: { key, change, vrcs: record.vrcs }, secret: change });
  return { ...signed(tx, key, record), outcome: 'supplied' };
}

/** Signs the head key, or the default key if there is none, with a new random salt. No tool can do this. */
export function saltHead(tx: Transaction): SignedKey {
  const head = knownHead(tx);
  const unsalted = head ? { ...head, prior: head.kappa } : DEFAULT_KEY;
  return signAsHead(tx, stamp({ ...unsalted, salt: randomSalt() }), head);
}
