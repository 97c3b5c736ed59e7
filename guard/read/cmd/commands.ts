// cmd's own commands.

import { UNKNOWN } from '../marks.ts';
import { seeksSecret } from '../programs/printing.ts';
import { childOf, noteRun, resolve, type Scope } from '../scope.ts';
import { copyFiles, moveFiles, pathOf, readFiles, removeFiles, runOnFiles, writeFile } from '../windows/files.ts';
import type { Output } from '../windows/output.ts';
import { runProgram } from '../windows/programs.ts';

interface Builtin {
  scope: Scope;
  args: string[];
  /** The arguments that are not switches. */
  paths: string[];
  /** In lower case, without their slashes. */
  switches: string[];
  input: string;
}

/** Matches `/s`, `/a:h` and `/s/q`, and not `/tmp/out`. */
const SWITCHES = /^(\/(-?[a-z?]|a:?-?[a-z]{1,2}|[a-z]:\S*|wait|min|max))+$/i;

/**
 * Converts a path to the wildcard that `/s` implies: a name matches in every subfolder, and a folder means all its
 * files.
 */
const below = (path: string): string =>
  path.replace(/[^\\/]*$/, (name) =>
    /^\*(\.\*)?$/.test(name) ? '**' : /[*?]|.\.\w+$/.test(name) ? `**/${name}` : `${name}/**`,
  );

function erase({ scope, paths, switches }: Builtin): void {
  removeFiles(scope, switches.includes('s') ? paths.map(below) : paths, switches.includes('s'));
}

function copy({ scope, paths }: Builtin): void {
  const [sources, targets] = paths.length > 1 ? [paths.slice(0, -1), paths.slice(-1)] : [paths, []];
  if (/^nul$/i.test(sources.join())) writeFile(scope, targets.join(), '', false);
  else
    copyFiles(
      scope,
      sources.flatMap((source) => source.split('+')),
      targets,
      false,
    );
}

function list({ scope, paths, switches }: Builtin): string {
  const folders = paths.length > 0 ? paths : ['*'];
  runOnFiles(scope, ['ls'], paths);
  return folders
    .map((path) => (switches.includes('s') ? below(path) : /[*?]/.test(path) ? path : `${path}/*`))
    .join('\n');
}

function set({ scope, args, switches }: Builtin): string {
  const [, name, value = ''] = /^([^=]+)=(.*)/s.exec(args.slice(switches.length).join(' ')) ?? [];
  // With no `=`, `set` prints every variable whose name starts with the argument.
  if (!name) return seeksSecret(args.join(' ')) ? scope.reading.run(['env'], scope, '') : UNKNOWN;
  scope.variables.set(name.toUpperCase(), switches.length > 0 ? UNKNOWN : value);
  return '';
}

function start({ scope, args, input }: Builtin): void {
  // A quoted first word is the window's title. The quotes are gone by now, so the word counts as a title if it is
  // empty, or has a space before any slash.
  const words = args.filter((arg, i) => !/^\/d$/i.test(args[i - 1] ?? '') && !(i === 0 && /^$|^[^\\/]* /.test(arg)));
  const first = words.findIndex((word) => !SWITCHES.test(word));
  if (first >= 0 && !/^https?:/i.test(words[first] ?? '')) runCmdCommand(words.slice(first), childOf(scope), input);
}

const BUILTINS: ReadonlyMap<string, (call: Builtin) => Output<string>> = new Map(
  Object.entries<(call: Builtin) => Output<string>>({
    'del erase': erase,
    'rd rmdir': ({ scope, paths, switches }) =>
      switches.includes('s') ? removeFiles(scope, paths, true) : void runOnFiles(scope, ['rmdir'], paths),
    copy,
    'move ren rename': ({ scope, paths }) => moveFiles(scope, paths.slice(0, 1), paths.slice(1)),
    'md mkdir': ({ scope, paths }) => void runOnFiles(scope, ['mkdir'], paths),
    mklink: ({ scope, paths: [link = '', target = ''] }) =>
      void runOnFiles(scope, ['ln', '-s'], [resolve(scope, pathOf(scope, target)), link]),
    'type more': ({ scope, paths, input }) =>
      readFiles(
        scope,
        paths.filter((path) => !/^nul$/i.test(path)),
      ) || input,
    dir: list,
    'cd chdir pushd': ({ scope, paths }) =>
      paths.length > 0 ? scope.reading.run(['cd', pathOf(scope, paths.join(' '))], scope, '') : scope.cwd,
    echo: ({ args }) => `${args.join(' ')}\n`,
    set,
    start,
    call: ({ scope, args, input }) =>
      args[0]?.startsWith(':') ? UNKNOWN : runCmdCommand(args, childOf(scope, { variables: scope.variables }), input),
    'title color cls pause goto exit setlocal endlocal shift ver vol prompt chcp where': () => UNKNOWN,
  }).flatMap(([names, builtin]) => names.split(' ').map((name) => [name, builtin] as const)),
);

/** Reads one command whose words are expanded, and gives what it would print. */
export function runCmdCommand([first = '', ...rest]: string[], scope: Scope, input: string): string {
  // cmd needs no space in `rd/s`, `cd..` or `echo.`.
  const [, name = '', joined] = /^([a-z]+)(\/.*|\.\.?|\\.*)?$/i.exec(first) ?? [];
  const builtin = BUILTINS.get(name.toLowerCase());
  if (!builtin) return first === '' ? '' : runProgram([first, ...rest], scope, input);
  const args = joined ? [joined, ...rest] : rest;
  noteRun([name, ...args], scope);
  const switches = args.filter((arg) => SWITCHES.test(arg)).flatMap((arg) => arg.toLowerCase().split('/').slice(1));
  if (switches.includes('?')) return UNKNOWN;
  return builtin({ scope, args, paths: args.filter((arg) => !SWITCHES.test(arg)), switches, input }) ?? '';
}
