import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { createLog } from '../../shared/host/log.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { didOf, pinnedKey } from '../../shared/signer.ts';
import { counted } from '../../shared/text.ts';
import { checkImports, enterImport } from '../../swordsman/kinds/claim/import.ts';
import { publishing } from '../../swordsman/kinds/claim/publish.ts';
import { PASSPHRASE_FLAG, type PassphraseFlag, unlockedGate } from './owner.ts';

/** What publishing needs, for one of the owner's commands. */
export function ownHost(): BaseContext {
  const settings = readSettings();
  return { settings, log: createLog('swordsman', settings.logLevel) };
}

async function importFrom(file: string, flags: JsonFlag & PassphraseFlag & { signer: string }): Promise<void> {
  const host = ownHost();
  const signer = pinnedKey(flags.signer) as string;
  const receipts = checkImports((await readInputDocument(file)).value, signer);
  const gate = await unlockedGate(flags);
  let [imported, published] = [0, true];
  // The lock is taken for each receipt, so that a long file keeps no signer waiting.
  for (const receipt of receipts) {
    await gate.enter((desk) => {
      const before = desk.history.size();
      published = publishing(desk, host, () => enterImport(desk, receipt, signer)).file !== undefined;
      imported += desk.history.size() - before;
    });
  }
  const known = receipts.length - imported;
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
    .requiredOption('--signer <KEY>', 'who must have signed them: a did:key or public key')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(importFrom);
}
