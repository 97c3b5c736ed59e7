// What a step's commitment hides. Every text in it is an agent's or a tool's, and may be hostile.
import type { Outcome } from '../../clients/client.ts';
import type { JsonObject } from '../../json.ts';
import type { Finding } from '../evidence/conclusion.ts';

export const DECISIONS = ['allowed', 'asked', 'denied'] as const;
export type CallDecision = (typeof DECISIONS)[number];

/** A text or a result, of which only an excerpt was kept. Both members describe it with its secrets masked. */
export interface Whole {
  bytes: number;
  hash: string;
}

interface Stamped {
  at: string;
}

/** Each call and prompt says this again, since any other may be withheld or erased. */
export interface Setting {
  client: string;
  /** The client's own id. */
  session?: string | undefined;
  subagent?: string | undefined;
  project?: string | undefined;
}

export interface CallDetails extends Stamped, Setting {
  tool: string;
  arguments: JsonObject;
  /** Whether a secret was taken out of the arguments. */
  masked?: true | undefined;
  /** The arguments that stand as excerpts. An empty path means all of them together. */
  cut?: (Whole & { path: string })[] | undefined;
  /** Left out if it is the project. */
  workingDir?: string | undefined;
  home?: string | undefined;
  /** The files that the tool was asked to write or delete. What a shell command changes is not known. */
  files?: string[] | undefined;
  decision: CallDecision;
  findings?: Pick<Finding, 'rule' | 'reason' | 'at' | 'safer'>[] | undefined;
  /** What audit mode let through. */
  wouldHave?: 'asked' | 'denied' | undefined;
  /** The owner had allowed this very call beforehand. */
  approved?: true | undefined;
  /** The guard never saw it: the client told of it only afterwards. */
  unjudged?: true | undefined;
}

export interface OutcomeDetails extends Stamped {
  outcome: Outcome;
  /** As the client measured it. */
  durationMs?: number | undefined;
  result?: (Whole & { excerpt: string }) | undefined;
}

export interface PromptDetails extends Stamped, Setting {
  prompt: string;
  cut?: Whole | undefined;
}

export interface ForgetDetails extends Stamped {
  /** Runs of step numbers. An outcome goes with its call, whatever its own number. */
  erased: [first: number, last: number][];
}

export interface DetailsOf {
  call: CallDetails;
  outcome: OutcomeDetails;
  prompt: PromptDetails;
  end: Stamped;
  forget: ForgetDetails;
}

export function erases(
  { erased }: Pick<ForgetDetails, 'erased'>,
  step: { n: number; of?: number | undefined },
): boolean {
  const n = step.of ?? step.n;
  return erased.some(([first, last]) => n >= first && n <= last);
}
