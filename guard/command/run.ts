// Judges one program with its arguments, and gives what it would print.
import { isWithin } from '../paths.ts';
import { outputOf, runBuiltin } from './builtins.ts';
import { type Call, callOf, hasFlag, isRehearsal, programName, valuesOf } from './call.ts';
import { DATABASE_CLIENTS, judgeDatabaseClient } from './database.ts';
import { switchesHookOff } from './environment.ts';
import { copyToRemote, FILE_JUDGES } from './files.ts';
import { runFd, runFind } from './find.ts';
import { enterRepository, judgeGit, losesOnlyScratch } from './git.ts';
import { judgeAwk, judgeInline } from './inline.ts';
import { isUnreadable, runInterpreter, runScript, runShell, SHELLS } from './interpreters.ts';
import { judgeOwnCommand, startsOwnCommand } from './keystore.ts';
import { DOWNLOADED, isUnresolved, SECRET, UNKNOWN } from './marks.ts';
import { FETCHERS, judgeUploads, runFetcher } from './network.ts';
import { INTERPRETERS, LISTERS, READERS, SEARCHERS, TALKERS, takesOnlyData } from './programs.ts';
import { setOf } from './rule.ts';
import { destroyingRule } from './rules/index.ts';
import { childOf, resolve, type Scope, spend } from './scope.ts';
import { judgeReads } from './secrets.ts';
import { isInTables, tableRules } from './tables.ts';
import { markMade } from './targets.ts';
import { judgePassedQueries, saysHarmless, verbRule } from './verbs.ts';
import { runForEach, runWrapped } from './wrappers.ts';

/** Their tables are complete, and words such as `rm` and `reset` are everyday ones with them. */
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
  FILE_JUDGES.has(program) ||
  SHELLS.has(program) ||
  WINDOWS_PROGRAMS.has(program) ||
  INTERPRETERS.has(program) ||
  DATABASE_CLIENTS.has(program) ||
  /^(sudo|find|npx)$/.test(program);

