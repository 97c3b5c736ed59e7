// The headline of a verified record: what it says happened. It is shown before "verified", which could be mistaken for
// approval.
import { type JsonObject, listIn, objectIn, textIn } from '../json.ts';
import { isoToMs } from '../time.ts';
import { recordDecision } from './account/decision.ts';
import { findingCounts, findingIn, findingLabel } from './delta/finding.ts';
import type { Verdict } from './verdict.ts';

export interface Lead {
  headline: string;
  /** The plain reasons. They are the signer's text. */
  lines: string[];
  /** `stopped` is for a denial, and for a claim that its sources contradict. */
  tone: 'stopped' | 'doubtful' | 'plain';
}

/** Our records have findings. Those of other CCS tools have only their dimensions. */
function reasonsIn({ findings, dimensions }: JsonObject): string[] {
  const found = listIn(findings).length > 0 ? listIn(findings) : Object.values(objectIn(dimensions));
  return [...new Set(found.map((finding) => textIn(objectIn(finding).reason)))].filter(Boolean);
}

function callLead(record: JsonObject): Lead | undefined {
  const decision = recordDecision(record);
  if (!decision) return undefined;
  const call = `A call of ${textIn(record.tool) || 'a tool'}`;
  const lead = (headline: string, tone: Lead['tone'], what: string): Lead => ({
    headline,
    tone,
    lines: [...reasonsIn(record), `${call} ${what}.`],
  });
  if (decision === 'deny') return lead('Denied', 'stopped', 'was denied');
  if (decision === 'ask') return lead('Denied, unless a person agreed', 'stopped', "needed a person's approval");
  if (record.would_have) return lead('Allowed only by audit mode', 'doubtful', 'would otherwise have been stopped');
  if (record.approval === 'granted') return lead('Allowed by the owner', 'doubtful', 'was approved beforehand');
  return {
    headline: 'Not stopped',
    tone: 'plain',
    lines: [`${call} broke no rule. That does not show that it was safe.`],
  };
}

function yesOrNoLead(isAllowed: boolean, reason: unknown): Lead {
  const lines = [textIn(reason)].filter(Boolean);
  return isAllowed ? { headline: 'Not stopped', tone: 'plain', lines } : { headline: 'Denied', tone: 'stopped', lines };
}

function claimLead(signed: unknown): Lead {
  const found = findingIn(signed);
  if (!found)
    return { headline: 'A scored claim', tone: 'plain', lines: ['A score does not show that a claim is true.'] };
  const tone = found.verdict === 'contradicted' ? 'stopped' : found.verdict === 'supported' ? 'plain' : 'doubtful';
  return { headline: findingLabel(found), tone, lines: [`${findingCounts(found)}. Nobody checked the sources.`] };
}

const CITATION_LEAD: Lead = { headline: 'Quotes found; the answer was not checked', tone: 'plain', lines: [] };

/** Undefined for a verdict that failed, and for a kind of document that records no decision or finding. */
export function leadOf({ ok, kind, payload }: Verdict): Lead | undefined {
  if (!ok) return undefined;
  const signed = objectIn(payload);
  switch (kind) {
    case 'evidence-record':
      return callLead(signed);
    case 'inclusion-proof':
      return callLead(objectIn(objectIn(signed.entry).record));
    case 'l1-receipt':
      return yesOrNoLead(signed.verdict === 'allow', signed.rule_summary);
    case 'intent-record':
      return yesOrNoLead(signed.allowed === true, objectIn(signed.reason).type);
    case 'network-receipt':
      return claimLead(signed.payload);
    case 'canon-receipt':
      return claimLead(signed.drift_receipt);
    case 'citation':
      return CITATION_LEAD;
    default:
      return undefined;
  }
}

/** When a document says that it was signed, in milliseconds by the signer's clock. */
export function signedAt({ payload }: Verdict): number | undefined {
  const { at, issued_at, canonized_at, sealedAt, signature } = objectIn(payload);
  return [at, issued_at, canonized_at, sealedAt, objectIn(signature).signedAt].map(isoToMs).find(Boolean);
}
