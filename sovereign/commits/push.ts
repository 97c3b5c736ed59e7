// Sends attestations to a remote. They are committed on top of the remote's notes and never force-pushed, so nobody
// else's are lost. The history of the local notes is not sent, since it may mention commits that are private.
import { randomUUID } from 'node:crypto';
import { CodedError } from '../../shared/errors.ts';
import { type CommitStatement, commitOf } from '../../shared/formats/commits/statement.ts';
import { git, gitLines, readObjects, tryGit } from './git.ts';
import { addToNotes, listNotes, NOTES, openLine, readNotes } from './notes.ts';

const MOST_TRIES = 4;

export interface Outgoing {
  line: string;
  statement: CommitStatement;
}

/** The remote that "git push" would use for this branch. */
export async function defaultRemote(top: string): Promise<string> {
  const [branch] = await gitLines(top, ['branch', '--show-current']);
  for (const name of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const remote = (await tryGit(top, ['config', name])).output.toString().trim();
    if (remote && remote !== '.') return remote;
  }
  const remotes = await gitLines(top, ['remote']);
  const remote = remotes.includes('origin') ? 'origin' : remotes.length === 1 && remotes[0];
  if (remote) return remote;
  throw new CodedError('no_remote', 'It is not clear which remote to push the notes to. Name one with --remote.');
}

/** Fetches the remote's notes into `ref`. Returns false if the remote has none. */
async function fetchNotes(top: string, remote: string, ref: string): Promise<boolean> {
  await git(top, ['update-ref', '-d', ref]);
  if ((await git(top, ['ls-remote', '--', remote, NOTES])).length === 0) return false;
  await git(top, [
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-write-fetch-head',
    '--refmap=',
    '--',
    remote,
    `+${NOTES}:${ref}`,
  ]);
  return true;
}

/** The commits with notes that the remote already has, or that it will have once `tips` are pushed. */
async function publicCommits(top: string, remote: string, tips: string[]): Promise<string[]> {
  const noted = await readObjects(top, [...(await listNotes(top)).keys()], (type) =>
    type === 'commit' ? Infinity : -1,
  );
  const revisions = [...noted.keys(), ...tips.map((tip) => `^${tip}`)].map((line) => `${line}\n`).join('');
  const hidden = new Set(await gitLines(top, ['rev-list', '--stdin', '--not', `--remotes=${remote}`], revisions));
  return [...noted.keys()].filter((commit) => !hidden.has(commit));
}

/**
 * The signer's attestations of these commits that the notes in `ref` lack. Other lines of a note are never sent, since
 * anyone can make a key and sign content that the preview would not show.
 */
async function lackingIn(top: string, ref: string, commits: string[], signer: string): Promise<Outgoing[]> {
  const [ours, theirs] = await Promise.all([readNotes(top, commits), readNotes(top, commits, ref)]);
  return commits.flatMap((commit) =>
    [...new Set(ours.get(commit))].flatMap((line) => {
      const statement = theirs.get(commit)?.includes(line) ? undefined : openLine(line, { signer })?.statement;
      return statement && commitOf(statement) === commit ? { line, statement } : [];
    }),
  );
}

/**
 * Pushes attestations if `review`, which is shown all of them, agrees. Returns what was sent, or undefined if it
 * declined.
 */
export async function pushNotes(
  top: string,
  remote: string,
  { signer, tips }: { signer: string; tips: string[] },
  review: (outgoing: Outgoing[]) => Promise<boolean>,
): Promise<Outgoing[] | undefined> {
  const ref = `${NOTES}-outgoing-${randomUUID()}`;
  const commits = await publicCommits(top, remote, tips);
  let agreed: Set<string> | undefined;
  try {
    for (let tries = 1; ; tries++) {
      const hasNotes = await fetchNotes(top, remote, ref);
      const outgoing = (await lackingIn(top, ref, commits, signer)).filter(({ line }) => agreed?.has(line) ?? true);
      if (!agreed && !(await review(outgoing))) return undefined;
      agreed = new Set(outgoing.map(({ line }) => line));
      const lines = new Map<string, string[]>();
      for (const { line, statement } of outgoing)
        lines.set(commitOf(statement), [...(lines.get(commitOf(statement)) ?? []), line]);
      await addToNotes(top, lines, ref);
      const pushed =
        lines.size === 0
          ? undefined
          : await tryGit(top, ['push', '--quiet', '--no-follow-tags', '--', remote, `${ref}:${NOTES}`]);
      if (pushed?.ok === false) {
        // Someone else may have pushed theirs meanwhile.
        if (tries < MOST_TRIES) continue;
        throw new CodedError('git_failed', `The notes are signed, but could not be pushed: ${pushed.complaint}`);
      }
      if (hasNotes || pushed)
        await git(top, ['notes', '--ref', NOTES, 'merge', '--quiet', '--strategy=cat_sort_uniq', ref]);
      return outgoing;
    }
  } finally {
    await tryGit(top, ['update-ref', '-d', ref]);
  }
}
