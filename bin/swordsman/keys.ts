// recovery, rotate and keys.
import type { Command } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, report } from '../../shared/host/command.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { askNewSecret } from '../../shared/host/secret-input.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { note, say, sayFields, sayJson, sayOutcome } from '../../shared/host/terminal.ts';
import { didOf } from '../../shared/signer.ts';
import { historyOrEmpty } from '../../swordsman/gate/key-changes.ts';
import { takeCheckpoint } from '../../swordsman/owner/actions.ts';
import type { KeysChanged, RecoveryRequest } from '../../swordsman/owner/rotation.ts';
import { NO_RECOVERY } from '../../swordsman/owner/status.ts';
import { entries, ownGate, type PassphraseFlag, passphraseFrom } from './owner.ts';

interface Flags extends JsonFlag, PassphraseFlag {
  out: string;
  seedPassphraseFile?: string;
}

const KEEP = 'Move the recovery file off this machine, and keep its passphrase apart from it. Neither can be replaced.';

function requestFrom({ out, passphraseFile, seedPassphraseFile }: Flags): RecoveryRequest {
  if (!out) throw new CodedError('bad_usage', '--out must not be empty. Name the new recovery file.');
  return {
    out: absolutePath(out),
    newPassphrase: passphraseFrom(passphraseFile, 'Passphrase for the new recovery file', askNewSecret),
    seedPassphrase: passphraseFrom(seedPassphraseFile ?? passphraseFile, 'Passphrase of the seed'),
  };
}

function noteUnrecorded({ unrecorded }: KeysChanged): void {
  if (unrecorded) note(`The change is made, and the next signing will enter it in the ledger. ${unrecorded}`);
}

async function recovery(flags: Flags): Promise<void> {
  const { makeRecovery } = await import('../../swordsman/owner/rotation.ts');
  const request = requestFrom(flags);
  const changed = await makeRecovery(ownGate(), request);
  noteUnrecorded(changed);
  report(flags, { ok: true, did: changed.history.did, file: request.out }, ({ did, file }) => {
    sayOutcome(true, 'The identity has a recovery key. Only that key can replace the signing key.');
    sayFields({ did, 'recovery file': file });
    say(KEEP);
    say('Keep a backup too ("swordsman export FILE"), and give "swordsman keys --json" to those who verify you.');
  });
}

async function rotate(flags: Flags & { recovery: string; stolen?: boolean }): Promise<void> {
  const rotation = await import('../../swordsman/owner/rotation.ts');
  const [gate, request, stolen] = [ownGate(), requestFrom(flags), flags.stolen ?? false];
  const changed = await rotation.rotate(gate, {
    ...request,
    recovery: { file: flags.recovery, value: (await readInputDocument(flags.recovery)).value },
    passphrase: passphraseFrom(flags.passphraseFile, 'Passphrase of the recovery file'),
    stolen,
  });
  noteUnrecorded(changed);
  const { did: key, encrypted } = gate.keystore.identity();
  const endedAt = gate.keystore.keys().keys.at(-2)?.end?.size as number;
  const verifierKey = changed.unrecorded ? undefined : (await takeCheckpoint(gate)).verifierKey;
  report(
    flags,
    { ok: true, did: changed.history.did, key, endedAt, stolen, file: request.out, verifierKey },
    (made) => {
      sayOutcome(true, `A new key signs from now on. The old one ${stolen ? 'is marked stolen' : 'is retired'}.`);
      sayFields({
        did: `${made.did} (unchanged)`,
        'new key': key,
        'old key ended': `after ${entries(endedAt)}`,
        'recovery file': made.file,
        'for witnesses': verifierKey,
      });
      say(KEEP);
      say(`Destroy ${flags.recovery}, which is used up, and make a new backup with "swordsman export FILE".`);
      say('Give "swordsman keys --json" to all who verify you: one who lacks it still accepts the old key.');
      say('Each witness, and each counterpart whose policy names you, needs the new key in place of the old.');
      if (stolen && encrypted)
        say('If the thief may know the seed\'s passphrase, change it with "swordsman passphrase".');
    },
  );
}

function keys(flags: JsonFlag): void {
  const known = ownGate().keystore.keys();
  const history = historyOrEmpty(known);
  if (flags.json) {
    sayJson(history);
    return;
  }
  sayFields({ did: history.did });
  for (const [index, { publicKeyHex, end, stolen }] of known.keys.entries()) {
    const state = end ? `${stolen ? 'stolen' : 'retired'}, ended after ${entries(end.size)}` : 'signs now';
    say(`  ${index + 1}. ${didOf(publicKeyHex)}  ${state}`);
  }
  say(known.keyHistory ? 'There is a recovery key. --json prints the signed history, for verifiers.' : NO_RECOVERY);
}

function withKeyFlags(command: Command): Command {
  return command
    .requiredOption('--out <FILE>', 'the new recovery file; the guard protects a name that ends in .recovery')
    .option('--passphrase-file <FILE>', 'read the recovery passphrase from its first line')
    .option('--seed-passphrase-file <FILE>', "the same for an encrypted seed's, if that is another")
    .option(...JSON_FLAG);
}

export function registerKeys(program: Command): void {
  withKeyFlags(program.command('recovery'))
    .description('make the offline key that alone can replace the signing key')
    .action(recovery);
  withKeyFlags(program.command('rotate'))
    .description('replace the signing key, keeping the identity and its history')
    .requiredOption('--recovery <FILE>', 'the recovery file')
    .option('--stolen', 'someone else may hold the old key, so its records need a proof from now on')
    .action(rotate);
  program
    .command('keys')
    .description('list the signing keys; --json prints the signed history that verifiers take')
    .option(...JSON_FLAG)
    .action(keys);
}
