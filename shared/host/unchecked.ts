// Calls that were denied because no verdict could be had. Whoever denies one notes it here, unsigned. There is no key to
// encrypt with, so no argument is kept. One whose session is known also waits in a folder until a Swordsman has entered it.
import fs from 'node:fs';
import path from 'node:path';
import { isObject, type JsonObject, listIn, objectIn, textIn, tryJson } from '../json.ts';
import { shortened } from '../text.ts';
import { isoToMs, msToIso } from '../time.ts';
import { ifPresent } from './files.ts';
import { nodeCrypto, sha256Of } from './node-crypto.ts';
import { ownService } from './system.ts';

const FORMAT = 'sovereign-suite.unchecked-call/1';
const WAITING = 'sovereign-suite.waiting-call/1';
/** A line that names the noted calls which the ledger now has. */
const ENTERED = 'sovereign-suite.entered-calls/1';
/** There are at most two files of this size: the present one and the one before. */
const FILE_BYTES = 256 * 1024;

/** How many calls are entered under one hold of the lock. */
export const MOST_HANDED_OVER = 20;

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

/** Here `session` is the client's id itself, and `id` is the name of the call's file. */
export type WaitingCall = UncheckedCall & { id: string };

export const sessionMark = (id: string): string => sha256Of(id).slice(0, 16);

const fileIn = (home: string): string => path.join(home, 'unchecked.jsonl');
const waitingFolder = (home: string): string => path.join(home, 'unchecked');

/** Ignores a failed write. The call is denied whether or not a note of it can be kept. */
function attempt(write: () => void): void {
  try {
    write();
  } catch {}
}

function appendLine(home: string, line: JsonObject): void {
  const file = fileIn(home);
  fs.appendFileSync(file, `${JSON.stringify(line)}\n`, { mode: 0o600 });
  if (fs.statSync(file).size > FILE_BYTES) fs.renameSync(file, `${file}.1`);
}

function callFrom({ at, client, tool, session, code, message }: JsonObject): UncheckedCall {
  return {
    at: textIn(at),
    client: shortened(textIn(client), 200),
    tool: shortened(textIn(tool), 200),
    session: shortened(textIn(session), 400),
    code: shortened(textIn(code), 200),
    message: shortened(textIn(message), 400),
  };
}

export function noteUnchecked(
  home: string,
  { client, tool, session }: { client: string; tool?: string | undefined; session?: string | undefined },
  { code, message }: { code: string; message: string },
): void {
  const call = callFrom({ at: msToIso(Date.now()), client, tool, session, code, message });
  // The names sort by time.
  const id = `${Date.now()}-${nodeCrypto().randomBytes(6).toString('hex')}`;
  // Under a system install, nothing else need have made the person's home.
  attempt(() => ownService(home) && fs.mkdirSync(home, { recursive: true, mode: 0o700 }));
  attempt(() => appendLine(home, { format: FORMAT, ...call, session: session ? sessionMark(session) : '', id }));
  if (!session || !fs.existsSync(home)) return;
  attempt(() => {
    const file = path.join(waitingFolder(home), id);
    fs.mkdirSync(waitingFolder(home), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.draft`, JSON.stringify({ format: WAITING, ...call }), { mode: 0o600 });
    fs.renameSync(`${file}.draft`, file);
  });
}

/** Yields the calls that have not yet been handed to a Swordsman, oldest first, in batches. */
export function* waitingCalls(home: string): Generator<WaitingCall[]> {
  const folder = waitingFolder(home);
  // This runs for every call, and the folder seldom exists, so check that first.
  if (!fs.existsSync(folder)) return;
  const ids = fs.readdirSync(folder).filter((name) => /^\d+-[0-9a-f]{12}$/.test(name));
  let calls: WaitingCall[] = [];
  for (const id of ids.sort()) {
    const noted = objectIn(tryJson(ifPresent(() => fs.readFileSync(path.join(folder, id), 'utf8')) ?? ''));
    const at = isoToMs(noted.at);
    if (noted.format === WAITING && at !== undefined) calls.push({ ...callFrom(noted), at: msToIso(at), id });
    if (calls.length < MOST_HANDED_OVER) continue;
    yield calls;
    calls = [];
  }
  if (calls.length > 0) yield calls;
}

/**
 * Removes calls from the waiting folder. If the ledger did not take them (recording is off), `readUnchecked` still
 * lists them.
 */
export function settleUnchecked(home: string, calls: WaitingCall[], entered: boolean): void {
  if (entered) attempt(() => appendLine(home, { format: ENTERED, ids: calls.map(({ id }) => id) }));
  for (const { id } of calls) attempt(() => fs.rmSync(path.join(waitingFolder(home), id), { force: true }));
}

/** The unchecked calls that are not in the ledger, oldest first. */
export function readUnchecked(home: string): UncheckedCall[] {
  const lines = [`${fileIn(home)}.1`, fileIn(home)]
    .flatMap((file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : []))
    .map(tryJson)
    .filter(isObject);
  const entered = new Set(lines.flatMap(({ format, ids }) => (format === ENTERED ? listIn(ids) : [])));
  return lines.filter(({ format, id }) => format === FORMAT && !entered.has(id)).map(callFrom);
}
