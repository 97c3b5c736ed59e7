// Moves a keystore, with its exports and public store, from one user's home to another's. Only root can run this.
//
// A keystore can sign only while it has an identity.json. The side that must not sign has `identity.json.moving`
// instead, so a move may be killed at any point without losing the key or leaving two keystores that can sign.
// 1. The destination gets an empty `identity.json.moving`, which marks it as an unfinished copy.
// 2. The files are copied and compared, and then the identity is written into that marker.
// 3. The source's identity.json is renamed to `identity.json.moving`. Both sides are complete, and neither can sign.
// 4. The destination's marker is renamed to identity.json.
// `removeLeftovers` later deletes what is left at the source.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { asUser, become, ROOT } from '../../shared/host/as-user.ts';
import { below, copyTree, FOR_EVERYONE, type Place } from '../../shared/host/copy-tree.ts';
import { makeFolder, moveDurably, syncFolder, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent, readNamedFile } from '../../shared/host/files.ts';
import { objectIn, tryJson } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';
import { identityText, keyOf, parseIdentity, seedOf } from './identity.ts';
import { makeKeystoreFolder } from './init.ts';
import { keystoreFiles } from './keystore.ts';
import { withLock } from './lock.ts';

const [LIVE, MOVING] = ['identity.json', 'identity.json.moving'];
/**
 * These are not copied: the identity moves separately, its drafts hold the seed, and `lock` and `run` are temporary.
 */
const LEFT_OUT = [LIVE, MOVING, `${LIVE}.draft`, `${MOVING}.draft`, 'lock', 'run'];

const keystoreIn = (home: Place): Place => below(home, 'swordsman');
const fileIn = (home: Place, name: string): string => path.join(keystoreIn(home).path, name);

/** Undefined if there is no such file. */
const sizeOf = (home: Place, name: string): number | undefined =>
  asUser(home.user, () => fs.statSync(fileIn(home, name), { throwIfNoEntry: false })?.size);

const has = (home: Place, name: string): boolean =>
  asUser(home.user, () => fs.lstatSync(fileIn(home, name), { throwIfNoEntry: false }) !== undefined);

const read = (home: Place, name: string): string =>
  asUser(home.user, () => bytesToText(readNamedFile(fileIn(home, name), fileIn(home, name), [])));

const rename = (home: Place, from: string, to: string): void =>
  asUser(home.user, () => moveDurably(fileIn(home, from), fileIn(home, to)));

/** Refuses if the home has a ledger but no identity. That ledger must not be overwritten or deleted. */
function checkNoOrphan(home: Place): void {
  if (has(home, MOVING) || !sizeOf(home, 'ledger.jsonl')) return;
  throw new CodedError('ledger_exists', `${keystoreIn(home).path} holds a history with no key. Move that folder away.`);
}

/** Truncates the file instead of only unlinking it, so that the seed also leaves any hard link or symlink target. */
function eraseIdentity(file: string): void {
  const real = ifPresent(() => fs.realpathSync(file));
  if (!real) return;
  fs.chmodSync(real, 0o600);
  fs.truncateSync(real);
  if (!fs.lstatSync(file).isSymbolicLink()) return;
  writeAtomically(file, '');
  for (const copy of [real, `${real}.draft`]) fs.rmSync(copy, { force: true });
}

/** Deletes all but the `.moving` marker, so that an interrupted deletion cannot be mistaken for a real keystore. */
function emptyKeystore(home: Place): void {
  asUser(home.user, () => {
    eraseIdentity(fileIn(home, MOVING));
    for (const name of fs.readdirSync(keystoreIn(home).path)) {
      if (name !== MOVING) fs.rmSync(fileIn(home, name), { recursive: true, force: true });
    }
  });
}

/** Removes what a move left in `home`, provided that the keystore in `kept` can sign. */
export function removeLeftovers(home: Place, kept: Place): void {
  if (has(home, LIVE) || !has(home, MOVING) || !has(kept, LIVE)) return;
  emptyKeystore(home);
  asUser(home.user, () => {
    // If one of these folders is a symlink, only the link is removed.
    for (const name of ['exports', 'public']) fs.rmSync(below(home, name).path, { recursive: true, force: true });
    fs.rmSync(fileIn(home, MOVING));
    fs.rmSync(keystoreIn(home).path, { recursive: true });
  });
}

function copyAllButIdentity(from: Place, to: Place): void {
  if (has(to, MOVING)) emptyKeystore(to);
  asUser(to.user, () => {
    makeKeystoreFolder(keystoreFiles(keystoreIn(to).path));
    writeAtomically(fileIn(to, MOVING), '');
    makeFolder(below(to, 'exports').path);
  });
  copyTree(keystoreIn(from), keystoreIn(to), { folder: 0o700, file: 0o600 }, LEFT_OUT);
  // These files are copied as readable by everyone. The mode of the top folder decides who can actually reach them.
  for (const name of ['exports', 'public']) {
    const source = below(from, name);
    if (asUser(from.user, () => fs.statSync(source.path, { throwIfNoEntry: false })))
      copyTree(source, below(to, name), FOR_EVERYONE);
  }
  asUser(to.user, () => syncFolder(to.path));
}

/** The text of identity.json at the destination. */
async function identityFor(text: string, to: Place, passphrase: (() => Promise<string>) | undefined): Promise<string> {
  const stored = parseIdentity(text);
  if (passphrase) {
    const seedHex = await seedOf(stored, passphrase);
    keyOf(stored, seedHex);
    return stored.encryptedSeed ? identityText(stored, seedHex) : text;
  }
  // When an install is rolled back, the person gets the file that they had, and so keeps their passphrase.
  const former = sizeOf(to, MOVING) ? read(to, MOVING) : text;
  return objectIn(tryJson(former)).publicKeyHex === stored.publicKeyHex ? former : text;
}

export type MoveOutcome = 'moved' | 'there already' | 'in both' | 'in neither';

/** With `passphrase`, an encrypted seed is stored unencrypted at the destination. */
export async function moveKeystore(from: Place, to: Place, passphrase?: () => Promise<string>): Promise<MoveOutcome> {
  if (!has(from, LIVE)) checkNoOrphan(from);
  if (has(to, LIVE)) return has(from, LIVE) ? 'in both' : 'there already';
  // An earlier move was killed between its steps 3 and 4.
  if (!has(from, LIVE) && sizeOf(from, MOVING)) rename(from, MOVING, LIVE);
  if (!has(from, LIVE)) return 'in neither';
  checkNoOrphan(to);
  const before = read(from, LIVE);
  const text = await identityFor(before, to, passphrase);

  become(from.user);
  try {
    await withLock(keystoreIn(from).path, (assertHeld) => {
      if (has(to, LIVE) || read(from, LIVE) !== before)
        throw new CodedError('busy', 'identity.json changed meanwhile. Try again.');
      copyAllButIdentity(from, to);
      asUser(to.user, () => writeAtomically(fileIn(to, MOVING), text, { draft: fileIn(to, `${MOVING}.draft`) }));
      if (read(to, MOVING) !== text) throw new CodedError('io_error', 'The copy of the key differs. Check the disk.');
      assertHeld();
      rename(from, LIVE, MOVING);
      rename(to, MOVING, LIVE);
    });
  } finally {
    become(ROOT);
  }
  return 'moved';
}
