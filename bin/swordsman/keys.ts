// recovery, rotate and keys.
import type { Command } from 'commander';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { type OutFlag, saveJson } from '../../shared/host/out.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { didOf } from '../../shared/signer.ts';
import { countedEntries } from '../../shared/text.ts';
import {
  listOwnKeys,
  makeOwnRecovery,
  type RecoveryOptions,
  type RotateOptions,
  rotateOwnKey,
} from '../../swordsman/owner/commands/keys.ts';
import { NO_RECOVERY } from '../../swordsman/owner/status.ts';

const KEEP = 'Move the recovery file off this machine, and keep its passphrase apart from it. Neither can be replaced.';

function noteUnrecorded(unrecorded: string | undefined): void {
  if (unrecorded) note(`The change is made, and the next signing will enter it in the ledger. ${unrecorded}`);
}

async function recovery(flags: JsonFlag & RecoveryOptions): Promise<void> {
  const { unrecorded, ...result } = await makeOwnRecovery(flags);
  noteUnrecorded(unrecorded);
  report(flags, { ok: true, ...result }, ({ did, file }) => {
    sayOutcome(true, 'The identity has a recovery key. Only that key can replace the signing key.');
    sayFields({ did, 'recovery file': file });
    say(KEEP);
    say(
      'Keep a backup too ("sovereign key export FILE"), and give the file from "sovereign key history --out FILE" to those who verify you.',
    );
  });
}

async function rotate(flags: JsonFlag & RotateOptions): Promise<void> {
  const { unrecorded, encrypted, ...result } = await rotateOwnKey(flags);
  noteUnrecorded(unrecorded);
  report(flags, { ok: true, ...result }, ({ did, key, endedAt, stolen, file, verifierKey }) => {
    sayOutcome(true, `A new key signs from now on. The old one ${stolen ? 'is marked stolen' : 'is retired'}.`);
    sayFields({
      did: `${did} (unchanged)`,
      'new key': key,
      'old key ended': `after ${countedEntries(endedAt)}`,
      'recovery file': file,
      'for witnesses': verifierKey,
    });
    say(KEEP);
    say(`Destroy ${flags.recovery}, which is used up, and make a new backup with "sovereign key export FILE".`);
    say(
      'Give the file from "sovereign key history --out FILE" to all who verify you: one who lacks it still accepts the old key.',
    );
    say('Each witness, and each counterpart whose policy names you, needs the new key in place of the old.');
    if (stolen && encrypted)
      say('If the thief may know the seed\'s passphrase, change it with "sovereign key passphrase".');
  });
}

async function listKeys(flags: JsonFlag & OutFlag): Promise<void> {
  const { history, keys, hasRecovery } = await listOwnKeys({});
  if (flags.out !== undefined) return saveJson(flags, flags.out, history);
  report(flags, history, ({ did }) => {
    sayFields({ did });
    for (const [index, { publicKeyHex, endedAt, stolen }] of keys.entries()) {
      const state =
        endedAt === undefined
          ? 'signs now'
          : `${stolen ? 'stolen' : 'retired'}, ended after ${countedEntries(endedAt)}`;
      say(`  ${index + 1}. ${didOf(publicKeyHex)}  ${state}`);
    }
    say(hasRecovery ? 'There is a recovery key. --json prints the signed history, for verifiers.' : NO_RECOVERY);
  });
}

function withKeyFlags(command: Command): Command {
  return command
    .requiredOption('--out <FILE>', 'the new recovery file; the guard protects a name that ends in .recovery')
    .option('--passphrase-file <FILE>', 'read the recovery passphrase from its first line')
    .option(
      '--seed-passphrase-file <FILE>',
      "read the private key's passphrase from its first line, if it has a different one",
    )
    .option(...JSON_FLAG);
}

export function registerKeys(program: Command): void {
  withKeyFlags(program.command('recovery'))
    .description('make a recovery file, with which you can replace your key if it is stolen')
    .action(recovery);
  withKeyFlags(program.command('rotate'))
    .description('replace your key, and keep your did and your records')
    .requiredOption('--recovery <FILE>', 'the recovery file')
    .option('--stolen', 'someone else may hold the old key, so its records need a proof from now on')
    .action(rotate);
  program
    .command('keys')
    .description('list the keys that you have used; --out saves the list for whoever checks your records')
    .option('--out <FILE>', 'write the signed history to this new file')
    .option(...JSON_FLAG)
    .action(listKeys);
}
