// The signed record of a City Key (`agentprivacy.vta/1`).
import { hexSignatureHolds, isDigest, isHex } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { canonical, isObject, type JsonObject } from '../../json.ts';
import { type PublicIdentity, pinnedKey, publicIdentity } from '../../signer.ts';
import { CLOCK_SKEW_MS, isoToMs } from '../../time.ts';
import { type Verdict, type VerifyOptions, verdict } from '../verdict.ts';
import { type CityKey, kappaOf, keyFault, namesOtherBearer } from './key.ts';

export const KEY_RECORD = 'agentprivacy.vta/1';

const DAY_MS = 86_400_000;

export interface KeyRecord extends PublicIdentity {
  kind: typeof KEY_RECORD;
  kappa: string;
  prior: string | null;
  at: string;
  walks: number;
  vrcs: string[];
  sig: string;
}

/** The bytes that `sig` covers. */
export function recordText(record: JsonObject): string {
  const { kind, publicKeyHex, kappa, prior, at, walks, vrcs } = record;
  return canonical({ kind, publicKeyHex, kappa, prior: prior ?? null, at, walks: walks ?? 0, vrcs: vrcs ?? [] });
}

/** Why a record does not hold, or undefined if it does. */
export function recordFault(record: unknown): string | undefined {
  if (!isObject(record) || record.kind !== KEY_RECORD) return `It is not an ${KEY_RECORD} record.`;
  const { publicKeyHex, walks } = record;
  if (!isHex(publicKeyHex, 32)) return 'publicKeyHex is not 64 lower-case hex digits.';
  if (!isDigest(record.kappa)) return 'kappa is not a sha256: digest.';
  if (record.prior != null && typeof record.prior !== 'string') return 'prior is not a string.';
  if (isoToMs(record.at) === undefined) return 'at is not an ISO time.';
  if (walks != null && !(Number.isSafeInteger(walks) && Number(walks) >= 0)) return 'walks is not a count.';
  if (!Array.isArray(record.vrcs ?? [])) return 'vrcs is not an array.';
  const identity = publicIdentity(publicKeyHex);
  for (const name of ['participantId', 'did'] as const) {
    if (record[name] != null && record[name] !== identity[name]) return `${name} does not derive from publicKeyHex.`;
  }
  return hexSignatureHolds(publicKeyHex, recordText(record), record.sig) ? undefined : 'The signature does not hold.';
}

/** Why a key is not the one that the record signs, or undefined if it is. */
function mismatch(record: JsonObject, value: unknown): string | undefined {
  const fault = keyFault(value);
  if (fault) return `The key is not a City Key: ${fault}.`;
  const key = value as CityKey;
  if (kappaOf(key) !== record.kappa) return "The key does not re-derive to the record's κ.";
  if ((key.kappa ?? record.kappa) !== record.kappa) return 'The key carries a stamp that is not its κ.';
  if ((key.prior ?? null) !== (record.prior ?? null)) return "The key's prior is not the record's.";
  const { publicKeyHex } = record;
  return isHex(publicKeyHex, 32) && !namesOtherBearer(key, publicKeyHex) ? undefined : 'The key names another bearer.';
}

export interface Liveness {
  ok: boolean;
  signatureOk: boolean;
  holds: boolean;
  expired: boolean;
  future: boolean;
}

export interface LivenessQuestion {
  /** The record must be from this ISO time or later. */
  since?: string;
  /** The record must be no older than this. */
  horizonDays?: number;
  now: number;
}

function liveness(at: unknown, signatureOk: boolean, { since, horizonDays, now }: LivenessQuestion): Liveness {
  const from = since === undefined ? Number.NEGATIVE_INFINITY : isoToMs(since);
  if (from === undefined) throw new CodedError('bad_input', 'since is not an ISO time. Write it as 2026-01-31T09:00Z.');
  const signedAt = isoToMs(at) ?? Number.NaN;
  const holds = signedAt >= from;
  const expired = horizonDays !== undefined && now - signedAt > horizonDays * DAY_MS;
  const future = signedAt - now > CLOCK_SKEW_MS;
  return { ok: signatureOk && holds && !expired && !future, signatureOk, holds, expired, future };
}

export interface KeyRecordOptions extends VerifyOptions {
  /** Keys that must each be the signed one. */
  keys?: unknown[];
  liveness?: LivenessQuestion;
}

export interface KeyRecordVerdict extends Verdict {
  did: string | null;
  kappa: string | null;
  prior: string | null;
  at: string | null;
  keyChecked: boolean;
  keyMatches?: boolean;
  liveness?: Liveness;
}

/** Checks a record's signature, its signer, and any key that it is said to sign. */
export function verifyKeyRecord(value: unknown, options: KeyRecordOptions = {}): KeyRecordVerdict {
  const { keys = [] } = options;
  const record = isObject(value) && value.kind === KEY_RECORD ? value : {};
  const fault = recordFault(value);
  const wrongKey = keys.map((key) => mismatch(record, key)).find(Boolean);
  const publicKeyHex = isHex(record.publicKeyHex, 32) ? record.publicKeyHex : undefined;
  const result = verdict(fault ?? wrongKey, publicKeyHex, pinnedKey(options.signer));
  return {
    ...result,
    did: result.signer,
    kappa: isDigest(record.kappa) ? record.kappa : null,
    prior: isDigest(record.prior) ? record.prior : null,
    at: isoToMs(record.at) === undefined ? null : String(record.at),
    keyChecked: keys.length > 0,
    ...(keys.length > 0 && { keyMatches: !wrongKey }),
    ...(options.liveness && { liveness: liveness(record.at, result.ok, options.liveness) }),
  };
}
