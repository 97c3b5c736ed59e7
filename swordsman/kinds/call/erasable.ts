// The ledger must find a call again by what it holds: to join an outcome to it, or to spend an approval on it. A hash of
// the call would let the holder of the key test a guess for ever, even if it were keyed. So the ledger gets only names
// that rest on random values, and `forget` erases those.
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { makeFolder, overwriteFile } from '../../../shared/host/disk.ts';
import { listIn, objectIn, tryJson } from '../../../shared/json.ts';
import { msToIso } from '../../../shared/time.ts';
import type { View } from '../../gate/kind.ts';
import { type KeystoreFiles, readText, writeUnderLock } from '../../keystore/keystore.ts';
import { WAIT_MS } from '../consent/requests.ts';

const SALT = 'sovereign-suite.call-salt/1';
const STOPPED = 'sovereign-suite.stopped-calls/1';
const MOST_STOPPED = 256;

const fileOf = ({ folder }: KeystoreFiles, name: string): string => path.join(folder, 'erasable', name);
const randomName = (): string => randomBytes(16).toString('hex');

function write(file: string, value: object): void {
  makeFolder(path.dirname(file));
  writeUnderLock(file, JSON.stringify(value));
}

/** In place of a session, for the salt of the names of projects. */
export const PROJECTS = 'projects';

/** The salt of a session whose client gives its calls no ids. It is made at first use, and again after `forget`. */
export function saltOf(files: KeystoreFiles, session: string): string {
  const { format, salt } = objectIn(tryJson(readText(fileOf(files, session)) ?? ''));
  if (format === SALT && typeof salt === 'string') return salt;
  const made = randomName();
  write(fileOf(files, session), { format: SALT, salt: made });
  return made;
}

export const eraseSalt = (files: KeystoreFiles, session: string): void => overwriteFile(fileOf(files, session));

/** Whether the session has made no call without an id since its salt was erased. */
export const isSaltErased = (files: KeystoreFiles, session: string): boolean =>
  readText(fileOf(files, session))?.trim() === '';

/** A call that waited for the owner's approval. */
export interface StoppedCall {
  /** A keyed hash that tells it from any other call. */
  hash: string;
  /** What its request and the owner's answer call it. */
  name: string;
  session: string;
  at: string;
  /** When an approval of it for the session ends. */
  keepUntil?: string;
}

export function stoppedCalls(files: KeystoreFiles): StoppedCall[] {
  const { format, calls } = objectIn(tryJson(readText(fileOf(files, 'stopped.json')) ?? ''));
  return format === STOPPED ? (listIn(calls) as StoppedCall[]) : [];
}

export function nameOfStopped(view: View, hash: string): string | undefined {
  const keyed = view.dataKey().hash(hash);
  return stoppedCalls(view.files).find((call) => call.hash === keyed)?.name;
}

/** Returns the call's name. It is kept for as long as a request can wait and its approval then last. */
export function noteStopped(view: View, hash: string, session: string): string {
  const name = nameOfStopped(view, hash) ?? randomName();
  const oldest = msToIso(Math.max(0, view.now - WAIT_MS - view.policy.approvalMinutes * 60_000));
  const others = stoppedCalls(view.files).filter(
    (call) =>
      (call.at >= oldest || (call.keepUntil ?? '') >= msToIso(view.now)) &&
      (call.name !== name || call.session !== session),
  );
  const calls = [...others, { hash: view.dataKey().hash(hash), name, session, at: msToIso(view.now) }];
  // An agent that keeps being stopped must not push out the calls that the owner approved for a session.
  const newest = (isKept: boolean): StoppedCall[] =>
    calls.filter(({ keepUntil }) => Boolean(keepUntil) === isKept).slice(-MOST_STOPPED);
  write(fileOf(view.files, 'stopped.json'), { format: STOPPED, calls: [...newest(true), ...newest(false)] });
  return name;
}

/** Keeps a call's name for as long as its approval for a session lasts. */
export function keepStopped({ files }: View, name: string, session: string, keepUntil: string): void {
  const calls = stoppedCalls(files).map((call) =>
    call.name === name && call.session === session ? { ...call, keepUntil } : call,
  );
  write(fileOf(files, 'stopped.json'), { format: STOPPED, calls });
}

/** Afterwards nothing ties these names to their calls, so an unused approval of one ends too. */
export function eraseStopped(files: KeystoreFiles, names: Set<string>): void {
  if (names.size === 0) return;
  const calls = stoppedCalls(files).filter(({ name }) => !names.has(name));
  overwriteFile(fileOf(files, 'stopped.json'));
  write(fileOf(files, 'stopped.json'), { format: STOPPED, calls });
}
