// Attestations are kept in git's notes, with one envelope on each line of a commit's note.

import { CodedError } from '../../shared/errors.ts';
import { commitFormat } from '../../shared/formats/commits/envelope.ts';
import type { CommitStatement } from '../../shared/formats/commits/statement.ts';
import { documentFromText } from '../../shared/formats/document.ts';
import type { VerifyOptions } from '../../shared/formats/trust.ts';
import type { Verdict } from '../../shared/formats/verdict.ts';
import { verifyAs } from '../../shared/formats/verify.ts';
import { tryJson } from '../../shared/json.ts';
import { MAX_BYTES } from '../../shared/limits.ts';
import { git, gitLines, readObjects } from './git.ts';

export const NOTES = 'refs/notes/sovereign';

/** Maps each commit that has a note to the note's blob id. */
export async function listNotes(top: string, ref = NOTES): Promise<Map<string, string>> {
  const lines = await gitLines(top, ['notes', '--ref', ref, 'list']);
  return new Map(lines.map((line) => line.split(' ').reverse() as [string, string]));
}

/** The lines of each commit's note. They are null if the note is too large to read. */
export async function readNotes(top: string, commits: string[], ref = NOTES): Promise<Map<string, string[] | null>> {
  const listed = await listNotes(top, ref);
  const blobs = await readObjects(
    top,
    commits.flatMap((commit) => listed.get(commit) ?? []),
    () => MAX_BYTES,
  );
  function linesOf(blob: string | undefined): string[] | null {
    const text = blob ? blobs.get(blob)?.content.toString() : '';
    return (
      text
        ?.split('\n')
        .map((line) => line.trim())
        .filter(Boolean) ?? null
    );
  }
  return new Map(commits.map((commit) => [commit, linesOf(listed.get(commit))]));
}

/** Adds lines to the notes of commits, and keeps those that are there. */
export async function addToNotes(top: string, added: Map<string, string[]>, ref = NOTES): Promise<void> {
  const present = await readNotes(top, [...added.keys()], ref);
  for (const [commit, lines] of added) {
    const old = present.get(commit);
    if (!old)
      throw new CodedError(
        'too_large',
        `The note of ${commit} is too large. Look at it with "git notes --ref ${ref} show".`,
      );
    await git(
      top,
      ['notes', '--ref', ref, 'add', '--force', '--file', '-', commit],
      `${[...old, ...lines].join('\n')}\n`,
    );
  }
}

export interface Opened {
  verdict: Verdict;
  /** Present if the verdict is good. */
  statement: CommitStatement | undefined;
}

/**
 * Verifies one line of a note. Returns undefined if the line is not an envelope, since readers must skip such lines.
 */
export function openLine(line: string, options: VerifyOptions = {}): Opened | undefined {
  if (!commitFormat.fits({ value: tryJson(line) })) return undefined;
  try {
    const verdict = verifyAs(commitFormat, documentFromText(line, 'A note'), options);
    return { verdict, statement: verdict.payload as CommitStatement | undefined };
  } catch (error) {
    // Anyone who can push can write a line that is nested too deeply to read.
    if (error instanceof CodedError && error.code === 'too_large') return undefined;
    throw error;
  }
}

export const oldestFirst = (a: CommitStatement, b: CommitStatement): number =>
  Date.parse(a.predicate.trace.timestamp) - Date.parse(b.predicate.trace.timestamp);
