// What happens around each call of an agent's. The hook and the proxy both go through these three steps.

import os from 'node:os';
import { DECISIONS, type Judgement, type Lookup, type ToolCall } from '../../shared/call.ts';
import type { Notice, Origin } from '../../shared/clients/client.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { judgeOnDisk } from '../../shared/host/look.ts';
import { type Checkout, projectOf } from '../../shared/host/project.ts';
import { readSecretFiles } from '../../shared/host/secret-files.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { Reach, SeenChanges } from '../../shared/watch.ts';
import { endSession, lookAfter, lookAtLosses, lookBefore } from '../changes/around.ts';
import { unusable } from '../swordsman/connect.ts';
import { handOverUnchecked } from '../swordsman/hand-over.ts';
import { type Link, outdated } from '../swordsman/link.ts';
import { startPush } from '../witness/background.ts';
import { fitted } from './fit.ts';
import { boundedFolder } from './folder.ts';
import { ONLY_DATA } from './reasons.ts';

/** The client that makes the calls, and the Swordsman that judges them. */
export interface Agent {
  /** The client's name, as setup knows it. */
  client: string;
  swordsman: Link;
  /** The folder in which the client was opened, if it says so in a variable. */
  folder?: string | undefined;
  /** Called for each call that will read outside text. The hook's server uses it to know which outcomes to wait for. */
  onOutsideCall?(origin: Origin): void;
}

export interface PendingCall {
  call: ToolCall;
  origin: Origin;
  /** Whether a question would reach a person. */
  canAsk: boolean;
  /** True if `sovereign doctor` made this call to test the hook. */
  probe?: boolean | undefined;
  /** The hash that tells a proxy's server from others with the same tools. */
  server?: string;
}

/** The Swordsman's answer. `reach` says what to watch on the disk, for a recorded call that may run and write. */
type Reply = Partial<Judgement> & {
  unseen?: Lookup;
  signature?: unknown;
  readsOutside?: unknown;
  sessionDir?: string;
  reach?: Reach;
  /** The id of a new request for approval, of which the person should be notified. */
  announce?: string;
};

/** The project of an event's own folder, and the one that its session was opened in. */
function projectsOf(
  agent: Agent,
  origin: Origin,
  folder: string | undefined,
): Record<'project' | 'opened', Checkout | undefined> {
  const at = (given?: string): Checkout | undefined => (given ? projectOf(boundedFolder(given)) : undefined);
  return { project: at(folder), opened: at(origin.folder ?? agent.folder) };
}

/**
 * Before a call: the Swordsman reads it and says which paths it names, we look those up, and the Swordsman then decides,
 * signs and records. This throws unless a verdict was signed.
 */
export async function beforeCall(agent: Agent, { call, ...pending }: PendingCall): Promise<Judgement> {
  const { client, swordsman } = agent;
  const began = performance.now();
  await handOverUnchecked(swordsman);
  const { project, opened } = projectsOf(agent, pending.origin, call.working_dir);
  const homes = { home: os.homedir(), agentprivacy_home: swordsman.place.home };
  const request = { client, project, opened, ...pending, call: { ...call, ...homes } };
  // If the client does not name the session's folder, it has usually started us in it. That folder may have been
  // deleted.
  const projects = [project?.root, opened?.root ?? ifPresent(() => process.cwd())].filter((root) => root !== undefined);
  const paths = [...Object.values(homes), ...(call.working_dir ? [call.working_dir] : [])];

  const watched = { client, swordsman, call, origin: pending.origin };
  const losses = {};

  const reply: Reply = await judgeOnDisk({ projects, paths }, async (disk) => {
    const places = { projects: [project?.root, opened?.root], workingDir: call.working_dir };
    const secretFiles = readSecretFiles({ ...places, named: Object.keys(disk.found) });
    const round: Reply = await swordsman.call('record_call', { ...request, disk: { ...disk, losses }, secretFiles });
    const { unseen, sessionDir } = round;
    if (unseen?.losses) Object.assign(losses, await lookAtLosses(watched, { project, sessionDir }, unseen.losses));
    return round;
  });
  const { decision, findings, signature, reach, sessionDir } = reply;
  if (reply.readsOutside) agent.onOutsideCall?.(pending.origin);
  if (reply.announce) {
    const blocked = {
      request: reply.announce,
      client,
      tool: call.tool,
      project: project?.root,
      reason: findings?.[0]?.reason ?? '',
    };
    // A notification that fails must not change the verdict.
    await import('../notify/desktop.ts').then(({ notifyBlocked }) => notifyBlocked(blocked)).catch(() => {});
  }
  if (reach) await lookBefore(watched, { project, sessionDir }, reach, began);
  if (decision && DECISIONS.includes(decision) && Array.isArray(findings) && typeof signature === 'string')
    return { decision, findings };
  throw 'verdict' in reply ? outdated() : unusable('gave no verdict');
}

async function record(
  agent: Agent,
  notice: Notice,
  folder: string | undefined,
  changes?: SeenChanges,
): Promise<JsonObject> {
  const { project, opened } = projectsOf(agent, notice.origin, folder);
  await handOverUnchecked(agent.swordsman);
  return agent.swordsman.call('record_notice', {
    client: agent.client,
    project,
    opened,
    secretFiles: readSecretFiles({ projects: [project?.root, opened?.root], workingDir: folder }),
    notice,
    changes,
  });
}

/**
 * After a call: its outcome is recorded, and the witnesses are shown the ledger if they have not seen it for a while.
 * Returns what the model should be told of the result, if anything.
 */
export async function afterCall(agent: Agent, outcome: Notice & { type: 'outcome' }): Promise<string | undefined> {
  const changes = await lookAfter({ ...agent, ...outcome }, outcome.durationMs);
  const { addressesAgent } = await record(agent, fitted(outcome), outcome.call.working_dir, changes);
  startPush(agent.swordsman.place, 'overdue');
  return addressesAgent ? ONLY_DATA : undefined;
}

/** The session's state changes: a prompt has come, the agent has replied, or the session has ended. */
export async function onSession(agent: Agent, notice: Notice & { type: 'prompt' | 'reply' | 'end' }): Promise<void> {
  if (notice.type === 'end') endSession({ ...agent, ...notice });
  await record(agent, notice, notice.type === 'prompt' ? notice.working_dir : undefined);
  startPush(agent.swordsman.place, notice.type === 'end' ? 'now' : 'overdue');
}