/** Any program may be a wrapper that we do not know. This judges the commands that appear among its arguments. */
function judgeHanded(call: Call, scope: Scope): void {
  const { args, operands, program } = call;
  const inner = childOf(scope);
  const separator = args.indexOf('--');
  const startsOne = operands.some(({ text }) => /^(exec|run|ssh|shell|debug|x)$/.test(text));
  const named = operands
    .slice(0, 4)
    .find(
      ({ text, after }) => startsCommand(programName(text)) && !text.includes(' ') && (!after || !isInTables(program)),
    );
  const own = args.findIndex((arg, index) => startsOwnCommand(arg, args[index + 1]));
  if (own >= 0) scope.analysis.run(args.slice(own), inner, '');
  if (separator >= 0 && (startsOne || !isInTables(program)) && !/^(npm|pnpm|yarn|bun|cargo|go)$/.test(program)) {
    scope.analysis.run(args.slice(separator + 1), inner, call.input);
  } else if (named && !saysHarmless(call) && (!isInTables(program) || /^(pnpm|yarn|bun|npm)$/.test(program))) {
    scope.analysis.run(args.slice(named.index), inner, call.input);
  }
  // Matches `hyperfine`, not `hyperlink`.
  const quoted =
    /^(tmux|screen|expect|sg|vagrant|concurrently|hyperfine|nodemon|salt|pssh|parallel-ssh|pdsh|clush|adb)$/.test(
      program,
    )
      ? args
      : valuesOf(call, ...SCRIPT_FLAGS);
  for (const text of quoted) {
    if (text.includes(' ') && startsCommand(programName(text.split(' ', 1)[0] ?? ''))) runScript(text, scope);
  }
  // `rails runner`, `manage.py shell -c`, `artisan tinker --execute` and `deno eval` take code.
  const evaluates = operands.findIndex(({ text }) => /^(runner|shell|tinker|eval)$/.test(text));
  if (evaluates < 0) return;
  for (const code of [...args.slice(operands[evaluates]?.index).filter((arg) => /[.(]/.test(arg)), call.input])
    judgeInline(code, 'other', scope);
}

/** The fallback. Where a table has `ruled`, its verdict stands alone, so that the owner can relax it. */
function judgeByWords(call: Call, scope: Scope, ruled: boolean): void {
  const { program } = call;
  if (call.operands.slice(0, 3).some(({ text }) => MANAGES_DEPENDENCIES.test(`${program} ${text}`))) return;
  if (!TABLES_ONLY.has(program) || /^(tmux|screen|mise)$/.test(program)) judgeHanded(call, scope);
  if (TABLES_ONLY.has(program) || ruled) return;
  judgePassedQueries(call, scope);
  const onlyPrints = /^(g?make|just|rake)$/.test(program) && hasFlag(call, '-n', '--just-print');
  if (onlyPrints || call.args.at(-1) === '--dry-run') return;
  const rule = verbRule(call, scope, destroyingRule(program));
  if (rule) scope.analysis.report(rule);
}

function judgeByName(given: Call, outer: Scope, wraps: boolean): string | undefined {
  const [call, scope] = given.program === 'git' ? enterRepository(given, outer) : [given, outer];
  const { program } = call;
  if (isRehearsal(call)) return undefined;
  const rules = tableRules(call);
  for (const rule of rules) if (!losesOnlyScratch(rule, call, scope)) scope.analysis.report(rule);
  if (switchesHookOff(call, scope)) scope.analysis.report('client.hook-off');
  if (program === 'patch' && hasFlag(call, '-R', '--reverse') && call.input && scope.analysis.made.has('diff'))
    scope.analysis.report('git.discard');
  const copied =
    /^(docker|podman|kubectl|oc)$/.test(program) && call.args.includes('cp') ? call.operands.at(-1)?.text : '';
  // A container is made again from its image, but for the data that it keeps.
  if (copied && (program === 'kubectl' ? /:\// : /:\/var\/lib\//).test(copied)) copyToRemote(copied, scope);
  if (/^(n?vim?|ex|sed)$/.test(program))
    for (const arg of call.args)
      runScript((program === 'sed' ? /^\d*e (.+)/ : /^[+:]?(?:silent )?!(.+)/).exec(arg)?.[1] ?? '', scope);
  if (/^(venv|virtualenv)$/.test(program)) for (const { text } of call.operands) markMade(scope, text);
  if (rules.includes('secrets.print')) {
    scope.analysis.effects.readsSensitive = true;
    return SECRET;
  }
  if (program === 'kubectl' && call.args.includes('apply') && call.input.includes(DOWNLOADED))
    scope.analysis.report('network.download-and-run');
  // The process -1 is every process; before other arguments, -1 is a signal.
  if (program === 'kill' && call.args.length > 1 && call.args.at(-1) === '-1') scope.analysis.report('system.kill-all');
  if (program === 'git') judgeGit(call, scope);
  else if (DATABASE_CLIENTS.has(program)) judgeDatabaseClient(call, scope);
  else if (!wraps && !takesOnlyData(program) && !FILE_JUDGES.has(program)) judgeByWords(call, scope, rules.length > 0);
  return undefined;
}

/** A program that runs code or commands of its caller's choosing. Undefined for any other. */
function runHost(call: Call, scope: Scope): string | undefined {
  const { program } = call;
  if (SHELLS.has(program)) return runShell(call, scope);
  if (
    INTERPRETERS.has(program) ||
    (program === 'bun' && (hasFlag(call, '-e', '--eval') || /\.[jt]s$/.test(call.args[0] ?? '')))
  )
    return runInterpreter(call, scope);
  if (program === 'xargs' || program === 'parallel') return runForEach(call, scope);
  if (program === 'find') return runFind(call, scope);
  if (program === 'fd' || program === 'fdfind') return runFd(call, scope);
  if (/^[mn]?awk$/.test(program)) judgeAwk(call.args, scope);
  return runBuiltin(call, scope);
}

function onlyLooks(call: Call): boolean {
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
  const { analysis } = scope;
  spend(
    scope,
    words.reduce((sum, word) => sum + word.length + 1, input.length >> 2),
  );
  const call = callOf(words, input);
  if (words.length === 0) return '';
  // A script of the project that a wildcard picks is known as well as one that is named: by its words alone.
  const isOwnScript =
    /[*?].*\.\w+$/.test(call.program) &&
    call.path.includes('/') &&
    isWithin(resolve(scope, call.path), analysis.project);
  if (isUnresolved(call.program) || (/[*?]/.test(call.program) && !isOwnScript)) {
    if (!isUnreadable(call.program, scope)) analysis.report('shell.unresolved');
    return UNKNOWN;
  }
  analysis.applyOwnerRules(call);
  if (WINDOWS_PROGRAMS.has(call.program)) return analysis.windows.program(call, scope);
  const written = call.path.includes('/') ? analysis.written.get(resolve(scope, call.path)) : undefined;
  if (written === UNKNOWN) judgeReads(call, scope);
  else if (written && !/^#!.*(python|node|ruby|perl)/.test(written)) runScript(written, scope, input, words);
  else if (written) judgeInline(written, /^#!.*node/.test(written) ? 'node' : 'other', scope);

  judgeUploads(call, scope);
  const wrapped = runWrapped(call, scope);
  const hostsCode = wrapped !== undefined || SHELLS.has(call.program) || INTERPRETERS.has(call.program);
  // What a wrapper hands on has been read as a command of its own, where a quoted pattern is still only data.
  const read = judgeReads(
    hostsCode ? { ...call, args: call.args.filter((arg) => !/\s|^\w+=/.test(arg)) } : call,
    scope,
  );
  if (wrapped !== undefined) {
    judgeByName(call, scope, true);
    return wrapped;
  }
  if (scope.elevated && !SHELLS.has(call.program) && !onlyLooks(call)) analysis.report('system.elevated');
  if (judgeOwnCommand(call, scope)) return UNKNOWN;
  if (FETCHERS.has(call.program)) return runFetcher(call, scope);
  FILE_JUDGES.get(call.program)?.(call, scope);
  return runHost(call, scope) ?? judgeByName(call, scope, false) ?? outputOf(call, scope, read);
}
