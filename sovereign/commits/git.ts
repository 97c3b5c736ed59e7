// Runs git in the repository that the owner is in.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MOST_COMMITS } from '../../shared/commits.ts';
import { CodedError } from '../../shared/errors.ts';
import { isObjectId } from '../../shared/formats/commits/object-id.ts';
import { printable, quoted, withCommas } from '../../shared/text.ts';

export interface Ran {
  ok: boolean;
  output: Buffer;
  /** Git's standard error, as one line. */
  complaint: string;
}

/**
 * Runs git with `git replace` turned off, so that an id always means the commit that it names. Lazy fetching is off
 * too, so only `fetch`, `ls-remote` and `push` use the network.
 */
export async function tryGit(top: string, args: string[], input = ''): Promise<Ran> {
  const env = { ...process.env, GIT_NO_LAZY_FETCH: '1' };
  const child = spawn('git', ['-C', top, '--no-replace-objects', ...args], { env, windowsHide: true });
  const ended = new Promise((resolve, reject) => {
    child
      .on('close', resolve)
      .on('error', () => reject(new CodedError('no_git', 'Git could not be started. Install it.')));
  });
  child.stdin.on('error', () => {}).end(input);
  const [code, output, said] = await Promise.all([ended, buffer(child.stdout), buffer(child.stderr)]);
  // A remote's address may hold a token.
  const complaint = said
    .toString()
    .replace(/:\/\/[^/\s]*@/g, '://')
    .replace(/\s+/g, ' ');
  return { ok: code === 0, output, complaint: printable(complaint.trim().slice(0, 500)) };
}

export async function git(top: string, args: string[], input = ''): Promise<Buffer> {
  const { ok, output, complaint } = await tryGit(top, args, input);
  if (ok) return output;
  throw new CodedError('git_failed', `"git ${args[0]}" failed: ${complaint}`);
}

export const gitLines = async (top: string, args: string[], input = ''): Promise<string[]> =>
  (await git(top, args, input)).toString().split('\n').filter(Boolean);

/** The top folder of the checkout that holds `folder`. A bare repository goes by its own folder. */
export async function repositoryAt(folder: string): Promise<string> {
  const { ok, output, complaint } = await tryGit(folder, ['rev-parse', '--git-dir', '--show-cdup']);
  if (ok) return fs.realpathSync.native(`${folder}/${output.toString().split('\n')[1] ?? ''}`);
  throw new CodedError('no_repository', `Run this inside a git repository. Git says: ${complaint}`);
}

export type GitObject = { type: string; content: Buffer };

/** Reads objects by id. An object is left out if git lacks it, or if it is over `largest(type)` bytes long. */
export async function readObjects(
  top: string,
  ids: string[],
  largest: (type: string) => number,
): Promise<Map<string, GitObject>> {
  const found = new Map<string, GitObject>();
  if (ids.length === 0) return found;
  const listed = await gitLines(top, ['cat-file', '--batch-check'], `${ids.filter(isObjectId).join('\n')}\n`);
  const fitting = listed.map((line) => line.split(' ')).filter(([, type = '', size]) => Number(size) <= largest(type));
  const printed = await git(top, ['cat-file', '--batch'], fitting.map(([id]) => `${id}\n`).join(''));
  let at = 0;
  for (const [id = '', type = '', size] of fitting) {
    const start = printed.indexOf('\n', at) + 1;
    found.set(id, { type, content: printed.subarray(start, start + Number(size)) });
    at = start + Number(size) + 1;
  }
  return found;
}

export const isShallow = async (top: string): Promise<boolean> =>
  (await gitLines(top, ['rev-parse', '--is-shallow-repository']))[0] === 'true';

export const UNSHALLOW = 'This clone is shallow. Run "git fetch --unshallow", or check out with "fetch-depth: 0".';

async function listCommits(top: string, named: string, revisions: string[]): Promise<string[]> {
  const args = ['rev-list', '--topo-order', `--max-count=${MOST_COMMITS + 1}`, ...revisions, '--'];
  const { ok, output } = await tryGit(top, args);
  const commits = output.toString().split('\n').filter(Boolean).reverse();
  if (!ok) {
    const next = (await isShallow(top))
      ? UNSHALLOW
      : 'Give a commit, or a range such as origin/main..HEAD, and fetch it first.';
    throw new CodedError('bad_revision', `Git does not know ${quoted(named)}. ${next}`);
  }
  if (commits.length <= MOST_COMMITS) return commits;
  throw new CodedError(
    'too_large',
    `That is more than ${withCommas(MOST_COMMITS)} commits. Give a shorter range, such as HEAD~20..HEAD.`,
  );
}

/** The one commit that a revision names, or those of a range, oldest first. */
export function commitsIn(top: string, given: string): Promise<string[]> {
  // A range with three dots is refused, because it has two tips and checks are demanded of one last commit.
  if (/^-|^$|\.\.\./.test(given))
    throw new CodedError('bad_usage', 'Give a commit, or a range with two dots, such as origin/main..HEAD.');
  return listCommits(top, given, given.includes('..') ? [given] : ['--no-walk', given]);
}

/** These commits and their ancestors, oldest first, except those that a remote is known to have. */
export const unpushedCommits = (top: string, tips: string[]): Promise<string[]> =>
  listCommits(top, tips.join(' '), [...tips, '--not', '--remotes']);
