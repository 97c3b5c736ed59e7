// From findings to a verdict. This is quick, so the Swordsman does it under its lock, with what the ledger remembers.
import type { Conclusion, SemanticAnalysis, Status } from '../../shared/formats/evidence/conclusion.ts';
import { DIMENSIONS, type Finding } from '../../shared/formats/evidence/conclusion.ts';
import { INTENT_FAULTS, type IntentReason } from '../intent.ts';
import type { GuardPolicy } from '../policy.ts';
import type { Examination } from './examine.ts';
import { finding, locate } from './rules.ts';

/** How long after a sensitive read sending out needs a person. */
export const CHAIN_WINDOW_MS = 10 * 60_000;
const MAX_FINDINGS = 8;

const BASE_RISK = new Map(
  Object.entries({
    ...{ system: 0.95, shell: 0.9, exec: 0.9, sql: 0.8, database: 0.75, network: 0.7, http: 0.7 },
    ...{ filesystem: 0.6, file: 0.6, read: 0.2, math: 0.1 },
  }),
);
const SEVERITIES = Object.entries({ critical: 0.9, high: 0.7, medium: 0.5, low: 0.3 });
const PAIRS = [
  ['exfil_chain', 'path_traversal', 'ssrf'],
  ['rce_chain', 'command_injection', 'path_traversal'],
  ['sql_exfil', 'sql_injection', 'ssrf'],
] as const;

/** The nearest of CCS's categories. */
function categoriesOf({ rule, dimension }: Finding): string[] {
  if (dimension !== 'Security' || /^(secret\.|number\.|guard\.|exfil_chain)/.test(rule)) return [];
  if (rule.startsWith('path.')) return ['path_traversal'];
  if (rule.startsWith('url.')) return ['ssrf'];
  return [rule.startsWith('database.') ? 'sql_injection' : 'command_injection'];
}

function semanticsOf(tool: string, findings: Finding[]): SemanticAnalysis {
  const namespace = tool.toLowerCase().split('.')[0] ?? '';
  const risk = BASE_RISK.get(namespace) ?? 0.4;
  const categories = [...new Set(findings.flatMap(categoriesOf))];
  const chains = PAIRS.filter(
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

/** Holds none of the values that were compared. */
function intentFinding({ type, field, detail }: IntentReason): Finding {
  const reason = detail ? `${INTENT_FAULTS[type]} ${detail}` : INTENT_FAULTS[type];
  return { rule: type, dimension: 'Integrity', action: 'deny', reason, ...(field && { at: locate([field]) }) };
}

function underPolicy(findings: Finding[], rules: GuardPolicy['call_rules']): Finding[] {
  const byRule = new Map<string, Finding>();
  for (const found of findings) {
    const action = rules?.override[found.rule] ?? found.action;
    if (action !== 'allow' && !byRule.has(found.rule)) byRule.set(found.rule, { ...found, action });
  }
  return [...byRule.values()].sort((a, b) => Number(b.action === 'deny') - Number(a.action === 'deny'));
}

export interface CallContext {
  /** Whether this caller read something sensitive within the window. Asked only of a call that sends out. */
  readRecently(): boolean;
  intentFault?: IntentReason | undefined;
}

export function conclude(examined: Examination, policy: GuardPolicy, context: CallContext): Conclusion {
  const { tool, caller, effects } = examined;
  const { readRecently, intentFault } = context;
  const chained = effects.includes('sends_out') && (effects.includes('reads_sensitive') || readRecently());
  const further = [...(chained ? [finding('exfil_chain')] : []), ...(intentFault ? [intentFinding(intentFault)] : [])];
  const findings = underPolicy([...examined.findings, ...further], examined.callRules ?? policy.call_rules);
  const worst = findings[0]?.action;
  const blocks = worst !== undefined && policy.mode === 'block';
  const statuses = DIMENSIONS.map((name) => [name, statusOf(findings.filter(({ dimension }) => dimension === name))]);
  return {
    tool,
    caller,
    verdict: blocks ? 'denied' : 'allowed',
    mode: policy.mode,
    ...(blocks && worst === 'ask' && { approval: 'required' }),
    ...(worst && !blocks && { would_have: worst === 'ask' ? 'asked' : 'denied' }),
    dimensions: Object.fromEntries(statuses),
    findings: findings.slice(0, MAX_FINDINGS),
    effects,
    ...(policy.enable_semantic_analysis && { semantic_analysis: semanticsOf(tool, findings) }),
  };
}
