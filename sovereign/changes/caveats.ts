// Says what a diff does not show and an undo cannot reach.
import { GAPS, type MovedRef } from '../../shared/formats/account/changes.ts';
import { shellWord, someLines } from '../../shared/text.ts';
import type { Caveats } from '../../shared/undo.ts';
import { readRefs } from './refs.ts';

const some = (items: string[]): string => someLines(items, 8).join(', ');
const callsNumbered = (numbers: number[]): string =>
  `${numbers.length === 1 ? 'Call' : 'Calls'} ${some(numbers.map((seq) => `#${seq}`))}`;

/** Sentences that say why the list of changes may be incomplete, or may include another session's changes. */
export function doubtsOf({ gaps, unreported, erased, overlapped }: Caveats): string[] {
  const byGap = Object.entries(GAPS).map(([gap, words]): [number[], string] => [
    gaps.flatMap(([seq, found]) => (found === gap ? seq : [])),
    `may have changed more than is recorded: ${words}.`,
  ]);
  const all: [number[], string][] = [
    ...byGap,
    [unreported, 'reported no end, so no change is put down to them.'],
    [erased, 'can no longer be read: the details were erased, or are damaged.'],
    [overlapped, "overlapped with another session's, which may have made some of these changes."],
  ];
  return all.flatMap(([numbers, words]) => (numbers.length > 0 ? `${callsNumbered(numbers)} ${words}` : []));
}

const isCommit = (text = ''): boolean => /^[0-9a-f]{40,64}$/.test(text);
/**
 * The branch that a ref names. A name that starts with `-` is left out, since git would read it as a flag in our
 * advice.
 */
const branchOf = (ref = ''): string | undefined => /^refs\/heads\/([^-].*)$/.exec(ref)?.[1];

function adviceOn({ name, before, after }: MovedRef, now: Record<string, string>): string[] {
  if (!before || now[name] === before) return [];
  const branch = branchOf(name === 'HEAD' ? before : name);
  if (name === 'HEAD' && branch) return [`HEAD was on ${branch}. To go back: git switch ${shellWord(branch)}`];
  if (!isCommit(before)) return [];
  if (name === 'HEAD') return [`HEAD was at a commit with no branch. To go back: git switch --detach ${before}`];
  if (name === 'refs/stash') return [`The stash changed. If its newest entry is lost: git stash store ${before}`];
  if (!branch) return [];
  if (!now[name]) return [`The branch ${branch} was deleted. To restore it: git branch ${shellWord(branch)} ${before}`];
  const command = now.HEAD === name ? `git reset ${before}` : `git branch --force ${shellWord(branch)} ${before}`;
  return [
    `The branch ${branch} was ${after ? 'moved' : 'deleted, and has been made again'}. To put it back: ${command}`,
  ];
}

export function outOfReach(root: string, { refs, outside, sentTo }: Caveats): string[] {
  const now = readRefs(root);
  return [
    ...refs.flatMap((ref) => adviceOn(ref, now)),
    ...(outside.length > 0 ? [`These are outside this project, and stay as they are: ${some(outside)}.`] : []),
    ...(sentTo.length > 0 ? [`What was sent to ${some(sentTo)} cannot be called back.`] : []),
    'Undo does not reach commits, pushes, databases, ignored files that no call named, or files outside the project.',
  ];
}
