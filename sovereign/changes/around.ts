// The hook's entry points for recording which files a call changed. It takes a "look" at the project before and after
// the call: it finds the files that changed and has their contents saved. A look that fails never stops the call, and
// is recorded as a gap. The hook loads this file for every call, so the heavy work is in files that load on demand.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ToolCall } from '../../shared/call.ts';
import type { Origin } from '../../shared/clients/client.ts';
import { isInside } from '../../shared/host/files.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import type { Checkout } from '../../shared/host/project.ts';
import { canonical } from '../../shared/json.ts';
import type { AtStake, Reach, SeenChanges } from '../../shared/watch.ts';
import type { Link } from '../swordsman/link.ts';
import type { Begun, WatchedCall } from './watch-calls.ts';

/** A call, and the Swordsman that records it. */
export interface Watched {
  client: string;
  swordsman: Link;
  call: ToolCall;
  origin: Origin;
}

/** `project` holds the call's working folder. `sessionDir` is the top folder of the project where the session began. */
export interface Whereabouts {
  project: Checkout | undefined;
  sessionDir: string | undefined;
}

const hashOf = (text: string): string => sha256Of(text).slice(0, 24);
const folderOf = ({ place }: Link): string => path.join(place.home, 'watch');
const sessionOf = ({ client, origin }: Omit<Watched, 'call'>): string => hashOf(origin.session ?? client);

function watchedCall(watched: Watched): WatchedCall {
  const { swordsman, call, origin } = watched;
  const session = sessionOf(watched);
  async function send(root: string, contents: Buffer[]): Promise<string> {
    const input = { root, contents: contents.map((bytes) => bytes.toString('base64')) };
    return String((await swordsman.call('save_files', input)).epoch);
  }
  const id = `${session}-${hashOf(origin.callId ?? canonical([call.tool, call.arguments ?? {}]))}`;
  return { folder: folderOf(swordsman), id, session, send };
}

/**
 * Returns the folder's real path if it may be watched. A missing folder may not, and nor may a home folder, the
 * temporary folder, or a folder that contains one of those.
 */
export function watchable(folder: string | undefined): string | undefined {
  if (!folder || !path.isAbsolute(folder) || !fs.existsSync(folder)) return undefined;
  const real = fs.realpathSync.native(folder);
  const holds = (inner: string): boolean => fs.existsSync(inner) && isInside(fs.realpathSync.native(inner), [real]);
  const isShared = /^(\/(home|Users)(\/[^/]+)?|\/root|(\/private)?(\/var)?\/tmp)$/.test(real);
  return isShared || [os.homedir(), os.tmpdir()].some(holds) ? undefined : real;
}

/**
 * Chooses the folder to watch. That is the session's project, unless the call is made in a checkout outside that
 * project or in another of its worktrees.
 */
function rootOf({ project, sessionDir }: Whereabouts): string | undefined {
  const session = watchable(sessionDir);
  if (project?.root === sessionDir) return session;
  const own = watchable(project?.root);
  if (!session || !own) return session ?? own;
  const isApart = project?.repository && (project.repository !== project.root || !isInside(own, [session]));
  return isApart ? own : session;
}

/** Looks run one after another, so that the look after one call ends before the look for the next call begins. */
let queue: Promise<unknown> = Promise.resolve();

function enqueue<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** How long a call waits for its look. This is well short of the hook's own deadline, which would deny the call. */
const LONGEST_WAIT_MS = 6000;

/** Looks at the project before a call. `began` is the `performance.now()` at which the hook received the call. */
export async function lookBefore(watched: Watched, where: Whereabouts, reach: Reach, began: number): Promise<void> {
  let isLate = false;
  async function look(): Promise<void> {
    const call = watchedCall(watched);
    const root = rootOf(where);
    // Tests that run in a nested repository say nothing about the files of the outer one, which is the one being
    // watched.
    const isCheck = reach.isCheck && root === watchable(where.project?.root);
    const begun: Begun = root
      ? await (await import('./watch-calls.ts'))
          .beginCall(call, root, { ...reach, isCheck })
          .catch(() => ({ root, gap: 'failed' }))
      : { root: where.sessionDir ?? where.project?.root ?? '', gap: 'unwatched' };
    // The call has already started, so this look may include some of its changes and cannot serve as the "before".
    if (isLate) return;
    fs.mkdirSync(call.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(call.folder, call.id), JSON.stringify(begun), { mode: 0o600 });
  }
  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, began + LONGEST_WAIT_MS - performance.now());
    enqueue(look)
      .catch(() => {})
      .then(() => resolve(clearTimeout(timer)));
  });
  isLate = true;
}

/** Finds what a call changed. Returns undefined if the project was not looked at before the call. */
export function lookAfter(watched: Watched, durationMs: number | undefined): Promise<SeenChanges | undefined> {
  const endedAt = Date.now();
  return enqueue(async () => {
    const call = watchedCall(watched);
    const file = path.join(call.folder, call.id);
    if (!fs.existsSync(file)) return undefined;
    const begun: Begun = JSON.parse(fs.readFileSync(file, 'utf8'));
    const failed: SeenChanges = { root: begun.root, files: [], gap: begun.mark ? 'failed' : begun.gap };
    const end = async () => (await import('./watch-calls.ts')).endCall(call, begun, { endedAt, durationMs });
    return (begun.mark ? end().catch(() => failed) : Promise.resolve(failed)).finally(() =>
      fs.rmSync(file, { force: true }),
    );
  }).catch(() => undefined);
}

/** Notes that a session has ended, so that its unfinished calls no longer count as overlapping with other sessions'. */
export function endSession(watched: Omit<Watched, 'call'>): void {
  try {
    fs.writeFileSync(path.join(folderOf(watched.swordsman), `${sessionOf(watched)}-ended`), '', { mode: 0o600 });
  } catch {
    // The folder does not exist if no call was ever watched.
  }
}

/** For each deletion or overwrite that the guard asks about, finds the files whose content would be lost. */
export async function lookAtLosses(
  watched: Watched,
  where: Whereabouts,
  losses: string[],
): Promise<Record<string, AtStake>> {
  const find = async () => (await import('./find-losses.ts')).findLosses(watchedCall(watched), rootOf(where), losses);
  const found = await enqueue(find).catch((): AtStake[] => []);
  return Object.fromEntries(losses.map((loss, i) => [loss, found[i] ?? null]));
}
