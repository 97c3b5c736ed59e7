// The hidden commands that `sovereign` talks to for the saved files.
import type { Command } from 'commander';
import { PASSPHRASE_FLAG, wholeNumber } from '../../shared/host/command.ts';
import { changesDialogue } from '../../swordsman/owner/commands/changes.ts';
import { commitsDialogue } from '../../swordsman/owner/commands/commits.ts';
import { holdDialogue } from '../../swordsman/owner/commands/dialogue.ts';
import { printLines } from './print.ts';

export function registerDialogues(program: Command): void {
  const dialogues = [
    [changesDialogue, 'give "sovereign diff", "undo" and "redo" the saved files, and enter an undo in the ledger'],
    [commitsDialogue, 'work out who wrote which lines for "sovereign blame", and sign that for "sovereign attest"'],
  ] as const;
  for (const [dialogue, description] of dialogues) {
    program
      .command(dialogue.id, { hidden: true })
      .description(description)
      .option('--input <FD>', 'read requests from this descriptor', wholeNumber, 0)
      .option(...PASSPHRASE_FLAG)
      .option('--json', 'print JSON, as it always does')
      .action((flags) => holdDialogue(dialogue, flags, printLines));
  }
}
