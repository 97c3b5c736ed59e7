// Makes the diff of one file for a session's page, with secrets masked.
import { structuredPatch } from 'diff';
import type { Mask } from '../../guard/secrets/mask.ts';
import { suspicionOf } from '../../guard/secrets/suspect.ts';
import type { Hunk } from '../../shared/formats/account/annex.ts';

/** The work grows with the square of the number of lines that differ. */
const MOST_CHANGED_LINES = 3000;

export interface PageDiff {
  hunks: Hunk[];
  /** Describes a secret that the masked lines may still contain, in words that complete "seems to hold …". */
  suspicion: string | undefined;
}

/**
 * Returns undefined if too many lines differ. Both files are masked before they are compared, because a hunk may hold
 * only the middle of a key, which would not be recognised.
 */
export function pageDiff(before: string, after: string, mask: Mask): PageDiff | undefined {
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES };
  const patch = structuredPatch('', '', mask(before), mask(after), '', '', options);
  if (!patch) return undefined;
  const hunks = patch.hunks.map(({ oldStart, newStart, lines }) => ({ oldStart, newStart, lines }));
  const texts = hunks.map(({ lines }) => lines.map((line) => line.slice(1)).join('\n'));
  return { hunks, suspicion: suspicionOf(texts, mask) };
}
