import type { Rules } from './rule.ts';

export const GUARD = {
  'keystore.access': {
    action: 'deny',
    fixed: true,
    reason: "This reaches the Swordsman's keystore or another private folder, directly or through a folder above it.",
    safer: 'Name a narrower folder. For the state of the keystore, run sovereign key status.',
  },
  'keystore.owner-command': {
    action: 'deny',
    fixed: true,
    reason: 'Only the owner may run this command, in their own terminal.',
    safer: 'An agent may run sovereign verify, sovereign key status and sovereign ledger log.',
  },
  'client.hook-off': {
    action: 'ask',
    reason: "This switches off an agent's hooks, or starts an agent without them.",
    safer: 'Start the agent with its usual settings.',
  },
  'shell.unparsed': {
    action: 'ask',
    reason: 'Part of this is not valid bash, so what it would do is not known.',
    safer: 'Check the quotes and brackets.',
  },
  'shell.unresolved': {
    action: 'ask',
    reason: 'The program or script to run is not known until the command runs.',
    safer: 'Write the command out.',
  },
  'shell.encoded': {
    action: 'ask',
    reason: 'This runs encoded text, which nobody can read first.',
    safer: 'Decode it to a file, and read that.',
  },
  'shell.too-large': {
    action: 'ask',
    fixed: true,
    reason: 'The command is over the limit of 262,144 characters, and was not read.',
    safer: 'Split it, or write the data to a file first.',
  },
  'shell.too-complex': {
    action: 'ask',
    fixed: true,
    reason: 'The command nests or expands too far to be followed to its end.',
    safer: 'Split it into simpler commands.',
  },
  'unknown.destructive': {
    action: 'ask',
    reason: 'The name, subcommand or flags of this program or script say that it destroys something.',
    safer: 'Use its dry run, if it has one.',
  },
} satisfies Rules;
