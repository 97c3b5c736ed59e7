// The details of each type of step, of which the ledger holds only a salted hash. Their text is untrusted.
import type { Decided, Finding } from '../../call.ts';
import type { Outcome } from '../../clients/client.ts';
import type { JsonObject } from '../../json.ts';
import type { Changes } from './changes.ts';
import type { TestRun } from './last-test.ts';

/** The size and hash of a text of which only an excerpt was kept. Both are taken after its secrets are masked. */
export interface Whole {
  bytes: number;
  hash: string;
}

interface Stamped {
  at: string;
}

/** Where a step came from. Every call and prompt repeats this, since any other step may be withheld or erased. */
export interface Setting {
  client: string;
  /** The client's own id. */
  session?: string | undefined;
  subagent?: string | undefined;
  project?: string | undefined;
}

/** The tests and other checks whose result is given by the call's exit code, in a form that may be published. */
export interface CheckRuns {
  /** `folder` is from the top of the project. */
  runs: { command: string; folder: string; hadVariables: boolean }[];
  /** The call runs one check and nothing else, so its failure is that check's. */
  isAlone: boolean;
}

export interface CallDetails extends Stamped, Setting {
  tool: string;
  arguments: JsonObject;
  /** Whether a secret was taken out of the arguments. */
  masked?: true | undefined;
  /** The arguments that were cut down to excerpts. An empty path means all of them together. */
  cut?: (Whole & { path: string })[] | undefined;
  /** Left out if it is the project. */
  workingDir?: string | undefined;
  home?: string | undefined;
  /** The files that the tool was asked to write or delete. What did change is in its outcome. */
  files?: string[] | undefined;
  /** The call may change a file, as far as the guard can tell. */
  mayWrite?: true | undefined;
  test?: TestRun | undefined;
  checks?: CheckRuns | undefined;
  /** True if it merges, checks out or copies. False if it moves HEAD and leaves the files alone, as a commit does. */
  bringsIn?: boolean | undefined;
  /** The other machines and the MCP servers that it would send data to. */
  sentTo?: string[] | undefined;
  decision: Decided;
  findings?: Pick<Finding, 'rule' | 'reason' | 'at' | 'safer' | 'private'>[] | undefined;
  /** The decision that would have applied, if only audit mode let the call through. */
  wouldHave?: Exclude<Decided, 'allowed'> | undefined;
  /** The owner had allowed this very call beforehand. */
  approved?: true | undefined;
  /** The guard never saw the call, because the client reported it only after it ran. */
  unjudged?: true | undefined;
  /**
   * The call was denied because no Swordsman answered. It was recorded later, without its arguments, so `at` is the
   * hook's claim.
   */
  unchecked?: true | undefined;
}

export interface OutcomeDetails extends Stamped {
  outcome: Outcome;
  /** As the client measured it. */
  durationMs?: number | undefined;
  result?: (Whole & { excerpt: string }) | undefined;
  /** Where the result came from, if strangers can write there: `forum.example.org`, or `the MCP server mail`. */
  sources?: string[] | undefined;
  /** The result holds text that speaks to an AI agent, as an injected instruction does. */
  addressesAgent?: true | undefined;
  /** The command was stopped, or was still running when the client reported it. */
  unfinished?: 'interrupted' | 'background' | undefined;
  /** Absent if the call could not write, or was recorded by a release that did not look. */
  changes?: Changes | undefined;
  /** With `changes`: its call's number in the ledger, and that call's `bringsIn`, so that blame need not read the call. */
  call?: number | undefined;
  bringsIn?: boolean | undefined;
}

export interface PromptDetails extends Stamped, Setting {
  prompt: string;
  /**
   * Set if this is the agent's closing message and not a prompt. Both are kept, withheld and erased in the same way.
   */
  by?: 'agent' | undefined;
  cut?: Whole | undefined;
}

export interface EndDetails extends Stamped {
  /** The client's word for why, such as `logout`. */
  reason?: string | undefined;
}

export interface ForgetDetails extends Stamped {
  /** Ranges of step numbers. An outcome is erased with its call, even if its own number is outside the range. */
  erased: [first: number, last: number][];
}

export interface DetailsOf {
  call: CallDetails;
  outcome: OutcomeDetails;
  prompt: PromptDetails;
  end: EndDetails;
  forget: ForgetDetails;
}

export function erases(
  { erased }: Pick<ForgetDetails, 'erased'>,
  step: { n: number; of?: number | undefined },
): boolean {
  const n = step.of ?? step.n;
  return erased.some(([first, last]) => n >= first && n <= last);
}
