import { createProgram, groupCommands, runProgram } from '../shared/host/command.ts';
import { registerServe } from './swordsman/serve.ts';

const program = createProgram(
  'swordsman',
  'Holds the key, and signs what it has re-derived. With no command, it serves MCP on stdio.',
);
registerServe(program);

// A client waits while this program starts, so serving does without the owner's commands.
const args = process.argv.slice(2);
const takesValue = (word: string): boolean => program.options.some(({ long, required }) => required && long === word);
const serves = args[0] === 'serve' || args.every((word, at) => at % 2 === 1 || takesValue(word));
if (!serves) (await import('./swordsman/owner-commands.ts')).registerOwnerCommands(program);

groupCommands(program, {
  'See what your agents did': ['sessions', 'calls', 'show', 'share', 'forget'],
  'Decide what they may do': ['policy', 'approve', 'deny'],
  'Keep your signing key': ['init', 'status', 'passphrase', 'serve', 'export', 'restore', 'recovery', 'rotate', 'keys'],
  'Check and prove the ledger': ['log', 'verify', 'checkpoint', 'prove', 'report', 'import', 'repair'],
  'Keep your City Key, the record of pages walked': ['adopt', 'salt'],
});
program.addHelpText('after', '\nTo set up a client, or to see how things stand, run "sovereign".');

await runProgram(program);
