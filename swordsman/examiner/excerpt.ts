// Shortens long texts for the record. Each cut is marked at the place where it was made.
import { counted } from '../../shared/text.ts';

const CUT = ' […] ';

/** Drops half of a surrogate pair that a cut has left at either end. */
const whole = (text: string): string => text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');

/** Keeps the start and the end of a text, because a command usually prints its result on its last line. */
export function excerptOf(text: string, most: number, mark = CUT): string {
  if (text.length <= most) return text;
  const tail = Math.floor(most * 0.4);
  return whole(text.slice(0, most - tail)) + mark + whole(text.slice(-tail));
}

/** Marks the cut loudly, so that a reader does not mistake the two ends of a command for the whole command. */
export const commandExcerpt = (text: string, most: number): string =>
  excerptOf(text, most, `\n[… ${counted(text.length - most, 'character')} NOT KEPT …]\n`);

/** Matches the line with which a test runner or a compiler starts a failure, but not a title that says `error`. */
const FAILURE =
  /^\W{0,12}(not ok\b|FAIL(ED|URE)?\b|ERROR\b|[✖✗✕×✘●]|E {3}|panic:|Traceback|Failures?:|\d+\) |error(\[\w+\])?:|Failed )|^\s{0,12}[\w.]{0,60}(Error|Exception)\b.{0,30}:|\.\.\. (FAILED|FAIL|ERROR)|panicked at|\berror [A-Z]+\d+:|<<< (FAILURE|ERROR)/;
/** Such as `2 failed, 40 passed`, `# fail 2`, `Tests run: 42` or `42 examples, 2 failures`. */
const TOTALS =
  /\b\d+ (tests? )?(failed|failing|passed|passing|failures?|errors?|examples)\b|^\W{0,4}(tests|pass|fail) \d+$|^\W{0,12}(Tests?( run| Files| Suites)?:|test result:|Ran \d+ tests?|FAILED \(|(Failed|Passed)! )|^(FAIL|ok)\s+\S+\s+[\d.]+s/;
const LONGEST_LINE = 200;
const MOST_OF_FAILURES = 1400;
const LINES_OF_FAILURE = 8;
const LINES_OF_TOTALS = 6;

/**
 * Keeps the first failures, each with the lines after it, and the last totals. Returns undefined if the text shows no
 * failure.
 */
export function failureExcerpt(text: string): string | undefined {
  const lines = text.split(/\r?\n/).map((line) => excerptOf(line, LONGEST_LINE));
  const kept = new Set<number>();
  let [room, following] = [MOST_OF_FAILURES, 0];
  for (const [index, line] of lines.entries()) {
    if (room <= 0) break;
    if (FAILURE.test(line)) following = LINES_OF_FAILURE;
    else if (/^\s*(ok\b|[✔✓√]|PASS\b|--- PASS|=== RUN|# Subtest)|(\.\.\. ok|PASSED)\b/.test(line)) following = 0;
    // Skip stack frames from Node and from dependencies, to leave room for the next failure.
    if (following === 0 || /^\s*$|^\s+at .*(node:|node_modules)/.test(line)) continue;
    following--;
    kept.add(index);
    room -= line.length + 1;
  }
  const totals = [...lines.keys()].filter((index) => TOTALS.test(lines[index] as string)).slice(-LINES_OF_TOTALS);
  // A source file or a web page may mention errors too, so there must also be totals or a failing exit code.
  if (kept.size === 0 || (totals.length === 0 && !/^Exit code:? [1-9]/.test(text))) return undefined;
  const chosen = [...new Set([0, ...kept, ...totals, lines.findLastIndex((line) => line.trim())])].sort(
    (a, b) => a - b,
  );
  const follows = (index: number, at: number): boolean =>
    lines.slice((chosen[at - 1] ?? -1) + 1, index).every((line) => !line.trim());
  return chosen.flatMap((index, at) => (follows(index, at) ? [lines[index]] : [CUT, lines[index]])).join('\n');
}
