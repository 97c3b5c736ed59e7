// What a reader knows at one point in a call.

import type { SyntaxNode } from 'unbash';
import { isSecretName } from '../../shared/secrets.ts';
import type { Places } from '../classify.ts';
import type { Act, Danger, Effect, Run, Script } from '../effects.ts';
import { normalisePath } from '../paths.ts';
import type { Situation } from '../situation.ts';
import { isUnresolved, SECRET, TOKEN, UNKNOWN } from './marks.ts';
import type { ProgramCall } from './programs/call.ts';

export type Shell = 'bash' | 'powershell' | 'cmd';

/** Each reader returns what the code would print. Readers call each other through this object, and not by import. */
export interface Readers extends Record<Shell, (code: string, scope: Scope, input?: string) => string> {
  run(words: string[], scope: Scope, input: string): string;
  windowsProgram(call: ProgramCall, scope: Scope): string;
}

/** The results that all the readings of one call share. */
export interface Notes {
  effects: Effect[];
  /** Every path whose place on the disk matters. */
  paths: Set<string>;
}

/** One reading of a command, or of a tool's other arguments. */
export interface Reading extends Readers, Notes {
  situation: Situation;
  places: Places;
  home: string;
  project: string;
  script: Script | undefined;
  /** Where in the call the reader is. `moveTo` takes an offset in the script. */
  at: string | undefined;
  moveTo(offset: number): void;
  /** The program whose arguments are being read, and the innermost one that is running. */
  by?: Run | undefined;
  running?: Run | undefined;
  /** What is being read can fail without failing the call. */
  hidesExit: boolean;
  /** As in `Target`. Each holds from the moment that it is set. */
  inDoubt: boolean;
  afterLink: boolean;
  /** What earlier parts of the command wrote, by path. */
  written: Map<string, string>;
  /** What earlier parts made, and so may be thrown away: folders by path, and others as `branch:NAME` and the like. */
  made: Set<string>;
  /** The links that the caller found, and those that earlier parts made. */
  links: Map<string, string>;
  /** The files that have been read, in order. */
  opened: string[];
  functions: Map<string, SyntaxNode>;
  /** How many more characters may be processed. This keeps the time linear, however much the command expands. */
  budget: number;
  add(act: Act): void;
  danger(rule: Danger['rule'], stake?: Danger['stake']): void;
}

/** Reads a part with some of the reading's state changed. */
export function during<T>(
  reading: Reading,
  changes: Partial<Pick<Reading, 'by' | 'running' | 'hidesExit'>>,
  read: () => T,
): T {
  const { by, running, hidesExit } = reading;
  Object.assign(reading, changes);
  const result = read();
  Object.assign(reading, { by, running, hidesExit });
  return result;
}

/** Reads a part whose exit code is lost, such as the first stage of a pipeline. */
export const hidingExit = <T>({ reading }: Scope, read: () => T): T => during(reading, { hidesExit: true }, read);

/** One shell or process. Subshells chain to their parent, so that starting one copies nothing. */
export interface Scope {
  reading: Reading;
  parent?: Scope;
  variables: Map<string, string>;
  cwd: string;
  depth: number;
  /** Offsets here count from some string within the command, and not from the command. */
  nested: boolean;
  /** It runs as the administrator. */
  elevated: boolean;
  /** It runs on another machine, or in a container. */
  remote?: boolean;
  /** It runs in a container that has volumes. */
  mounted?: true;
  /** `set -o pipefail` is on, so any stage of a pipeline can fail it. */
  pipefail?: boolean;
  /** For a stage of a pipeline, how many files had been `opened` when the pipeline began. */
  pipelineStart?: number | undefined;
}

const MAX_NESTING = 40;

export function spend({ reading }: Scope, characters: number): void {
  reading.budget -= characters;
  if (reading.budget < 0) throw new RangeError('The command expands too far.');
}

export function childOf(parent: Scope, changes: Partial<Scope> = {}): Scope {
  if (parent.depth >= MAX_NESTING) throw new RangeError('The command nests too deeply.');
  return { ...parent, parent, variables: new Map(), depth: parent.depth + 1, pipelineStart: undefined, ...changes };
}

/** A variable that the command itself has set. */
export function assigned(scope: Scope, name: string): string | undefined {
  return scope.variables.get(name) ?? (scope.parent && assigned(scope.parent, name));
}

const IN_PROFILE: ReadonlyMap<string, string> = new Map([
  ['USERPROFILE', ''],
  ['APPDATA', '/AppData/Roaming'],
  ['LOCALAPPDATA', '/AppData/Local'],
]);

/** On Windows, Git Bash inherits these variables too. */
function profileFolder(name: string, home: string): string | undefined {
  const below = IN_PROFILE.get(name);
  return below !== undefined && /^[a-z]:/i.test(home) ? home + below : undefined;
}

export function variable(scope: Scope, name: string): string {
  if (name === 'PWD') return scope.cwd;
  // By custom, each of these holds the program that it is named for.
  if (/^(PYTHON|PIP|CC|MAKE|NPM|CARGO|GO|GIT|DOCKER|KUBECTL)$/.test(name))
    return assigned(scope, name) ?? name.toLowerCase();
  return assigned(scope, name) ?? profileFolder(name, scope.reading.home) ?? inherited(name);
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
  return normalisePath(path, { home: scope.reading.home, workingDir });
}

/** Notes that a program, or one of a shell's own commands, runs. */
export function noteRun(words: string[], { reading, cwd }: Scope, input = ''): Run {
  const { running: parent, hidesExit } = reading;
  const run: Run = { kind: 'run', words, folder: cwd, hasInput: input !== '', parent, decidesExit: !hidesExit };
  reading.add(run);
  return run;
}
