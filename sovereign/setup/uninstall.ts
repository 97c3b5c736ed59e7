// `sovereign uninstall`: takes us out of every client, stops the Swordsman that the hook started, and may delete the key.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { PRIVATE_FOLDERS, readSettings } from '../../shared/host/settings.ts';
import { socketState, usualSocket } from '../../shared/host/socket.ts';
import { ownService } from '../../shared/host/system.ts';
import { type LocalClient, localClients, machineOf, thisMachine } from '../clients/machine.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { keystoreIn } from '../swordsman/locate.ts';
import { endOnDemand, pidOn } from '../swordsman/on-demand.ts';
import { applyPlan, removeIfEmpty } from './apply.ts';
import { changesAnything } from './plan.ts';
import { allReceipts } from './receipts.ts';
import { planRemoval } from './removal.ts';
import { checkWritable, type SetupDialogue, type SetupResult } from './setup.ts';

export interface UninstallOptions {
  yes?: boolean;
  print?: boolean;
  /** If this is the key's did, the person is not asked to confirm. */
  deleteKey?: string | true;
}

export interface UninstallDialogue extends SetupDialogue {
  confirmRemoval(): Promise<boolean>;
  confirmKeyDeletion(did: string, keystore: string): Promise<boolean>;
}

export interface UninstallResult extends SetupResult {
  key: 'kept' | 'deleted' | 'system' | 'none';
  keystore: string;
}

/** What we make in a home, but for exports and baked notes, which the owner may still want. */
const MADE_IN_HOME = [
  ...PRIVATE_FOLDERS,
  'public',
  'bakes',
  'sandboxes',
  'unchecked',
  'unchecked.jsonl',
  'unchecked.jsonl.1',
];

const LEAVE_MS = 3000;

/** Each client where this shell's variables put it, where it is by default, and wherever setup has changed it. */
function everyPlace(): LocalClient[] {
  const usual = machineOf(process.platform, os.homedir(), {}, thisMachine().packages);
  const clients: LocalClient[] = [
    ...localClients(),
    ...CLIENTS.map((client) => ({ ...client, ...client.files(usual) })),
  ];
  for (const { client: name, places } of allReceipts()) {
    const client = clients.find((known) => known.name === name);
    // The plugin is deleted without being read, so a receipt may change its folder but not its file name.
    const isSamePlugin = path.basename(places.plugin ?? '') === path.basename(client?.plugin ?? '');
    if (client && isSamePlugin) clients.push({ ...client, ...places } as LocalClient);
  }
  return clients.filter(
    (client, index) =>
      index === clients.findIndex(({ name, folder }) => name === client.name && folder === client.folder),
  );
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A Swordsman finishes its writes and exits when its socket is removed. If it does not, it is killed. */
async function stopOnDemand(home: string): Promise<void> {
  const folder = path.join(keystoreIn(home), 'run');
  for (const name of ifPresent(() => fs.readdirSync(folder)) ?? []) {
    if (!name.endsWith('.pid')) continue;
    const socket = path.join(folder, path.basename(name, '.pid'));
    const pid = pidOn(socket);
    fs.rmSync(socket, { force: true });
    for (const deadline = performance.now() + LEAVE_MS; isRunning(pid) && performance.now() < deadline; )
      await sleep(50);
    await endOnDemand(socket, pid);
  }
  fs.rmSync(folder, { recursive: true, force: true });
}

/** Returns the did of the key that would be deleted, or undefined if there is no key. */
async function checkKeyCanGo(home: string, named: string | true, canAsk: boolean): Promise<string | undefined> {
  if (ownService()) {
    throw new CodedError('needs_sudo', 'Your key is in a system install. Run "sudo sovereign system uninstall" first.');
  }
  const status = await askSwordsman(['status']);
  if (status.code === 'no_identity') return undefined;
  const { did } = status;
  if (typeof did !== 'string') throw errorIn(status);
  if (named === true ? !canAsk : named !== did) {
    throw new CodedError('bad_usage', `Nothing was removed. To delete your key for good, give --delete-key ${did}.`);
  }
  if ((await socketState(usualSocket(home))) !== 'absent') {
    throw new CodedError('key_in_use', 'A Swordsman is serving this key. Stop "swordsman serve", and run this again.');
  }
  return did;
}

function deleteKey(home: string): void {
  // A home that the owner chose may have a folder of theirs with one of our common names, such as `public`.
  const names = home === homeFrom() ? MADE_IN_HOME : [path.basename(keystoreIn(home))];
  for (const name of names) fs.rmSync(path.join(home, name), { recursive: true, force: true });
  removeIfEmpty(home);
}

/** Shows what would go. Returns whether anything would. */
async function preview(clients: LocalClient[], dialogue: UninstallDialogue): Promise<boolean> {
  let isAny = false;
  for (const client of clients) {
    const plan = await planRemoval(client).catch(() => undefined);
    if (!plan || !changesAnything(plan)) continue;
    dialogue.planned(client, plan);
    isAny = true;
  }
  return isAny;
}

/** Each plan is made afresh, because a client may have written its file while the owner read the question. */
async function removeFrom(clients: LocalClient[], dialogue: UninstallDialogue): Promise<SetupResult> {
  const result: SetupResult = { ok: true, changed: [] };
  for (const client of clients) {
    try {
      const plan = await planRemoval(client);
      checkWritable(client, plan, dialogue);
      await applyPlan(plan, dialogue);
      if (changesAnything(plan)) {
        dialogue.applied(client, plan);
        result.changed.push(client.title);
      }
      if (plan.failure) throw plan.failure;
    } catch (error) {
      dialogue.failed(client, asCodedError(error));
      result.ok = false;
    }
  }
  return result;
}

export async function uninstall(options: UninstallOptions, dialogue: UninstallDialogue): Promise<UninstallResult> {
  const { home, keystore } = readSettings();
  const key = ownService() ? 'system' : fs.existsSync(keystore) ? 'kept' : 'none';
  const untouched: UninstallResult = { ok: true, changed: [], key, keystore };
  const did = options.deleteKey !== undefined && (await checkKeyCanGo(home, options.deleteKey, dialogue.canAsk()));
  const clients = everyPlace();
  const homes = new Set([home, homeFrom(), ...allReceipts().flatMap(({ swordsman }) => swordsman.home ?? [])]);

  const needsYes = (options.print || !options.yes) && (await preview(clients, dialogue));
  if (options.print) return untouched;
  if (needsYes && !dialogue.canAsk()) {
    throw new CodedError('bad_usage', 'There is no terminal to ask in, so nothing was removed. Add --yes.');
  }
  if (needsYes && !(await dialogue.confirmRemoval())) return { ...untouched, ok: false };

  const result = { ...untouched, ...(await removeFrom(clients, dialogue)) };
  for (const each of homes) await stopOnDemand(each);
  // A hook that could not be removed would deny every call if the key were gone.
  if (!did || !result.ok) return result;
  if (options.deleteKey === true && !(await dialogue.confirmKeyDeletion(did, keystore))) return result;
  deleteKey(home);
  return { ...result, key: 'deleted' };
}
