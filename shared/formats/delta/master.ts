// The master receipt: the engine's receipt, four measurements, and where the evidence came from.
import { sha256Hex } from '../../crypto.ts';
import { canonical, isObject, type JsonObject } from '../../json.ts';
import type { DeltaReceipt } from './engine.ts';
import { clamp, collated, spreadOf } from './primitives.ts';
import type { Reading } from './sources.ts';

/** One origin of evidence: the host, a connector or the mock. */
export interface EvidenceNode {
  id: string;
  status: 'on' | 'unavailable' | 'off';
  detail: string;
  observedAt: string;
}

export interface Measurement {
  type: 'agree' | 'conflict' | 'disagree' | 'potential';
  verdict: string;
  confidence: number;
  explanation: string;
  evidenceRefs: string[];
  humanExplanation: string;
}

export interface MasterReceipt {
  envelopeVersion: 1;
  claim: string;
  base: DeltaReceipt;
  measurements: Measurement[];
  nodes: EvidenceNode[];
  ts: string;
  masterHash: string;
}

const AGREEMENT = 0.9;
const DISAGREEMENT = 0.1;

/** This prose is hashed. Rewording it changes the hash of every new receipt. */
export function measure(readings: Reading[]): Measurement[] {
  const lo = readings.reduce((least, { value }) => Math.min(least, value), Number.POSITIVE_INFINITY);
  const hi = readings.reduce((most, { value }) => Math.max(most, value), Number.NEGATIVE_INFINITY);
  const spread = spreadOf(lo, hi, () => 'the sources');
  const score = clamp(1 - spread, 0, 1);
  const [agrees, disagrees] = [score >= AGREEMENT, spread > DISAGREEMENT];
  const evidenceRefs = readings.map(({ source, index }) => `${source.title}-${index}`);
  return [
    {
      type: 'agree',
      verdict: agrees ? 'agree' : 'no-agreement',
      confidence: score,
      explanation: `Agreement is ${score.toFixed(3)}; ${AGREEMENT} is needed.`,
      evidenceRefs,
      humanExplanation: agrees ? 'The numbers are close.' : 'The numbers are not close.',
    },
    {
      type: 'conflict',
      verdict: 'insufficient-data',
      confidence: 0,
      explanation: 'No structured assertions.',
      evidenceRefs,
      humanExplanation: 'Only numbers were compared.',
    },
    {
      type: 'disagree',
      verdict: disagrees ? 'disagree' : 'none',
      confidence: disagrees ? Math.min(1, spread) : 1 - spread,
      explanation: `The spread is ${spread.toFixed(3)}; the limit is ${DISAGREEMENT}.`,
      evidenceRefs,
      humanExplanation: `They run from ${lo} to ${hi}.`,
    },
    {
      type: 'potential',
      verdict: 'insufficient-data',
      confidence: 0,
      explanation: 'No history.',
      evidenceRefs,
      humanExplanation: 'One scoring shows no trend.',
    },
  ];
}

export function masterHash({ envelopeVersion, claim, base, measurements, nodes, ts }: JsonObject): string {
  const baseHash = isObject(base) ? base.hash : undefined;
  return sha256Hex(canonical({ envelopeVersion, claim, baseHash, measurements, nodes, ts }));
}

export function masterReceiptOf(parts: Omit<MasterReceipt, 'envelopeVersion' | 'masterHash'>): MasterReceipt {
  const body = { envelopeVersion: 1 as const, ...parts, nodes: collated(parts.nodes) };
  return { ...body, masterHash: masterHash(body) };
}
