// export and restore.

import fs from 'node:fs';
import type { Command } from 'commander';
import type { Keys } from '../../shared/formats/keys/keys.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { checkNewFile } from '../../shared/host/disk.ts';
import { askNewSecret } from '../../shared/host/secret-input.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { readWitnesses } from '../../shared/host/witness-files.ts';
import { historyOrEmpty } from '../../swordsman/gate/key-changes.ts';
import { checkVacant } from '../../swordsman/keystore/init.ts';
import { ownCheckpoint } from '../../swordsman/kinds/checkpoint.ts';
import { rebuildPublicStore } from '../../swordsman/owner/actions.ts';
import { checkpointIn } from './ledger.ts';
import { entries, ownGate, ownHost, type PassphraseFlag, passphraseFrom, withProgress } from './owner.ts';

type Flags = JsonFlag & PassphraseFlag;

const OWN_PASSPHRASE = 'The seed inside is still encrypted, under its own passphrase.';

async function exportTo(written: string, flags: Flags): Promise<void> {
  const { exportKeystore } = await import('../../swordsman/keystore/backup.ts');
  const [gate, file] = [ownGate(), absolutePath(written)];
  const [{ did }, { encrypted }] = [historyOrEmpty(gate.keystore.keys()), gate.keystore.identity()];
  checkNewFile(file);
  const passphrase = await passphraseFrom(flags.passphraseFile, 'Passphrase for the backup', askNewSecret)();
  const ledgerLength = await withProgress(
    (onEntry) => exportKeystore(gate, file, passphrase, onEntry),
    'Writing the backup',
  );
  report(flags, { ok: true, file, did, ledgerLength }, () => {
    sayOutcome(true, 'The identity, policy, ledger, recorded calls, witnesses and pins are in one encrypted file.');
    sayFields({ file, did, ledger: entries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
  });
}

async function restore(written: string, flags: Flags & { checkpoint?: string }): Promise<void> {
  const { restoreKeystore } = await import('../../swordsman/keystore/backup.ts');
  const [{ keystore }, file] = [ownGate(), absolutePath(written)];
  checkVacant(keystore.files);
  fs.accessSync(file, fs.constants.R_OK);
  const kept = await checkpointIn(flags.checkpoint);
  const passphrase = await passphraseFrom(flags.passphraseFile, 'Passphrase of the backup')();
  const checkpoint = kept === undefined ? undefined : (keys: Keys) => ownCheckpoint(kept, keys);
  const { entries: ledgerLength, mismatch } = await withProgress(
    (onEntry) => restoreKeystore(keystore.files, file, passphrase, { checkpoint, onEntry }),
    'Reading the backup',
  );
  const fault = await rebuildPublicStore(ownGate(), ownHost());
  if (fault) note(`The public store is not rebuilt yet. ${fault}`);
  const [{ did }, { encrypted }] = [historyOrEmpty(keystore.keys()), keystore.identity()];
  const { code, why, signingStopped } = mismatch ?? {};
  const result = { ok: !mismatch, code, why, signingStopped, keystore: keystore.files.folder, did, ledgerLength };
  report(flags, result, (restored) => {
    const state = signingStopped ? 'but signs nothing' : 'and every entry verifies';
    sayOutcome(!mismatch, `The keystore is restored, ${state}.${why ? ` ${why}` : ''}`);
    sayFields({ keystore: restored.keystore, did, ledger: entries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
    say('This is a move: never sign with the old copy again. Each machine needs a key of its own.');
    if (signingStopped)
      say('Restore a later backup into an empty home, or give that history up with "swordsman repair".');
    else if (readWitnesses(restored.keystore).length > 0)
      say('It signs once "sovereign witness push" has compared it with your witnesses.');
    else if (kept === undefined || mismatch)
      say('Nothing shows whether this copy is the latest. "swordsman verify --checkpoint FILE" would.');
  });
}

export function registerBackup(program: Command): void {
  program
    .command('export')
    .description('write the keystore to one encrypted file')
    .argument('<FILE>')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(exportTo);
  program
    .command('restore')
    .description('move the keystore here from a file that export wrote')
    .argument('<FILE>')
    .option('--checkpoint <FILE>', 'sign nothing unless the copy extends this checkpoint')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(restore);
}
