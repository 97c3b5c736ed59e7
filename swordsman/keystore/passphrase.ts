// Encryption under a passphrase, in the age format (https://age-encryption.org/v1): scrypt, then ChaCha20-Poly1305.
// An owner can therefore open their seed or backup with the stock `age` tool, without us.
import { armor, Decrypter, Encrypter } from 'age-encryption';
import { CodedError } from '../../shared/errors.ts';

/** Normalises the passphrase, because keyboards encode an accented letter in different ways that look the same. */
const normal = (passphrase: string): string => passphrase.normalize('NFC');

export function encrypter(passphrase: string): Encrypter {
  const age = new Encrypter();
  age.setPassphrase(normal(passphrase));
  return age;
}

export function decrypter(passphrase: string): Decrypter {
  const age = new Decrypter();
  age.addPassphrase(normal(passphrase));
  return age;
}

export function wrongPassphrase(what: string): CodedError {
  return new CodedError('bad_passphrase', `The passphrase does not open ${what}, or the file is damaged. Try again.`);
}

export async function encryptSeed(seedHex: string, passphrase: string): Promise<string> {
  return armor.encode(await encrypter(passphrase).encrypt(seedHex));
}

export async function decryptSeed(armored: string, passphrase: string, what = 'the seed'): Promise<string> {
  try {
    return await decrypter(passphrase).decrypt(armor.decode(armored), 'text');
  } catch {
    throw wrongPassphrase(what);
  }
}
