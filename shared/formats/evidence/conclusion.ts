// What the guard concluded about a call, as an evidence record holds it.
export const DIMENSIONS = ['Structure', 'Schema', 'Security', 'Identity', 'Integrity', 'Latency', 'Cost'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export interface Finding {
  rule: string;
  dimension: Dimension;
  /** `ask` means that a person may allow it. */
  action: 'ask' | 'deny';
  reason: string;
  /** Which argument, as `locate` writes it. */
  at?: string;
  safer?: string;
}

/** What a call does that matters to later calls. These categories are all that is remembered of its arguments. */
export type Effect = 'reads_sensitive' | 'sends_out';

export type Status = { status: 'pass' } | { status: 'fail'; reason: string };

export interface SemanticAnalysis {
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
  /** A person may allow this denied call, or the owner has allowed this one, once, in spite of its findings. */
  approval?: 'required' | 'granted';
  /** What audit mode let through. */
  would_have?: 'asked' | 'denied';
  dimensions: Record<Dimension, Status>;
  /** One for each rule, denials first. */
  findings: Finding[];
  effects: Effect[];
  semantic_analysis?: SemanticAnalysis;
}
