// The delta engine: how far the sources in a bundle differ on the metrics that they share.
import { sha256Hex } from '../../crypto.ts';
import { canonical, isObject, type JsonObject } from '../../json.ts';
import { MIB, tooLarge } from '../../limits.ts';
import { quoted } from '../../text.ts';
import { collated, isText, round8, spreadOf } from './primitives.ts';

export const DEFAULT_ROUNDS = 5;
export const MAX_ROUNDS = 100;

/**
 * A limit on a receipt, in which every round repeats every shared key. No bundle that fits in a message reaches it in
 * five rounds.
 */
const MAX_ROUNDS_BYTES = 32 * MIB;
const BYTES_BESIDE_A_KEY = 14;

export interface DataSpec {
  id: string;
  label: string;
  sourceKind?: string;
  originDocIds?: string[];
  metrics: { key: string; value: number }[];
}

export interface Bundle {
  bundleId: string;
  claim: string;
  dataSpecs: DataSpec[];
  thresholdPct: number;
  maxRounds?: number;
}

export interface Round {
  round: number;
  deltasByMetric: Record<string, number>;
  withinThreshold: boolean;
  witnessRequired: boolean;
}

export interface DeltaReceipt {
  bundleId: string;
  deltaFinal: number;
  sources: string[];
  rounds: Round[];
  suggestedFixes: never[];
  outcome: 'consensus' | 'indeterminate';
  ts?: unknown;
  hash: string;
}

const isNumber = (value: unknown): value is number => typeof value === 'number' && !Number.isNaN(value);

function specFault(spec: unknown): string | undefined {
  if (!isObject(spec)) return ' must be an object.';
  if (!isText(spec.id)) return '.id must be a non-empty string.';
  if (!isText(spec.label)) return '.label must be a non-empty string.';
  if (!Array.isArray(spec.metrics)) return '.metrics must be an array.';
  for (const [i, metric] of spec.metrics.entries()) {
    if (!isObject(metric) || !isText(metric.key)) return `.metrics[${i}].key must be a non-empty string.`;
    if (!isNumber(metric.value)) return `.metrics[${i}].value must be a number.`;
  }
  return undefined;
}

/** The first check that a bundle fails, if any. */
export function bundleFault(bundle: unknown): string | undefined {
  if (!isObject(bundle)) return 'bundle must be an object.';
  const { bundleId, claim, dataSpecs, thresholdPct, maxRounds = DEFAULT_ROUNDS } = bundle;
  if (!isText(bundleId)) return 'bundleId must be a non-empty string.';
  if (!isText(claim)) return 'claim must be a non-empty string.';
  if (!Array.isArray(dataSpecs) || dataSpecs.length < 2) return 'dataSpecs must be an array of 2 or more sources.';
  if (!isNumber(thresholdPct) || thresholdPct <= 0 || thresholdPct > 1) {
    return 'thresholdPct must be a number above 0 and at most 1: 0.05 is 5%.';
  }
  if (!isNumber(maxRounds) || !Number.isInteger(maxRounds) || maxRounds < 1 || maxRounds > MAX_ROUNDS) {
    return `maxRounds must be a whole number from 1 to ${MAX_ROUNDS}.`;
  }
  for (const [i, spec] of dataSpecs.entries()) {
    const fault = specFault(spec);
    if (fault) return `dataSpecs[${i}]${fault}`;
  }
  return undefined;
}

interface Range {
  lo: number;
  hi: number;
  /** The index of the last spec that held the key. Only a spec's first value counts. */
  holder: number;
  shared: boolean;
}

/** The difference for each key that two or more specs hold, in code-unit order. One pass over the metrics. */
function deltasOf(specs: DataSpec[]): [string, number][] {
  const ranges = new Map<string, Range>();
  for (const [holder, { metrics }] of specs.entries()) {
    for (const { key, value } of metrics) {
      const seen = ranges.get(key);
      if (!seen) ranges.set(key, { lo: value, hi: value, holder, shared: false });
      else if (seen.holder !== holder) {
        ranges.set(key, { lo: Math.min(seen.lo, value), hi: Math.max(seen.hi, value), holder, shared: true });
      }
    }
  }
  return [...ranges]
    .filter(([, { shared }]) => shared)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, { lo, hi }]) => [key, (lo === 0) !== (hi === 0) ? 1 : round8(spreadOf(lo, hi, () => quoted(key)))]);
}

/** Covers every member but `hash`, known or not. */
export function deltaHash(receipt: JsonObject): string {
  return sha256Hex(canonical({ ...receipt, hash: undefined }));
}

/** The bundle must have passed `bundleFault`. */
export function runEngine(bundle: Bundle, timestamp?: unknown): DeltaReceipt {
  const specs = collated(bundle.dataSpecs);
  const deltas = deltasOf(specs);
  const deltaFinal = deltas.reduce((most, [, delta]) => Math.max(most, delta), 0);
  const within = deltas.length > 0 && deltaFinal <= bundle.thresholdPct;
  const length = within ? 1 : (bundle.maxRounds ?? DEFAULT_ROUNDS);
  if (length * deltas.reduce((bytes, [key]) => bytes + key.length + BYTES_BESIDE_A_KEY, 0) > MAX_ROUNDS_BYTES) {
    throw tooLarge('The receipt, which repeats each shared key maxRounds times,', `${MAX_ROUNDS_BYTES / MIB} MiB`);
  }
  const deltasByMetric = Object.fromEntries(deltas);
  const body = {
    bundleId: bundle.bundleId,
    deltaFinal,
    sources: specs.map(({ label }) => label),
    rounds: Array.from({ length }, (_, i) => ({
      round: i + 1,
      deltasByMetric,
      withinThreshold: within,
      witnessRequired: !within && i + 1 === length,
    })),
    suggestedFixes: [],
    outcome: within ? ('consensus' as const) : ('indeterminate' as const),
    ...(timestamp ? { ts: timestamp } : {}),
  };
  return { ...body, hash: deltaHash(body) };
}
