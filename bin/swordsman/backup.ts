// export and restore.
import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { countedEntries } from '../../shared/text.ts';
import { exportBackup, type Restored, restoreBackup } from '../../swordsman/owner/commands/backup.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import { whileShowing } from './print.ts';

type Flags = JsonFlag & PassphraseFlag;

const OWN_PASSPHRASE = 'The seed inside is still encrypted, under its own passphrase.';

const FRESHNESS: Record<Exclude<Restored['freshness'], 'checked'>, string> = {
  behind: 'Restore a later backup into an empty home, or give that history up with "sovereign ledger repair".',
  'awaits-witnesses': 'It signs once "sovereign witness push" has compared it with your witnesses.',
  unknown: 'Nothing shows whether this copy is the latest. "sovereign verify --checkpoint FILE" would.',
};

async function exportTo(out: string, flags: Flags): Promise<void> {
  const { encrypted, ...result } = await whileShowing((show) => exportBackup(out, flags, show));
  report(flags, { ok: true, ...result }, ({ file, did, ledgerLength }) => {
    sayOutcome(true, 'The identity, policy, ledger, recorded calls, witnesses and pins are in one encrypted file.');
    sayFields({ file, did, ledger: countedEntries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
  });
}

async function restore(file: string, flags: Flags & { checkpoint?: string }): Promise<void> {
  const restored = await whileShowing((show) => restoreBackup(file, flags, show));
  const { encrypted, storeFault, freshness, ...result } = restored;
  if (storeFault) note(`The public store is not rebuilt yet. ${storeFault}`);
  report(flags, result, ({ ok, why, signingStopped, keystore, did, ledgerLength }) => {
    const state = signingStopped ? 'but signs nothing' : 'and every entry verifies';
    sayOutcome(ok, `The keystore is restored, ${state}.${why ? ` ${why}` : ''}`);
    sayFields({ keystore, did, ledger: countedEntries(ledgerLength) });
    if (encrypted) say(OWN_PASSPHRASE);
    say('This is a move: never sign with the old copy again. Each machine needs a key of its own.');
    if (freshness !== 'checked') say(FRESHNESS[freshness]);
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
