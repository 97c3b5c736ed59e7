// Makes a keystore, and changes how its seed is kept.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { verifyCard } from '../../shared/formats/city/card.ts';
import { withFile } from '../../shared/host/files.ts';
import { msToIso } from '../../shared/time.ts';
import { makeFolder, writeDurably } from '../disk.ts';
import { identityText, keyOf, newIdentity, seedOf } from '../keystore/identity.ts';
import { type Keystore, type KeystoreFiles, readText } from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import { defaultPolicyText } from '../keystore/policy.ts';
import { signingKey } from '../keystore/signing-key.ts';
import { emptyChain, isNext } from '../ledger/chain.ts';
import { lineAt } from '../ledger/lines.ts';

export function checkVacant({ identity, folder }: KeystoreFiles): void {
  if (!fs.lstatSync(identity, { throwIfNoEntry: false })) return;
  const message = `${folder} already holds an identity, which is never overwritten. For another, set AGENTPRIVACY_HOME.`;
  throw new CodedError('identity_exists', message);
}

/** Makes the private folder, in a home that keeps the usual mode: the owner may want to share its other folders. */
export function makeKeystoreFolder({ folder }: KeystoreFiles): void {
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  makeFolder(folder);
  fs.chmodSync(folder, 0o700);
}

/** The first line of a ledger that was left without its identity. */
export function orphanedLine({ ledger }: KeystoreFiles): string | undefined {
  return fs.existsSync(ledger) ? withFile(ledger, 'r', (fd) => lineAt(fd, 0)?.text) : undefined;
}

const ledgerInTheWay = ({ ledger }: KeystoreFiles): CodedError =>
  new CodedError(
    'ledger_exists',
    `${ledger} holds a history. Import its seed with "init --seed -", or move the folder away.`,
  );

function parseSeed(written: string): string {
  const seed = written.trim().toLowerCase().replace(/^0x/, '');
  if (/^[0-9a-f]{64}$/.test(seed)) return seed;
  throw new CodedError('bad_seed', 'The seed must be 64 hex digits: the 32 bytes of an Ed25519 seed. Check the copy.');
}

function checkCard(card: unknown, publicKeyHex: string): void {
  const { ok, why } = verifyCard(card);
  if (!ok) throw new CodedError('bad_card', `The card does not verify. ${why} Use the card as it was issued.`);
  if (!verifyCard(card, { signer: publicKeyHex }).ok) {
    throw new CodedError('bad_card', "The card is another key's. Import the seed that signed it, with --seed -.");
  }
}

export interface InitRequest {
  seed?: string;
  card?: unknown;
  /** If given, the seed is encrypted. It is called once the rest has been checked. */
  passphrase?(): Promise<string>;
}

export async function initKeystore(files: KeystoreFiles, { seed, card, passphrase }: InitRequest): Promise<void> {
  const seedHex = seed === undefined ? randomBytes(32).toString('hex') : parseSeed(seed);
  const { publicKeyHex } = signingKey(seedHex);
  if (card !== undefined) checkCard(card, publicKeyHex);
  const text = await identityText(newIdentity(publicKeyHex, msToIso(Date.now()), card), seedHex, await passphrase?.());
  makeKeystoreFolder(files);
  await withLock(files.folder, () => {
    checkVacant(files);
    const orphaned = orphanedLine(files);
    if (orphaned !== undefined && !isNext(emptyChain(), orphaned, publicKeyHex)) throw ledgerInTheWay(files);
    if (!fs.existsSync(files.ledger)) writeDurably(files.ledger, '');
    if (!fs.existsSync(files.policy)) writeDurably(files.policy, defaultPolicyText());
    // Last, so that an init which is cut short can be run again.
    writeDurably(files.identity, text);
  });
}

/** Encrypts the seed under a new passphrase, or with none stores it in the clear. */
export async function changePassphrase(
  keystore: Keystore,
  current: () => Promise<string>,
  next?: () => Promise<string>,
): Promise<void> {
  const { files } = keystore;
  const before = readText(files.identity);
  const { stored } = keystore.identity();
  const seedHex = await seedOf(stored, current);
  keyOf(stored, seedHex);
  const text = await identityText(stored, seedHex, await next?.());
  await withLock(files.folder, () => {
    if (readText(files.identity) !== before)
      throw new CodedError('busy', 'identity.json changed meanwhile. Try again.');
    writeDurably(files.identity, text);
  });
}
