// Looks at the project before and after a call that may write. The hook loads this file only for such a call.
import fs from 'node:fs';
import path from 'node:path';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { DAYS_KEPT, MOST_CHANGES, type Reach, type SeenChanges, type SeenVersion } from '../../shared/watch.ts';
import { type Snapshot, snapshotOf, unchangedTree } from '../commits/working-tree.ts';
import { type Claim, claimsOf, type Ending, ownWork } from './attribute.ts';
import { type Entry, isSame, isUnder, nameIn, pathOnDisk } from './entry.ts';
import { lookAt, type Project } from './look.ts';
import { enterEpoch, withProject } from './projects.ts';
import { headCommit, movedRefs, type Refs, readRefs } from './refs.ts';
import { type Named, type Send, saveFromDisk, saveFromGit } from './save.ts';
import { type OpenCall, setEntry } from './state.ts';

/**
 * How long a look may take. A session's first look gets less time, and later looks save the files that it did not
 * reach.
 */
const FIRST_LOOK_MS = 1400;
const LOOK_MS = 4000;
const PAUSE_MS = 2 * 60_000;
/** A call that the person denies or interrupts never reports its end, so open calls are limited in number and age. */
const MOST_OPEN = 32;
const OPEN_MS = 6 * 3600_000;
/** Another session's open call is assumed to have been abandoned after this long. */
const ABANDONED_MS = 10 * 60_000;

export interface WatchedCall {
  /** The folder in which the hook keeps its notes. */
  folder: string;
  /** Hashes that stand for the call and for its session. */
  id: string;
  session: string;
  send(root: string, contents: Buffer[]): Promise<string>;
}

/**
 * What the look before a call passes to the look after it. It is kept in a file, since they may be different processes.
 */
export interface Begun {
  root: string;
  gap?: Gap | undefined;
  mark?: string | undefined;
  refs?: Refs | undefined;
  snapshot?: Snapshot | undefined;
}

