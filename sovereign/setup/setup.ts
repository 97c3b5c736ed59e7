// `sovereign setup`: chooses the clients, and for each makes a plan, shows it, and carries it out if the owner agrees.
import { guideAt } from '../../bake/guide.ts';
import type { ManualClient } from '../../shared/clients/client.ts';
import { CLIENTS, MANUAL_CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { checkSocketPath } from '../../shared/host/socket.ts';
import { ownService } from '../../shared/host/system.ts';
import { isInstalled, type LocalClient, localClients } from '../clients/machine.ts';
import { SERVERS } from '../clients/servers.ts';
import { applyPlan, ensureKeystore, type StepListener } from './apply.ts';
import { carriedEnv, changesAnything, entryFor, type Plan, type PlanOptions, planSetup } from './plan.ts';
import { changesByHand, readOnlyFilesOf } from './read-only.ts';
import { startRecording } from './recording.ts';
import { offerRecovery, type RecoveryDialogue } from './recovery.ts';
import { planRemoval } from './removal.ts';
import { installCommand } from './system-install.ts';
import { isHookOnly } from './toolsets.ts';

export const CLIENT_CHOICES: string[] = [...CLIENTS, ...MANUAL_CLIENTS].map(({ name }) => name);

export interface SetupOptions extends PlanOptions {
  client?: string[];
  /** Show the plans, and write nothing. */
  print?: boolean;
  remove?: boolean;
  yes?: boolean;
  /** The owner chose by answering questions, so they can be asked one more. */
  isGuided?: boolean;
}

/** How setup tells the owner what it does, and asks them. */
export interface SetupDialogue extends StepListener, RecoveryDialogue {
  canAsk(): boolean;
  /** Shows a plan that will not be carried out, or not yet. */
  planned(client: LocalClient, plan: Plan): void;
  confirmPlan(client: LocalClient, plan: Plan): Promise<boolean>;
  applied(client: LocalClient, plan: Plan): void;
  tell(line: string): void;
  /** What the owner must still do in the client before its hook runs. */
  hookNeeds(step: string): void;
  failed(client: LocalClient, error: CodedError): void;
  /** What the owner must change in files that setup cannot write. */
  changeByHand(lines: string[]): void;
  addByHand(client: ManualClient, lines: string[]): void;
  removeByHand(client: ManualClient): void;
}

export interface SetupResult {
  /** False if any client failed. The others are set up all the same. */
  ok: boolean;
  /** The titles of the clients whose files were changed, and that must be restarted. */
  changed: string[];
}

/** Wrong options are refused before any client is changed. */
function checked(given: SetupOptions): SetupOptions {
  for (const name of ['socket', 'bake'] as const) {
    if (given[name] === '') throw new CodedError('bad_usage', `--${name} must not be empty. Give its path.`);
  }
  const [socket, bake] = [given.socket, given.bake].map((written) => written && absolutePath(written));
  if (socket) checkSocketPath(socket);
  if (bake) guideAt(bake)();
  const options = { ...given, socket, bake };
  if (socket && ownService()) {
    throw new CodedError('bad_usage', 'Your key is in a system install, which has its own socket. Leave --socket out.');
  }
  if (!isHookOnly(options.toolsets)) {
    for (const server of SERVERS) entryFor(server, options);
    return options;
  }
  if (bake) throw new CodedError('bad_usage', 'Only tools can read a bake. Give --bake with "--toolsets walk".');
  return { ...options, hook: true };
}

export function chooseClients(named: string[] | undefined): LocalClient[] {
  const clients = localClients().filter((client) => named?.includes(client.name) ?? isInstalled(client));
  if (named || clients.length > 0) return clients;
  throw new CodedError('no_client', `No client was found. Name one with --client: ${CLIENT_CHOICES.join(', ')}.`);
}

async function planFor(client: LocalClient, options: SetupOptions): Promise<Plan> {
  if (options.remove) return planRemoval(client);
  const plan = await planSetup(client, options);
  // The hook's server gets a new name at each try, so lines that were added by hand would never match it.
  const needsCommand = options.hook && readOnlyFilesOf(plan).length > 0;
  return needsCommand ? planSetup(client, { ...options, hookCommand: true }) : plan;
}

/** Throws if a file cannot be written, after saying what to change by hand. */
export function checkWritable(client: LocalClient, plan: Plan, dialogue: Pick<SetupDialogue, 'changeByHand'>): void {
  const readOnly = readOnlyFilesOf(plan);
  if (readOnly.length === 0) return;
  dialogue.changeByHand(changesByHand(plan, readOnly, client.name));
  throw new CodedError(
    'read_only',
    `Nothing was written, because ${readOnly.join(' and ')} cannot be changed. If a tool such as Nix makes your settings, make the change that was printed there. Then run this command again.`,
  );
}

/** Returns `unasked` if a change needed the owner's confirmation, and there was no terminal in which to ask. */
async function setUpClient(
  client: LocalClient,
  options: SetupOptions,
  mustAsk: boolean,
  dialogue: SetupDialogue,
): Promise<'changed' | 'unchanged' | 'unasked'> {
  const plan = await planFor(client, options);
  const { failure, swordsman } = plan;
  const changes = changesAnything(plan);
  if (failure && !changes) throw failure;
  if (plan.hookOnly && !client.hook) {
    dialogue.tell(`${client.title} has no hooks, so it was left as it is. "sovereign proxy" can guard its servers.`);
    return 'unchanged';
  }
  // Say this before writing anything, so that the owner knows it when they are asked, and no later failure hides it.
  const nextStep = plan.changesHook && client.hook?.settings.nextStep;
  if (nextStep) dialogue.hookNeeds(nextStep);
  checkWritable(client, plan, dialogue);
  const needsYes = changes && mustAsk;
  if (options.print || (needsYes && !dialogue.canAsk())) {
    dialogue.planned(client, plan);
    return options.print ? 'unchanged' : 'unasked';
  }
  if (needsYes && !(await dialogue.confirmPlan(client, plan))) return 'unchanged';
  await applyPlan(plan, dialogue);
  dialogue.applied(client, plan);
  if (options.hook && client.hook && swordsman && !ownService()) dialogue.tell(await startRecording(swordsman));
  if (failure) throw failure;
  return changes ? 'changed' : 'unchanged';
}

async function setUpByHand(client: ManualClient, options: SetupOptions, dialogue: SetupDialogue): Promise<void> {
  if (options.remove) return dialogue.removeByHand(client);
  if (isHookOnly(options.toolsets))
    return dialogue.tell(`${client.title} has no hooks. "sovereign proxy" can guard its servers.`);
  const { socket, bake } = options;
  if (!options.print) await ensureKeystore({ socket, bake, home: carriedEnv().AGENTPRIVACY_HOME }, dialogue);
  dialogue.addByHand(client, client.snippet(SERVERS.map((server) => [server, entryFor(server, options)])));
}

/** Says what only root can do under a system install. Returns false if the owner asked for something that was not done. */
function sayWhatNeedsSudo(
  clients: LocalClient[],
  { hook, bake, remove }: SetupOptions,
  dialogue: SetupDialogue,
): boolean {
  const service = ownService();
  if (!service) return true;
  const isEnforced = ({ name }: LocalClient): boolean => service.clients.includes(name);
  if (remove) {
    if (clients.some(isEnforced))
      dialogue.tell('The administrator\'s hook stays. "sudo sovereign system uninstall" removes it.');
    return true;
  }
  const added = clients.filter((client) => hook && client.hook && !isEnforced(client));
  const newBake = bake === service.bake ? undefined : bake;
  const command = installCommand([...service.clients, ...added.map(({ name }) => name)], newBake);
  if (added.length > 0)
    dialogue.tell(`The system install does not cover ${added.map(({ title }) => title).join(' or ')} yet.`);
  if (newBake) dialogue.tell('The bake was not changed, because the system install keeps its own copy.');
  if (added.length > 0 || newBake) dialogue.tell(`To finish, run: ${command}`);
  return !newBake;
}

export async function setUp(given: SetupOptions, owner: SetupDialogue): Promise<SetupResult> {
  const options = checked(given);
  const mustAsk = !options.client && !options.yes;
  let newKeystore: string | undefined;
  const dialogue: SetupDialogue = {
    ...owner,
    madeKey(did, keystore) {
      newKeystore = keystore;
      owner.madeKey(did, keystore);
    },
  };

  const clients = chooseClients(options.client);
  const outcomes: string[] = [];
  for (const client of clients) {
    try {
      outcomes.push(await setUpClient(client, options, mustAsk, dialogue));
    } catch (error) {
      dialogue.failed(client, asCodedError(error));
      outcomes.push('failed');
    }
  }
  for (const client of MANUAL_CLIENTS) {
    if (options.client?.includes(client.name)) await setUpByHand(client, options, dialogue);
  }
  if (outcomes.includes('unasked')) {
    throw new CodedError(
      'bad_usage',
      'There is no terminal to ask in, so no config was changed. Add --yes or --client NAME.',
    );
  }
  const isDone = sayWhatNeedsSudo(clients, options, dialogue);
  if (newKeystore)
    await offerRecovery(newKeystore, Boolean(mustAsk || options.isGuided) && dialogue.canAsk(), dialogue);
  const changed = clients.filter((_, index) => outcomes[index] === 'changed').map(({ title }) => title);
  return { ok: isDone && !outcomes.includes('failed'), changed };
}
