import type { Command } from 'commander';
import { JSON_FLAG, PASSPHRASE_FLAG } from '../../shared/host/command.ts';

/** The flags of a command that needs the saved files, and so runs `swordsman` as its owner. */
export const withAccess = (command: Command): Command =>
  command
    .option('--via <COMMAND>', 'how to run "swordsman" as its own user, if that is not you')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG);
