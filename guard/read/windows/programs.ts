// Programs as Windows starts them, and those of Windows whose arguments need reading: its shells, `wsl` and its copiers.

import { base64 } from '@scure/base';
import { mention } from '../files.ts';
import { DECODED, DOWNLOADED, UNKNOWN } from '../marks.ts';
import { callOf, type ProgramCall, programName } from '../programs/call.ts';
import { runScript } from '../programs/interpreters.ts';
import { childOf, resolve, type Scope } from '../scope.ts';
import { copyFiles, mentionWildcards, pathOf, removeFiles, runOnFiles } from './files.ts';
import type { Output } from './output.ts';
import { runTaskkill } from './processes.ts';
import { windowsRules } from './rules.ts';

/** Parts a command line as most Windows programs do: at spaces outside quotes, with `\"` for a quote. */
export function splitCommandLine(line: string): string[] {
  const words = line.match(/(?:"(?:\\"(?!\s|$)|[^"])*"?|[^\s"]+)+/g) ?? [];
  return words.map((word) => word.replace(/\\"(?!$)|"/g, (quote) => (quote === '"' ? '' : '"')));
}

function runCode(shell: 'powershell' | 'cmd', code: string, scope: Scope, input = ''): string {
  return scope.reading[shell](code, childOf(scope, { nested: true }), input);
}

/** Reads a program that PowerShell or cmd starts. */
export function runProgram([written = '', ...args]: string[], scope: Scope, input: string): string {
  const { reading } = scope;
  const path = written.replaceAll('\\', '/');
  const script = /\.(ps1|bat|cmd)$/i.test(path) ? reading.written.get(resolve(scope, path)) : undefined;
  if (script) return runCode(/\.ps1$/i.test(path) ? 'powershell' : 'cmd', script, scope, input);
  // cmd and `Start-Process` look in the working folder first, and `msiexec` runs the installer that it is given.
  const program = programName(path);
  const started = program === 'msiexec' ? args : [path, `${path}.exe`];
  if (started.some((file) => reading.written.get(resolve(scope, file))?.includes(DOWNLOADED)))
    reading.danger('network.download-and-run');
  // The shared rules know neither Windows' other spellings of a path nor its wildcards.
  for (const arg of args) {
    if (pathOf(scope, arg) !== arg) mention(scope, resolve(scope, pathOf(scope, arg)));
    if (/[\\/]/.test(arg) && !arg.includes('**'))
      mentionWildcards(scope, arg, /^(tar|7za?|zip|rar|scp|cp)$/.test(program));
  }
  for (const rule of windowsRules(callOf([path, ...args], ''))) reading.danger(rule);
  if (program === 'certutil') runCertutil(args, scope);
  // Windows' `find` searches text, and its `timeout` only waits.
  if (program === 'timeout' && /^(\/|\d+$)/.test(args.at(-1) ?? '')) return '';
  if (program === 'find' && args[0]?.startsWith('/') && args[0].length === 2) return search(args, scope, input);
  return reading.run([path, ...args], scope, input);
}

const isSwitch = (arg: string): boolean => /^\/\/?[a-z?][\w+-]*(:.*)?$/i.test(arg);
const has = (args: string[], names: RegExp): boolean =>
  args.some((arg) => isSwitch(arg) && names.test(arg.replace(/^\/+/, '')));

function decodeCommand(encoded: string): string {
  try {
    return new TextDecoder('utf-16le').decode(base64.decode(encoded));
  } catch {
    return DECODED;
  }
}

const VALUED = /^(ex|ep$|w|config|cus|if$|inp|o|psc|settings|v)/;

function runPowerShell({ program, args, input }: ProgramCall, scope: Scope): string {
  const inner = childOf(scope);
  for (let index = 0; index < args.length; index++) {
    const name = /^(?:--?|\/)([a-z]+)$/i.exec(args[index] ?? '')?.[1]?.toLowerCase();
    const rest = args.slice(name ? index + 1 : index);
    const [first = ''] = rest;
    const is = (full: string): boolean => name !== undefined && full.startsWith(name);
    if (is('encodedcommand') || name === 'ec') {
      scope.reading.danger('shell.encoded');
      return runCode('powershell', decodeCommand(first), inner, input);
    }
    if (first === '-' && (!name || is('command') || is('file'))) break;
    // With no switch, `pwsh` takes a file and `powershell` a command.
    if (is('file') || (!name && program === 'pwsh' && /\.ps1$/i.test(first)))
      return runProgram([/[/\\]/.test(first) ? first : `./${first}`, ...rest.slice(1)], inner, input);
    if (!name || is('commandwithargs') || name === 'cwa') {
      const code = rest.join(' ');
      return runCode('powershell', code.startsWith('{') ? `& ${code}` : code, inner, input);
    }
    if (name === 'wd' || name.startsWith('wo')) inner.cwd = resolve(scope, first);
    if (VALUED.test(name)) index++;
  }
  return runCode('powershell', input, inner);
}

function runCmd({ args, input }: ProgramCall, scope: Scope): string {
  const start = args.findIndex((arg) => /^(\/\/?[a-z](:\w+)?)*\/\/?[ckr]/i.test(arg.slice(0, 40)));
  if (start < 0) return runCode('cmd', input, scope);
  const joined = (args[start] ?? '').replace(/^.*?\/[ckr]/i, '');
  const words = [...(joined ? [joined] : []), ...args.slice(start + 1)];
  // The shell that starts cmd puts quotes around each word that has a space. cmd takes them off a word that is alone.
  const quoted = (word: string): string =>
    words.length > 1 && /\s/.test(word) && !word.includes('"') ? `"${word}"` : word.replace(/^\/(?=\/\w$)/, '');
  return runCode(
    'cmd',
    words
      .map(quoted)
      .join(' ')
      .replace(/^"(".*)"$/s, '$1'),
    scope,
    input,
  );
}

function runWsl({ args, input }: ProgramCall, scope: Scope): string {
  const inner = childOf(scope, { remote: true });
  let index = 0;
  for (; /^(-|~$)/.test(args[index] ?? ''); index++) {
    const arg = args[index] ?? '';
    const value = args[index + 1] ?? '';
    if (/^--(unregister|uninstall)$/.test(arg)) scope.reading.danger('unknown.destructive');
    if (arg === '-e' || arg === '--exec') return scope.reading.run(args.slice(index + 1), inner, input);
    if (arg === '~' || arg === '--cd') inner.cwd = resolve(scope, arg === '~' ? arg : value);
    if (/^(-d|-u|--distribution|--user|--cd|--shell-type)$/.test(arg)) index++;
    // Its other options manage WSL itself, and run nothing.
    else if (arg !== '~' && arg !== '--' && arg !== '--system') return UNKNOWN;
  }
  const words = args.slice(index);
  // The rest of the line goes to a shell, in which a word that has a space is still in quotes.
  const quoted = (word: string): string =>
    words.length > 1 && /\s/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : word;
  return words.length > 0 ? runScript(words.map(quoted).join(' '), inner, input) : runScript(input, inner);
}

function runRobocopy({ args }: ProgramCall, scope: Scope): void {
  if (has(args, /^l$/i)) return;
  const end = args.findIndex(isSwitch);
  const [source = UNKNOWN, target = UNKNOWN, ...names] = end < 0 ? args : args.slice(0, end);
  const recursive = has(args, /^(s|e|mir)$/i);
  const sources =
    names.length > 0
      ? names.map((name) => `${source}/${recursive ? '**/' : ''}${name}`)
      : [recursive ? source : `${source}/*`];
  copyFiles(scope, sources, [target], recursive);
  if (has(args, /^(mir|purge)$/i)) removeFiles(scope, [target], true);
  if (has(args, /^move?$/i)) runOnFiles(scope, ['mv'], [...sources, target]);
}

function runXcopy({ args }: ProgramCall, scope: Scope): void {
  const paths = args.filter((arg) => !isSwitch(arg));
  if (!has(args, /^l$/i)) copyFiles(scope, paths.slice(0, 1), paths.slice(1, 2), has(args, /^[se]$/i));
}

/** `findstr` and `find`. */
function search(args: string[], scope: Scope, input: string): string {
  const operands = args.filter((arg) => !isSwitch(arg));
  const pattern = args.find((arg) => /^\/c:/i.test(arg))?.slice(3) ?? operands.shift() ?? '';
  const below = (path: string): string => path.replace(/[^\\/]*$/, (name) => `**/${name}`);
  return runOnFiles(scope, ['grep', '-e', pattern], has(args, /^s$/i) ? operands.map(below) : operands, input);
}

function runCertutil(args: string[], scope: Scope): void {
  const [first = '', second] = args.filter((arg) => !/^[-/]\w+$/.test(arg));
  if (args.some((arg) => /^[-/]urlcache$/i.test(arg)))
    scope.reading.run(['curl', first, '-o', second ?? '-'], scope, '');
  else if (args.some((arg) => /^[-/](en|de)code/i.test(arg))) copyFiles(scope, [first], [second ?? UNKNOWN], false);
}

function runForfiles({ args }: ProgramCall, scope: Scope): void {
  const option = (name: string): string | undefined => args.find((_, i) => args[i - 1]?.toLowerCase() === name);
  const path = `${option('/p') ?? '.'}/${has(args, /^s$/i) ? '**/' : ''}${option('/m') ?? '*'}`;
  runCode(
    'cmd',
    (option('/c') ?? '').replace(/@(path|file|relpath)/gi, () => `"${path}"`),
    scope,
  );
}

const PROGRAMS: Record<string, (call: ProgramCall, scope: Scope) => Output<string>> = {
  powershell: runPowerShell,
  pwsh: runPowerShell,
  cmd: runCmd,
  wsl: runWsl,
  robocopy: runRobocopy,
  xcopy: runXcopy,
  findstr: ({ args, input }, scope) => search(args, scope, input),
  forfiles: runForfiles,
  taskkill: runTaskkill,
};

/** Reads one of `WINDOWS_PROGRAMS`, whichever shell starts it. */
export function runWindowsProgram(call: ProgramCall, scope: Scope): string {
  return PROGRAMS[call.program]?.(call, scope) ?? UNKNOWN;
}
