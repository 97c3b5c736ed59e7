// Finds secrets by their position in a command. For the call's own commands, the guard's effects give the exact
// arguments, after variables, quotes and wrappers. Commands that appear in logs, scripts or `ps` are split here,
// roughly.
import type { Span } from '../../shared/secrets.ts';
import type { Effect, Run } from '../effects.ts';
import { isUnresolved } from '../read/marks.ts';
import { PROGRAMS, secretArguments, secretInput, secretsAfterFlags } from './programs.ts';

const PRINTERS = /^(echo|printf|yes|write-output)$/i;

/** What `echo` or `printf` would print, near enough. */
export function printedBy([program = '', ...args]: string[]): string {
  const texts = args.filter((arg) => !/^-[neE]+$/.test(arg) && !(program === 'printf' && /%[sb]/.test(arg)));
  return PRINTERS.test(program) ? texts.join(program === 'printf' ? '\n' : ' ').replaceAll('\\n', '\n') : '';
}

export const runsIn = (effects: Effect[]): Run[] =>
  effects.filter((effect): effect is Effect & Run => effect.kind === 'run' && effect.script?.guess !== 'foreign');

/** The values that a call's programs are given as secrets. */
export function secretsOfRuns(runs: Run[]): string[] {
  return runs
    .flatMap(({ words, hasInput }, index) => [
      ...secretArguments(words),
      ...secretsAfterFlags(words),
      ...(hasInput ? secretInput(printedBy(runs[index - 1]?.words ?? []), words) : []),
    ])
    .filter((value) => !isUnresolved(value));
}

interface Word extends Span {
  text: string;
}

const LONGEST_COMMAND = 8000;
const START = new RegExp(
  String.raw`(?<![\w.-])(?:${PROGRAMS.join('|')}|echo|printf|yes)(?=(?:\.exe)? |", ?")|<<<|<<-?(?= ?['"]?\w)`,
  'g',
);
// Matches `'two words'`, not `&&`.
const WORD =
  /(?:[ \t]|\\\r?\n){0,80}((?:[^\s'"\\;|&<>()`]|\\[^\r\n]|'[^']{0,2000}'|"(?:[^"\\]|\\[\s\S]){0,2000}"){1,2000})/dy;
const LISTED = /[ ,]{0,9}"((?:[^"\\\n]|\\.){0,2000})"/dy;

const unquoted = (raw: string): string =>
  raw.replace(/'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|\\(.)/g, (_, single, double, escaped) =>
    double === undefined ? (single ?? escaped) : double.replace(/\\(["$`\\])/g, '$1'),
  );

/** The words of one command, from `at` to its end or to `limit`. */
function wordsAt(text: string, at: number, limit: number, pattern = WORD): Word[] {
  const part = text.slice(at, limit);
  const words: Word[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(part); match; match = pattern.exec(part)) {
    const [start, end] = match.indices?.[1] ?? [0, 0];
    words.push({ start: at + start, end: at + end, text: unquoted(match[1] as string) });
  }
  return words;
}

/** Finds where a command must end. Inside quotes, as in `ssh db "mysql -pX"`, that is the closing quote. */
function limitOf(text: string, at: number, lineBefore: string): number {
  const rest = text.slice(at, at + LONGEST_COMMAND);
  const open = /["']/.exec(lineBefore.replace(/\w'\w|\\.|'[^']*'|"(?:[^"\\]|\\.)*"/g, ''))?.[0];
  const close = open ? rest.search(open === '"' ? /(?<!\\)"/ : /'/) : -1;
  return at + (close < 0 ? rest.length : close);
}

/** Finds each value in the words that contain it. If a value was written with escapes, its whole word is taken. */
function placesOf(text: string, values: string[], words: Word[]): Span[] {
  return [...new Set(values)].slice(0, 20).flatMap((value) => {
    const holders = words.filter((word) => word.text.includes(value));
    const last =
      holders.findLast((word) => /^-p/i.test(word.text)) ?? holders.findLast((word) => word.text.endsWith(value));
    return (last && value.length < 8 ? [last] : holders).map(({ start, end }) => {
      const at = text.slice(start, end).lastIndexOf(value);
      return at < 0 ? { start, end } : { start: start + at, end: start + at + value.length };
    });
  });
}

const textsOf = (words: Word[]): string[] => words.map((word) => word.text);

/** After `<<<` the input is the next word, and after `<<EOF` it is the next line. */
function redirected(text: string, at: number, operator: string, lineBefore: string): Span[] {
  const from = at + operator.length;
  const line = /\n([^\n]*)/d.exec(text.slice(from, from + 500));
  const [start = 0, end = 0] = line?.indices?.[1] ?? [];
  const input =
    operator === '<<<'
      ? wordsAt(text, from, from + 500).slice(0, 1)
      : [{ start: from + start, end: from + end, text: line?.[1] ?? '' }];
  const command = (lineBefore.split(/[;|&]/).at(-1) as string).trim().split(' ');
  return placesOf(text, secretInput(input[0]?.text ?? '', command), input);
}

export function positionedSecrets(text: string, depth = 0): Span[] {
  const spans: Span[][] = [];
  const starts = new RegExp(START);
  for (let match = starts.exec(text); match; match = starts.exec(text)) {
    const at = match.index;
    const before = text.slice(Math.max(0, at - 200), at);
    const lineBefore = before.slice(before.lastIndexOf('\n') + 1);
    if (match[0].startsWith('<<')) {
      spans.push(redirected(text, at, match[0], lineBefore));
      continue;
    }
    const isList = text[at - 1] === '"' && text[starts.lastIndex] === '"';
    const limit = isList ? at + LONGEST_COMMAND : limitOf(text, at, lineBefore);
    const words = isList ? wordsAt(text, at - 1, limit, LISTED) : wordsAt(text, at, limit);
    const end = words.at(-1)?.end ?? 0;
    const pipe = /^ {0,9}\|(?!\|)/.exec(text.slice(end, end + 12))?.[0];
    const piped = pipe
      ? secretInput(printedBy(textsOf(words)), textsOf(wordsAt(text, end + pipe.length, end + 500)))
      : [];
    spans.push(placesOf(text, [...secretArguments(textsOf(words)), ...piped], words.slice(1)));
    for (const { start, end } of depth < 2 ? words.filter((word) => word.text.includes(' ')) : []) {
      const inner = positionedSecrets(text.slice(start, end), depth + 1);
      spans.push(inner.map((span) => ({ start: start + span.start, end: start + span.end })));
    }
    starts.lastIndex = Math.max(starts.lastIndex, end);
  }
  return spans.flat();
}
