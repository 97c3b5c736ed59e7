// Scores a claim from its sources. The Mage and the Swordsman both use this, so they derive the same receipt.
import { sha256Hex } from '../../crypto.ts';
import { msToIso } from '../../time.ts';
import { type Components, vScoreOf } from './drift.ts';
import { type Bundle, DEFAULT_ROUNDS, runEngine } from './engine.ts';
import { type Evidence, type EvidenceMode, MOCK_WARNING } from './evidence.ts';
import { type Finding, findingOf, findingSentence, readSources, type SourceReading, scoredOnYear } from './finding.ts';
import { type MasterReceipt, masterReceiptOf, measure } from './master.ts';
import { dashed, MAX_NARRATIVE, type NetworkReceipt, networkHash, SCHEMA_VERSION, topicOf } from './network.ts';
import { asOfMs, finiteCanonical, invalid, shortHash, unworkable } from './primitives.ts';
import {
  checkSources,
  type DroppedSource,
  explainDropped,
  type Ranking,
  type Reading,
  rankSources,
  type Source,
} from './sources.ts';

export interface ClaimArguments {
  claim: string;
  claimId?: string;
  topic?: string;
  sources?: unknown;
  asOf?: string;
  independent?: boolean;
}

export interface ClaimRequest {
  claim: { id: string; text: string };
  topic?: string;
  sources?: Source[];
  asOf?: number;
  /** Sources on different sites are never merged. */
  independent?: boolean;
}

export interface ScoredClaim {
  receipt: NetworkReceipt<MasterReceipt>;
  finding: Finding;
  readings: SourceReading[];
  headline: string;
  independent: boolean;
  bundle: Bundle;
  vScore: number;
  components: Components;
  /** The hash of the claim and its sources, as in the receipt's `inputs` tag. */
  inputs: string;
  mode: EvidenceMode;
  dropped: DroppedSource[];
}

export function parseClaim({ claim, claimId, topic, sources, asOf, independent }: ClaimArguments): ClaimRequest {
  if (!claim) throw invalid('claim is empty. Give the statement to score.');
  if (topic === '') throw invalid('topic is empty. Give one such as markets/crypto/BTC, or leave it out.');
  const request = {
    claim: { id: claimId || `${dashed(claim.toLowerCase()) || 'claim'}-${sha256Hex(claim).slice(0, 8)}`, text: claim },
    topic: topic && topicOf(topic),
    asOf: asOfMs(asOf),
    independent,
    sources: sources === undefined ? undefined : checkSources(sources),
  };
  if (request.sources?.length === 1) throw invalid('sources has one entry, which agrees with nothing. Give 2 or more.');
  return request;
}

function bundleOf(claim: string, kept: Reading[]): Bundle {
  const dataSpecs = kept.map(({ source, value }, i) => ({
    id: `source-${i + 1}-${shortHash(source.url)}`,
    label: source.title || `Source ${i + 1}`,
    sourceKind: 'metric',
    originDocIds: [source.url],
    metrics: [{ key: 'consensus_value', value }],
  }));
  const bundleId = `consensus-${shortHash([claim, ...dataSpecs.map(({ id }) => id)].join('|'))}`;
  return { bundleId, claim, dataSpecs, thresholdPct: 0.1, maxRounds: DEFAULT_ROUNDS };
}

