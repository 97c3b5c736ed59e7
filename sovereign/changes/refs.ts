// Reads where HEAD, the branches and the stash point. This happens twice for each call, so it reads git's files and
// does not start git.
import path from 'node:path';
import type { MovedRef } from '../../shared/formats/account/changes.ts';
import { listFolder } from '../../shared/host/files.ts';
import { gitFoldersOf, textOf } from './git.ts';

export type Refs = Record<string, string>;

const MOST_MOVED = 100;
const COMMIT = /^[0-9a-f]{40,64}$/;

function looseRefs(common: string, name: string): string[] {
  return listFolder(path.join(common, name)).flatMap((entry) =>
    entry.isDirectory() ? looseRefs(common, `${name}/${entry.name}`) : `${name}/${entry.name}`,
  );
}

/**
 * In the result, `HEAD` is a commit id or a branch's full name. The result is empty for a folder that is not a
 * repository.
 */
export function readRefs(top: string): Refs {
  const { own, common } = gitFoldersOf(top);
  const head = textOf(path.join(own, 'HEAD')).replace('ref:', '').trim();
  // HEAD could be a link to a secret file, and this value is recorded without masking, so accept only a commit or a
  // ref.
  if (!COMMIT.test(head) && !/^refs\/\S{1,255}$/.test(head)) return {};
  const refs: Refs = { HEAD: head };
  const packed = textOf(path.join(common, 'packed-refs')).matchAll(/^(\w+) (refs\/(?:heads\/.+|stash))$/gm);
  for (const [, commit = '', name = ''] of packed) refs[name] = commit;
  for (const name of [...looseRefs(common, 'refs/heads'), 'refs/stash']) {
    const commit = textOf(path.join(common, name)).trim();
    if (COMMIT.test(commit) && !name.endsWith('.lock')) refs[name] = commit;
  }
  return refs;
}

export const headCommit = (refs: Refs): string | undefined =>
  [refs.HEAD, refs[refs.HEAD ?? '']].find((value) => COMMIT.test(value ?? ''));

export function movedRefs(before: Refs, after: Refs): MovedRef[] | undefined {
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  const moved = names.slice(0, MOST_MOVED).map((name) => ({ name, before: before[name], after: after[name] }));
  return moved.length > 0 ? moved : undefined;
}
