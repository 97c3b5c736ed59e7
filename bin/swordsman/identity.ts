// init, status, adopt, salt and passphrase.
import { type Command, Option } from 'commander';
import { CodedError } from '../../shared/errors.ts';
import { JSON_FLAG, type JsonFlag, PASSPHRASE_FLAG, report } from '../../shared/host/command.ts';
import { note, say, sayFields, sayOutcome } from '../../shared/host/terminal.ts';
import { counted, countedEntries } from '../../shared/text.ts';
import type { Adoption } from '../../swordsman/kinds/key/sign.ts';
import {
  adoptOwnKey,
  changeOwnPassphrase,
  type InitOptions,
  makeIdentity,
  type OwnStatus,
  type PassphraseOptions,
  readOwnStatus,
  saltOwnKey,
} from '../../swordsman/owner/commands/identity.ts';
import type { PassphraseFlag } from '../../swordsman/owner/open.ts';
import { NO_RECOVERY } from '../../swordsman/owner/status.ts';

type Flags = JsonFlag & PassphraseFlag;

async function init(flags: JsonFlag & InitOptions): Promise<void> {
  if (flags.passphraseFile && !flags.encrypt)
    throw new CodedError('bad_usage', '--passphrase-file goes with --encrypt.');
  const { policyFile, ...result } = await makeIdentity(flags);
  if (flags.seed && flags.seed !== '-')
    note('A seed given as an argument stays in your shell history. "--seed -" avoids that.');
  report(flags, { ok: true, ...result }, (made) => {
    sayOutcome(true, 'Your key is made.');
    sayFields({ did: made.identity.did, keystore: made.keystore, policy: policyFile });
    say('Give the did to whoever will check your signatures. Back up the key with "sovereign key export FILE".');
  });
}

function headlineOf({ status: { error, locked, readOnly }, unlockAt }: OwnStatus): string {
  if (error) return error;
  if (readOnly) return 'The keystore is sound. It is read-only from here, as in a sandbox, so signing was not tried.';
  if (!locked) return 'The Swordsman is ready.';
  return `The keystore is sound, and its seed is locked. "swordsman serve --socket ${unlockAt}" unlocks it.`;
}

function seedWords({ keyHolder, identity }: OwnStatus['status']): string {
  if (keyHolder) return `held by the system user ${keyHolder}, so no script of yours can read it`;
  if (identity.encrypted) return 'encrypted (clients reach it through "swordsman serve --socket PATH")';
  return 'not encrypted ("sovereign key passphrase" encrypts it)';
}

function sayStatus(own: OwnStatus): void {
  const { status, keyRate } = own;
  const { ok, identity, keystore, ledgerLength, head, headKeyHeld, bake, setAside, warning } = status;
  sayOutcome(ok, headlineOf(own));
  sayFields({
    did: status.did,
    'signing key': identity.did === status.did ? null : identity.did,
    'public key': identity.publicKeyHex,
    // Only walks use the participant's id and the rate, so a person who has signed none is spared them.
    participant: head && identity.participantId,
    name: identity.card?.displayName,
    keystore,
    seed: seedWords(status),
    socket: status.socket,
    ledger: ledgerLength === undefined ? null : countedEntries(ledgerLength),
    'head key': head && `${head.kappa}, ${counted(head.walks ?? 0, 'walk')}, signed ${head.at}`,
    rate: !head || keyRate === undefined ? null : `${counted(keyRate, 'key signature')} a minute`,
    witnesses:
      status.witnesses
        ?.map(({ name, at }) => `${name} (${at ? `last shown ${at}` : 'shown nothing yet'})`)
        .join(', ') || null,
    bake: head && `${bake} (unless a client's entry names another)`,
    'set aside': setAside.join(', ') || null,
  });
  if (headKeyHeld === false) say('The keystore has no copy of the head key. "sovereign city adopt KEY" supplies it.');
  if (warning) say(warning);
  if (!status.recovery) say(NO_RECOVERY);
  for (const { name, notice } of status.witnesses ?? []) if (notice) say(`The witness ${name} is behind. ${notice}`);
}

async function showStatus(flags: JsonFlag): Promise<void> {
  const own = await readOwnStatus();
  report(flags, own.status, () => sayStatus(own));
}

const ADOPTED: Record<Adoption['outcome'], string> = {
  signed: 'The key is signed, as your own act, and is now the head.',
  supplied: 'That is the key that was last signed. The keystore now holds it.',
  unchanged: 'That key is the head already.',
};

async function adopt(given: string, flags: Flags): Promise<void> {
  report(flags, await adoptOwnKey(given, flags), ({ outcome, vta, ledgerLength }) => {
    sayOutcome(true, ADOPTED[outcome]);
    sayFields({ kappa: vta.kappa, walks: vta.walks, ledger: countedEntries(ledgerLength) });
  });
}

async function salt(flags: Flags): Promise<void> {
  report(flags, { ok: true, ...(await saltOwnKey(flags)) }, ({ vta, ledgerLength }) => {
    sayOutcome(true, 'The head key has a new random salt, which later keys inherit.');
    sayFields({ kappa: vta.kappa, walks: vta.walks, ledger: countedEntries(ledgerLength) });
    if (vta.prior)
      say('Earlier records are as guessable as they were, and this one names the last of them as its prior.');
    say('Whoever gets the key or its sigil learns the salt, along with every walk.');
  });
}

async function passphrase(flags: JsonFlag & PassphraseOptions): Promise<void> {
  report(flags, { ok: true, ...(await changeOwnPassphrase(flags)) }, ({ encrypted }) => {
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
    .description('make your key, or import one that you have')
    .option('--seed <HEX|->', 'import this Ed25519 private key (its seed); - asks for it')
    .option('--card <FILE>', 'your AgentCard, which this seed must have signed')
    .option('--salt', 'salt your first City Key, so that nobody can guess its walks from its hash')
    .option('--encrypt', 'encrypt the private key with a passphrase')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(init);
  program
    .command('status')
    .description("show your key's public name (its did), and whether it can sign")
    .option(...JSON_FLAG)
    .action(showStatus);
  program
    .command('adopt')
    .description('sign a City Key that you made or edited, and continue your walks from it')
    .argument('<KEY>', 'a JSON file, a sigil, or - for standard input')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(adopt);
  program
    .command('salt')
    .description('give your City Key a new salt, so that nobody can guess its walks from later hashes')
    .option(...PASSPHRASE_FLAG)
    .option(...JSON_FLAG)
    .action(salt);
  program
    .command('passphrase')
    .description('encrypt your private key, or change its passphrase')
    .option(...PASSPHRASE_FLAG)
    .option('--new-passphrase-file <FILE>', 'read the new passphrase from its first line')
    .addOption(new Option('--remove', 'store the private key unencrypted').conflicts('newPassphraseFile'))
    .option(...JSON_FLAG)
    .action(passphrase);
}
