// The diff of one file, as a page may show it.
import { structuredPatch } from 'diff';
import type { Mask } from '../../guard/secrets/mask.ts';
import { suspicionOf } from '../../guard/secrets/suspect.ts';
import type { Hunk } from '../../shared/formats/account/annex.ts';

/** The work grows with the square of the number of lines that differ. */
const MOST_CHANGED_LINES = 3000;

export interface PageDiff {
  hunks: Hunk[];
  /** What the lines still seem to hold, in words that follow "seems to hold". */
  suspicion: string | undefined;
}

/** Undefined if too many lines differ. Each side is masked whole, since a hunk may hold only the middle of a key. */
export function pageDiff(before: string, after: string, mask: Mask): PageDiff | undefined {
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES };
  const patch = structuredPatch('', '', mask(before), mask(after), '', '', options);
  if (!patch) return undefined;
  const hunks = patch.hunks.map(({ oldStart, newStart, lines }) => ({ oldStart, newStart, lines }));
  const texts = hunks.map(({ lines }) => lines.map((line) => line.slice(1)).join('\n'));
  return { hunks, suspicion: suspicionOf(texts, mask) };
}
