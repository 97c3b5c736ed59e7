// export and restore.
import fs from 'node:fs';
import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { askNewSecret } from '../../shared/host/secret-input.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { checkVacant } from '../../swordsman/keystore/init.ts';
import { rebuildPublicStore } from '../../swordsman/owner/actions.ts';
import {
  entries,
  ownGate,
  ownHost,
  PASSPHRASE_FLAG,
  type PassphraseFlag,
  passphraseFrom,
  withProgress,
} from './owner.ts';

type Flags = JsonFlag & PassphraseFlag;

const OWN_PASSPHRASE = 'The seed inside is still encrypted, under its own passphrase.';

async function exportTo(written: string, flags: Flags): Promise<void> {
  const { checkNewFile, exportKeystore } = await import('../../swordsman/keystore/backup.ts');
  const [gate, file] = [ownGate(), absolutePath(written)];
  const { did, encrypted } = gate.keystore.identity();
  checkNewFile(file);
  const passphrase = await passphraseFrom(flags.passphraseFile, 'Passphrase for the backup', askNewSecret)();
  const ledgerLength = await withProgress((onEntry) => exportKeystore(gate, file, passphrase, onEntry));
  report(flags, { ok: true, file, did, ledgerLength }, () => {
    sayOutcome(true, 'The identity, policy and ledger are in one encrypted file.');
    sayFields({ file, did, ledger: entries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
  });
}

async function restore(written: string, flags: Flags): Promise<void> {
  const { restoreKeystore } = await import('../../swordsman/keystore/backup.ts');
  const [{ keystore }, file] = [ownGate(), absolutePath(written)];
  checkVacant(keystore.files);
  fs.accessSync(file, fs.constants.R_OK);
  const passphrase = await passphraseFrom(flags.passphraseFile, 'Passphrase of the backup')();
  const ledgerLength = await withProgress((onEntry) => restoreKeystore(keystore.files, file, passphrase, onEntry));
  const fault = await rebuildPublicStore(ownGate(), ownHost());
  if (fault) note(`The public store is not rebuilt yet. ${fault}`);
  const { did, encrypted } = keystore.identity();
  report(flags, { ok: true, keystore: keystore.files.folder, did, ledgerLength }, (restored) => {
    sayOutcome(true, 'The keystore is restored, and every entry verifies.');
    sayFields({ keystore: restored.keystore, did, ledger: entries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
    say('Sign from one copy only. "swordsman verify --checkpoint FILE" shows whether this one is behind.');
  });
}

export function registerBackup(program: Command): void {
  program
    .command('export')
    .description('write the identity, policy and ledger to one encrypted file')
    .argument('<FILE>')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(exportTo);
  program
    .command('restore')
    .description('make the keystore from such a file')
    .argument('<FILE>')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(restore);
}
