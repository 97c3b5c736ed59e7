// The three ways in which a City Key comes to be signed: offered whole, evolved from the head, or adopted by the owner.

import { Refusal } from '../../../shared/errors.ts';
import {
  type CityKey,
  DEFAULT_KEY,
  restamp,
  type StampedKey,
  stamp,
  stepsOf,
  walksOf,
} from '../../../shared/formats/city/key.ts';
import { KEY_RECORD, type KeyRecord, recordText } from '../../../shared/formats/city/record.ts';
import { type Chart, evolve, type MissingStep, type StepRequest } from '../../../shared/formats/city/walk.ts';
import { isObject } from '../../../shared/json.ts';
import { msToIso } from '../../../shared/time.ts';
import { type Operation, someOf } from '../../gate/consent.ts';
import type { Desk, View } from '../../gate/gate.ts';
import { commitments } from '../meeting/relationship.ts';
import { changeTo, headKey, headRecord, KEY, type KeyChange, rememberHead } from './head.ts';
import { ASK_FOR_ADOPT, alreadySigned, checkBearer, checkKeySize, checkPriorShape, judgeKey } from './rules.ts';

export interface SignedKey {
  key: StampedKey;
  vta: KeyRecord;
  /** The κ of the last signed key. */
  ledgerHead: string;
  /** Also the number of this record's entry. */
  ledgerLength: number;
}

function signed(desk: Desk, key: StampedKey, vta: KeyRecord): SignedKey {
  rememberHead(desk, key);
  return { key, vta, ledgerHead: key.kappa, ledgerLength: desk.history.size() };
}

function operationOn(key: StampedKey, { keep, walks, shell }: KeyChange, vrcs: string[]): Operation {
  const pages = stepsOf(key).slice(keep).flat();
  const facts = {
    'walks kept': keep,
    'walks added': walks.length,
    'their names': someOf(walks.filter(isObject).flatMap(({ name }) => (typeof name === 'string' ? name : []))),
    'their pages': someOf(pages.map(({ slug }) => String(slug))),
    'members set afresh': shell && someOf(Object.keys(shell).sort()),
    relationships: vrcs.length,
    'new key': key.kappa,
  };
  return { action: 'Sign your City Key', facts };
}

function signAsHead(desk: Desk, key: StampedKey, head: StampedKey | undefined, by: 'agent' | 'owner'): SignedKey {
  const { publicKeyHex, participantId, did } = desk.bearer;
  const prior = (key.prior ?? null) as string | null;
  const facts = { kappa: key.kappa, prior, at: msToIso(desk.now), walks: walksOf(key).length, vrcs: commitments(desk) };
  const unsigned: Omit<KeyRecord, 'sig'> = { kind: KEY_RECORD, publicKeyHex, participantId, did, ...facts };
  const change = changeTo(key, head);
  const limits = {
    perMinute: desk.policy.maxSignaturesPerMinute,
    operation: () => operationOn(key, change, facts.vrcs),
  };
  const vta = desk.sign({
    kind: KEY,
    lane: KEY,
    by,
    ...(by === 'owner' ? { perMinute: 'unlimited' as const } : limits),
    secret: change,
    text: recordText(unsigned),
    record: (signature) => ({ ...unsigned, sig: signature.toString('hex') }),
  });
  return signed(desk, key, vta);
}

function signIfAllowed(desk: Desk, key: StampedKey, head: StampedKey | undefined, chart: () => Chart): SignedKey {
  judgeKey({ key, bearer: desk.bearer, policy: desk.policy, record: headRecord(desk), head, chart });
  return signAsHead(desk, key, head, 'agent');
}

function checkExpected(key: StampedKey, kappa: string | undefined): void {
  if (kappa === undefined || kappa === key.kappa) return;
  throw new Refusal(
    'kappa_mismatch',
    `kappa is not what the Swordsman derives, which is ${key.kappa}. Evolve key_head's key, with the same walk and name.`,
  );
}

export function signOffered(desk: Desk, offered: CityKey, chart: () => Chart, kappa?: string): SignedKey {
  const key = restamp(offered, 'key', Refusal);
  checkExpected(key, kappa);
  return signIfAllowed(desk, key, headKey(desk), chart);
}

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

export interface WalkRequest {
  steps: StepRequest[];
  name?: string;
  kappa?: string;
}

export function signWalk(desk: Desk, request: WalkRequest, chart: () => Chart): SignedKey & { missing: MissingStep[] } {
  const record = headRecord(desk);
  // Evolving first would make a retry add its walk twice.
  if (record && record.kappa === request.kappa) throw alreadySigned(record);
  const head = knownHead(desk);
  const { key, missing } = evolve(head ?? stamp(DEFAULT_KEY), chart(), request.steps, request.name);
  checkExpected(key, request.kappa);
  return { ...signIfAllowed(desk, key, head, chart), missing };
}

export type Adoption = SignedKey & { outcome: 'signed' | 'supplied' | 'unchanged' };

/** Makes any key of the owner's the head. No tool leads here. */
export function adopt(desk: Desk, offered: CityKey): Adoption {
  const key = restamp(offered, 'The key', Refusal);
  checkPriorShape(key);
  checkBearer({ ...desk, key });
  checkKeySize(key);
  const [record, head] = [headRecord(desk), headKey(desk)];
  if (record?.kappa !== key.kappa) return { ...signAsHead(desk, key, head, 'owner'), outcome: 'signed' };
  if (head) return { ...signed(desk, key, record), outcome: 'unchanged' };
  // The key is signed already, so its record is entered again, this time with the key.
  const secret = changeTo(key);
  desk.sign({ kind: KEY, lane: KEY, by: 'owner', perMinute: 'unlimited', secret, record: () => record });
  return { ...signed(desk, key, record), outcome: 'supplied' };
}
