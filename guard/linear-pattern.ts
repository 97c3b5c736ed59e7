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

export async function loadPatterns(): Promise<Compile> {
  const { RE2JS } = await import('re2js');
  function tryCompile(source: string): InstanceType<typeof RE2JS> | undefined {
    try {
      return RE2JS.compile(RE2JS.translateRegExp(source));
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
