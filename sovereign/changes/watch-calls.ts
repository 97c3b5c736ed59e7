// Looks at the project before and after a call that may write. The hook loads this file only for such a call.
import fs from 'node:fs';
import path from 'node:path';
import type { Gap } from '../../shared/formats/account/changes.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { DAYS_KEPT, MOST_CHANGES, type Reach, type SeenChanges, type SeenVersion } from '../../shared/watch.ts';
import { type Snapshot, snapshotOf, unchangedTree } from '../commits/working-tree.ts';
import { type Claim, claimsOf, type Ending, ownWork } from './attribute.ts';
import { type Entry, isSame, isUnder, nameIn, spelt } from './entry.ts';
import { lookAt, type Project } from './look.ts';
import { enterEpoch, withProject } from './projects.ts';
import { headCommit, movedRefs, type Refs, readRefs } from './refs.ts';
import { type Named, type Send, saveFromDisk, saveFromGit } from './save.ts';
import { type OpenCall, setEntry } from './state.ts';

/** How long a look may take. A session's first has less, and what it has no time to save is left for later ones. */
const FIRST_LOOK_MS = 1400;
const LOOK_MS = 4000;
const PAUSE_MS = 2 * 60_000;
/** Calls that are denied by the person, or cut off, never report their end. */
const MOST_OPEN = 32;
const OPEN_MS = 6 * 3600_000;
/** Another session's call that is older than this is taken to have been given up. */
const RIVAL_MS = 10 * 60_000;

export interface WatchedCall {
  /** The folder in which the hook keeps its notes. */
  folder: string;
  /** Hashes that stand for the call and for its session. */
  id: string;
  session: string;
  send(root: string, contents: Buffer[]): Promise<string>;
}

/** What the end of a call needs to know of its start. It waits in a file of the call's own. */
export interface Begun {
  root: string;
  gap?: Gap | undefined;
  mark?: string | undefined;
  refs?: Refs | undefined;
  snapshot?: Snapshot | undefined;
}

function rivalsOf({ state }: Project, { folder, session }: WatchedCall): OpenCall[] {
  const endOf = (other: string): number =>
    fs.statSync(path.join(folder, `${other}-ended`), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return state.notes.open.filter(
    (other) => other.session !== session && other.startedAt > Math.max(Date.now() - RIVAL_MS, endOf(other.session)),
  );
}

/** An ignored file is watched only while a call names it. */
function dropUnnamed({ state }: Project): void {
  const named = new Set(state.notes.open.flatMap((call) => call.named));
  for (const name of state.unwalked) {
    if (state.entries.get(name)?.despiteRules === 'named' && !named.has(name)) setEntry(state, name, undefined);
  }
}

/** A call that removes a repository also removes git's copies of its files. */
async function saveDoomed({ root, state }: Project, named: string[], send: Send, deadline: number): Promise<void> {
  const doomed = state.notes.repositories.filter((top) =>
    named.some((place) => place !== '' && isUnder(path.posix.join(top, '.git'), place)),
  );
  if (doomed.length === 0) return;
  const files = [...state.entries].flatMap(([name, entry]): Named[] =>
    entry.heldBy === 'git' && doomed.some((top) => isUnder(name, top)) ? [[name, { ...entry }]] : [],
  );
  await saveFromDisk(root, files, send, deadline);
  for (const [name, entry] of files) setEntry(state, name, entry);
}

/** Removes the notes on projects and calls that nothing has touched for as long as files are kept. */
function tidy(folder: string): void {
  for (const file of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
    const age = Date.now() - (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > (file.endsWith('.jsonl') ? DAYS_KEPT * 86_400_000 : OPEN_MS)) ifPresent(() => fs.unlinkSync(file));
  }
}

export function beginCall(call: WatchedCall, root: string, reach: Reach): Promise<Begun> {
  const { folder, id, session } = call;
  const send: Send = (contents) => call.send(root, contents);
  const named = reach.named.flatMap((file) => nameIn(root, spelt(file)) ?? []);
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
      tidy(folder);
    }
    await saveDoomed(project, named, send, deadline);

    const gap = paused ?? failed;
    const others = notes.open.filter((other) => other.id !== id && Date.now() - other.startedAt < OPEN_MS);
    // After a gap, what a named folder held is not known either.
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

/** Each change is claimed once, so the calls that are still under way start again from what the file now is. */
function settle(project: Project, open: OpenCall, claims: Claim[], rivals: OpenCall[]): boolean {
  const { state } = project;
  const claimed = new Set(claims.map(({ name }) => name));
  for (const other of state.notes.open) other.before = other.before.filter(([name]) => !claimed.has(name));
  const couldHave = (rival: OpenCall): boolean =>
    claims.some(({ name }) => rival.anywhere || rival.named.some((place) => isUnder(name, place)));
  const overlapping = rivals.filter(couldHave);
  for (const rival of overlapping) rival.overlapped = true;
  const overlapped = overlapping.length > 0 || open.overlapped === true;
  const isSure = ({ name }: Claim): boolean => !overlapped || open.named.includes(name);
  for (const [name, entry] of ownWork(project, open, claims.filter(isSure))) setEntry(state, name, entry);
  return overlapped;
}

export function endCall(call: WatchedCall, begun: Begun, ending: Omit<Ending, 'rivals'>): Promise<SeenChanges> {
  const { root, mark = '', refs = {} } = begun;
  const send: Send = (contents) => call.send(root, contents);
  return withProject(call.folder, root, async (project): Promise<SeenChanges> => {
    const { notes } = project.state;
    const open = notes.open.find(({ id }) => id === call.id);
    const told = { root, head: headCommit(refs), refs: movedRefs(refs, readRefs(root)) };
    if (!open) return { ...told, files: [], gap: 'unseen' };
    const deadline = performance.now() + LOOK_MS;
    const failed = await lookAt(project, { anywhere: open.anywhere, named: open.named, send, deadline });
    notes.open = notes.open.filter((other) => other !== open);

    const rivals = rivalsOf(project, call);
    const claims = claimsOf(project, open, { ...ending, rivals });
    // If not all can be listed, those come first that hold something which would otherwise be lost.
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
    const overlapped = settle(project, open, claims, rivals) || undefined;
    dropUnnamed(project);
    const gap = begun.gap ?? failed ?? (claims.length > listed.length ? 'many' : undefined);
    const tree = begun.snapshot && (await unchangedTree(root, begun.snapshot));
    return { ...told, files, gap, overlapped, tree, marks: [mark, notes.mark] };
  });
}
