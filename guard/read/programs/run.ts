// Reads one program with its arguments, and gives what it would print.

import { isWithin } from '../../paths.ts';
import { destroyingRule } from '../../rules/index.ts';
import { setOf } from '../../rules/rule.ts';
import { isInTables, tableRules } from '../../rules/tables.ts';
import { outputOf, runBuiltin } from '../bash/builtins.ts';
import { makeFolder } from '../files.ts';
import { DOWNLOADED, isUnresolved, SECRET, UNKNOWN } from '../marks.ts';
import { DATABASE_CLIENTS, readDatabaseClient } from '../query.ts';
import { childOf, during, hidingExit, noteRun, resolve, type Scope, spend } from '../scope.ts';
import { callOf, hasFlag, isDryRun, type ProgramCall, programName, valuesOf } from './call.ts';
import { switchesHookOff } from './environment.ts';
import { copyToRemote, FILE_READERS } from './files.ts';
import { runFd, runFind } from './find.ts';
import { enterRepository, noteDanger, readGit } from './git.ts';
import { readAwk, readInline } from './inline.ts';
import { isUnreadable, runInterpreter, runScript, runShell, SHELLS } from './interpreters.ts';
import { INTERPRETERS, LISTERS, READERS, SEARCHERS, TALKERS, takesOnlyData } from './kinds.ts';
import { FETCHERS, readUploads, runFetcher } from './network.ts';
import { readOwnCommand, startsOwnCommand } from './own.ts';
import { readNamedFiles } from './reads.ts';
import { readPassedQueries, saysHarmless, verbRule } from './verbs.ts';
import { runForEach, runWrapped } from './wrappers.ts';

/**
 * The rule tables cover these programs fully, so the fallback is skipped: `rm` and `reset` are routine words for them.
 */
const TABLES_ONLY = setOf(`git hg svn jj docker podman nerdctl docker-compose podman-compose pip uv poetry pipenv pdm
  pipx conda mamba cargo go rustup gem bundle brew nvm pyenv asdf mise dotnet flutter dart pod swift kill pkill killall
  systemctl journalctl tmux screen ssh scp openssl pre-commit direnv xcodebuild watchman ccache`);
/** Dependencies come back with one command. */
// Matches `npm uninstall`, not `npm unpublish`.
const MANAGES_DEPENDENCIES =
  /^(npm|pnpm|yarn|bun|composer|deno) (rm|remove|uninstall|un|update|upgrade|prune|cache|store|config|pkg)$/;
/** They are read by `windows/programs.ts`. */
const WINDOWS_PROGRAMS = setOf('powershell pwsh cmd wsl robocopy xcopy findstr forfiles taskkill');
const ONLY_LOOKS = setOf('journalctl dmesg true iotop');
const SCRIPT_FLAGS = ['--command', '-c', '-C', '--cmd', '--exec', '--run', '--scripts', '-a', '--args', '--parameters'];

const startsCommand = (program: string): boolean =>
  isInTables(program) ||
  FILE_READERS.has(program) ||
  SHELLS.has(program) ||
  WINDOWS_PROGRAMS.has(program) ||
  INTERPRETERS.has(program) ||
  DATABASE_CLIENTS.has(program) ||
  /^(sudo|find|npx)$/.test(program);