/** A receipt is handed to others, so an address loses its login, query and fragment, any of which may be a secret. */
function citedSource({ source: { title, url } }: Reading): { title: string; address: string } {
  const [place = '', query] = url.split(/[?#]/, 2);
  return { title, address: place.replace(/\/\/[^/]*@/, '//') + (query === undefined ? '' : '…') };
}

function componentsOf({ kept, coverage }: Ranking): Components {
  const groups = new Map<string, number>();
  let [largest, recencies] = [0, 0];
  for (const { value, recency } of kept) {
    const group = value.toFixed(2);
    const size = (groups.get(group) ?? 0) + 1;
    groups.set(group, size);
    largest = Math.max(largest, size);
    recencies += recency;
  }
  return { completeness: coverage, parity: (largest / kept.length) * 100, freshness: recencies / kept.length };
}

const VERDICTS = [
  { verdict: 'conflict', label: 'Sources contradict each other', tone: 'contradiction' },
  { verdict: 'disagree', label: 'Sources disagree with each other', tone: 'split' },
  { verdict: 'agree', label: 'Sources agree with each other', tone: 'aligned' },
];

export function verdictOf({ measurements }: MasterReceipt): { label: string; tone: string } {
  const found = VERDICTS.find(({ verdict }) => measurements.some((measurement) => measurement.verdict === verdict));
  return found ?? { label: 'Too little evidence', tone: 'insufficient' };
}

/** The finding comes first, because a high score is easily mistaken for support of the claim. */
function headlineOf(finding: Finding, master: MasterReceipt, { mode, sources }: Evidence): string {
  return [
    ...(mode === 'mock' ? [MOCK_WARNING] : []),
    findingSentence(finding),
    ...(sources.some(scoredOnYear) ? ['What follows, and the score, rest on a number that looks like a year.'] : []),
    `${verdictOf(master).label}: ${master.base.sources.length} of ${sources.length} sources were kept.`,
  ].join(' ');
}

function narrativeOf(headline: string, claim: string): string {
  const whole = `${headline} Claim: ${claim}`;
  if (whole.length <= MAX_NARRATIVE) return whole;
  // The cut must not leave half of a surrogate pair.
  return `${whole.slice(0, MAX_NARRATIVE - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

function tooFewKept({ kept, dropped }: Ranking, { mode, nodes }: Evidence, finding: Finding): Error {
  const silent = nodes.filter(({ status }) => status !== 'on').map(({ id, detail }) => `${id}: ${detail}`);
  const message = [
    `Scoring needs 2 distinct sources with a number, and ${kept.length} remained.`,
    ...silent,
    ...explainDropped(dropped),
    'Add sources, and give each its own evidenceScore and publishedAt.',
    ...(dropped.some(({ reason }) => reason === 'duplicate')
      ? ['If sources on different sites reached the same number by themselves, set independent: true.']
      : []),
    findingSentence(finding),
  ];
  return unworkable(message.join(' '), { finding, droppedSources: dropped, ...(mode === 'connector' && { nodes }) });
}

export function scoreClaim(request: ClaimRequest, evidence: Evidence, now: number): ScoredClaim {
  const { claim, topic, independent = false } = request;
  const { mode, sources, nodes } = evidence;
  const given = mode === 'connector' ? sources : request.sources;
  const inputs = sha256Hex(finiteCanonical({ claim: claim.text, sources: given }, 'sources'));
  const ranking = rankSources(sources, now, independent);
  const readings = readSources(claim.text, sources);
  const finding = findingOf(readings);
  if (ranking.kept.length < 2) throw tooFewKept(ranking, evidence, finding);

  const bundle = bundleOf(claim.text, ranking.kept);
  const components = componentsOf(ranking);
  const vScore = vScoreOf(components);
  const [base, measurements, ts] = [runEngine(bundle), measure(ranking.readings), msToIso(now)];
  // UVRN's master hash does not cover the finding or the sources, but the outer receipt's hash does.
  const payload = {
    finding,
    sources: ranking.kept.map(citedSource),
    ...masterReceiptOf({ claim: claim.text, base, measurements, nodes, ts }),
  };
  const headline = headlineOf(finding, payload, evidence);
  const body = {
    schemaVersion: SCHEMA_VERSION,
    kind: 'master',
    claim,
    source: 'uvrn-mcp',
    action: 'delta_score_claim',
    occurredAt: ts,
    payload,
    ...(topic && { topic }),
    narrative: narrativeOf(headline, claim.text),
    tags: [`vscore:${vScore}`, `inputs:${inputs}`, ...(independent ? ['sources:independent'] : [])],
  };
  const receipt = { ...body, receiptHash: networkHash(body) };
  return {
    receipt,
    finding,
    readings,
    headline,
    independent,
    bundle,
    vScore,
    components,
    inputs,
    mode,
    dropped: ranking.dropped,
  };
}
