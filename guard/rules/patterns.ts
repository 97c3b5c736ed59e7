// The notation of the rule tables. A pattern is a program and then terms, all of which must hold:
//
//   push          the next subcommand word; the values of flags before it are passed over
//   ...           any number of words
//   $             no further word
//   --force       a flag, anywhere; -X=delete is a flag with its value
//   !term         no such flag or word
//
// `a|b` is either, and `*` is any text.
import { fitsGlob } from '../paths.ts';
import type { ProgramCall } from '../read/programs/call.ts';

export interface Pattern {
  words: string[][];
  flags: string[][];
  absent: string[];
}

/** The terms that follow the program. */
export function parsePattern(terms: string[]): Pattern {
  const pattern: Pattern = { words: [], flags: [], absent: [] };
  for (const term of terms) {
    if (term.startsWith('!')) pattern.absent.push(...term.slice(1).split('|'));
    else (term.startsWith('-') ? pattern.flags : pattern.words).push(term.split('|'));
  }
  return pattern;
}

const fits = (choice: string, text: string): boolean =>
  choice.includes('*') ? fitsGlob(choice, text) : choice === text;

function isPresent(call: ProgramCall, term: string): boolean {
  if (!term.startsWith('-')) return call.operands.some(({ text }) => fits(term, text.toLowerCase()));
  return term.includes('*') ? [...call.flags].some((flag) => fitsGlob(term, flag)) : call.flags.has(term);
}

function hasWords({ operands }: ProgramCall, words: string[][]): boolean {
  let next = 0;
  let anywhere = false;
  for (const choices of words) {
    if (choices[0] === '$') return operands.slice(next).every(({ after }) => after);
    if (choices[0] === '...') {
      anywhere = true;
      continue;
    }
    for (;;) {
      const operand = operands[next++];
      if (!operand) return false;
      const text = operand.text.toLowerCase();
      if (choices.some((choice) => fits(choice, text))) break;
      if (!anywhere && !operand.after) return false;
    }
    anywhere = false;
  }
  return true;
}

export function matches(call: ProgramCall, { words, flags, absent }: Pattern): boolean {
  return (
    hasWords(call, words) &&
    flags.every((choices) => choices.some((flag) => isPresent(call, flag))) &&
    !absent.some((term) => isPresent(call, term))
  );
}
