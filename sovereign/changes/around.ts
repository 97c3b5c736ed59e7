// What the hook does about a project's files before and after a call. Nothing here stops a call: a look that fails is
// recorded as a gap. The hook loads this file for each call, so the work itself is in files that load when needed.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ToolCall } from '../../shared/call.ts';
import type { Origin } from '../../shared/clients/client.ts';
import { isInside } from '../../shared/host/files.ts';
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

/** The project of the call's own folder, and the top folder of the one that its session began in. */
export interface Whereabouts {
  project: Checkout | undefined;
  sessionDir: string | undefined;
}

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);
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

/** A folder's real path, unless it is missing, or is or holds a home folder or the temporary one. */
export function watchable(folder: string | undefined): string | undefined {
  if (!folder || !path.isAbsolute(folder) || !fs.existsSync(folder)) return undefined;
  const real = fs.realpathSync.native(folder);
  const holds = (inner: string): boolean => fs.existsSync(inner) && isInside(fs.realpathSync.native(inner), [real]);
  const isShared = /^(\/(home|Users)(\/[^/]+)?|\/root|(\/private)?(\/var)?\/tmp)$/.test(real);
  return isShared || [os.homedir(), os.tmpdir()].some(holds) ? undefined : real;
}

/** The session's project, unless the call is made in a checkout outside it, or in another of its worktrees. */
function rootOf({ project, sessionDir }: Whereabouts): string | undefined {
  const session = watchable(sessionDir);
  if (project?.root === sessionDir) return session;
  const own = watchable(project?.root);
  if (!session || !own) return session ?? own;
  const isApart = project?.repository && (project.repository !== project.root || !isInside(own, [session]));
  return isApart ? own : session;
}

/** The work that is under way in this process. A call's start must wait for the end of the one before it. */
let turn: Promise<unknown> = Promise.resolve();

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

/** The call goes ahead after this long, well before the hook's own deadline would deny it. */
const LONGEST_WAIT_MS = 6000;

/** `began` is when the hook was asked about the call, by `performance.now`. */
export async function lookBefore(watched: Watched, where: Whereabouts, reach: Reach, began: number): Promise<void> {
  let isLate = false;
  async function look(): Promise<void> {
    const call = watchedCall(watched);
    const root = rootOf(where);
    // A check that runs in a repository inside the watched one says nothing of the outer one's tree.
    const isCheck = reach.isCheck && root === watchable(where.project?.root);
    const begun: Begun = root
      ? await (await import('./watch-calls.ts'))
          .beginCall(call, root, { ...reach, isCheck })
          .catch(() => ({ root, gap: 'failed' }))
      : { root: where.sessionDir ?? where.project?.root ?? '', gap: 'unwatched' };
    // What was seen after the call had been let go is not how things stood before it.
    if (isLate) return;
    fs.mkdirSync(call.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(call.folder, call.id), JSON.stringify(begun), { mode: 0o600 });
  }
  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, began + LONGEST_WAIT_MS - performance.now());
    inTurn(look)
      .catch(() => {})
      .then(() => resolve(clearTimeout(timer)));
  });
  isLate = true;
}

/** Undefined if the project was not looked at before the call. */
export function lookAfter(watched: Watched, durationMs: number | undefined): Promise<SeenChanges | undefined> {
  const endedAt = Date.now();
  return inTurn(async () => {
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

/** A session that has ended has no call under way, so other sessions' calls no longer overlap with it. */
export function endSession(watched: Omit<Watched, 'call'>): void {
  try {
    fs.writeFileSync(path.join(folderOf(watched.swordsman), `${sessionOf(watched)}-ended`), '', { mode: 0o600 });
  } catch {
    // No call was ever watched.
  }
}

/** What is at stake in each of the losses that the guard asks about. */
export async function lookAtLosses(
  watched: Watched,
  where: Whereabouts,
  losses: string[],
): Promise<Record<string, AtStake>> {
  const find = async () => (await import('./find-losses.ts')).findLosses(watchedCall(watched), rootOf(where), losses);
  const found = await inTurn(find).catch((): AtStake[] => []);
  return Object.fromEntries(losses.map((loss, i) => [loss, found[i] ?? null]));
}
