// The commands that make the keystore, report on it, and change its passphrase or its head key.

import * as z from 'zod';
import { readDocument } from '../../../shared/arguments/document.ts';
import { keyIn } from '../../../shared/arguments/key.ts';
import { CodedError } from '../../../shared/errors.ts';
import { readInputDocument } from '../../../shared/host/input.ts';
import { askNewSecret, askSecret } from '../../../shared/host/secret-input.ts';
import { readSettings } from '../../../shared/host/settings.ts';
import { usualSocket } from '../../../shared/host/socket.ts';
import { asCaller } from '../../../shared/host/sudo.ts';
import { ownService, serviceAt } from '../../../shared/host/system.ts';
import { changePassphrase, checkVacant, initKeystore } from '../../keystore/init.ts';
import type { Identity } from '../../keystore/keystore.ts';
import { keyPolicy } from '../../kinds/key/kind.ts';
import type { Adoption, SignedKey } from '../../kinds/key/sign.ts';
import { KINDS } from '../../kinds/registry.ts';
import { adoptKey, saltKey } from '../actions.ts';
import { ownGate, type PassphraseFlag, passphraseFrom, unlockedGate } from '../open.ts';
import { operation } from '../operation.ts';
import { readStatus, type Status } from '../status.ts';

export interface InitOptions extends PassphraseFlag {
  /** In hex, or `-` to ask for it. */
  seed?: string;
  /** The file of the owner's AgentCard. */
  card?: string;
  encrypt?: boolean;
  salt?: boolean;
}

export async function makeIdentity(
  options: InitOptions,
): Promise<{ keystore: string; identity: Identity; policyFile: string }> {
  const { seed, card, encrypt, salt, passphraseFile } = options;
  if (ownService()) throw new CodedError('identity_exists', 'You have a key already, in a system install.');
  const { keystore } = ownGate();
  checkVacant(keystore.files);
  await initKeystore(keystore.files, KINDS, {
    salt,
    seed: seed === '-' ? await askSecret('Seed (64 hex digits)') : seed,
    card: card === undefined ? undefined : ((await readInputDocument(card)).value ?? null),
    passphrase: encrypt ? passphraseFrom(passphraseFile, 'New passphrase', askNewSecret) : undefined,
  });
  return { keystore: keystore.files.folder, identity: keystore.identity(), policyFile: keystore.files.policy };
}

export interface OwnStatus {
  status: Status;
  /** How many key signatures the policy allows a minute, if it could be read. */
  keyRate: number | undefined;
  /** Where the hook looks for an unlocked Swordsman. It is given only if the seed is locked. */
  unlockAt: string | undefined;
}

export const keystoreStatus = operation('status', z.object({}), (_, { gate }) => readStatus(gate, readSettings()));

export async function readOwnStatus(): Promise<OwnStatus> {
  const settings = readSettings();
  const status = await keystoreStatus({});
  return {
    status,
    keyRate: status.policy && keyPolicy.of(status.policy).maxSignaturesPerMinute,
    unlockAt: status.locked && usualSocket(settings.home),
  };
}

/** `given` is a JSON file, a sigil, or `-` for standard input. The result leaves out the key, which names every walk. */
export async function adoptOwnKey(given: string, options: PassphraseFlag): Promise<Omit<Adoption, 'key'>> {
  const document =
    given === '-' ? await readInputDocument('-') : asCaller(() => readDocument(given, 'KEY', { privateFolders: [] }));
  const key = keyIn(document, 'KEY');
  const { key: _, ...adoption } = await adoptKey(await unlockedGate(options), key);
  return adoption;
}

export async function saltOwnKey(options: PassphraseFlag): Promise<Omit<SignedKey, 'key'>> {
  const { key: _, ...signed } = await saltKey(await unlockedGate(options));
  return signed;
}

export interface PassphraseOptions extends PassphraseFlag {
  newPassphraseFile?: string;
  remove?: boolean;
}

const NO_PASSPHRASE_IN_A_SERVICE = new CodedError(
  'bad_usage',
  "A system install's service starts with nobody there to type a passphrase, so its seed has none. Encrypt the disk instead.",
);

export async function changeOwnPassphrase(options: PassphraseOptions): Promise<{ encrypted: boolean }> {
  const { passphraseFile, newPassphraseFile, remove } = options;
  const { keystore } = ownGate();
  if (serviceAt(readSettings().home)) throw NO_PASSPHRASE_IN_A_SERVICE;
  const next = remove ? undefined : passphraseFrom(newPassphraseFile, 'New passphrase', askNewSecret);
  await changePassphrase(keystore.files, passphraseFrom(passphraseFile, 'Present passphrase'), next);
  return { encrypted: !remove };
}
