import type { Command } from 'commander';
import { JSON_FLAG } from '../../shared/host/command.ts';
import { verifyDocumentFile, withDocumentFlags, withSignerFlags } from '../verify/document.ts';

export function registerVerify(program: Command): void {
  const command = program
    .command('verify')
    .description(
      'check a sealed sigil, citation, record, receipt, card, checkpoint, proof or report, and say what was signed',
    )
    .argument('<FILE>', 'or - for standard input');
  withDocumentFlags(withSignerFlags(command))
    .option(...JSON_FLAG)
    .action(verifyDocumentFile);
}
