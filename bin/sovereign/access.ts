import type { Command } from 'commander';
import { JSON_FLAG, PASSPHRASE_FLAG } from '../../shared/host/command.ts';

/** The flags of a command that needs the saved files, and so runs `swordsman` as its owner. */
export const withAccess = (command: Command): Command =>
  command
    .option('--via <COMMAND>', 'only if you gave your key to another user by hand: how to run "swordsman" as them')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG);
