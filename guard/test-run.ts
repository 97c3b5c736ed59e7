// Whether a call runs tests, and whether its exit code is theirs.
import type { TestRun } from '../shared/formats/account/last-test.ts';
import { type Effect, isOnFile, type Run } from './effects.ts';
import { onlyReads } from './reach.ts';
import { callOf, hasFlag, isDryRun, operandsOf } from './read/programs/call.ts';
import { setOf } from './rules/rule.ts';

const RUNNERS = setOf(`jest vitest mocha ava tap jasmine karma pytest py.test unittest nose2 tox nox rspec phpunit pest
  ctest bats prove gotestsum invoke-pester`);
/** Each runs tests when it is given a task or a subcommand of that name. */
export const TASK_RUNNERS =
  setOf(`npm pnpm yarn bun deno cargo go make gmake just task rake rails mix dotnet swift zig dart
  flutter mvn mvnw gradle gradlew sbt bazel composer stack cabal meson hatch pdm poetry playwright turbo nx ng lein`);
// Matches `test:unit` and `:app:test`, not `testimonial` or `pretest`.
const TASK = /^(:[\w:-]*:)?(tests?([:_-].*)?|spec|nextest)$/;
// Matches `run-tests.sh`, not `latest.sh`.
const SCRIPT = /^(run[-_]?)?tests?\.(sh|py|ps1)$/;
/** The word after each of these is its value, and no task. */
const VALUED = '-C --prefix --dir --cwd -w --workspace --filter -F -f --file -p -pl --project'.split(' ');

export function isTest({ words }: Pick<Run, 'words'>): boolean {
  const call = callOf(words, '');
  const { program, args } = call;
  if (isDryRun(call) || hasFlag(call, '--collect-only', '--co', '--listtests', '--list', '--no-run', '--if-present'))
    return false;
  const [first = '', second = '', ...rest] = operandsOf(call, ...VALUED);
  if (RUNNERS.has(program)) return !/^(list|init)$/.test(first);
  if (program === 'node' || program === 'tsx') return hasFlag(call, '--test');
  if (program === 'python' && args.includes('-m')) return RUNNERS.has(args[args.indexOf('-m') + 1] ?? '');
  if (/^(python|php)$/.test(program) && /(manage\.py|artisan)$/.test(first)) return second === 'test';
  if (/^(python|sh|bash)$/.test(program)) return SCRIPT.test(first.slice(first.lastIndexOf('/') + 1));
  if (!TASK_RUNNERS.has(program)) return SCRIPT.test(program);
  if (/^g?make$/.test(program))
    return !hasFlag(call, '-n', '-i') && [first, second].some((name) => TASK.test(name) || name === 'check');
  if (/^(mvnw?|gradlew?)$/.test(program))
    return !hasFlag(call, '-x', '-dskiptests') && [first, second, ...rest].some((name) => TASK.test(name));
  const task = /^run(-script)?$/.test(first) && !/^(go|cargo)$/.test(program) ? second : first;
  return TASK.test(task) || RUNNERS.has(task) || (program === 'npm' && task === 't');
}

/** Undefined if it runs none. */
export function testRunIn(effects: Effect[]): TestRun | undefined {
  const likeliest = effects.filter(({ script }) => !script?.guess);
  const tests = likeliest.filter((effect): effect is Effect & Run => effect.kind === 'run' && isTest(effect));
  const last = tests.at(-1);
  if (!last) return undefined;
  const isUnread = likeliest.some((effect) => effect.kind === 'danger' && effect.rule.startsWith('shell.'));
  // An `exit 0` anywhere, even in a trap, can make the call succeed although the tests failed or never ran.
  const exitsWell = likeliest.some((effect) => effect.kind === 'run' && effect.words.join(' ') === 'exit 0');
  const mayWrite = (effect: Effect): boolean =>
    effect.kind === 'run' ? effect.parent !== last && !onlyReads(effect) : isOnFile(effect) && effect.kind !== 'read';
  return {
    ownExit: !isUnread && !exitsWell && tests.every(({ decidesExit }) => decidesExit),
    isLast: !likeliest.slice(likeliest.indexOf(last) + 1).some(mayWrite),
  };
}