function concurrentCallsOf({ state }: Project, { folder, session }: WatchedCall): OpenCall[] {
  const endOf = (other: string): number =>
    fs.statSync(path.join(folder, `${other}-ended`), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return state.notes.open.filter(
    (other) => other.session !== session && other.startedAt > Math.max(Date.now() - ABANDONED_MS, endOf(other.session)),
  );
}

/** An ignored file is watched only while a call names it. */
function dropUnnamed({ state }: Project): void {
  const named = new Set(state.notes.open.flatMap((call) => call.named));
  for (const name of state.unwalked) {
    if (state.entries.get(name)?.despiteRules === 'named' && !named.has(name)) setEntry(state, name, undefined);
  }
}

/** Saves the files of any repository whose `.git` the call may remove, because git's copies would go with it. */
async function saveRemovedRepositories(
  { root, state }: Project,
  named: string[],
  send: Send,
  deadline: number,
): Promise<void> {
  const removed = state.notes.repositories.filter((top) =>
    named.some((place) => place !== '' && isUnder(path.posix.join(top, '.git'), place)),
  );
  if (removed.length === 0) return;
  const files = [...state.entries].flatMap(([name, entry]): Named[] =>
    entry.heldBy === 'git' && removed.some((top) => isUnder(name, top)) ? [[name, { ...entry }]] : [],
  );
  await saveFromDisk(root, files, send, deadline);
  for (const [name, entry] of files) setEntry(state, name, entry);
}

/** Deletes the state of projects whose saved files have expired, and the notes of calls that never ended. */
function removeExpired(folder: string): void {
  for (const file of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
    const age = Date.now() - (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > (file.endsWith('.jsonl') ? DAYS_KEPT * 86_400_000 : OPEN_MS)) ifPresent(() => fs.unlinkSync(file));
  }
}

export function beginCall(call: WatchedCall, root: string, reach: Reach): Promise<Begun> {
  const { folder, id, session } = call;
  const send: Send = (contents) => call.send(root, contents);
  const named = reach.named.flatMap((file) => nameIn(root, pathOnDisk(file)) ?? []);
  const began = performance.now();
  return withProject(folder, root, async (project) => {
    const { state } = project;
    const { notes } = state;
    enterEpoch(state, (reach.pool?.root === root && reach.pool.epoch) || (await send([])));
    const paused = reach.anywhere && notes.paused && notes.paused.until > Date.now() ? notes.paused.gap : undefined;
    const anywhere = reach.anywhere && !paused;
    const isFirst = anywhere && !notes.sessions.includes(session);
    const isRetry = notes.retryFor === session;
    const deadline = began + (isFirst && !isRetry ? FIRST_LOOK_MS : LOOK_MS);
    const failed = await lookAt(project, { anywhere, named, isFirst, isBefore: true, send, deadline });
    if (anywhere) {
      notes.retryFor = failed === 'slow' && isFirst && !isRetry ? session : undefined;
      notes.paused = failed && !notes.retryFor ? { gap: failed, until: Date.now() + PAUSE_MS } : undefined;
    }
    if (isFirst && !failed) {
      notes.sessions = [...notes.sessions, session].slice(-MOST_OPEN);
      removeExpired(folder);
    }
    await saveRemovedRepositories(project, named, send, deadline);

    const gap = paused ?? failed;
    const others = notes.open.filter((other) => other.id !== id && Date.now() - other.startedAt < OPEN_MS);
    // If the look was incomplete, we do not know what a named folder held. Keep only names that are known files or are
    // absent.
    const seen = gap ? named.filter((name) => state.entries.has(name) || !fs.existsSync(path.join(root, name))) : named;
    const open = { id, session, startedAt: Date.now(), anywhere: anywhere && !gap, named: seen, before: [] };
    notes.open = [...others, open].slice(-MOST_OPEN);
    dropUnnamed(project);
    const snapshot = reach.isCheck && !gap ? await snapshotOf(root) : undefined;
    return { root, gap, mark: notes.mark, refs: readRefs(root), snapshot };
  });
}

const versionOf = (entry: Entry | undefined): SeenVersion | undefined =>
  entry && { mode: entry.mode, size: entry.size, hash: entry.hash };

/**
 * Assigns the changes to this call, and removes them from the other open calls so that none is reported twice. Returns
 * whether another session's call could have made some of them.
 */
function assignChanges(project: Project, open: OpenCall, claims: Claim[], concurrentCalls: OpenCall[]): boolean {
  const { state } = project;
  const claimed = new Set(claims.map(({ name }) => name));
  for (const other of state.notes.open) other.before = other.before.filter(([name]) => !claimed.has(name));
  const couldHave = (concurrent: OpenCall): boolean =>
    claims.some(({ name }) => concurrent.anywhere || concurrent.named.some((place) => isUnder(name, place)));
  const overlapping = concurrentCalls.filter(couldHave);
  for (const concurrent of overlapping) concurrent.overlapped = true;
  const overlapped = overlapping.length > 0 || open.overlapped === true;
  const isSure = ({ name }: Claim): boolean => !overlapped || open.named.includes(name);
  for (const [name, entry] of ownWork(project, open, claims.filter(isSure))) setEntry(state, name, entry);
  return overlapped;
}

export function endCall(
  call: WatchedCall,
  begun: Begun,
  ending: Omit<Ending, 'concurrentCalls'>,
): Promise<SeenChanges> {
  const { root, mark = '', refs = {} } = begun;
  const send: Send = (contents) => call.send(root, contents);
  return withProject(call.folder, root, async (project): Promise<SeenChanges> => {
    const { notes } = project.state;
    const open = notes.open.find(({ id }) => id === call.id);
    const gitState = { root, head: headCommit(refs), refs: movedRefs(refs, readRefs(root)) };
    if (!open) return { ...gitState, files: [], gap: 'unseen' };
    const deadline = performance.now() + LOOK_MS;
    const failed = await lookAt(project, { anywhere: open.anywhere, named: open.named, send, deadline });
    notes.open = notes.open.filter((other) => other !== open);

    const concurrentCalls = concurrentCallsOf(project, call);
    const claims = claimsOf(project, open, { ...ending, concurrentCalls });
    // The list may be cut short, so modified and deleted files come first: their old content would otherwise be lost.
    const listed = claims.toSorted((a, b) => Number(!a.before) - Number(!b.before)).slice(0, MOST_CHANGES);
    const inGit = listed.flatMap(({ name, before, after }) =>
      [before, after].flatMap((entry): Named[] =>
        entry?.heldBy === 'git' && !entry.hash ? [[name, { ...entry }]] : [],
      ),
    );
    await saveFromGit(root, notes.repositories, inGit, send, deadline + LOOK_MS / 2);
    const hashes = new Map(inGit.map(([, { blob, hash }]) => [blob, hash]));
    const known = (entry?: Entry): Entry | undefined =>
      entry && { ...entry, hash: entry.hash ?? hashes.get(entry.blob) };
    const files = listed
      .map((claim) => ({ ...claim, before: known(claim.before), after: known(claim.after) }))
      .filter(({ before, after }) => !isSame(before, after))
      .map(({ name, before, after, movedIn }) => ({
        path: name,
        before: versionOf(before),
        after: versionOf(after),
        ignored: (after ?? before)?.despiteRules === 'named' || undefined,
        movedIn,
      }));
    const overlapped = assignChanges(project, open, claims, concurrentCalls) || undefined;
    dropUnnamed(project);
    const gap = begun.gap ?? failed ?? (claims.length > listed.length ? 'many' : undefined);
    const tree = begun.snapshot && (await unchangedTree(root, begun.snapshot));
    return { ...gitState, files, gap, overlapped, tree, marks: [mark, notes.mark] };
  });
}
