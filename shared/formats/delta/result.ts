// A scored claim as a tool returns it, with its reading for people. Nothing here is hashed.
import { type ScoredClaim, verdictOf } from './claim.ts';
import type { EvidenceMode } from './evidence.ts';
import type { EvidenceNode, Measurement } from './master.ts';
import { explainDropped } from './sources.ts';

/** More would crowd a reply. The finding counts them all. */
const MAX_READINGS = 50;

const PLAIN_MEANING = {
  vScore: 'A blend of the other three, from 0 to 100. It is not the chance that the claim is true.',
  completeness: 'The share of sources that give a number.',
  parity: 'The share of kept sources that give the most common number.',
  freshness: 'How recent the kept sources are. 30 days old is 0; undated is 100.',
};

const WHY_IT_MATTERS: Record<Measurement['type'], string> = {
  agree: 'Independent sources that agree are stronger than one.',
  conflict: 'Contradicting sources cannot all be right.',
  disagree: 'A wide spread means that some source is off.',
  potential: 'A trend can show early.',
};

const WHEN_ON: Record<EvidenceMode, string> = {
  host_sources: 'Taken as given, not fetched or checked.',
  connector: 'It answered.',
  mock: 'Made up, because no sources were given.',
};

function howToVerify({ receipt, mode }: ScoredClaim): string {
  if (receipt.signature) return "Give networkReceipt and the signer's key to delta_verify_receipt or sovereign verify.";
  if (mode === 'mock') return 'Mock evidence is never signed. Call again with 2 or more sources.';
  const what = mode === 'connector' ? "the claim and this result's sources" : 'the same arguments and asOf';
  return `Unsigned. To have it signed, give ${what} to the Swordsman's receipt_sign.`;
}

function humanViewOf(scored: ScoredClaim): object {
  const { receipt, vScore, components, mode, finding, headline, dropped } = scored;
  const { payload: master, receiptHash, signature } = receipt;
  const { label, tone } = verdictOf(master);
  const noteOn = ({ status }: EvidenceNode): string => (status === 'on' ? WHEN_ON[mode] : 'The score is without it.');
  return {
    headline,
    verdictLabel: finding.verdict === 'contradicted' ? `${label}, and contradict the claim` : label,
    verdictTone: tone,
    claim: master.claim,
    scoreCard: { vScore, ...components, plainMeaning: PLAIN_MEANING },
    sources: master.nodes.map((node) => ({
      name: node.id,
      status: node.status,
      contribution: node.detail,
      plainNote: noteOn(node),
    })),
    dropped: explainDropped(dropped),
    gaps: master.nodes
      .filter(({ status }) => status !== 'on')
      .map((node) => ({ what: node.id, plainNote: `${node.detail} ${noteOn(node)}` })),
    measurements: master.measurements.map(({ type, verdict, confidence, humanExplanation }) => ({
      type,
      verdict,
      confidence,
      plainExplanation: humanExplanation,
      whyItMatters: WHY_IT_MATTERS[type],
    })),
    provenance: { hash: receiptHash, signed: signature !== undefined, signerRef: signature?.publicKeyRef },
    howToVerify: howToVerify(scored),
  };
}

export function claimResult(scored: ScoredClaim): object {
  const { receipt, finding, readings, vScore, mode, dropped } = scored;
  return {
    finding,
    v_score: vScore,
    claimId: receipt.claim.id,
    evidenceMode: mode,
    asOf: receipt.occurredAt,
    sourceCount: receipt.payload.base.sources.length,
    droppedSources: dropped,
    readings: readings.slice(0, MAX_READINGS),
    humanView: humanViewOf(scored),
    masterReceipt: receipt.payload,
    networkReceipt: receipt,
  };
}
