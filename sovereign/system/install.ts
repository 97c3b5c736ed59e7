// Plans `sovereign system install`. Planning changes nothing, and refuses whatever it can already see would fail.
import fs from 'node:fs';
import path from 'node:path';
import { guideAt } from '../../bake/guide.ts';
import { parseOrganisationPolicy } from '../../guard/permissions/organisation.ts';
import { CodedError } from '../../shared/errors.ts';
import { asUser, caller, type Ids } from '../../shared/host/as-user.ts';
import type { Place } from '../../shared/host/copy-tree.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { readNamedFile } from '../../shared/host/files.ts';
import {
  ENROLMENT_FORMAT,
  type Enrolment,
  enrolmentFile,
  ORGANISATION_POLICY,
  type Service,
  SYSTEM_PROGRAM,
  SYSTEM_SETTINGS,
  SYSTEM_STATE,
  serviceFor,
  serviceOf,
} from '../../shared/host/system.ts';
import { checkOnlyRootWrites } from '../../shared/host/writers.ts';
import { bytesToText } from '../../shared/text.ts';
import { type Account, accounts } from './accounts.ts';
import { enrolmentStep, hookSteps, rootFileSteps } from './edits.ts';
import { copyBake, makeFolders } from './folders.ts';
import { planManagedHooks } from './hooks.ts';
import { planKey, turnRecordingOn } from './key.ts';
import { clientsFoundFor, findPerson, namedUser, otherServices, pathInEntries } from './person.ts';
import { checkNode, copyProgram, isSystemCopy, linkCommands, removeFormerProgram, switchProgram } from './program.ts';
import { answers, hasManager, registerService, startService, stopService } from './service.ts';
import type { Plan, Step } from './steps.ts';

export interface InstallOptions {
  user?: string;
  client?: string[];
  policy?: string;
  bake?: string;
  home?: string;
}

function checkMachine(): void {
  for (const folder of [SYSTEM_PROGRAM, SYSTEM_SETTINGS, SYSTEM_STATE]) checkOnlyRootWrites(path.dirname(folder));
  checkNode(process.execPath);
}

/** A damaged record is written again, which is how it is repaired. */
function earlierInstall(person: Account): Service | undefined {
  let earlier: Service | undefined;
  try {
    earlier = serviceFor(person.uid);
  } catch {
    return undefined;
  }
  if (!earlier || earlier.person.name === person.name) return earlier;
  throw new CodedError(
    'no_user',
    `User id ${person.uid} has the key of ${earlier.person.name}, who had that id before. If this is the same person, ` +
      `correct the name in ${enrolmentFile(person.uid)}. Otherwise uninstall for ${earlier.person.name} first.`,
  );
}

async function enrol(person: Account, earlier: Service | undefined, options: InstallOptions): Promise<Enrolment> {
  const name = accounts.keyHolderName(person.uid);
  const found = options.client ?? clientsFoundFor(person).flatMap((client) => (client.hook ? [client.name] : []));
  const personalHome = options.home ?? earlier?.personalHome ?? (await pathInEntries(person, 'AGENTPRIVACY_HOME'));
  return {
    format: ENROLMENT_FORMAT,
    person,
    // The system chooses the ids, so `keyHolderSteps` fills them in.
    keyHolder: { name, uid: -1, gid: -1 },
    personalHome: path.resolve(personalHome ?? path.join(person.home, '.agentprivacy')),
    clients: [...new Set([...(earlier?.clients ?? []), ...found])],
  };
}

function keyHolderSteps({ keyHolder, person, home }: Service): Step[] {
  const { name } = keyHolder;
  function adopt(): boolean {
    const found = accounts.find(name);
    if (found && found.home !== home)
      throw new CodedError('no_user', `A user named ${name} exists, and is not ours. Rename or remove it.`);
    if (found) Object.assign(keyHolder, { uid: found.uid, gid: found.gid });
    return found !== undefined;
  }
  function run(): void {
    accounts.create(name, home);
    if (!adopt()) throw new CodedError('no_user', `The user ${name} was made, but cannot be found. Try again.`);
  }
  const description = `Make the system user ${name}, which holds the key of ${person.name} and cannot log in.`;
  return adopt() ? [] : [{ description, run, undo: () => accounts.remove(name) }];
}

/** The person reads the service's exports through a group that has nobody else in it. */
function planReaders({ person, keyHolder }: Service, notices: string[]): { steps: Step[]; readers(): Ids } {
  if (accounts.hasPrivateGroup(person)) return { steps: [], readers: () => ({ uid: keyHolder.uid, gid: person.gid }) };
  notices.push(
    `${person.name} can read their exports and their bake only from a login that began after the first install.`,
  );
  const join = {
    description: `Add ${person.name} to the group ${keyHolder.name}, because their own group has other members.`,
    run: () => accounts.addToGroup(person.name, keyHolder.name),
  };
  return { steps: [join], readers: () => keyHolder };
}

