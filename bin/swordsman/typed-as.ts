// When `sovereign` passes a command on, help and errors must name what the person typed.
import type { Command } from 'commander';
import { createProgram } from '../../shared/host/command.ts';
import { OWNER_COMMANDS, ownerCommandIn, TYPED_AS } from '../../shared/owner-commands.ts';

const GROUPS: Record<string, string> = {
  key: 'Look after your signing key.',
  ledger: 'Read the ledger, and prove what is in it. "sovereign verify" checks it.',
  city: 'Look after your City Key, the signed record of the pages that your agent has walked.',
};

/** Returns the program to run, and its arguments. */
export function nameAsTyped(swordsman: Command, args: string[]): [Command, string[]] {
  const typed = process.env[TYPED_AS];
  delete process.env[TYPED_AS];
  if (!typed) return [swordsman, args];
  const [first = '', second] = typed.split(' ');
  // Anyone can set the variable, so it must not turn one command into another.
  const [spelling, meant] = ownerCommandIn(typed.split(' ')) ?? [];
  if (second !== undefined && (spelling !== typed || meant !== args[0])) return [swordsman, args];
  const group = GROUPS[first];
  const program = createProgram(group ? `sovereign ${first}` : 'sovereign', group ?? '');
  const spellings = Object.entries({ ...OWNER_COMMANDS, verify: 'verify' });
  for (const [words, name] of spellings.filter(([words]) => words.split(' ')[0] === first)) {
    const command = swordsman.commands.find((known) => known.name() === name);
    if (command) program.addCommand(command.name(words.split(' ').at(-1) ?? name).helpGroup('Commands:'));
  }
  return [program, second ? [second, ...args.slice(1)] : args];
}
