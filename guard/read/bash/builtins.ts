// The shell's own commands, and others whose output later parts of a command depend on.

import { setOf } from '../../rules/rule.ts';
import { mention, targetOf } from '../files.ts';
import { DECODED, derivedFrom, ENVIRONMENT, EVERY_NAME, isUnresolved, SECRET, TOKEN, UNKNOWN } from '../marks.ts';
import { hasFlag, operandsOf, type ProgramCall } from '../programs/call.ts';
import { runScript } from '../programs/interpreters.ts';
import { passedOn, printsToken } from '../programs/printing.ts';
import { childOf, resolve, type Scope, spend, variable } from '../scope.ts';

/** Lines come out of these as they went in, though perhaps not all of them. */
const FILTERS = setOf('cat tee sort uniq head tail grep egrep tac pv');
/** Tools whose output is meant for `eval`, and only sets up the shell. */
const SETS_UP_SHELL =
  setOf(`ssh-agent direnv pyenv rbenv nodenv goenv jenv fnm mise rtx asdf brew conda mamba micromamba
  starship zoxide opam minikube docker-machine dircolors keychain pipenv poetry luarocks`);

/** `env`, `set`, `export -p` and their like, with nothing to run or set. */
function listsEnvironment(call: ProgramCall): boolean {
  if (call.operands.length > 0) return false;
  if (/^(export|declare|typeset)$/.test(call.program)) return !hasFlag(call, '-f', '-F');
  return /^(env|printenv|set)$/.test(call.program) && call.args.every((arg) => arg === '-0');
}

function changeFolder(call: ProgramCall, scope: Scope): void {
  const [target = '~'] = call.program === 'popd' ? ['-'] : operandsOf(call);
  const written = target === '-' ? variable(scope, 'OLDPWD') : target;
  // Only with -P does `..` climb from where a link leads.
  const next = hasFlag(call, '-P') ? targetOf(scope, written).real : resolve(scope, written);
  scope.variables.set('OLDPWD', scope.cwd);
  scope.cwd = next.length > 4096 ? UNKNOWN : next;
  mention(scope, scope.cwd);
  // If the `cd` fails, the following commands run in the old folder.
  const { situation, made } = scope.reading;
  scope.reading.inDoubt ||= situation.found.get(next) !== 'folder' && !made.has(`folder:${next}`);
}

function printf([format = '', ...values]: string[], scope: Scope): string {
  const rounds = Math.ceil(values.length / Math.max(1, format.split(/%[sbqd]/).length - 1)) || 1;
  spend(scope, rounds * format.length);
  let next = 0;
  return format.repeat(rounds).replace(/%[sbqd]/g, () => values[next++] ?? '');
}

const withEscapes = (text: string): string =>
  /\\(x[0-9a-f]{2}|[0-7]{3})/i.test(text) ? DECODED : text.replace(/\\[n0]/g, '\n');

/** Carries out what changes the shell's own state, and gives the output. Undefined for any other program. */
export function runBuiltin(call: ProgramCall, scope: Scope): string | undefined {
  const { program, args, input } = call;
  switch (program) {
    case 'cd':
    case 'pushd':
    case 'popd':
      changeFolder(call, scope);
      return '';
    case 'eval': {
      const inner = childOf(scope, { nested: true, variables: scope.variables });
      const output = scope.reading.bash(args.join(' '), inner, input);
      scope.cwd = inner.cwd;
      return output;
    }
    case 'source':
    case '.': {
      const code = args[0] === '/dev/stdin' ? input : scope.reading.written.get(resolve(scope, args[0] ?? ''));
      return code ? runScript(code, scope) : UNKNOWN;
    }
    case 'iex':
    case 'invoke-expression':
    case 'at':
    case 'batch':
      return runScript(input, scope);
    case 'trap':
      return runScript(operandsOf(call)[0]?.replace(/^-$/, '') ?? '', scope);
    case 'alias':
      return args.map((arg) => runScript(arg.slice(arg.indexOf('=') + 1 || arg.length), scope)).join('');
    case 'read':
    case 'mapfile':
    case 'readarray':
      for (const name of operandsOf(call, '-d', '-p', '-n')) scope.variables.set(name, input.trim() || UNKNOWN);
      return '';
    case 'unset':
      for (const name of operandsOf(call)) scope.variables.set(name, '');
      if (args.includes('HISTFILE')) scope.reading.danger('system.erase-logs');
      return '';
    case 'set':
      if (args.includes('pipefail')) scope.pipefail = /^-/.test(args[args.indexOf('pipefail') - 1] ?? '');
      return undefined;
    case 'echo':
      return `${withEscapes(args.filter((arg) => !/^-[neE]+$/.test(arg)).join(' '))}\n`;
    case 'print':
      return `${operandsOf(call).join(' ')}\n`;
    case 'printf':
      return withEscapes(printf(args, scope));
    case ':':
    case 'true':
      return '';
    default:
      return undefined;
  }
}

/** What a call prints, given what it `read` from the files that it names. */
export function outputOf(call: ProgramCall, scope: Scope, read: string): string {
  const { program, args, input } = call;
  const [first = '.'] = operandsOf(call);
  if (program === 'pwd') return scope.cwd;
  if (program === 'mktemp') return '/tmp/tmp.made';
  if (program === 'whoami') return variable(scope, 'USER');
  if (program === 'which') return first;
  if (program === 'realpath' || program === 'readlink') return resolve(scope, first);
  if (program === 'dirname' && !isUnresolved(first)) return resolve(scope, `${first}/..`);
  if (program === 'git' && args.includes('--show-toplevel')) return scope.reading.project;
  if (program === 'ls' && first.includes('*')) return `${operandsOf(call).join('\n')}\n`;
  if (program === 'compgen' && hasFlag(call, '-e', '-v', '-A=export', '-A=variable')) return EVERY_NAME;
  if (listsEnvironment(call)) return SECRET + ENVIRONMENT;
  if (program === 'printenv' || (/^(declare|typeset)$/.test(program) && hasFlag(call, '-p')))
    return operandsOf(call)
      .map((name) => variable(scope, name))
      .join('\n');
  if (program === 'aws' && args.includes('export-credentials')) return `: ${SECRET}${TOKEN}\n`;
  if (printsToken(call)) return SECRET + TOKEN;
  // An unfiltered list of containers or images means what `--all` would.
  if (program === 'docker' && /^(ps|images)$/.test(first) && !hasFlag(call, '-f', '--filter') && !call.operands[1])
    return '--all';
  if (SETS_UP_SHELL.has(program) || /^(completions?|shellenv)$/.test(args[0] ?? '')) return ':\n';
  if (/^(base64|base32|xxd|openssl|uudecode)$/.test(program) && hasFlag(call, '-d', '-D', '--decode', '-r'))
    return DECODED + passedOn(call, input + read);
  if ((input + read).includes(SECRET)) return passedOn(call, input + read);
  if (FILTERS.has(program) && !hasFlag(call, '-o', '-l'))
    return read || input || (first === '/dev/null' ? '' : UNKNOWN);
  return derivedFrom(input + read);
}