function policySteps(file: string | undefined): Step[] {
  if (file === undefined) return [];
  const text = bytesToText(asUser(caller(), () => readNamedFile(file, '--policy', [])));
  parseOrganisationPolicy(text);
  return rootFileSteps(`Copy the organisation's policy ${file} to ${ORGANISATION_POLICY}.`, ORGANISATION_POLICY, text);
}

/** Once there is a copy, only --bake replaces it, since a script can change what the person's entries name. */
async function bakeOf(
  { person, bake }: Service,
  flag: string | undefined,
  notices: string[],
): Promise<Place | undefined> {
  const named = flag ?? (fs.existsSync(bake) ? undefined : await pathInEntries(person, 'AGENTPRIVACY_GUIDE_SITE'));
  if (named === undefined) return undefined;
  const source = { path: path.resolve(named), user: flag === undefined ? person : caller() };
  try {
    asUser(source.user, guideAt(source.path));
    return source;
  } catch (error) {
    if (flag !== undefined) throw error;
    notices.push(
      `The bake that their client names is not copied, since it cannot be opened. ${asCodedError(error).message}`,
    );
    return undefined;
  }
}

/** Every service runs the one copy, so all are stopped while it is replaced. */
async function planRestart(service: Service, notices: string[]): Promise<{ stop: Step[]; start: Step }> {
  const others = otherServices(service);
  const all = [service, ...others];
  const states = await Promise.all(all.map(answers));
  const running = all.filter((_, index) => states[index]);
  const names = (services: Service[]): string => services.map(({ person }) => person.name).join(', ');
  const installed = fs.existsSync(service.folder) ? all : others;
  async function stopAll(): Promise<void> {
    for (const one of all) await stopService(one);
  }
  const stop: Step = {
    description: `Stop the service of ${names(installed)}. Their agents' calls are denied until it starts again.`,
    run: stopAll,
    undo: () => Promise.all(running.map(startService)),
  };
  async function startOther(other: Service): Promise<void> {
    await startService(other).catch((error) => {
      // One that was already down must not keep everyone else from an upgrade.
      if (running.includes(other)) throw error;
      notices.push(asCodedError(error).message);
    });
  }
  async function run(): Promise<void> {
    await startService(service);
    for (const other of others) await startOther(other);
  }
  return {
    stop: installed.length > 0 ? [stop] : [],
    start: { description: `Start the service of ${names(all)}.`, run, undo: stopAll },
  };
}

export async function planInstall(options: InstallOptions): Promise<Plan & { service: Service }> {
  const person = findPerson(namedUser(options.user));
  const policy = policySteps(options.policy);
  checkMachine();
  const earlier = earlierInstall(person);
  const enrolment = await enrol(person, earlier, options);
  const service = serviceOf(enrolment);

  const key = planKey(service, earlier !== undefined && fs.existsSync(service.folder));
  const { notices } = key;
  const keyHolder = keyHolderSteps(service);
  const { steps: group, readers } = planReaders(service, notices);
  const source = await bakeOf(service, options.bake, notices);
  const bake = source && copyBake(service, source, readers);
  const restart = await planRestart(service, notices);
  const hooks = await planManagedHooks(service, service.clients);
  const isNewCopy = !isSystemCopy();

  notices.push(...hooks.notices);
  if (service.clients.length === 0)
    notices.push(`No client was found for ${person.name}, so no agent is guarded yet. Name one with --client.`);
  if (!hasManager())
    notices.push('No service manager is running here. After each restart, run "sudo sovereign system start".');

  const steps = [
    ...(isNewCopy ? [copyProgram()] : []),
    ...restart.stop,
    ...(isNewCopy ? [switchProgram()] : []),
    ...linkCommands(notices),
    ...keyHolder,
    ...group,
    makeFolders(service, readers),
    ...(bake ? [bake.step] : []),
    ...policy,
    // From here on the person's commands look for the service, so none of them can make a second key during the move.
    enrolmentStep(enrolment),
    ...key.steps,
    ...registerService(service),
    restart.start,
    ...hookSteps(hooks.edits, person),
    turnRecordingOn(service),
  ];
  const lastSteps = [...key.lastSteps, ...(bake?.last ?? []), ...(isNewCopy ? removeFormerProgram() : [])];
  return { service, steps, lastSteps, notices };
}
