// Makes a keystore, and changes how its seed is kept.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { soleKey } from '../../shared/formats/keys/keys.ts';
import { verifyCard } from '../../shared/formats/verifiers.ts';
import { makeFolder } from '../../shared/host/disk.ts';
import { withFile } from '../../shared/host/files.ts';
import { msToIso } from '../../shared/time.ts';
import { isNext, newChain } from '../ledger/chain.ts';
import { lineAt } from '../ledger/lines.ts';
import { identityReader, identityText, keyOf, newIdentity, seedOf } from './identity.ts';
import { type KeystoreFiles, readText, writeUnderLock } from './keystore.ts';
import { withLock } from './lock.ts';
import { defaultPolicyText, type PolicyKinds } from './policy.ts';
import { signingKey } from './signing-key.ts';

export function checkVacant({ identity, folder }: KeystoreFiles): void {
  if (!fs.lstatSync(identity, { throwIfNoEntry: false })) return;
  const message = `${folder} already holds an identity, which is never overwritten. For another, set AGENTPRIVACY_HOME.`;
  throw new CodedError('identity_exists', message);
}

/** Makes the keystore's folder private. The home keeps the usual mode, since the owner may share its other folders. */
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
  /** Whether to keep a random salt, for the keys that the Swordsman builds. */
  salt?: boolean;
  /** If given, the seed is encrypted with this passphrase. It is asked for only after the seed and card are checked. */
  passphrase?(): Promise<string>;
}

export async function initKeystore(files: KeystoreFiles, kinds: PolicyKinds, request: InitRequest): Promise<void> {
  const { seed, card, passphrase } = request;
  const seedHex = seed === undefined ? randomBytes(32).toString('hex') : parseSeed(seed);
  const { publicKeyHex } = signingKey(seedHex);
  if (card !== undefined) checkCard(card, publicKeyHex);
  const salt = request.salt ? randomBytes(32).toString('hex') : undefined;
  const text = await identityText(
    newIdentity(publicKeyHex, msToIso(Date.now()), card, salt),
    seedHex,
    await passphrase?.(),
  );
  makeKeystoreFolder(files);
  await withLock(files.folder, () => {
    checkVacant(files);
    const orphaned = orphanedLine(files);
    if (orphaned !== undefined && !isNext(newChain(), orphaned, soleKey(publicKeyHex))) throw ledgerInTheWay(files);
    if (!fs.existsSync(files.ledger)) writeUnderLock(files.ledger, '');
    if (!fs.existsSync(files.policy)) writeUnderLock(files.policy, defaultPolicyText(kinds));
    // The identity is written last, so that an interrupted init can be run again.
    writeUnderLock(files.identity, text);
  });
}

/** Encrypts the seed with a new passphrase. If `next` is not given, the seed is stored unencrypted. */
export async function changePassphrase(
  files: KeystoreFiles,
  current: () => Promise<string>,
  next?: () => Promise<string>,
): Promise<void> {
  const before = readText(files.identity);
  const { stored } = identityReader(files)();
  const seedHex = await seedOf(stored, current);
  keyOf(stored, seedHex);
  const text = await identityText(stored, seedHex, await next?.());
  await withLock(files.folder, () => {
    if (readText(files.identity) !== before)
      throw new CodedError('busy', 'identity.json changed meanwhile. Try again.');
    writeUnderLock(files.identity, text);
  });
}
