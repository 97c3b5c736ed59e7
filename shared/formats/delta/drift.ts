// The V-Score, and how it falls as its evidence ages.
import { isObject, type JsonObject } from '../../json.ts';
import { msToIso } from '../../time.ts';
import { datedMs, HOUR_MS, invalid, isFiniteNumber, round2, unworkable } from './primitives.ts';

export interface Components {
  completeness: number;
  parity: number;
  freshness: number;
}

const round1 = (x: number): number => Number(x.toFixed(1));

export function vScoreOf({ completeness, parity, freshness }: Components): number {
  return round1(round1((completeness * 35) / 100) + round1((parity * 35) / 100) + round1((freshness * 30) / 100));
}

export function statusOf(score: number): 'STABLE' | 'DRIFTING' | 'CRITICAL' {
  if (score >= 80) return 'STABLE';
  return score >= 60 ? 'DRIFTING' : 'CRITICAL';
}

const CURVES = {
  LINEAR: (freshness: number, rate: number, hours: number) => freshness - rate * hours,
  EXPONENTIAL: (freshness: number, rate: number, hours: number) => freshness * Math.exp(-rate * hours),
  SIGMOID: (freshness: number, rate: number, hours: number) =>
    freshness * (1 - 1 / (1 + Math.exp(-0.15 * (hours - rate)))),
};

const PROFILES = {
  fast: { curve: 'EXPONENTIAL', rate: 0.08, floor: 0 },
  moderate: { curve: 'EXPONENTIAL', rate: 0.04, floor: 5 },
  threshold_short: { curve: 'SIGMOID', rate: 36, floor: 0 },
  threshold_long: { curve: 'SIGMOID', rate: 336, floor: 10 },
  slow: { curve: 'LINEAR', rate: 0.1, floor: 20 },
  archival: { curve: 'LINEAR', rate: 0.02, floor: 30 },
  default: { curve: 'LINEAR', rate: 0.15, floor: 0 },
} as const;

export type Profile = keyof typeof PROFILES;
export const PROFILE_NAMES = Object.keys(PROFILES) as Profile[];

export interface Drift {
  decayed_score: number;
  delta: number;
  age_hours: number;
  curve: string;
  profile: Profile;
  scored_at: string;
  status: string;
  decayed_freshness: number;
}

const SCORED_SHAPE =
  'Give {receipt_id, issuer, timestamp, v_score, components: {completeness, parity, freshness}}. ' +
  "The engine's receipt has no score: take one from delta_score_claim.";

function finite(value: unknown, field: string): number {
  if (isFiniteNumber(value)) return value;
  throw invalid(`receipt.${field} must be a finite number. ${SCORED_SHAPE}`);
}

/** The receipt as it was given, with its score as of another time. Only freshness decays. */
export function withDrift(receipt: unknown, profile: Profile, asOf: number): JsonObject & { drift: Drift } {
  if (!isObject(receipt)) throw invalid(`receipt must be an object. ${SCORED_SHAPE}`);
  const vScore = finite(receipt.v_score, 'v_score');
  const components = isObject(receipt.components) ? receipt.components : {};
  const completeness = finite(components.completeness, 'components.completeness');
  const parity = finite(components.parity, 'components.parity');
  const freshness = finite(components.freshness, 'components.freshness');
  const scoredAt = datedMs(receipt.timestamp);
  if (scoredAt === undefined) throw invalid('receipt.timestamp is not a time. Give one such as 2026-06-05T00:00:00Z.');
  if (!receipt.receipt_id) throw unworkable('The receipt has no receipt_id. Add one, such as its hash.');

  const { curve, rate, floor } = PROFILES[profile];
  const hours = Math.max(0, (asOf - scoredAt) / HOUR_MS);
  const decayed = Math.max(0, CURVES[curve](freshness, rate, hours));
  const score = Math.max(floor, completeness * 0.35 + parity * 0.35 + decayed * 0.3);
  const drift = {
    decayed_score: round2(score),
    delta: round2(score - vScore),
    age_hours: round2(hours),
    curve,
    profile,
    scored_at: msToIso(asOf),
    status: statusOf(score),
    decayed_freshness: round2(decayed),
  };
  if (![drift.decayed_score, drift.delta, drift.decayed_freshness].every(Number.isFinite)) {
    throw unworkable("The receipt's numbers are too large to score. Give scores from 0 to 100.");
  }
  return { ...receipt, drift };
}
