// Holds the signing key of a running process. It rereads identity.json, so a rotation takes effect without a restart.
import { CodedError, Refusal } from '../../shared/errors.ts';
import { keyOf, type OpenIdentity, seedOf } from './identity.ts';
import type { SigningKey } from './signing-key.ts';

const LOCKED =
  'The seed is encrypted, and this Swordsman has no passphrase. The owner can run "swordsman serve --socket PATH", ' +
  'which asks for it once. The hook then finds it, and "sovereign setup --socket PATH" gives it to the clients.';

export interface KeyHolder {
  /** Refuses if the seed is locked. */
  key(opened?: OpenIdentity): SigningKey;
  checkReady(): void;
  unlock(passphrase: () => Promise<string>): Promise<void>;
  /** After a rotation, decrypts the new seed with the previous passphrase. If that fails, the seed stays locked. */
  follow(opened: OpenIdentity): Promise<void>;
}

export function keyHolder(readIdentity: () => OpenIdentity): KeyHolder {
  let unlocked: SigningKey | undefined;
  let passphrase: string | undefined;
  let following: Promise<void> | undefined;

  const holds = ({ stored }: OpenIdentity): boolean => unlocked?.publicKeyHex === stored.publicKeyHex;

  function key(opened = readIdentity()): SigningKey {
    if (unlocked && holds(opened)) return unlocked;
    const { stored } = opened;
    unlocked = stored.seedHex ? keyOf(stored, stored.seedHex) : undefined;
    if (!unlocked) throw new Refusal('locked', LOCKED);
    return unlocked;
  }

  async function unlock(ask: () => Promise<string>, { stored } = readIdentity()): Promise<void> {
    const given = stored.encryptedSeed && (await ask());
    unlocked = keyOf(stored, await seedOf(stored, async () => given as string));
    passphrase = given;
  }

  async function reopen(opened: OpenIdentity, kept: string): Promise<void> {
    try {
      await unlock(async () => kept, opened);
    } catch (error) {
      passphrase = undefined;
      if (!(error instanceof CodedError && error.code === 'bad_passphrase')) throw error;
    } finally {
      following = undefined;
    }
  }

  return {
    key,
    checkReady() {
      const opened = readIdentity();
      if (passphrase === undefined) key(opened);
    },
    unlock: async (ask) => (holds(readIdentity()) ? undefined : unlock(ask)),
    async follow(opened) {
      if (holds(opened) || passphrase === undefined) return;
      // Requests that arrive together share one run of scrypt, which takes some 300 MB.
      following ??= reopen(opened, passphrase);
      await following;
    },
  };
}
