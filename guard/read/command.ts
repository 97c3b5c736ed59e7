// Reads a shell command into effects, without running it.

import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import type { Script } from '../effects.ts';
import { lastName } from '../paths.ts';
import { placesFrom, type Situation } from '../situation.ts';
import { walkScript } from './bash/walk.ts';
import { walkCmd } from './cmd/walk.ts';
import { show } from './files.ts';
import { walkPowerShell } from './powershell/evaluate.ts';
import { run } from './programs/run.ts';
import { during, type Notes, type Readers, type Reading, type Scope, type Shell } from './scope.ts';
import { runWindowsProgram } from './windows/programs.ts';

/** The most characters that are parsed. A longer command goes to a person. */
export const MAX_COMMAND_LENGTH = 256 * 1024;

/** Reads a nested script, whose effects are not attributed to the program that runs it. */
const apart =
  (walk: Readers[Shell], hidesExit: (code: string) => boolean): Readers[Shell] =>
  (code, scope, input) => {
    const { reading } = scope;
    return during(reading, { by: undefined, hidesExit: reading.hidesExit || hidesExit(code) }, () =>
      walk(code, scope, input),
    );
  };

/** The Windows readers do not follow exit codes, so only a lone command is known to keep its own. */
const isCompound = (code: string): boolean => /[|;&{(\n]/.test(code.trim());

const READERS: Readers = {
  bash: apart(walkScript, () => false),
  powershell: apart(walkPowerShell, isCompound),
  cmd: apart(walkCmd, isCompound),
  run,
  windowsProgram: runWindowsProgram,
};

/** Turns an offset into `line 2, column 7`. */
function locator(text: string): (offset: number) => string {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (offset) => {
    let line = 0;
    for (let step = MAX_COMMAND_LENGTH; step >= 1; step /= 2)
      if ((starts[line + step] ?? offset + 1) <= offset) line += step;
    return `line ${line + 1}, column ${offset - (starts[line] ?? 0) + 1}`;
  };
}

/** The variables whose usual values are known. */
function usualVariables({ home, project, situation }: Reading): Map<string, string> {
  return new Map([
    ['HOME', home],
    ['USERPROFILE', home],
    ['USER', lastName(home)],
    ['AGENTPRIVACY_HOME', situation.privateFolders[0]?.replace(/\/[^/]*$/, '') ?? `${home}/.agentprivacy`],
    ['XDG_CONFIG_HOME', `${home}/.config`],
    ['XDG_CACHE_HOME', `${home}/.cache`],
    ['TMPDIR', '/tmp'],
    ['RUNNER_TEMP', '/tmp'],
    ['SHELL', 'sh'],
    ['IFS', ' '],
    ['$', '1000'],
    ['!', '1000'],
    ...HOOK_CLIENTS.flatMap(({ hook }) => hook.projectVariable ?? []).map((name) => [name, project] as const),
  ]);
}

/** Where a reading starts. */
export interface Start extends Notes {
  situation: Situation;
  folder: string;
  /** The argument that is read. */
  argument?: string | undefined;
  remote?: boolean;
  /** The call does not wait for it. */
  inBackground?: boolean;
}

/** This never throws. Text that cannot be read to its end is reported as a danger. */
export function withReading(
  start: Start,
  script: Script | undefined,
  budget: number,
  read: (scope: Scope) => void,
): void {
  const { situation, folder, argument, effects, paths, remote } = start;
  const places = placesFrom(folder, situation);
  const locate = script && locator(script.text.slice(0, MAX_COMMAND_LENGTH));
  const reading: Reading = {
    situation,
    places,
    effects,
    paths,
    script,
    budget,
    at: argument,
    home: situation.home,
    project: places.projects[0] ?? folder,
    hidesExit: start.inBackground ?? false,
    // If the working folder is missing, the call will run on some other disk than the one that was looked at.
    inDoubt: situation.found.get(folder) === 'missing',
    afterLink: false,
    written: new Map(),
    made: new Set(),
    links: new Map(situation.links),
    opened: [],
    functions: new Map(),
    moveTo(offset) {
      reading.at = [argument, locate?.(offset)].filter(Boolean).join(', ');
    },
    add: (act) => void effects.push(Object.assign(act, { at: reading.at, script, by: reading.by })),
    danger: (rule, stake) => reading.add({ kind: 'danger', rule, stake }),
    ...READERS,
  };
  if (script) reading.moveTo(0);
  try {
    read({
      reading,
      variables: usualVariables(reading),
      cwd: folder,
      depth: 0,
      nested: false,
      elevated: false,
      remote,
    });
  } catch {
    reading.by = undefined;
    reading.danger('shell.too-complex');
  }
}

/** Reads a command as each of these shells would. The first is the likeliest. */
export function readCommand(command: string, shells: Shell[], start: Start): void {
  // A command saved on Windows must be read as the same command saved anywhere else.
  const text = command.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  for (const [index, shell] of shells.entries()) {
    // cmd has no single quotes or multi-line strings, so it would mistake another shell's strings for commands.
    if (index > 0 && shell === 'cmd' && /['\n]/.test(text)) continue;
    const script: Script = { text, folder: start.folder };
    const before = start.effects.length;
    withReading(start, script, 200_000 + 16 * text.length, (scope) => {
      if (text.length > MAX_COMMAND_LENGTH) scope.reading.danger('shell.too-large');
      else show(READERS[shell](text, scope), scope);
    });
    if (index === 0) continue;
    const failed = start.effects.slice(before).some((effect) => 'rule' in effect && effect.rule === 'shell.unparsed');
    script.guess = failed ? 'foreign' : 'other-shell';
  }
}
