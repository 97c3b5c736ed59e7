// How things stand, from the clients' files and the Swordsman's own status. It starts no server: that is doctor's work.
import { serversIn } from '../guard/config/servers.ts';
import { asCodedError } from '../shared/host/failure.ts';
import { listIn, objectIn } from '../shared/json.ts';
import { readConfig } from './clients/configs.ts';
import { hooksIn, isOutdated, judgingHook } from './clients/hooks.ts';
import { hasHook, isInstalled, type LocalClient, localClients } from './clients/machine.ts';
import { SERVERS, serverOf, socketOf } from './clients/servers.ts';
import { askSwordsman, errorIn } from './swordsman/commands.ts';

export interface ClientStatus {
  name: string;
  title: string;
  /** Whether its config names both servers. */
  servers: boolean;
  /** Whether its settings name the hook. Null for a client that has no hooks. */
  hook: boolean | null;
  /** Whether an earlier release wrote the hook's command. */
  outdated?: boolean | undefined;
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

async function hookStatus(client: LocalClient): Promise<Pick<ClientStatus, 'hook' | 'outdated'>> {
  if (!hasHook(client)) return { hook: null };
  const { settings } = client.hook;
  const first = judgingHook(hooksIn((await readConfig(client.hooks)).value, settings), settings);
  return { hook: first !== undefined, outdated: first && isOutdated(first, settings) };
}

async function clientStatus(client: LocalClient): Promise<ClientStatus> {
  const { name, title, config } = client;
  try {
    const entries = serversIn((await readConfig(config)).value, config).filter(({ project }) => project === undefined);
    const ours = SERVERS.map((server) => entries.find((entry) => serverOf(entry) === server));
    const socket = ours.map((entry) => entry && socketOf(entry.argv)).find(Boolean);
    return { name, title, servers: ours.every(Boolean), ...(await hookStatus(client)), socket };
  } catch (error) {
    return { name, title, servers: false, hook: null, error: asCodedError(error).message };
  }
}

async function keyStatus(): Promise<KeyStatus | null> {
  // With no ID and no terminal, `approve` only lists.
  const [status, { requests }] = await Promise.all([askSwordsman(['status'], {}), askSwordsman(['approve'], {})]);
  if (status.code === 'no_identity') return null;
  return {
    did: status.did as string | undefined,
    error: status.ok ? undefined : errorIn(status).message,
    locked: status.locked === true,
    recovery: status.recovery === true,
    recording: objectIn(status.policy).recordCalls === true,
    entries: status.ledgerLength as number | undefined,
    waiting: listIn(requests).length,
  };
}

function nextSteps(key: KeyStatus | null, clients: ClientStatus[]): Step[] {
  const steps: Step[] = [];
  const add = (applies: unknown, command: string, why: string): void => void (applies && steps.push({ command, why }));
  const isSetUp = clients.some(({ servers }) => servers);
  // A key behind a socket may be another user's. Doctor finds one in a home that only a client's entry names.
  const lacksKey = !key && clients.some(({ servers, socket }) => servers && !socket);
  const isAmiss = key?.error || clients.some(({ error }) => error) || lacksKey;
  add(isAmiss, 'sovereign doctor', 'find what is wrong, and how to mend it');
  add(key?.locked, 'swordsman status', 'see how to unlock your key');
  add(key?.waiting, 'swordsman approve', 'answer what your agent has asked');
  add(!key && !isSetUp, 'sovereign demo', 'see it work, with a throwaway key');
  add(!isSetUp, 'sovereign setup --hook', key ? 'guard your agent' : 'make your key, and guard your agent');
  for (const { name, title, servers, hook, outdated } of clients) {
    const command = `sovereign setup --client ${name} --hook`;
    add(servers && hook === false, command, `have ${title}'s calls judged first`);
    add(outdated, command, `update ${title}'s hook, which an earlier release wrote`);
  }
  add(key && !key.error && !key.recovery, 'swordsman recovery --out FILE', 'be able to replace a stolen key');
  add(key?.recording, 'swordsman sessions', 'see what your agents did');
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
