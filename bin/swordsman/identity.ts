// init, status, adopt, salt and passphrase.
import { type Command, Option } from 'commander';
import { readDocument } from '../../shared/arguments/document.ts';
import { keyIn } from '../../shared/arguments/key.ts';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { askNewSecret, askSecret } from '../../shared/host/secret-input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { usualSocket } from '../../shared/host/socket.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted } from '../../shared/text.ts';
import { changePassphrase, checkVacant, initKeystore } from '../../swordsman/keystore/init.ts';
import { keyPolicy } from '../../swordsman/kinds/key/kind.ts';
import type { Adoption } from '../../swordsman/kinds/key/sign.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import { adoptKey, saltKey } from '../../swordsman/owner/actions.ts';
import { NO_RECOVERY, readStatus, type Status } from '../../swordsman/owner/status.ts';
import { entries, ownGate, type PassphraseFlag, passphraseFrom, unlockedGate } from './owner.ts';

type Flags = JsonFlag & PassphraseFlag;

async function init(flags: Flags & { seed?: string; card?: string; encrypt?: boolean; salt?: boolean }): Promise<void> {
  if (flags.passphraseFile && !flags.encrypt)
    throw new CodedError('bad_usage', '--passphrase-file goes with --encrypt.');
  const { keystore } = ownGate();
  checkVacant(keystore.files);
  await initKeystore(keystore.files, KINDS, {
    salt: flags.salt,
    seed: flags.seed === '-' ? await askSecret('Seed (64 hex digits)') : flags.seed,
    card: flags.card === undefined ? undefined : ((await readInputDocument(flags.card)).value ?? null),
    passphrase: flags.encrypt ? passphraseFrom(flags.passphraseFile, 'New passphrase', askNewSecret) : undefined,
  });
  if (flags.seed && flags.seed !== '-')
    note('A seed given as an argument stays in your shell history. "--seed -" avoids that.');
  report(flags, { ok: true, keystore: keystore.files.folder, identity: keystore.identity() }, (made) => {
    sayOutcome(true, 'The Swordsman has an identity.');
    sayFields({ did: made.identity.did, keystore: made.keystore, policy: keystore.files.policy });
    say('Give the did to those who will verify you. Back up the key and its history with "swordsman export FILE".');
  });
}

function headlineOf({ error, locked, readOnly }: Status): string {
  if (error) return error;
  if (readOnly) return 'The keystore is sound. It is read-only from here, as in a sandbox, so signing was not tried.';
  if (!locked) return 'The Swordsman is ready.';
  return `The keystore is sound, and its seed is locked. "swordsman serve --socket ${usualSocket(readSettings().home)}" unlocks it.`;
}

function sayStatus(status: Status): void {
  const { ok, identity, keystore, ledgerLength, head, headKeyHeld, policy, bake, setAside, warning } = status;
  sayOutcome(ok, headlineOf(status));
  sayFields({
    did: status.did,
    'signing key': identity.did === status.did ? null : identity.did,
    'public key': identity.publicKeyHex,
    participant: identity.participantId,
    name: identity.card?.displayName,
    keystore,
    seed: identity.encrypted
      ? 'encrypted (clients reach it through "swordsman serve --socket PATH")'
      : 'not encrypted ("swordsman passphrase" encrypts it)',
    socket: status.socket,
    ledger: ledgerLength === undefined ? null : entries(ledgerLength),
    'head key': head && `${head.kappa}, ${counted(head.walks ?? 0, 'walk')}, signed ${head.at}`,
    rate: policy && `${counted(keyPolicy.of(policy).maxSignaturesPerMinute, 'key signature')} a minute`,
    witnesses:
      status.witnesses
        ?.map(({ name, at }) => `${name} (${at ? `last shown ${at}` : 'shown nothing yet'})`)
        .join(', ') || null,
    bake: `${bake} (unless a client's entry names another)`,
    'set aside': setAside.join(', ') || null,
  });
  if (headKeyHeld === false) say('The keystore has no copy of the head key. "swordsman adopt KEY" supplies it.');
  if (warning) say(warning);
  if (!status.recovery) say(NO_RECOVERY);
  for (const { name, notice } of status.witnesses ?? []) if (notice) say(`The witness ${name} is behind. ${notice}`);
}

