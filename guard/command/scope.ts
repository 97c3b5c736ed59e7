// What the analyser knows at one point in a command.

import type { SyntaxNode } from 'unbash';
import { isSecretName } from '../../shared/secrets.ts';
import { normalisePath } from '../paths.ts';
import type { Permit } from '../permissions/in-force.ts';
import type { Stop } from '../permissions/match.ts';
import type { Call } from './call.ts';
import { isUnresolved, SECRET, TOKEN, UNKNOWN } from './marks.ts';
import type { RuleId } from './rules/index.ts';

export type Shell = 'bash' | 'powershell' | 'cmd';

/** Each judges what it is given, and returns what that would print. */
export interface WindowsShells {
  powershell(code: string, scope: Scope, input?: string): string;
  cmd(code: string, scope: Scope, input?: string): string;
  program(call: Call, scope: Scope): string;
}

export interface Effects {
  /** The command prints or sends a secret, or a file that often holds one. Copying or loading one does not count. */
  readsSensitive: boolean;
  /** It sends a body, an upload or data in an address to another machine. */
  sendsOut: boolean;
}

/** One analysis. `script` and `run` let a judge hand back what it finds nested, and give that part's output. */
export interface Analysis {
  home: string;
  project: string;
  privateFolders: string[];
  effects: Effects;
  /** What earlier parts of the command wrote, by path. */
  written: Map<string, string>;
  /** What earlier parts made, and so may be thrown away: folders by path, and others as `branch:NAME` and the like. */
  made: Set<string>;
  /** The links that the caller found, and those that earlier parts made. */
  links: Map<string, string>;
  /** The files that have been read, in order. */
  opened: string[];
  functions: Map<string, SyntaxNode>;
  windows: WindowsShells;
  /** Characters that may still be handled. It keeps the time linear however the command repeats or expands itself. */
  budget: number;
  /** The offset of the part being judged. */
  at: number;
  permits: Permit[];
  /** The policy allows what is being judged, so that only a fixed rule is reported. */
  isAllowed: boolean;
  report(rule: RuleId): void;
  stop(permit: Stop): void;
  applyOwnerRules(call: Call): void;
  script(text: string, scope: Scope, input?: string): string;
  run(words: string[], scope: Scope, input: string): string;
}

/** One shell or process. Subshells chain to their parent, so that starting one copies nothing. */
export interface Scope {
  analysis: Analysis;
  parent?: Scope;
  variables: Map<string, string>;
  cwd: string;
  depth: number;
  /** Offsets here count from some string within the command, and not from the command. */
  nested: boolean;
  /** It runs as the administrator. */
  elevated: boolean;
  /** It runs in a container that has volumes. */
  mounted?: true;
  /** For a stage of a pipeline, how many files had been `opened` when the pipeline began. */
  pipelineStart?: number | undefined;
}

/** Stands for a folder that we were not told. It is deep, so that a few `..` do not pass for the root. */
export const SOME_FOLDER = '/some/folder/that/holds/a/project';

const MAX_NESTING = 40;

export function spend({ analysis }: Scope, characters: number): void {
  analysis.budget -= characters;
  if (analysis.budget < 0) throw new RangeError('The command expands too far.');
}

export function childOf(parent: Scope, changes: Partial<Scope> = {}): Scope {
  if (parent.depth >= MAX_NESTING) throw new RangeError('The command nests too deeply.');
  return { ...parent, parent, variables: new Map(), depth: parent.depth + 1, pipelineStart: undefined, ...changes };
}

/** A variable that the command itself has set. */
export function assigned(scope: Scope, name: string): string | undefined {
  return scope.variables.get(name) ?? (scope.parent && assigned(scope.parent, name));
}

export function variable(scope: Scope, name: string): string {
  if (name === 'PWD') return scope.cwd;
  // By custom, each of these holds the program that it is named for.
  if (/^(PYTHON|PIP|CC|MAKE|NPM|CARGO|GO|GIT|DOCKER|KUBECTL)$/.test(name))
    return assigned(scope, name) ?? name.toLowerCase();
  return assigned(scope, name) ?? inherited(name);
}

/** Whether a variable of the environment holds a token or password, to go by its name. `SSH_KEY` is mostly a path. */
export const holdsToken = (name: string): boolean =>
  name === name.toUpperCase() &&
  !/^(KEY|PASS|(\w+_)?(SSH_KEY|CREDENTIALS))$|^(NEXT_PUBLIC|VITE|HAS|USE|SKIP)_/.test(name) &&
  isSecretName(name.replace(/_(BASE|PROD|LIVE|B64|\d+)$/, ''));

function inherited(name: string): string {
  if (holdsToken(name)) return SECRET + TOKEN;
  // Matches `DATABASE_URL`, not `BASE_URL`.
  return /SECRET|PASSW|^(DATABASE|DB|POSTGRES|MONGO(DB)?|REDIS)_UR[LI]$/.test(name) ? SECRET : UNKNOWN;
}

/** An absolute path, or one that begins with a mark. */
export function resolve(scope: Scope, written: string): string {
  spend(scope, (scope.cwd.length + written.length) >> 2);
  const workingDir = isUnresolved(written.charAt(0)) ? undefined : scope.cwd;
  // `..` would cancel a mark, though nobody knows how many names the mark stands for.
  const path = isUnresolved(written) ? written.replaceAll('/..', `/${UNKNOWN}`) : written;
  return normalisePath(path, { home: scope.analysis.home, workingDir });
}
