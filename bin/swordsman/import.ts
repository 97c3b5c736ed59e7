import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import { type ImportOptions, importFile } from '../../swordsman/owner/commands/ledger.ts';

async function importFrom(file: string, flags: JsonFlag & ImportOptions): Promise<void> {
  const { publicStore, ...result } = await importFile(file, flags);
  report(flags, { ok: true, ...result }, ({ signer, imported, known, published }) => {
    sayOutcome(true, `Imported ${counted(imported, 'receipt')}.`);
    sayFields({ signer, 'held already': known || null, 'public store': published ? publicStore : 'not written yet' });
  });
}

export function registerImport(program: Command): void {
  program
    .command('import')
    .description("verify another signer's receipts, and add them to the ledger and the public store")
    .argument('<FILE>', 'a network or canon receipt, a saved result, or an array of those; - for standard input')
    .requiredOption('--signer <KEY>', 'insist on this signer: a did:key or public key')
    .option('--keys <FILE>', "the signer's key history, if they have changed keys")
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(importFrom);
}