const ADOPTED: Record<Adoption['outcome'], string> = {
  signed: 'The key is signed, as your own act, and is now the head.',
  supplied: 'That is the key that was last signed. The keystore now holds it.',
  unchanged: 'That key is the head already.',
};

async function adopt(given: string, flags: Flags): Promise<void> {
  const key = keyIn(
    given === '-' ? await readInputDocument('-') : readDocument(given, 'KEY', { privateFolders: [] }),
    'KEY',
  );
  const { key: _, ...adoption } = await adoptKey(await unlockedGate(flags), key);
  report(flags, adoption, ({ outcome, vta, ledgerLength }) => {
    sayOutcome(true, ADOPTED[outcome]);
    sayFields({ kappa: vta.kappa, walks: vta.walks, ledger: entries(ledgerLength) });
  });
}

async function salt(flags: Flags): Promise<void> {
  const { key: _, ...signed } = await saltKey(await unlockedGate(flags));
  report(flags, { ok: true, ...signed }, ({ vta, ledgerLength }) => {
    sayOutcome(true, 'The head key has a new random salt, which later keys inherit.');
    sayFields({ kappa: vta.kappa, walks: vta.walks, ledger: entries(ledgerLength) });
    if (vta.prior)
      say('Earlier records are as guessable as they were, and this one names the last of them as its prior.');
    say('Whoever gets the key or its sigil learns the salt, along with every walk.');
  });
}

async function passphrase(flags: Flags & { newPassphraseFile?: string; remove?: boolean }): Promise<void> {
  const next = flags.remove ? undefined : passphraseFrom(flags.newPassphraseFile, 'New passphrase', askNewSecret);
  await changePassphrase(ownGate().keystore.files, passphraseFrom(flags.passphraseFile, 'Present passphrase'), next);
  report(flags, { ok: true, encrypted: !flags.remove }, ({ encrypted }) => {
    sayOutcome(
      true,
      encrypted ? 'The seed is encrypted under the new passphrase.' : 'The seed is no longer encrypted.',
    );
    if (encrypted) say('Clients now reach it through "swordsman serve --socket PATH". Earlier backups are unchanged.');
  });
}

export function registerIdentity(program: Command): void {
  program
    .command('init')
    .description('make the keystore, with a new or an imported seed')
    .option('--seed <HEX|->', 'import this Ed25519 seed; - asks for it')
    .option('--card <FILE>', 'your AgentCard, which this seed must have signed')
    .option('--salt', 'salt the first key that the Swordsman builds, so that its record gives no walk away')
    .option('--encrypt', 'keep the seed under a passphrase')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(init);
  program
    .command('status')
    .description('show the identity, the head key and whether the Swordsman can sign')
    .option(...JSON_FLAG)
    .action(async (flags: JsonFlag) => report(flags, await readStatus(ownGate(), readSettings()), sayStatus));
  program
    .command('adopt')
    .description('make a key of your own the head: imported, edited or new')
    .argument('<KEY>', 'a JSON file, a sigil, or - for standard input')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(adopt);
  program
    .command('salt')
    .description('give the head key a new random salt, so that later records give no walk away')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(salt);
  program
    .command('passphrase')
    .description('encrypt the seed, or change its passphrase')
    .option(...PASSPHRASE_FLAG)
    .option('--new-passphrase-file <FILE>', 'read the new passphrase from its first line')
    .addOption(new Option('--remove', 'store the seed unencrypted').conflicts('newPassphraseFile'))
    .option(...JSON_FLAG)
    .action(passphrase);
}
