// A judgement in the words of CCS, as an evidence record holds it. Nothing else in the suite uses these words.
import { DECIDED, type Finding, type Judgement, type ToolCall } from '../../call.ts';

const DIMENSIONS = ['Structure', 'Schema', 'Security', 'Identity', 'Integrity', 'Latency', 'Cost'] as const;
type Dimension = (typeof DIMENSIONS)[number];

export interface EvidenceFinding extends Omit<Finding, 'private'> {
  dimension: Dimension;
}

type Status = { status: 'pass' } | { status: 'fail'; reason: string };

interface SemanticAnalysis {
  tool_namespace: string;
  base_risk: number;
  finding_categories: string[];
  attack_chains: { chain: string; severity: 'critical' }[];
  semantic_severity: string;
}

export interface Conclusion {
  tool: string;
  caller: string;
  verdict: 'allowed' | 'denied';
  mode: 'block' | 'audit';
  /**
   * `required` means that a person may allow this denied call. `granted` means that the owner allowed it despite its
   * findings.
   */
  approval?: 'required' | 'granted';
  /** The decision that would have applied, if only audit mode let the call through. */
  would_have?: 'asked' | 'denied';
  dimensions: Record<Dimension, Status>;
  /** One for each rule, denials first. */
  findings: EvidenceFinding[];
  /**
   * The effects that rules for later calls depend on. The record keeps nothing else about the arguments but their hash.
   */
  effects: ('reads_sensitive' | 'sends_out')[];
  semantic_analysis?: SemanticAnalysis;
}

const MAX_FINDINGS = 8;

const BASE_RISK = new Map(
  Object.entries({
    ...{ system: 0.95, shell: 0.9, exec: 0.9, sql: 0.8, database: 0.75, network: 0.7, http: 0.7 },
    ...{ filesystem: 0.6, file: 0.6, read: 0.2, math: 0.1 },
  }),
);
const SEVERITIES = Object.entries({ critical: 0.9, high: 0.7, medium: 0.5, low: 0.3 });
const CHAINS = [
  ['exfil_chain', 'path_traversal', 'ssrf'],
  ['rce_chain', 'command_injection', 'path_traversal'],
  ['sql_exfil', 'sql_injection', 'ssrf'],
] as const;

/** CCS's categories name attacks, so a rule against an accident, such as `git.discard`, has none. */
const CATEGORIES = Object.entries({
  path_traversal: ['path.'],
  ssrf: ['url.', 'network.metadata'],
  sql_injection: ['database.'],
  command_injection: [
    'shell.',
    'code.',
    'network.download-and-run',
    'network.remote-shell',
    'system.fork-bomb',
    'files.wipe',
  ],
});

function dimensionOf(rule: string): Dimension {
  if (rule === 'team.unusable') return 'Structure';
  if (rule.startsWith('intent_')) return 'Integrity';
  return DIMENSIONS.find((name) => rule.startsWith(`${name.toLowerCase()}.`)) ?? 'Security';
}

function semanticsOf(tool: string, findings: Finding[]): SemanticAnalysis {
  const namespace = tool.toLowerCase().split('.')[0] ?? '';
  const risk = BASE_RISK.get(namespace) ?? 0.4;
  const categoryOf = ({ rule }: Finding): string | undefined =>
    CATEGORIES.find(([, starts]) => starts.some((start) => rule.startsWith(start)))?.[0];
  const categories = [...new Set(findings.flatMap((finding) => categoryOf(finding) ?? []))];
  const chains = CHAINS.filter(
    ([chain, a, b]) =>
      (categories.includes(a) && categories.includes(b)) || findings.some(({ rule }) => rule === chain),
  );
  const severity = SEVERITIES.find(([, least]) => chains.length > 0 || risk + categories.length * 0.15 >= least);
  return {
    tool_namespace: namespace,
    base_risk: risk,
    finding_categories: categories,
    attack_chains: chains.map(([chain]) => ({ chain, severity: 'critical' })),
    semantic_severity: severity?.[0] ?? 'info',
  };
}

function statusOf(findings: Finding[]): Status {
  if (findings.length === 0) return { status: 'pass' };
  const reasons = findings.slice(0, 5).map(({ at, rule }) => (at ? `${at}: ${rule}` : rule));
  return { status: 'fail', reason: reasons.join('; ') };
}

/** CCS has no verdict for a question, so a call that needs a person is `denied`, with `approval: "required"`. */
export function conclusionOf(
  { tool, caller }: Pick<ToolCall, 'tool' | 'caller'>,
  judged: Judgement & { readsSecret: boolean; sendsOut: boolean },
  policy: { mode: Conclusion['mode']; enable_semantic_analysis: boolean },
): Conclusion {
  const { decision, wouldHave, isApproved, readsSecret, sendsOut } = judged;
  const findings = judged.findings.map(({ private: _, ...finding }) => ({
    ...finding,
    dimension: dimensionOf(finding.rule),
  }));
  const statuses = DIMENSIONS.map((name) => [name, statusOf(findings.filter(({ dimension }) => dimension === name))]);
  return {
    tool,
    caller: caller?.agent_id || 'unknown',
    verdict: decision === 'allow' ? 'allowed' : 'denied',
    mode: policy.mode,
    ...(decision === 'ask' && { approval: 'required' }),
    ...(isApproved && { approval: 'granted' }),
    ...(wouldHave && { would_have: DECIDED[wouldHave] }),
    dimensions: Object.fromEntries(statuses),
    findings: findings.slice(0, MAX_FINDINGS),
    effects: [...(readsSecret ? ['reads_sensitive' as const] : []), ...(sendsOut ? ['sends_out' as const] : [])],
    ...(policy.enable_semantic_analysis && { semantic_analysis: semanticsOf(tool, findings) }),
  };
}
