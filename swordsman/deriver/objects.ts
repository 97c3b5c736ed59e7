// Reads a repository to which the Swordsman has no access. The caller supplies each object, and it is accepted only if
// it hashes to the requested id. So the caller cannot change what a commit contains.
import { createHash } from 'node:crypto';
import { CodedError } from '../../shared/errors.ts';
import { isObjectId } from '../../shared/formats/commits/object-id.ts';
import type { Supplies } from './job.ts';

const AT_ONCE = 64;
const [FOLDER, SUBMODULE] = [0o40000, 0o160000];

type Tree = Map<string, { mode: number; id: string }>;

export interface Commit {
  tree: string;
  parents: string[];
}

/** A file that differs from every parent's. Each side is a blob, or undefined where there is no file. */
export interface ChangedBlob {
  path: string;
  blob: string | undefined;
  before: (string | undefined)[];
}

export interface Repository {
  commit(id: string): Promise<Commit>;
  /** Undefined if the caller did not give it. */
  blob(id: string): Promise<Buffer | undefined>;
  changedBy(commit: Commit): Promise<ChangedBlob[]>;
  /** False also if git no longer has that commit. */
  hasFile(commit: string, path: string): Promise<boolean>;
}

const badObject = (id: string): CodedError =>
  new CodedError('bad_object', `The git object ${id} is not what its id says. Nothing was signed. Run "git fsck".`);

function parseCommit(id: string, content: Buffer): Commit {
  const [first = '', ...headers] = content.toString('latin1').split('\n');
  const tree = first.slice('tree '.length);
  const end = headers.findIndex((line) => !line.startsWith('parent '));
  const parents = headers.slice(0, end).map((line) => line.slice('parent '.length));
  if (!first.startsWith('tree ') || ![tree, ...parents].every(isObjectId)) throw badObject(id);
  return { tree, parents };
}

function parseTree(id: string, content: Buffer): Tree {
  const tree: Tree = new Map();
  for (let at = 0; at < content.length; ) {
    const [space, zero] = [content.indexOf(' ', at), content.indexOf(0, at)];
    const end = zero + 1 + id.length / 2;
    const name = content.toString('latin1', space + 1, zero);
    if (space < 0 || zero < space || end > content.length || tree.has(name)) throw badObject(id);
    tree.set(name, {
      mode: Number.parseInt(content.toString('latin1', at, space), 8),
      id: content.toString('hex', zero + 1, end),
    });
    at = end;
  }
  return tree;
}

export function openRepository(supplies: Pick<Supplies, 'objects'>): Repository {
  let batch: { ids: string[]; given: ReturnType<Supplies['objects']> } | undefined;

  /** Objects that are requested in the same turn of the event loop are fetched in one batch. */
  async function read(id: string, type: string): Promise<Buffer | undefined> {
    if (!batch || batch.ids.length >= AT_ONCE) {
      const ids: string[] = [];
      const given = new Promise(setImmediate).then(() => {
        if (batch?.ids === ids) batch = undefined;
        return supplies.objects(ids);
      });
      batch = { ids, given };
    }
    const place = batch.ids.push(id) - 1;
    const object = (await batch.given)[place];
    if (!object) return undefined;
    const content = Buffer.from(object[1], 'base64');
    const hash = createHash(id.length === 40 ? 'sha1' : 'sha256').update(`${type} ${content.length}\0`);
    if (hash.update(content).digest('hex') !== id) throw badObject(id);
    return content;
  }

  function reader<Parsed>(
    type: string,
    parse: (id: string, content: Buffer) => Parsed,
  ): (id: string) => Promise<Parsed> {
    const known = new Map<string, Promise<Parsed>>();
    async function load(id: string): Promise<Parsed> {
      const content = await read(id, type);
      if (content) return parse(id, content);
      throw new CodedError(
        'no_object',
        `Git does not have the ${type} ${id}. In a shallow clone, run "git fetch --unshallow".`,
      );
    }
    return (id) => known.get(id) ?? (known.set(id, load(id)).get(id) as Promise<Parsed>);
  }
  const [commit, tree] = [reader('commit', parseCommit), reader('tree', parseTree)];

  async function changedIn(
    folder: string,
    own: string | undefined,
    others: (string | undefined)[],
  ): Promise<ChangedBlob[]> {
    if (others.includes(own)) return [];
    const trees = await Promise.all([own, ...others].map((id) => (id ? tree(id) : (new Map() as Tree))));
    const names = new Set(trees.flatMap((one) => [...one.keys()]));
    const found = Array.from(names, (name) => {
      const entries = trees.map((one) => one.get(name));
      if (entries.every((entry) => entry?.id === entries[0]?.id)) return [];
      const path = folder + Buffer.from(name, 'latin1').toString();
      const [inner, ...innerBefore] = entries.map((entry) => (entry?.mode === FOLDER ? entry.id : undefined));
      const [blob, ...before] = entries.map((entry) =>
        entry?.mode === FOLDER || entry?.mode === SUBMODULE ? undefined : entry?.id,
      );
      const file = before.includes(blob) ? [] : [{ path, blob, before }];
      return changedIn(`${path}/`, inner, innerBefore).then((below) => [...file, ...below]);
    });
    return (await Promise.all(found)).flat();
  }

  async function hasFile(id: string, path: string): Promise<boolean> {
    let entry: { mode: number; id: string } | undefined = { mode: FOLDER, id: (await commit(id)).tree };
    for (const name of Buffer.from(path).toString('latin1').split('/'))
      entry = entry?.mode === FOLDER ? (await tree(entry.id)).get(name) : undefined;
    return entry !== undefined;
  }

  return {
    commit,
    blob: (id) => read(id, 'blob'),
    async changedBy({ tree, parents }) {
      const before = await Promise.all(parents.map(async (id) => (await commit(id)).tree));
      return changedIn('', tree, before.length > 0 ? before : [undefined]);
    },
    hasFile: (id, path) =>
      hasFile(id, path).catch((error) => (error.code === 'no_object' ? false : Promise.reject(error))),
  };
}
