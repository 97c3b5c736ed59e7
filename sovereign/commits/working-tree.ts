// Computes the tree id that git would give the working tree if all of it were committed. The hook does this before and
// after a check, such as a test run. We do not ask git to, because it would write objects and run the repository's
// filters.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { MIB } from '../../shared/limits.ts';
import { git, gitList, isAsStaged, readIndex } from '../changes/git.ts';

const MOST_HASHED: number = 128 * MIB;
const [FILE, PROGRAM, LINK, SUBMODULE, FOLDER] = ['100644', '100755', '120000', '160000', '40000'];

export interface Snapshot {
  tree: string;
  /**
   * A hash of the files' sizes and timestamps. It changes if a file is written, even if its content is then restored.
   */
  stamp: string;
}

type Item = [name: string, mode: string, id: string];

const idOf = (hash: string, type: string, content: Buffer): string =>
  createHash(hash).update(`${type} ${content.length}\0`).update(content).digest('hex');

function treeOf(hash: string, items: Item[]): string {
  const folders = new Map<string, Item[]>();
  const own: Item[] = [];
  for (const [name, mode, id] of items) {
    const [first = '', ...rest] = name.split('/');
    if (rest.length === 0) own.push([name, mode, id]);
    else (folders.get(first) ?? folders.set(first, []).get(first))?.push([rest.join('/'), mode, id]);
  }
  for (const [name, inner] of folders) own.push([name, FOLDER, treeOf(hash, inner)]);
  // Git sorts by bytes, and a folder as if its name ended with a slash.
  const entries = own.map(([name, mode, id]) => ({
    order: Buffer.from(mode === FOLDER ? `${name}/` : name),
    bytes: Buffer.concat([Buffer.from(`${mode} ${name}\0`), Buffer.from(id, 'hex')]),
  }));
  entries.sort((a, b) => a.order.compare(b.order));
  return idOf(hash, 'tree', Buffer.concat(entries.map(({ bytes }) => bytes)));
}

const gitOutput = async (top: string, ...args: string[]): Promise<string> =>
  (await git(top, args))?.toString().trim() ?? '';

/** Those of these files whose line endings git would convert. */
async function convertedAmong(top: string, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const isDefault = /^(true|input)$/.test(await gitOutput(top, 'config', 'core.autocrlf'));
  const said = (await git(top, ['check-attr', '-z', '--stdin', 'text', 'eol'], names.join('\0')))
    ?.toString()
    .split('\0');
  return new Set(
    names.filter((_, i) => {
      const [text, eol] = [said?.[6 * i + 2], said?.[6 * i + 5]];
      return text === 'unspecified' ? isDefault || eol !== 'unspecified' : text !== 'unset';
    }),
  );
}

/** A tree lists a submodule by its commit, so this throws unless the submodule's files match that commit exactly. */
async function submoduleAt(top: string): Promise<{ commit: string; stamp: string }> {
  const [commit = '', tree] = (await gitOutput(top, 'rev-parse', 'HEAD', 'HEAD^{tree}')).split('\n');
  const inner = await snapshot(top);
  if (inner.tree !== tree) throw new RangeError('A submodule has changes.');
  return { commit, stamp: inner.stamp };
}

async function snapshot(top: string): Promise<Snapshot> {
  const [index, staged, others, hash, fileMode] = await Promise.all([
    readIndex(top),
    gitList(top, ['ls-files', '-z', '--stage']),
    gitList(top, ['ls-files', '-z', '--others', '--exclude-standard']),
    gitOutput(top, 'rev-parse', '--show-object-format'),
    gitOutput(top, 'config', '--type=bool', 'core.fileMode'),
  ]);
  if (!index || !staged || !others) throw new RangeError('Git could not list the files.');
  const modes = new Map(staged.map((line) => [line.slice(line.indexOf('\t') + 1), line.slice(0, 6)]));
  const [stamp, items] = [createHash('sha256'), [] as Item[]];
  const withCrlf = new Map<string, [Item, Buffer]>();
  let room = MOST_HASHED;

  for (const name of [...index.keys(), ...others].sort()) {
    const [file, known] = [path.join(top, name), index.get(name)];
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (known?.isSubmodule || name.endsWith('/')) {
      const inner = fs.existsSync(path.join(file, '.git')) ? await submoduleAt(file) : undefined;
      items.push([name.replace(/\/$/, ''), SUBMODULE, inner?.commit ?? known?.blob ?? '']);
      stamp.update(inner?.stamp ?? '');
    } else if (stats?.isFile() || stats?.isSymbolicLink()) {
      const { size, mtimeMs: mtime, ctimeMs: ctime, ino } = stats;
      stamp.update(`${name}\0${size} ${mtime} ${ctime} ${ino}\0`);
      const onDisk = stats.mode & 0o100 ? PROGRAM : FILE;
      const mode = stats.isSymbolicLink() ? LINK : fileMode === 'false' ? (modes.get(name) ?? FILE) : onDisk;
      if (known && isAsStaged({ size, mtime, ctime }, known)) {
        items.push([name, mode, known.blob]);
        continue;
      }
      room -= size;
      if (room < 0) throw new RangeError('Too much has changed.');
      const content = stats.isFile() ? fs.readFileSync(file) : fs.readlinkSync(file, 'buffer');
      const item: Item = [name, mode, idOf(hash, 'blob', content)];
      items.push(item);
      if (item[2] !== known?.blob && content.includes('\r\n') && !content.includes(0))
        withCrlf.set(name, [item, content]);
    }
  }
  const converted = await convertedAmong(top, [...withCrlf.keys()]);
  for (const [name, [item, content]] of withCrlf) {
    if (converted.has(name))
      item[2] = idOf(hash, 'blob', Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'));
  }
  return { tree: treeOf(hash, items), stamp: stamp.digest('hex') };
}

/** Undefined if the tree id cannot be computed. The check is then not attributed to any commit. */
export const snapshotOf = (top: string): Promise<Snapshot | undefined> => snapshot(top).catch(() => undefined);

/** The tree, if no file of it has been written since `before` was taken. */
export async function unchangedTree(top: string, before: Snapshot): Promise<string | undefined> {
  const now = await snapshotOf(top);
  return now?.stamp === before.stamp && now.tree === before.tree ? now.tree : undefined;
}
