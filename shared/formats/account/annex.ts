// The annex is the part of a session's report that is built when the page is made: the calls' numbers and the diffs.
// The seal holds its hash, so the same signature covers it.
import * as z from 'zod';
import { digest } from '../../crypto.ts';
import { objectIn, tryJson } from '../../json.ts';

const ANNEX = 'sovereign-suite.session-annex/1';

/** Why a change is shown without its lines. */
export const NO_LINES = {
  credential: 'It is a file that holds credentials, so its contents are never shown.',
  ignored: 'It is an ignored file, or came from a place that is not watched, so its contents are not shown.',
  withheld: 'Its diff is withheld.',
  secret: 'Its diff is withheld, because it seems to hold a secret.',
  binary: 'It is not a text file.',
  large: 'Its diff is too large for this page.',
  unsaved: 'Its contents were not saved, or are no longer kept.',
} as const;
export type NoLines = keyof typeof NO_LINES;

const HUNK = z.object({
  oldStart: z.int(),
  newStart: z.int(),
  /** Each starts with a space, `+`, `-`, or `\` for the note that a file ends with no line break. */
  lines: z.array(z.string()),
});

const FILE_DIFF = z.object({
  root: z.string(),
  path: z.string(),
  /** The calls that made it. Nobody else changed the file between them. */
  calls: z.array(z.int()),
  hunks: z.array(HUNK).optional(),
  noLines: z.enum(Object.keys(NO_LINES) as NoLines[]).optional(),
});

export type Hunk = z.output<typeof HUNK>;
export type FileDiff = z.output<typeof FILE_DIFF>;

export interface Annex {
  /** The ledger's number for each call of the session, oldest first. Every command names a call by this. */
  numbers: number[];
  /** With their secrets masked. */
  diffs: FileDiff[];
  /** Present if there is any diff, so that the hash in the ledger cannot be used to test guesses at the diffs. */
  salt?: string | undefined;
}

/** `text` is the annex as JSON, and is hashed as it was written. */
export const annexHash = (text: string): string => digest(`${ANNEX}\n${text}`);

const [NUMBERS, DIFFS] = [z.array(z.int()), z.array(FILE_DIFF)];

/** Parses an annex. A signer can sign any text, so a member with the wrong shape is read as empty. */
export function annexIn(text: string | undefined): Annex {
  const { numbers, diffs } = objectIn(tryJson(text ?? ''));
  return {
    numbers: z.validate(NUMBERS, numbers) ? NUMBERS.parse(numbers) : [],
    diffs: z.validate(DIFFS, diffs) ? DIFFS.parse(diffs) : [],
  };
}
