// `sovereign setup`: chooses the clients, and for each makes a plan, shows it, and carries it out if the owner agrees.
import { guideAt } from '../../bake/guide.ts';
import type { ManualClient } from '../../shared/clients/client.ts';
import { CLIENTS, MANUAL_CLIENTS } from '../../shared/clients/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { checkSocketPath } from '../../shared/host/socket.ts';
import { isInstalled, type LocalClient, localClients } from '../clients/machine.ts';
import { SERVERS } from '../clients/servers.ts';
import { applyPlan, ensureKeystore, type StepListener } from './apply.ts';
import { carriedEnv, entryFor, type Plan, type PlanOptions, planRemoval, planSetup } from './plan.ts';
import { changesByHand, readOnlyFilesOf } from './read-only.ts';
import { startRecording } from './recording.ts';
import { offerRecovery, type RecoveryDialogue } from './recovery.ts';

export const CLIENT_CHOICES: string[] = [...CLIENTS, ...MANUAL_CLIENTS].map(({ name }) => name);

export interface SetupOptions extends PlanOptions {
  client?: string[];
  /** Show the plans, and write nothing. */
  print?: boolean;
  remove?: boolean;
  yes?: boolean;
}

/** How setup tells the owner what it does, and asks them. */
export interface SetupDialogue extends StepListener, RecoveryDialogue {
  canAsk(): boolean;
  planned(client: LocalClient, plan: Plan): void;
  confirmPlan(): Promise<boolean>;
  recording(outcome: string): void;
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
  /** Whether a client's files were changed, so that it must be restarted. */
  changed: boolean;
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
  for (const server of SERVERS) entryFor(server, options);
  return options;
}

function chooseClients(named: string[] | undefined): LocalClient[] {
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

/** `unasked` means that a change needed the owner's yes, and there was no terminal to ask in. */
async function setUpClient(
  client: LocalClient,
  options: SetupOptions,
  mustAsk: boolean,
  dialogue: SetupDialogue,
): Promise<'changed' | 'unchanged' | 'unasked'> {
  const plan = await planFor(client, options);
  const { failure, swordsman } = plan;
  const changes = plan.drafts.length > 0 || plan.plugin !== undefined;
  if (failure && !changes) throw failure;
  const nextStep = plan.changesHook ? client.hook?.settings.nextStep : undefined;
  const readOnly = readOnlyFilesOf(plan);
  if (readOnly.length > 0) {
    dialogue.changeByHand(changesByHand(plan, readOnly, client.name));
    if (nextStep) dialogue.hookNeeds(nextStep);
    throw new CodedError(
      'read_only',
      `Nothing was written, because ${readOnly.join(' and ')} cannot be changed. If a tool such as Nix makes your settings, make the change that was printed there. Then run this command again.`,
    );
  }
  dialogue.planned(client, plan);
  // It is said before anything is written, so that the owner knows it when asked, and no later failure hides it.
  if (nextStep) dialogue.hookNeeds(nextStep);
  if (options.print) return 'unchanged';
  if (changes && mustAsk) {
    if (!dialogue.canAsk()) return 'unasked';
    if (!(await dialogue.confirmPlan())) return 'unchanged';
  }
  await applyPlan(plan, dialogue);
  if (options.hook && client.hook && swordsman) dialogue.recording(await startRecording(swordsman));
  if (failure) throw failure;
  return changes ? 'changed' : 'unchanged';
}

async function setUpByHand(client: ManualClient, options: SetupOptions, dialogue: SetupDialogue): Promise<void> {
  if (options.remove) return dialogue.removeByHand(client);
  const { socket, bake } = options;
  if (!options.print) await ensureKeystore({ socket, bake, home: carriedEnv().AGENTPRIVACY_HOME }, dialogue);
  dialogue.addByHand(client, client.snippet(SERVERS.map((server) => [server, entryFor(server, options)])));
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

  const outcomes: string[] = [];
  for (const client of chooseClients(options.client)) {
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
  if (newKeystore) await offerRecovery(newKeystore, mustAsk && dialogue.canAsk(), dialogue);
  return { ok: !outcomes.includes('failed'), changed: outcomes.includes('changed') };
}