/** Any program may be a wrapper that we do not know. This reads the commands that appear among its arguments. */
function readHanded(call: ProgramCall, scope: Scope): void {
  const { args, operands, program } = call;
  // Nothing is known of where it would run them.
  const inner = childOf(scope, { remote: true });
  const separator = args.indexOf('--');
  const startsOne = operands.some(({ text }) => /^(exec|run|ssh|shell|debug|x)$/.test(text));
  const named = operands
    .slice(0, 4)
    .find(
      ({ text, after }) => startsCommand(programName(text)) && !text.includes(' ') && (!after || !isInTables(program)),
    );
  const own = args.findIndex((arg, index) => startsOwnCommand(arg, args[index + 1]));
  if (own >= 0) scope.reading.run(args.slice(own), inner, '');
  if (separator >= 0 && (startsOne || !isInTables(program)) && !/^(npm|pnpm|yarn|bun|cargo|go)$/.test(program)) {
    scope.reading.run(args.slice(separator + 1), inner, call.input);
  } else if (named && !saysHarmless(call) && (!isInTables(program) || /^(pnpm|yarn|bun|npm)$/.test(program))) {
    scope.reading.run(args.slice(named.index), inner, call.input);
  }
  // Matches `hyperfine`, not `hyperlink`.
  const quoted =
    /^(tmux|screen|expect|sg|vagrant|concurrently|hyperfine|nodemon|salt|pssh|parallel-ssh|pdsh|clush)$/.test(program)
      ? args
      : valuesOf(call, ...SCRIPT_FLAGS);
  for (const text of quoted) {
    if (text.includes(' ') && startsCommand(programName(text.split(' ', 1)[0] ?? ''))) runScript(text, inner);
  }
  // `rails runner`, `manage.py shell -c`, `artisan tinker --execute` and `deno eval` take code.
  const evaluates = operands.findIndex(({ text }) => /^(runner|shell|tinker|eval)$/.test(text));
  if (evaluates < 0) return;
  for (const code of [...args.slice(operands[evaluates]?.index).filter((arg) => /[.(]/.test(arg)), call.input])
    readInline(code, 'other', scope);
}

/**
 * The fallback, which judges a program by the words in its arguments. If a table has already matched (`ruled`), only
 * that rule applies, so that the owner can relax it.
 */
function readByWords(call: ProgramCall, scope: Scope, ruled: boolean): void {
  const { program } = call;
  if (call.operands.slice(0, 3).some(({ text }) => MANAGES_DEPENDENCIES.test(`${program} ${text}`))) return;
  if (!TABLES_ONLY.has(program) || /^(tmux|screen|mise)$/.test(program))
    hidingExit(scope, () => readHanded(call, scope));
  if (TABLES_ONLY.has(program) || ruled) return;
  readPassedQueries(call, scope);
  const onlyPrints = /^(g?make|just|rake)$/.test(program) && hasFlag(call, '-n', '--just-print');
  if (onlyPrints || call.args.at(-1) === '--dry-run') return;
  const rule = verbRule(call, scope, destroyingRule(program));
  if (rule) scope.reading.danger(rule);
}

function readByName(given: ProgramCall, outer: Scope, wraps: boolean): string | undefined {
  const [call, scope] = given.program === 'git' ? enterRepository(given, outer) : [given, outer];
  const { program } = call;
  if (isDryRun(call)) return undefined;
  const rules = tableRules(call);
  for (const rule of rules) noteDanger(rule, call, scope);
  if (switchesHookOff(call, scope)) scope.reading.danger('client.hook-off');
  if (program === 'patch' && hasFlag(call, '-R', '--reverse') && call.input && scope.reading.made.has('diff'))
    scope.reading.danger('git.discard');
  const copied =
    /^(docker|podman|kubectl|oc)$/.test(program) && call.args.includes('cp') ? call.operands.at(-1)?.text : '';
  // A container can be rebuilt from its image, so only a copy onto the data that it keeps can lose anything.
  if (copied && (program === 'kubectl' ? /:\// : /:\/var\/lib\//).test(copied)) copyToRemote(copied, scope);
  if (/^(n?vim?|ex|sed)$/.test(program))
    for (const arg of call.args)
      runScript((program === 'sed' ? /^\d*e (.+)/ : /^[+:]?(?:silent )?!(.+)/).exec(arg)?.[1] ?? '', scope);
  if (/^(venv|virtualenv)$/.test(program)) for (const { text } of call.operands) makeFolder(scope, text);
  if (rules.includes('secrets.print')) {
    scope.reading.add({ kind: 'print', secret: 'file' });
    return SECRET;
  }
  if (program === 'kubectl' && call.args.includes('apply') && call.input.includes(DOWNLOADED))
    scope.reading.danger('network.download-and-run');
  // The process -1 is every process; before other arguments, -1 is a signal.
  if (program === 'kill' && call.args.length > 1 && call.args.at(-1) === '-1') scope.reading.danger('system.kill-all');
  if (program === 'git') readGit(call, scope);
  else if (DATABASE_CLIENTS.has(program)) readDatabaseClient(call, scope);
  else if (!wraps && !takesOnlyData(program) && !FILE_READERS.has(program)) readByWords(call, scope, rules.length > 0);
  return undefined;
}

/** A program that runs code or commands of its caller's choosing. Undefined for any other. */
function runHost(call: ProgramCall, scope: Scope): string | undefined {
  const { program } = call;
  if (SHELLS.has(program)) return runShell(call, scope);
  if (
    INTERPRETERS.has(program) ||
    (program === 'bun' && (hasFlag(call, '-e', '--eval') || /\.[jt]s$/.test(call.args[0] ?? '')))
  )
    return runInterpreter(call, scope);
  if (program === 'xargs' || program === 'parallel') return hidingExit(scope, () => runForEach(call, scope));
  if (program === 'find') return hidingExit(scope, () => runFind(call, scope));
  if (program === 'fd' || program === 'fdfind') return hidingExit(scope, () => runFd(call, scope));
  if (/^[mn]?awk$/.test(program)) readAwk(call.args, scope);
  return runBuiltin(call, scope);
}

function onlyLooks(call: ProgramCall): boolean {
  const { program } = call;
  if (/^(mkdir|touch|rmdir)$/.test(program)) return false;
  if ([TALKERS, LISTERS, READERS, SEARCHERS, ONLY_LOOKS].some((programs) => programs.has(program))) return true;
  return (
    hasFlag(call, '--list', '--help', '--version', '-l', '-L') ||
    call.operands
      .slice(0, 2)
      .some(({ text }) => /^(status|list(-.*)?|show|ps|logs|is-\w+|inspect|images|update)$/.test(text))
  );
}

export function run(words: string[], scope: Scope, input: string): string {
  spend(
    scope,
    words.reduce((sum, word) => sum + word.length + 1, input.length >> 2),
  );
  if (words.length === 0) return '';
  const started = noteRun(words, scope, input);
  return during(scope.reading, { by: started, running: started }, () => readProgram(callOf(words, input), scope));
}

function readProgram(call: ProgramCall, scope: Scope): string {
  const { reading } = scope;
  const { input } = call;
  // A script of the project that a wildcard picks is known as well as one that is named: by its words alone.
  const isOwnScript =
    /[*?].*\.\w+$/.test(call.program) &&
    call.path.includes('/') &&
    isWithin(resolve(scope, call.path), reading.project);
  if (isUnresolved(call.program) || (/[*?]/.test(call.program) && !isOwnScript)) {
    if (!isUnreadable(call.program, scope)) reading.danger('shell.unresolved');
    return UNKNOWN;
  }
  if (WINDOWS_PROGRAMS.has(call.program)) return reading.windowsProgram(call, scope);
  const written = call.path.includes('/') ? reading.written.get(resolve(scope, call.path)) : undefined;
  if (written === UNKNOWN) readNamedFiles(call, scope);
  else if (written && !/^#!.*(python|node|ruby|perl)/.test(written))
    runScript(written, scope, input, [call.path, ...call.args]);
  else if (written) readInline(written, /^#!.*node/.test(written) ? 'node' : 'other', scope);

  readUploads(call, scope);
  const wrapped = runWrapped(call, scope);
  const hostsCode = wrapped !== undefined || SHELLS.has(call.program) || INTERPRETERS.has(call.program);
  // What a wrapper hands on has been read as a command of its own, where a quoted pattern is still only data.
  const read = readNamedFiles(
    hostsCode ? { ...call, args: call.args.filter((arg) => !/\s|^\w+=/.test(arg)) } : call,
    scope,
  );
  if (wrapped !== undefined) {
    readByName(call, scope, true);
    return wrapped;
  }
  if (scope.elevated && !SHELLS.has(call.program) && !onlyLooks(call)) reading.danger('system.elevated');
  if (readOwnCommand(call, scope)) return UNKNOWN;
  if (FETCHERS.has(call.program)) return runFetcher(call, scope);
  FILE_READERS.get(call.program)?.(call, scope);
  return runHost(call, scope) ?? readByName(call, scope, false) ?? outputOf(call, scope, read);
}
