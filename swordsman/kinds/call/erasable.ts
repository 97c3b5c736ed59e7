// The Swordsman must find a call in the ledger again by its contents, to attach an outcome to it or to spend an
// approval on it. If the ledger held a hash of the call, even a keyed one, whoever has the key could test guesses at
// the call for ever. So the ledger holds only names that depend on random values. This file stores those values, and
// `forget` erases them.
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

/** Pass this to `saltOf` in place of a session, to get the salt with which project paths are hashed. */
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

/** Whether `forget` has erased the session's salt, and no later call has made a new one. */
export const isSaltErased = (files: KeystoreFiles, session: string): boolean =>
  readText(fileOf(files, session))?.trim() === '';

/** A call that waited for the owner's approval. */
export interface StoppedCall {
  /** A keyed hash that identifies the call. */
  hash: string;
  /** A random name, by which the request and the owner's answer refer to the call. */
  name: string;
  session: string;
  at: string;
  /** If the owner approved the call for the whole session, the time at which that approval ends. */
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

/**
 * Stores a stopped call, and returns its name. It is kept long enough for its request to wait and its approval to be
 * used.
 */
export function noteStopped(view: View, hash: string, session: string): string {
  const name = nameOfStopped(view, hash) ?? randomName();
  const oldest = msToIso(Math.max(0, view.now - WAIT_MS - view.policy.approvalMinutes * 60_000));
  const others = stoppedCalls(view.files).filter(
    (call) =>
      (call.at >= oldest || (call.keepUntil ?? '') >= msToIso(view.now)) &&
      (call.name !== name || call.session !== session),
  );
  const calls = [...others, { hash: view.dataKey().hash(hash), name, session, at: msToIso(view.now) }];
  // The two groups have separate limits, so that a flood of stopped calls cannot push out those approved for a session.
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

/** Erases the link between these names and their calls. An unused approval of one of them therefore stops working. */
export function eraseStopped(files: KeystoreFiles, names: Set<string>): void {
  if (names.size === 0) return;
  const calls = stoppedCalls(files).filter(({ name }) => !names.has(name));
  overwriteFile(fileOf(files, 'stopped.json'));
  write(fileOf(files, 'stopped.json'), { format: STOPPED, calls });
}
