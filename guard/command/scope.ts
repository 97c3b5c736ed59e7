// What the analyser knows at one point in a command.
import type { SyntaxNode } from 'unbash';
import { normalisePath } from '../paths.ts';
import type { Call } from './call.ts';
import { isUnresolved, SECRET, UNKNOWN } from './marks.ts';
import type { RuleId } from './rules/index.ts';

export interface Effects {
  /** The command reads a credential, or a file that often holds secrets. */
  readsSensitive: boolean;
  /** It sends a body or an upload to another machine. */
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
  functions: Map<string, SyntaxNode>;
  /** Characters that may still be handled. It keeps the time linear however the command repeats or expands itself. */
  budget: number;
  /** The offset of the part being judged. */
  at: number;
  report(rule: RuleId): void;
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
  return { ...parent, parent, variables: new Map(), depth: parent.depth + 1, ...changes };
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
  return assigned(scope, name) ?? (/SECRET|PRIVATE_KEY|PASSW|TOKEN|API_KEY/.test(name) ? SECRET : UNKNOWN);
}

/** An absolute path, or one that begins with a mark. */
export function resolve(scope: Scope, written: string): string {
  spend(scope, (scope.cwd.length + written.length) >> 2);
  const workingDir = isUnresolved(written.charAt(0)) ? undefined : scope.cwd;
  // `..` would cancel a mark, though nobody knows how many names the mark stands for.
  const path = isUnresolved(written) ? written.replaceAll('/..', `/${UNKNOWN}`) : written;
  return normalisePath(path, { home: scope.analysis.home, workingDir });
}
