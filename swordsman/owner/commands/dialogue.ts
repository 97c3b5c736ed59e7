// `sovereign diff`, `undo`, `blame` and `attest` each have a half in `sovereign`, which can see the project, and a half
// here, which can read the saved files. The halves talk in lines of JSON, so that a passphrase is asked for only once.
import fs from 'node:fs';
import readline from 'node:readline';
import type * as z from 'zod';
import { CodedError } from '../../../shared/errors.ts';
import { tryJson } from '../../../shared/json.ts';
import type { PassphraseFlag } from '../open.ts';
import type { Operation } from '../operation.ts';

/** Sends a message to `sovereign` and returns its next line, or undefined if it has exited. */
export type Exchange = (said?: object) => Promise<string | undefined>;

export type Dialogue = Operation<Record<string, never>, void, object | undefined, string | undefined>;

/** Throws unless the line has this shape. */
export function readLine<Shape>(shape: z.ZodType<Shape>, line: string | undefined): Shape {
  const { data } = shape.safeParse(tryJson(line ?? ''));
  if (data) return data;
  throw new CodedError(
    'bad_usage',
    'Use "sovereign diff", "undo", "redo", "blame" or "attest", of the same release, which run this.',
  );
}

/** `input` is the descriptor on which the requests come. */
export async function holdDialogue(
  dialogue: Dialogue,
  { input, passphraseFile }: PassphraseFlag & { input: number },
  print: (lines: string[]) => Promise<unknown>,
): Promise<void> {
  let lines: AsyncIterator<string> | undefined;
  async function exchange(said: object | undefined): Promise<string | undefined> {
    // Standard input is left alone until now, since a passphrase may have had to be read from it.
    lines ??= readline
      .createInterface({ input: input === 0 ? process.stdin : fs.createReadStream('', { fd: input }) })
      [Symbol.asyncIterator]();
    // Exchanges may overlap. Replies come in order, so start waiting for this one at the moment that it is printed.
    const [, next] = await Promise.all([said && print([JSON.stringify(said)]), lines.next()]);
    return next.value;
  }
  await dialogue({}, { passphraseFile, onMessage: exchange });
}
