// Matches a permission's command against the programs that a call runs. Each program is matched separately, so allowing
// one does not allow the next command, a substitution, a redirection, or a script that it runs.

import { remembered } from '../../shared/lazy.ts';
import type { Effect, Run } from '../effects.ts';
import { fitsGlob, lastName } from '../paths.ts';
import { isUnresolved } from '../read/marks.ts';
import type { ProgramCall } from '../read/programs/call.ts';
import { callOf, programName } from '../read/programs/call.ts';
import { SEARCHERS, TALKERS } from '../read/programs/kinds.ts';
import { matches } from '../rules/patterns.ts';
import { setOf } from '../rules/rule.ts';
import type { Spelling } from './flags.ts';
import { usualSpelling } from './flags.ts';
import type { OwnerRule } from './owner-rules.ts';
import type { Permit } from './permits.ts';
import { holdsFor } from './permits.ts';
import { plainWords } from './schema.ts';

/** These wrappers run a command on this machine, as the same user, and with the arguments as written. */
const TRANSPARENT = setOf('sh bash zsh dash pwsh powershell cmd env timeout time nice nohup command exec');

const wordsOf = remembered(
  ({ patterns }: Permit) => patterns.map(plainWords).filter((words): words is string[] => !!words?.length),
  new WeakMap(),
);

/** Returns a command both as it was written and with its flags in their usual spelling. */
const callsOf = remembered(
  ({ words }: Run) => [words, inOneLine(usualSpelling(words))].map((all) => callOf(all, '')),
  new WeakMap(),
);

const inOneLine = ({ words, switches }: Spelling): string[] =>
  words.toSpliced(words.includes('--') ? words.indexOf('--') : words.length, 0, ...switches);

/**
 * A wildcard never matches a word that contains a `..` folder. It matches a flag only if the pattern starts with `-`.
 */
function fitsWord(wanted: string, word: string): boolean {
  if (wanted === word) return true;
  const strays = /(^|[/\\])\.\.([/\\]|$)/.test(word) || (word.startsWith('-') && !wanted.startsWith('-'));
  return wanted.includes('*') && !strays && fitsGlob(wanted, word);
}

/** Whether the words match the pattern one by one. A lone `*` at the end matches any further arguments. */
function isExactly(pattern: string[], words: string[]): boolean {
  const fixed = pattern.length > 1 && pattern.at(-1) === '*' ? pattern.slice(0, -1) : pattern;
  const hasLength = fixed === pattern ? words.length === fixed.length : words.length >= fixed.length;
  return hasLength && fixed.every((wanted, i) => fitsWord(wanted, words[i] ?? '')) && !words.some(isUnresolved);
}

/** Whether a command matches the pattern when its switches may have any of their names and come in any order. */
function isSameAct(pattern: string[], words: string[]): boolean {
  const [wanted, given] = [usualSpelling(pattern), usualSpelling(words, pattern)];
  const isOpen = pattern.at(-1) === '*' || wanted.switches.length === given.switches.length;
  return (
    isOpen && wanted.switches.every((name) => given.switches.includes(name)) && isExactly(wanted.words, given.words)
  );
}

/** Whether a call runs the pattern's program, by any path, with at least the pattern's words and flags. */
function isAmong(pattern: string[], call: ProgramCall): boolean {
  if (!fitsGlob(programName(pattern[0] ?? ''), call.program)) return false;
  const { operands, args } = callOf(pattern, '');
  const words = operands.filter(({ after }) => !after).map(({ text }) => text.toLowerCase());
  const hasFlag = (flag: string): boolean => matches(call, { words: [], flags: [[flag]], absent: [] });
  const hasWords = (...wanted: string[]): boolean =>
    matches(call, { words: wanted.map((word) => [word === '*' ? '...' : word]), flags: [], absent: [] });
  const spelled = (flag: string): string => flag.replace(/^(-.(?==|$))?(.*)/s, (_, a = '', b) => a + b.toLowerCase());
  return (
    hasWords(...words.flatMap((word, i) => (i === 0 ? [word] : ['*', word]))) &&
    // A word that follows a flag may be its value, which can also be given as `--flag=value`.
    operands.every(
      ({ text, after }) => !after || hasWords('*', text.toLowerCase()) || hasFlag(spelled(`${after}=${text}`)),
    ) &&
    args
      .filter((arg) => /^-(?!-?$)/.test(arg))
      .every(
        (flag) =>
          hasFlag(spelled(flag)) ||
          (/^-[a-zA-Z]{2,4}$/.test(flag) && [...flag.slice(1)].every((letter) => hasFlag(`-${letter}`))),
      )
  );
}

