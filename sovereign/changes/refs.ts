// Where HEAD, the branches and the stash point. They are read from git's files, since that is done twice for each call.
import fs from 'node:fs';
import path from 'node:path';
import type { MovedRef } from '../../shared/formats/account/changes.ts';
import { gitFoldersOf, textOf } from './git.ts';

export type Refs = Record<string, string>;

const MOST_MOVED = 100;
const COMMIT = /^[0-9a-f]{40,64}$/;

function looseRefs(common: string, name: string): string[] {
  try {
    return fs
      .readdirSync(path.join(common, name), { withFileTypes: true })
      .flatMap((entry) => (entry.isDirectory() ? looseRefs(common, `${name}/${entry.name}`) : `${name}/${entry.name}`));
  } catch {
    return [];
  }
}

/** `HEAD` is a commit, or the full name of a branch. It is empty for a folder that is no repository. */
export function readRefs(top: string): Refs {
  const { own, common } = gitFoldersOf(top);
  const head = textOf(path.join(own, 'HEAD')).replace('ref:', '').trim();
  // The file may be a link to anything, and what is read here is recorded without masking.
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
