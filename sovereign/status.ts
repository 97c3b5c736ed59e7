// How things stand, from the clients' files and the Swordsman's own status. It adds nothing to the ledger.
import { type ServerEntry, serversIn } from '../guard/config/servers.ts';
import { asCodedError } from '../shared/host/failure.ts';
import { homeFrom } from '../shared/host/home.ts';
import { listIn, objectIn } from '../shared/json.ts';
import { readConfig } from './clients/configs.ts';
import { hasHook, isInstalled, type LocalClient, localClients } from './clients/machine.ts';
import { SERVERS, serverOf, socketOf } from './clients/servers.ts';
import { checkHook } from './doctor/hook.ts';
import { askSwordsman, errorIn } from './swordsman/commands.ts';
import { type WitnessBehind, witnessesBehind } from './witness/behind.ts';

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
  locked: boolean;
  recovery: boolean;
  recording: boolean;
  entries?: number;
  /** Requests that wait for the owner's consent. */
  waiting: number;
  /** The witnesses that have yet to see the newest entries. */
  witnessesBehind: WitnessBehind[];
}

export interface Step {
  command: string;
  why: string;
}

export interface Overview {
  /** Null if this user has no keystore. */
  key: KeyStatus | null;
  clients: ClientStatus[];
  /** The most pressing first. */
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
    const socket = swordsman && socketOf(swordsman.argv);
    return { name, title, servers: Boolean(mage && swordsman), ...(await hookStatus(client, swordsman)), socket };
  } catch (error) {
    return { name, title, servers: false, hook: null, error: asCodedError(error).message };
  }
}

async function keyStatus(): Promise<KeyStatus | null> {
  // With no ID and no terminal, `approve` only lists.
  const [status, { requests }] = await Promise.all([askSwordsman(['status']), askSwordsman(['approve'])]);
  if (status.code === 'no_identity') return null;
  return {
    did: status.did as string | undefined,
    error: status.ok ? undefined : errorIn(status).message,
    locked: status.locked === true,
    recovery: status.recovery === true,
    recording: objectIn(status.policy).recordCalls === true,
    entries: status.ledgerLength as number | undefined,
    waiting: listIn(requests).length,
    witnessesBehind: witnessesBehind(homeFrom(process.env.AGENTPRIVACY_HOME)),
  };
}

function nextSteps(key: KeyStatus | null, clients: ClientStatus[]): Step[] {
  const steps: Step[] = [];
  const add = (applies: unknown, command: string, why: string): void => void (applies && steps.push({ command, why }));
  const isSetUp = clients.some(({ servers }) => servers);
  // A key behind a socket may be another user's. Doctor finds one in a home that only a client's entry names.
  const lacksKey = !key && clients.some(({ servers, socket }) => servers && !socket);
  const isAmiss =
    key?.error || clients.some(({ error, hookFault, unguarded }) => error || hookFault || unguarded) || lacksKey;
  add(isAmiss, 'sovereign doctor', 'find what is wrong, and how to mend it');
  add(key?.locked, 'sovereign key status', 'see how to unlock your key');
  add(key?.waiting, 'sovereign approve', 'answer what your agent has asked');
  add(key?.witnessesBehind.length, 'sovereign witness push', 'show your witnesses the newest entries');
  add(!key && !isSetUp, 'sovereign demo', 'see it work, with a throwaway key');
  add(!isSetUp, 'sovereign setup --hook', key ? 'guard your agent' : 'make your key, and guard your agent');
  for (const { name, title, servers, hook, hookFault } of clients) {
    const command = `sovereign setup --client ${name} --hook`;
    add(servers && hook === false && !hookFault, command, `have ${title}'s calls judged first`);
  }
  add(key && !key.error && !key.recovery, 'sovereign key recovery --out FILE', 'be able to replace a stolen key');
  add(key?.recording, 'sovereign sessions', 'see what your agents did');
  add(isSetUp && !isAmiss, 'sovereign doctor', 'check that it all runs');
  return steps;
}

export async function readOverview(): Promise<Overview> {
  const [key, clients] = await Promise.all([
    keyStatus(),
    Promise.all(localClients().filter(isInstalled).map(clientStatus)),
  ]);
  return { key, clients, next: nextSteps(key, clients) };
}
