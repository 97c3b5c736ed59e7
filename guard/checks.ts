// The tests and other checks that a call runs, in words that may be published. A check's result must be its own exit
// code, so only the plainest commands count: one command, or several that are joined by `&&`.
import { type Command, parse, type Word } from 'unbash';
import type { ToolCall } from '../shared/call.ts';
import type { CheckRuns } from '../shared/formats/account/details.ts';
import { objectIn } from '../shared/json.ts';
import { shellWord } from '../shared/text.ts';
import type { Effect } from './effects.ts';
import { normalisePath } from './paths.ts';
import { callOf, hasFlag, isDryRun, operandsOf } from './read/programs/call.ts';
import { traitsOf } from './read/tools/arguments.ts';
import { setOf } from './rules/rule.ts';
import type { Mask } from './secrets/mask.ts';
import type { Surroundings } from './situation.ts';
import { isTest, TASK_RUNNERS } from './test-run.ts';

const LONGEST_COMMAND = 2000;
const WITHHELD = '[withheld]';

const CHECKERS = setOf(`tsc eslint biome oxlint stylelint prettier ruff mypy pyright flake8 pylint black rubocop phpstan
  golangci-lint staticcheck shellcheck actionlint`);
// Matches `lint:css` and `typecheck`, not `checkout`.
const TASK = /^(lint|check|type-?check|build|verify|vet|clippy|fmt|format)([:_-].*)?$/;
/** These only find the program that follows. */
// Matches `uv run pytest`, not `uv sync`.
const LAUNCHER = /^(npx|bunx|uvx|(uv|poetry|pipenv|pdm|hatch) run|(bundle|pnpm|npm|yarn) exec|python3? -m) /;
const ASSIGNMENT = /^[A-Za-z_][\w.]*\+?=/;
/** These variables change what a command runs, so a check that was published without them would be misleading. */
const STEERING = new RegExp(
  `^(${[
    'HOME|(BASH_)?ENV|SHELL(OPTS)?|MAKEFILES|RUSTC|GOROOT|GOTOOLCHAIN|GOWORK|GOENV|PYTEST_PLUGINS|BUNDLE_GEMFILE',
    // Search paths for programs and modules, variables that pass flags, and variables that name a replacement program.
    '(CD|NODE_|PYTHON|CLASS|GO|GEM_)?PATH|(PYTHON|JAVA_|CARGO_)HOME|RUBY(LIB|OPT)|PERL5(LIB|OPT)',
    '((GNU)?MAKE|GO|RUST)FLAGS|(NODE|JAVA_TOOL)_OPTIONS|\\w+_(ADD)?OPTS|MAVEN_ARGS|\\w+_(RUNNER|WRAPPER)',
    '(LD|DYLD|p?npm_config|YARN|COREPACK|XDG|CARGO_ALIAS)_\\w+',
  ].join('|')})\\+?=`,
  'i',
);

function isCheck(given: string[]): boolean {
  const launcher = LAUNCHER.exec(given.join(' '))?.[1];
  const words = given.slice(launcher?.split(' ').length ?? 0);
  const call = callOf(words, '');
  if (isDryRun(call) || hasFlag(call, '--help', '--version')) return false;
  if (isTest({ words: given }) || isTest({ words }) || CHECKERS.has(call.program)) return true;
  const [first = '', second = ''] = operandsOf(call);
  return TASK_RUNNERS.has(call.program) && TASK.test(/^run(-script)?$/.test(first) ? second : first);
}

function scriptOf({ arguments: given }: ToolCall): string | undefined {
  const { command, cmd } = objectIn(given);
  const script = command ?? cmd;
  if (!Array.isArray(script)) return typeof script === 'string' ? script : undefined;
  const words = script.map(String);
  const isWrapped = words.length === 3 && /^(\/(usr\/)?bin\/)?(ba|z)?sh -l?c$/.test(`${words[0]} ${words[1]}`);
  return isWrapped ? words[2] : words.map(shellWord).join(' ');
}

/** Undefined unless each command runs only if all before it have succeeded, and the last gives the exit code. */
function chainIn(script: string): Command[] | undefined {
  const { commands, errors } = parse(script);
  const [statement, another] = commands;
  if (!statement || another || statement.background || errors?.length) return undefined;
  const { command } = statement;
  const links = command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : [command];
  return links.every((link) => link.type === 'Command') ? [...links] : undefined;
}

