// Moves identity, policy and history as one encrypted file. Inside, a line of JSON is followed by the ledger's bytes.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { hex } from '@scure/base';
import * as z from 'zod';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { withFile } from '../../shared/host/files.ts';
import { tryJson } from '../../shared/json.ts';
import { copyRange, moveDurably, syncFolder, writeDurably } from '../disk.ts';
import type { Gate } from '../gate.ts';
import { keyOf, parseIdentity } from '../identity.ts';
import { type KeystoreFiles, readText } from '../keystore.ts';
import { type AuditOptions, auditLedger } from '../ledger/audit.ts';
import { lineAt } from '../ledger/lines.ts';
import { withLock } from '../lock.ts';
import { decrypter, encrypter, wrongPassphrase } from '../passphrase.ts';
import { checkVacant, ledgerInTheWay, makeKeystoreFolder, orphanedLine } from './init.ts';

const FORMAT = 'sovereign-suite.backup/1';

const headerSchema = z.object({
  format: z.literal(FORMAT),
  identity: z.string(),
  policy: z.string(),
  entries: z.int(),
  root: z.string(),
});

type Header = z.output<typeof headerSchema>;

const draftName = (file: string): string => `${file}.${randomBytes(4).toString('hex')}.draft`;
const webStream = (source: Readable): ReadableStream<Uint8Array> =>
  Readable.toWeb(source) as ReadableStream<Uint8Array>;

export function checkNewFile(file: string): void {
  if (fs.existsSync(file))
    throw new CodedError('out_exists', `${file} exists, and is never replaced. Choose another name.`);
}

/** A backup that would not restore is worse than none, so both ends check the whole ledger. */
function checkLedger(file: string, { identity, entries, root }: Header, onEntry: AuditOptions['onEntry']): number {
  const { chain, damage, rootThen } = auditLedger(file, parseIdentity(identity).publicKeyHex, {
    rootAt: entries,
    onEntry,
  });
  if (damage) throw damage;
  if (rootThen && hex.encode(rootThen) === root) return chain.tree.size;
  throw new CodedError('bad_backup', 'The ledger is not the one that the backup describes. Export it again.');
}

/** Returns the number of entries that it holds. */
export async function exportKeystore(
  gate: Gate,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  const { files } = gate.keystore;
  const { header, bytes } = await gate.look(({ history }) => {
    const [identity = '', policy = ''] = [readText(files.identity), readText(files.policy)];
    const header: Header = {
      format: FORMAT,
      identity,
      policy,
      entries: history.size(),
      root: hex.encode(history.root()),
    };
    return { header, bytes: fs.statSync(files.ledger).size };
  });
  checkLedger(files.ledger, header, onEntry);
  async function* content(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`${JSON.stringify(header)}\n`);
    // Signers may go on appending. These bytes never change.
    if (bytes > 0) yield* fs.createReadStream(files.ledger, { end: bytes - 1 });
  }
  const draft = draftName(file);
  try {
    const encrypted = await encrypter(passphrase).encrypt(webStream(Readable.from(content(), { objectMode: false })));
    await pipeline(encrypted, fs.createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }));
    checkNewFile(file);
    moveDurably(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return header.entries;
}

async function decryptTo(draft: string, file: string, passphrase: string): Promise<void> {
  try {
    const plain = await decrypter(passphrase).decrypt(webStream(fs.createReadStream(file)));
    await pipeline(plain, fs.createWriteStream(draft, { flags: 'wx', mode: 0o600 }));
  } catch (error) {
    throw errnoOf(error) ? error : wrongPassphrase(file);
  }
}

/** Writes the ledger of a decrypted backup to `ledger`, and returns what came before it. */
function unpack(fd: number, ledger: string): Header {
  const first = lineAt(fd, 0);
  const { data } = headerSchema.safeParse(tryJson(first?.text ?? ''));
  if (!first || !data)
    throw new CodedError('bad_backup', 'The file is not a Swordsman backup, or is from a newer release.');
  writeDurably(ledger, (copy) => copyRange(fd, copy, first.end, fs.fstatSync(fd).size));
  return data;
}

/** Restores into a keystore that has no identity, and returns the number of entries. */
export async function restoreKeystore(
  files: KeystoreFiles,
  file: string,
  passphrase: string,
  onEntry: AuditOptions['onEntry'],
): Promise<number> {
  makeKeystoreFolder(files);
  const [plain, ledger] = [draftName(path.join(files.folder, 'backup')), draftName(files.ledger)];
  try {
    await decryptTo(plain, file, passphrase);
    const header = withFile(plain, 'r', (fd) => unpack(fd, ledger));
    const identity = parseIdentity(header.identity);
    if (identity.seedHex) keyOf(identity, identity.seedHex);
    const entries = checkLedger(ledger, header, onEntry);
    await withLock(files.folder, () => {
      checkVacant(files);
      if (orphanedLine(files) !== undefined) throw ledgerInTheWay(files);
      writeDurably(files.policy, header.policy);
      moveDurably(ledger, files.ledger);
      writeDurably(files.identity, header.identity);
    });
    return entries;
  } finally {
    for (const draft of [plain, ledger]) fs.rmSync(draft, { force: true });
    syncFolder(files.folder);
  }
}
