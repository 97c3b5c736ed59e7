// Regular expressions that a stranger wrote. They run on RE2, which never backtracks, and draw on a budget.

export class OverBudget extends Error {}

/** Takes from a budget of steps, and throws `OverBudget` once it is gone. */
export type Spend = (steps: number) => void;

/** Counting steps, and not time, gives the same verdict on every machine. */
export function budgetOf(steps: number): Spend {
  let left = steps;
  return (spent) => {
    left -= spent;
    if (left < 0) throw new OverBudget();
  };
}

/** Undefined for a pattern that RE2 cannot run: a faulty or long one, or one with look-around or a back-reference. */
export type Compile = (source: unknown, spend: Spend) => ((text: string) => boolean) | undefined;

const MAX_PATTERN_LENGTH = 1024;
const STEPS_TO_COMPILE_AN_INSTRUCTION = 20;

/** JavaScript's `\s` and `\S` as the inside of a class. RE2's own know only ASCII. */
const SPACES: Record<string, string> = {
  '\\s': String.raw`\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`,
  '\\S': String.raw`\x00-\x08\x0e-\x1f!-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\x{10ffff}`,
};

function withUnicodeSpaces(source: string): string {
  let inClass = false;
  return source.replace(/\\.|[[\]]/gs, (token) => {
    if (token.length === 1) inClass = token === '[';
    const ranges = SPACES[token];
    if (!ranges) return token;
    return inClass ? ranges : `[${ranges}]`;
  });
}

export async function loadPatterns(): Promise<Compile> {
  const { RE2JS } = await import('re2js');
  function tryCompile(source: string): InstanceType<typeof RE2JS> | undefined {
    try {
      return RE2JS.compile(RE2JS.translateRegExp(withUnicodeSpaces(source)));
    } catch {
      return undefined;
    }
  }
  return (source, spend) => {
    if (typeof source !== 'string' || source.length > MAX_PATTERN_LENGTH) return undefined;
    spend(source.length * STEPS_TO_COMPILE_AN_INSTRUCTION);
    const pattern = tryCompile(source);
    if (!pattern) return undefined;
    const size = pattern.programSize();
    spend(size * STEPS_TO_COMPILE_AN_INSTRUCTION);
    return (text) => {
      spend(1 + (size * text.length) / 8);
      return pattern.test(text);
    };
  };
}
