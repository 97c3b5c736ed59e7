// What `find` and `fd` would select, written as globs, and what they would then do with it.

import { deletePath } from '../files.ts';
import { UNKNOWN } from '../marks.ts';
import { childOf, type Scope, spend } from '../scope.ts';
import { callOf, hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';

const RUNS = /^-(exec|execdir|ok|okdir)$/;
/** Tests that leave some files out, though we cannot tell which. */
// Matches `-mtime`, not `-print`.
const NARROWS = /^-([acm](time|min)|newer.*|size|user|group|perm|i?regex|i?name|i?path|lname|xtype)$/;

/** What one `-o` branch selects under a root. */
function selection(tests: string[]): string | undefined {
  if (tests.includes('-empty')) return undefined;
  const named = tests.findIndex((test, i) => /^-i?(name|path)$/.test(test) && !/^(!|-not)$/.test(tests[i - 1] ?? ''));
  if (named >= 0) return `**/${(tests[named + 1] ?? '').replace(/^[.*]\//, '')}`;
  return tests.some((test) => NARROWS.test(test)) ? `**/${UNKNOWN}` : '**';
}

function runOnEach(words: string[], paths: string[], scope: Scope): string {
  spend(scope, words.join().split('{}').length * paths.join().length);
  return paths
    .map((path) =>
      scope.reading.run(
        words.map((word) => word.replaceAll('{}', () => path)),
        childOf(scope),
        '',
      ),
    )
    .join('');
}

function globs(roots: string[], patterns: string[], scope: Scope): string[] {
  spend(scope, roots.join().length * patterns.length + patterns.join().length * roots.length);
  return (roots.length > 0 ? roots : ['.']).flatMap((root) => patterns.map((pattern) => `${root}/${pattern}`));
}

export function runFind({ args }: ProgramCall, scope: Scope): string {
  const roots: string[] = [];
  let index = args.findIndex((arg) => !/^-[HLPEx]$/.test(arg));
  for (; index >= 0 && index < args.length && !/^[-(!]/.test(args[index] ?? ''); index++) roots.push(args[index] ?? '');

  const branches: string[][] = [[]];
  const commands: string[][] = [];
  let command: string[] | undefined;
  for (const arg of args.slice(index)) {
    if (command && (arg === ';' || arg === '+')) command = undefined;
    else if (command) command.push(arg);
    else if (arg === '-o' || arg === '-or') branches.push([]);
    else {
      branches.at(-1)?.push(arg);
      if (!RUNS.test(arg)) continue;
      command = [];
      commands.push(command);
    }
  }
  // `-prune -o` names what to leave alone.
  const skipped = branches.findLastIndex((tests, i) => i < branches.length - 1 && tests.at(-1) === '-prune');
  const patterns = branches.slice(skipped + 1).flatMap((tests) => selection(tests) ?? []);
  const paths = globs(roots, patterns, scope);
  if (args.includes('-delete')) for (const path of paths) deletePath(scope, path, true);
  // An empty file is nothing to lose, but the command that is run on it still counts.
  const targets = paths.length > 0 ? paths : ['/tmp/empty'];
  if (commands.length > 0) return commands.map((words) => runOnEach(words, targets, scope)).join('');
  return `${targets.join('\n')}\n`;
}

export function runFd({ args }: ProgramCall, scope: Scope): string {
  const start = args.findIndex((arg) => /^(-x|-X|--exec|--exec-batch)$/.test(arg));
  const search = callOf(['fd', ...(start < 0 ? args : args.slice(0, start))], '');
  const [name, ...roots] = operandsOf(search, '-e', '--extension', '-t', '--type', '-E', '--exclude', '-d');
  const extensions = valuesOf(search, '-e', '--extension').map((extension) => `**/*.${extension}`);
  const named = name && name !== '.' ? `**/${hasFlag(search, '-g') ? name : name.replace(/[\\^$]/g, '')}` : '**';
  const paths = globs(roots, extensions.length > 0 ? extensions : [named], scope);
  if (start < 0) return `${paths.join('\n')}\n`;
  const words = args.slice(start + 1);
  return runOnEach(words.some((word) => word.includes('{}')) ? words : [...words, '{}'], paths, scope);
}