function fitsAdded({ program, words = [], flags = [] }: OwnerRule, call: ProgramCall): boolean {
  const spelled = flags.map((flag) => [flag.length > 2 ? flag.toLowerCase() : flag]);
  const pattern = { words: words.map((word) => [word.toLowerCase()]), flags: spelled, absent: [] };
  return programName(program) === call.program && matches(call, pattern);
}

export function stopsCommand(permit: Permit, run: Run): boolean {
  const [written, usual] = callsOf(run) as [ProgramCall, ProgramCall];
  const { added } = permit;
  if (added) return fitsAdded(added, written) || fitsAdded(added, usual);
  return wordsOf(permit).some((words) => isAmong(words, written) || isAmong(inOneLine(usualSpelling(words)), usual));
}

/**
 * Finds every argument that may be a network address, as in `https://a.example/x`, `git@a.example:repo`,
 * `--host=a.example` and `-ha.example`.
 */
export const addressesIn = remembered(({ words: [path = '', ...args] }: Run): string[] => {
  if (TALKERS.has(programName(path)) || SEARCHERS.has(programName(path))) return [];
  const parts = args
    .flatMap((arg) => arg.slice(0, 4096).split(/[\s'"(),;]+/))
    .flatMap((part) => [part, part.replace(/^[\w.-]+=|^-\w/, '')])
    .map((part) => (part.includes('://') ? part.replace(/^[^:]*\+/, '') : part.replace(/:(?!\d+(\/|$)).*/, '')));
  return [...new Set(parts)].filter((part) => /^[\w[]/.test(part));
}, new WeakMap());

/** Whether every program that led to this one runs it here, as this user, with the arguments that it shows. */
const isDirect = ({ parent }: Run): boolean =>
  !parent || (TRANSPARENT.has(programName(parent.words[0] ?? '')) && isDirect(parent));

/** Each program that one of these permissions allows, with that permission. */
export function allowedRuns(effects: Effect[], permits: Permit[]): Map<Run, Permit> {
  // Keep every pattern that matches, so that reordering the permissions or adding one cannot remove an allowance.
  const allowed = new Map<Run, { permit: Permit; pattern: string[] }[]>();
  const written = new Set<string>();
  for (const effect of permits.length > 0 ? effects : []) {
    if (effect.kind === 'write' && effect.how !== 'folder') written.add(lastName(effect.target.path));
    // A program is not allowed if it is given input, or a file that this call wrote, since either could make it do
    // anything.
    if (effect.kind !== 'run' || effect.hasInput) continue;
    if (effect.words.some((word) => word.startsWith('/dev/fd/') || written.has(lastName(word.replaceAll('\\', '/')))))
      continue;
    // The pattern `sudo make install` also allows the `make install` that sudo starts, so try the pattern's tails too.
    const tails = ((effect.parent && allowed.get(effect.parent)) ?? []).flatMap((outer) =>
      outer.pattern.map((_, i) => ({ ...outer, pattern: outer.pattern.slice(i + 1) })),
    );
    const own = permits.filter((permit) => isDirect(effect) && holdsFor(permit, effect));
    const found = [
      ...tails.filter(({ pattern: [first = '*'] }) => !first.includes('*')),
      ...own.flatMap((permit) => wordsOf(permit).map((pattern) => ({ permit, pattern }))),
    ].filter(({ pattern }) => isExactly(pattern, effect.words) || isSameAct(pattern, effect.words));
    allowed.set(effect, [...new Map(found.map((fit) => [JSON.stringify(fit.pattern), fit])).values()]);
  }
  return new Map([...allowed].flatMap(([run, [first]]) => (first ? [[run, first.permit]] : [])));
}
