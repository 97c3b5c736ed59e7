// Remembers each project's secret values, so that a value is still recognised after it is removed from its file. The
// values are stored encrypted beside the ledger. They are in no ledger entry and no backup, and any `forget` erases
// them all.
import fs from 'node:fs';
import path from 'node:path';
import { digest } from '../../shared/crypto.ts';
import { errnoOf } from '../../shared/errors.ts';
import { makeFolder, writeAll, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import type { Checkout } from '../../shared/host/project.ts';
import type { KnownSecret, KnownSecrets, SecretFile } from '../../shared/secrets/known.ts';
import type { SwordsmanContext } from '../context.ts';
import { examine } from '../examiner/examine.ts';
import type { View } from '../gate/kind.ts';

const FORMAT = 'sovereign-suite.known-secrets/1';
/** Limits for one project. Past either, the values that were removed from their files longest ago are dropped first. */
const MOST_VALUES = 1000;
const MOST_CHARACTERS = 256 * 1024;
const MOST_PROJECTS_IN_MEMORY = 50;

type Store = Pick<View, 'files' | 'dataKey'>;

interface Learnt {
  /** The hash of the files that were last read. It is never written down. */
  source: string;
  /** The file that stores the values, and its stamp when it was read. Another process may add to it or erase it. */
  file: string;
  stamp: string;
  values: KnownSecret[];
}

const learnt = new Map<string, Learnt>();

const folderOf = ({ folder }: Store['files']): string => path.join(folder, 'secrets');

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
}

function readStored(store: Store, file: string): KnownSecret[] {
  const sealed = ifPresent(() => fs.readFileSync(file));
  const plain = sealed && store.dataKey().decrypt(sealed, FORMAT);
  return plain ? JSON.parse(plain.toString()) : [];
}

function newestOf(all: KnownSecret[]): KnownSecret[] {
  const byValue = new Map<string, KnownSecret>();
  let room = MOST_CHARACTERS;
  for (const secret of all) {
    if (byValue.has(secret.value) || byValue.size >= MOST_VALUES || secret.value.length > room) continue;
    byValue.set(secret.value, secret);
    room -= secret.value.length;
  }
  return [...byValue.values()];
}

function remember(store: Store, project: string, found: KnownSecret[]): Omit<Learnt, 'source'> {
  const file = path.join(folderOf(store.files), store.dataKey().hash(`secrets\n${project}`).slice(0, 24));
  const stored = readStored(store, file);
  const values = newestOf([...found, ...stored]);
  const before = new Set(stored.map(({ value }) => value));
  try {
    if (values.some(({ value }) => !before.has(value))) {
      const sealed = store.dataKey().encrypt(Buffer.from(JSON.stringify(values)), FORMAT);
      makeFolder(path.dirname(file));
      writeAtomically(file, (fd) => writeAll(fd, sealed), { draft: `${file}.draft` });
    }
  } catch (error) {
    // This process can still use the values. A disk that cannot be written is reported when the call is recorded.
    if (!errnoOf(error)) throw error;
  }
  return { file, stamp: stampOf(file), values };
}

/** All that is known of a project's secrets, given the files that the hook has just read. Pass it only to `examine`. */
export async function knownSecrets(
  { gate, settings, confined }: Pick<SwordsmanContext, 'gate' | 'settings' | 'confined'>,
  project: Checkout | undefined,
  read: SecretFile[] = [],
): Promise<KnownSecrets> {
  // A verdict reveals whether a call contains a known value, and a sandboxed agent can name any project. So each
  // sandbox has its own list, with only the values that came from inside it, and cannot test guesses at other secrets.
  const folder = project?.repository ?? project?.root ?? '';
  const name = confined === undefined ? folder : `sandbox ${confined} ${folder}`;
  const key = JSON.stringify([settings.keystore, name]);
  const files = read.map(({ file }) => file);
  const source = digest(JSON.stringify(read));
  const last = learnt.get(key);
  if (last?.source === source && last.stamp === stampOf(last.file)) return { values: last.values, files };

  const found = read.length > 0 ? await examine('secrets', read) : [];
  const now = await gate.read((view) => remember(view, name, found));
  if (learnt.size >= MOST_PROJECTS_IN_MEMORY) learnt.clear();
  learnt.set(key, { ...now, source });
  return { values: now.values, files };
}

/** The values that are remembered for any project, for an owner's command that shows what was recorded. */
export function storedSecrets(store: Store): KnownSecret[] {
  const folder = folderOf(store.files);
  const names = ifPresent(() => fs.readdirSync(folder)) ?? [];
  return names.flatMap((name) => readStored(store, path.join(folder, name)));
}

/** Call it under the lock. A value that is still in its file is learnt again at the next call. */
export function forgetSecrets(files: Store['files']): void {
  fs.rmSync(folderOf(files), { recursive: true, force: true });
}
