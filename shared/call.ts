// The types for a tool call and its decision, which are shared by everything from the hook to the output.
import type { JsonObject } from './json.ts';
import type { AtStake } from './watch.ts';

/** The members have the same names as the MCP tools' arguments, so that a call can be sent over a socket unchanged. */
export interface ToolCall {
  tool: string;
  arguments?: unknown;
  working_dir?: string | undefined;
  caller?: { agent_id?: string | undefined } | undefined;
  /** The tool's own input schema. */
  schema?: unknown;
  /** The annotations from the tool's server. They can add a finding, but never remove one. */
  annotations?: unknown;
  metadata?: JsonObject | undefined;
  request_hash?: string | undefined;
}

/** From the most lenient to the strictest. `ask` means that a person may allow the call. */
export const DECISIONS = ['allow', 'ask', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];

export const strictest = (decisions: Decision[]): Decision =>
  DECISIONS.findLast((decision) => decisions.includes(decision)) ?? 'allow';

/** How the account, its JSON and its flags write a decision that has been made. */
export const DECIDED = { allow: 'allowed', ask: 'asked', deny: 'denied' } as const;
export type Decided = (typeof DECIDED)[Decision];

/** One reason to stop a call. Its text is signed and kept permanently, so it must not quote the call. */
export interface Finding {
  rule: string;
  action: Exclude<Decision, 'allow'>;
  reason: string;
  /** Where in the call, such as `command, line 1, column 12`. */
  at?: string;
  safer?: string;
  /**
   * Specifics, such as a file's name. They go only to the person and the erasable details, never the ledger or the
   * model.
   */
  private?: string;
}

/** A decision, with the findings that led to it. */
export interface Judgement {
  decision: Decision;
  /** One for each rule, denials first. */
  findings: Finding[];
  /** What the decision would have been, if audit mode let the call through. */
  wouldHave?: Finding['action'];
  /** The owner approved this exact call once, in spite of its findings. */
  isApproved?: true;
}

/** A repository together with all its worktrees, or a folder that is in no repository. */
export interface Project {
  /** The top folder of each worktree. */
  folders: string[];
  /** The text of each team policy file that applies there. */
  policies: string[];
}

/** What the caller must look up on disk before the guard can judge a call. The guard itself opens no file. */
export interface Lookup {
  paths: string[];
  /** Folders whose projects' policies apply, whether or not the call touches them. */
  projects: string[];
  /** Branches that the call would move, each as the JSON of `[folder, name]`. */
  branches: string[];
  /** Files that the call would send to another machine. */
  contents?: string[];
  /** Files that the call would destroy, each as the JSON of a `Loss`. */
  losses?: string[];
}

/** What the caller found on its disk. */
export interface Disk {
  /** What each path leads to. */
  found: Record<string, 'file' | 'folder' | 'missing' | 'unknown'>;
  /** The symbolic links on the way to those paths, each with where it leads. */
  links: Record<string, string>;
  /** The projects that hold those paths. */
  projects: Project[];
  /** For each branch, whether it has commits that no other branch or tag has. */
  branches: Record<string, boolean>;
  /**
   * The text of each file that would be sent, or null if it is large or not text. It must never be included in a hash.
   */
  contents?: Record<string, string | null> | undefined;
  /** The files at stake in each loss. If a caller omits this member, the guard does not request any losses from it. */
  losses?: Record<string, AtStake> | undefined;
}

/** The most paths that are looked up for one call. A call that names more goes to a person. */
export const MAX_PATHS = 20_000;
