// Calls that were denied because no verdict could be had. The ledger cannot hold them, so whoever denies one notes it
// here, unsigned. There is no key to encrypt with, so no argument is kept.
import fs from 'node:fs';
import path from 'node:path';
import { isObject, textIn, tryJson } from '../json.ts';
import { shortened } from '../text.ts';
import { msToIso } from '../time.ts';

const FORMAT = 'sovereign-suite.unchecked-call/1';
/** There are at most two files of this size: the present one and the one before. */
const FILE_BYTES = 256 * 1024;

export interface UncheckedCall {
  at: string;
  client: string;
  /** Empty if the event could not be read. */
  tool: string;
  /** The `sessionMark` of the client's id, or empty. */
  session: string;
  code: string;
  message: string;
}

/** The hash is loaded at first use, since every run of the hook loads this file and few need it. */
export const sessionMark = (id: string): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(id).digest('hex').slice(0, 16);

const fileIn = (home: string): string => path.join(home, 'unchecked.jsonl');

export function noteUnchecked(
  home: string,
  { client, tool = '', session }: { client: string; tool?: string | undefined; session?: string | undefined },
  { code, message }: { code: string; message: string },
): void {
  const call: UncheckedCall = {
    at: msToIso(Date.now()),
    client,
    tool: shortened(tool, 200),
    session: session ? sessionMark(session) : '',
    code,
    message: shortened(message, 400),
  };
  const file = fileIn(home);
  try {
    fs.appendFileSync(file, `${JSON.stringify({ format: FORMAT, ...call })}\n`, { mode: 0o600 });
    if (fs.statSync(file).size > FILE_BYTES) fs.renameSync(file, `${file}.1`);
  } catch {
    // With no home or no disk there is nowhere to note it, and the denial stands all the same.
  }
}

/** Oldest first. */
export function readUnchecked(home: string): UncheckedCall[] {
  return [`${fileIn(home)}.1`, fileIn(home)]
    .flatMap((file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : []))
    .map(tryJson)
    .filter(isObject)
    .filter(({ format }) => format === FORMAT)
    .map(({ at, client, tool, session, code, message }) => ({
      at: textIn(at),
      client: textIn(client),
      tool: textIn(tool),
      session: textIn(session),
      code: textIn(code),
      message: textIn(message),
    }));
}
