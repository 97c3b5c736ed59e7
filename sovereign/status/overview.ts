// What `sovereign` says with no arguments. It asks for no passphrase, and adds nothing to the ledger.

import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { projectOf } from '../../shared/host/project.ts';
import { socketState } from '../../shared/host/socket.ts';
import { ownService } from '../../shared/host/system.ts';
import { type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import { readConfig } from '../clients/configs.ts';
import { hasHook, isInstalled, type LocalClient, localClients } from '../clients/machine.ts';
import { SERVERS, serverOf, socketOf } from '../clients/servers.ts';
import { checkHook } from '../doctor/hook.ts';
import { receiptFor } from '../setup/receipts.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { behindIn, isLongBehind, type WitnessBehind } from '../witness/behind.ts';
import { exposureIn, nextSteps, problemsIn, type Step } from './advice.ts';
import { type LastSession, readLastSession, type Unread } from './last-session.ts';

/** How much longer than the other checks the search for a session may take. */
const SEARCH_MS = 2000;

export interface ClientStatus {
  name: string;
  title: string;
  /** Whether its config names both servers. */
  servers: boolean;
  /** Whether the hook is on: its settings name it, and doctor finds no problem. Null for a client that has no hooks. */
  hook: boolean | null;
  /** Why a hook that is there cannot be relied on. */
  hookFault?: string | undefined;
  /** What the client's transcripts show of work that the hook did not see. */
  unguarded?: string | undefined;
  /** Where it reaches a Swordsman that it does not start. */
  socket?: string | undefined;
  /** Why its files could not be read. */
  error?: string;
}

export interface KeyStatus {
  did?: string;
  /** What stops signing. */
  error?: string;
  encrypted: boolean;
  locked: boolean;
  recovery: boolean;
  recording: boolean;
  /** Who has put the guard in audit mode, if it is. */
  audit: 'owner' | 'organisation' | null;
  entries?: number;
  /** Requests that wait for the owner's consent. */
  waiting: number;
  /** Requests that nobody answered in time. */
  lapsed: number;
  /** The witnesses that have yet to see the newest entries. */
  witnessesBehind: WitnessBehind[];
}

export interface Facts {
  /** Null if this user has no keystore. */
  key: KeyStatus | null;
  clients: ClientStatus[];
  /** Null if this user has no system install. */
  system: { running: boolean } | null;
  /** The repository that holds the current folder, or else that folder. */
  project: string;
  session: LastSession | null;
  /** Why there may be a session, though none is given. */
  sessionUnread: Unread | null;
}

export interface Overview extends Facts {
  problems: string[];
  exposure: string | null;
  next: Step[];
}

type HookStatus = Pick<ClientStatus, 'hook' | 'hookFault' | 'unguarded'>;

/** These are doctor's own checks, less the one call that would add to the ledger. */
async function hookStatus(client: LocalClient, swordsman: ServerEntry | undefined): Promise<HookStatus> {
  if (!hasHook(client)) return { hook: null };
  const { isThere, checks } = await checkHook(client.title, client, { swordsman, signs: false });
  const fault = checks.find(({ status }) => status === 'problem');
  const unguarded = checks.find(({ comesFirst }) => comesFirst);
  return { hook: isThere && !fault, hookFault: fault?.detail, unguarded: unguarded?.detail };
}

async function clientStatus(client: LocalClient): Promise<ClientStatus> {
  const { name, title, config } = client;
  try {
    const entries = serversIn((await readConfig(config)).value, config).filter(({ project }) => project === undefined);
    const [mage, swordsman] = SERVERS.map((server) => entries.find((entry) => serverOf(entry) === server));
    const socket = swordsman ? socketOf(swordsman.argv) : receiptFor(client).swordsman.socket;
    return { name, title, servers: Boolean(mage && swordsman), ...(await hookStatus(client, swordsman)), socket };
  } catch (error) {
    return { name, title, servers: false, hook: null, error: asCodedError(error).message };
  }
}

function whoChoseAudit(policy: JsonObject): KeyStatus['audit'] {
  if (objectIn(policy.guard).mode !== 'audit') return null;
  return objectIn(policy.organisation).mode === 'audit' ? 'organisation' : 'owner';
}

async function keyStatus(): Promise<KeyStatus | null> {
  // With no ID and no terminal, `approve` only lists.
  const [status, { requests, lapsed }] = await Promise.all([askSwordsman(['status']), askSwordsman(['approve'])]);
  if (status.code === 'no_identity') return null;
  return {
    did: status.did as string | undefined,
    error: status.ok ? undefined : errorIn(status).message,
    encrypted: objectIn(status.identity).encrypted === true,
    locked: status.locked === true,
    recovery: status.recovery === true,
    recording: objectIn(status.policy).recordCalls === true,
    audit: whoChoseAudit(objectIn(status.policy)),
    entries: status.ledgerLength as number | undefined,
    waiting: listIn(requests).length,
    lapsed: listIn(lapsed).length,
    // A system install pushes by itself, so the person need act only if that has stopped.
    witnessesBehind: behindIn(status).filter((witness) => !ownService() || isLongBehind(witness)),
  };
}

export async function readOverview(): Promise<Overview> {
  const service = ownService();
  const { root: project } = projectOf(process.cwd());
  const search = new AbortController();
  const searched = readLastSession(project, search.signal);
  const present = localClients().filter((client) => isInstalled(client) || service?.clients.includes(client.name));
  const [key, clients, served] = await Promise.all([
    keyStatus(),
    Promise.all(present.map(clientStatus)),
    service && socketState(service.toolSocket),
  ]);
  setTimeout(() => search.abort(), SEARCH_MS).unref();
  const found = await searched;
  const facts: Facts = {
    key,
    clients,
    system: service ? { running: served === 'answers' } : null,
    project,
    session: typeof found === 'string' ? null : found,
    sessionUnread: key && typeof found === 'string' ? found : null,
  };
  return { ...facts, problems: problemsIn(facts), exposure: exposureIn(facts) ?? null, next: nextSteps(facts) };
}
