import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { didOf, pinnedKey } from '../../shared/signer.ts';
import { counted } from '../../shared/text.ts';
import { checkImports } from '../../swordsman/kinds/claim/import.ts';
import { importReceipts } from '../../swordsman/owner/actions.ts';
import { ownHost, type PassphraseFlag, unlockedGate } from './owner.ts';

async function importFrom(file: string, flags: JsonFlag & PassphraseFlag & { signer: string }): Promise<void> {
  const host = ownHost();
  const signer = pinnedKey(flags.signer) as string;
  const receipts = checkImports((await readInputDocument(file)).value, signer);
  const { imported, known, published } = await importReceipts(await unlockedGate(flags), host, receipts, signer);
  report(flags, { ok: true, signer: didOf(signer), imported, known, published }, (result) => {
    sayOutcome(true, `Imported ${counted(imported, 'receipt')}.`);
    const store = published ? host.settings.publicStore : 'not written yet';
    sayFields({ signer: result.signer, 'held already': known || null, 'public store': store });
  });
}

export function registerImport(program: Command): void {
  program
    .command('import')
    .description("verify another signer's receipts, and add them to the ledger and the public store")
    .argument('<FILE>', 'a network or canon receipt, a saved result, or an array of those; - for standard input')
    .requiredOption('--signer <KEY>', 'insist on this signer: a did:key or public key')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(importFrom);
}
