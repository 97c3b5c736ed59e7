// Finds the table rules that fit a call.
import type { ProgramCall } from '../read/programs/call.ts';
import { RULES, type RuleId } from './index.ts';
import { matches, type Pattern, parsePattern } from './patterns.ts';
import type { Row, Rule } from './rule.ts';

interface Entry {
  id: RuleId;
  terms: string;
  /** Parsed at first use: a process that reads one command needs very few. */
  pattern?: Pattern;
}

const byProgram = new Map<string, Entry[]>();
for (const [id, { commands = [] }] of Object.entries(RULES) as [RuleId, Rule][]) {
  for (const [command] of commands) {
    const [programs = ''] = command.split(' ', 1);
    const entry = { id, terms: command.slice(programs.length + 1) };
    for (const program of programs.split('|')) byProgram.get(program)?.push(entry) ?? byProgram.set(program, [entry]);
  }
}

export function isInTables(program: string): boolean {
  return byProgram.has(program);
}

export function tableRules(call: ProgramCall): RuleId[] {
  const fitting = byProgram.get(call.program)?.filter((entry) => {
    entry.pattern ??= parsePattern(entry.terms.split(' ').filter(Boolean));
    return matches(call, entry.pattern);
  });
  return fitting?.map(({ id }) => id) ?? [];
}

/** A test of whether a call fits any of some rows that belong to no rule. */
export function matcherOf(rows: readonly Row[]): (call: ProgramCall) => boolean {
  const split = rows
    .map(([pattern]) => pattern.split(' '))
    .map(([names = '', ...terms]) => ({ programs: names.split('|'), terms }));
  const all = new Set(split.flatMap(({ programs }) => programs));
  return (call) =>
    all.has(call.program) &&
    split.some(({ programs, terms }) => programs.includes(call.program) && matches(call, parsePattern(terms)));
}