/** A command's words and the variables that it sets. It has no words if the shell would work one of them out. */
function readCommand({ name, args, prefix }: Command): { words: string[]; variables: string[] } {
  const all = [name, ...args];
  const isFixed = (word: (typeof all)[number]): word is Word => word?.type === 'Word' && !/[$`]|[<>]\(/.test(word.text);
  const words = all.every(isFixed) ? all.map(({ value }) => value) : [];
  const variables = prefix.flatMap((item) => (item.type === 'Assignment' ? `${item.name}=` : []));
  if (words[0] === 'env') words.shift();
  while (ASSIGNMENT.test(words[0] ?? '')) variables.push(words.shift() as string);
  if (words[0] === 'timeout' && /^[\d.]+[smh]?$/.test(words[1] ?? '')) words.splice(0, 2);
  return { words, variables };
}

// Matches `/opt/x`, `--config=~/x`, `-I/usr/include`, `C:\x` and `https://x`, not `src/x`.
const ABSOLUTE = /(^|^-\w+|[\s=:,;@"'([{<>|])([/\\~]|[a-z]:[/\\])/i;
// Matches `10.0.0.5`, `db:5432`, `me@box` and `ci.corp`, not `cart.test.js` or `@shop/cart`.
const HOST =
  /\d+\.\d+\.\d+\.\d+|\w:\d{2,5}\b|\w@\w|\[[\da-f:]+\]|\w\.(com|net|org|io|dev|cloud|app|co|[a-z]{2}\.[a-z]{2}|local|localdomain|internal|intranet|corp|lan|home|svc|arpa)(?![\w.-])/i;
// Matches `db.acme.de`, not `cart.test.js`, `cart.py` or `src/cart.de`.
const COUNTRY_HOST =
  /(^|[^\w./-])[\w.-]+\.(?!(js|ts|py|rs|go|rb|sh|md|cs|fs|vb|kt|ex|hs|ml|pl|pm|cc|mk|tf|el|jl|nu)\b)[a-z]{2}(?![\w.-])/i;
// Matches `--db-host`, not `--config`.
const NAMES_HOST = /^(-[hH]|--?[\w.-]*(host(name)?|server|url|uri|addr(ess)?|endpoint|proxy|registry|remote|dsn))$/i;

/** A word as it may be published: with no variable, no path outside the project, and nothing that looks like a host. */
function publicWord(word: string, previous: string, folder: string, project: string): string {
  const [, flag = '', value = word] = /^(--?[\w.-]+=)(.*)$/s.exec(word) ?? [];
  const inside = value === folder ? '.' : value.startsWith(`${folder}/`) ? value.slice(folder.length + 1) : value;
  const climbs = inside.split(/[/\\=:,\s]/).filter((name) => name.endsWith('..') && !name.endsWith('...')).length;
  const isOutside = climbs > folder.slice(project.length).split('/').length - 1 || ABSOLUTE.test(inside);
  const isHost = HOST.test(inside) || COUNTRY_HOST.test(inside) || NAMES_HOST.test(flag ? flag.slice(0, -1) : previous);
  // Quoting would respell a secret that holds an apostrophe, and the mask would then miss it.
  return isOutside || isHost || /[\w.]=|'/.test(inside)
    ? flag + WITHHELD
    : shellWord(flag + inside).replace(/^'([\w./=:-]+)'$/, '$1');
}

/** Returns undefined unless the call runs a check whose result is the call's exit code. */
export function checksIn(call: ToolCall, effects: Effect[], around: Surroundings, mask: Mask): CheckRuns | undefined {
  const first = effects.find((effect) => effect.kind === 'run' && effect.script && !effect.script.guess);
  const script = scriptOf(call);
  // A server's shell may be on another machine.
  if (first?.kind !== 'run' || traitsOf(call.tool).server || call.schema !== undefined) return undefined;
  if (!script || script.length > LONGEST_COMMAND || !around.projectDir) return undefined;
  if (!effects.some((effect) => effect.kind === 'run' && isCheck(effect.words))) return undefined;

  const pathOf = (path: string, workingDir?: string): string => normalisePath(path, { home: around.home, workingDir });
  const project = pathOf(around.projectDir);
  const runs: CheckRuns['runs'] = [];
  const chain = chainIn(script)?.map(readCommand) ?? [];
  let [folder, read] = [first.folder, 0];
  for (const { words, variables } of chain) {
    const [program, operand = '-'] = words;
    // A pattern, or a variable such as CDPATH, could lead anywhere.
    const isPlainCd = program === 'cd' && words.length === 2 && variables.length === 0 && !/^-|[*?[{]/.test(operand);
    if (isPlainCd) folder = pathOf(operand, folder);
    else if (isCheck(words) && !variables.some((set) => STEERING.test(set)) && `${folder}/`.startsWith(`${project}/`)) {
      // A project's own file named `npm` must not pass for npm.
      const named = words.with(
        0,
        program?.startsWith(`${folder}/`) ? `.${program.slice(folder.length)}` : (program ?? ''),
      );
      const command = named.map((word, i) => publicWord(word, words[i - 1] ?? '', folder, project)).join(' ');
      runs.push({
        command: mask(command),
        folder: mask(folder.slice(project.length + 1)),
        hadVariables: variables.length > 0,
      });
    }
    // Any other command could change what a later check means.
    else if (program !== 'echo') break;
    read++;
  }
  return runs.length > 0 ? { runs, isAlone: runs.length === 1 && read === chain.length } : undefined;
}
