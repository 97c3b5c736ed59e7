// `sovereign run`: the Swordsman outside, and a command inside a sandbox that has no key.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, type Environment, readSettings, type Settings } from '../../shared/host/settings.ts';
import { connectSocket } from '../../shared/host/socket.ts';
import { ownService, type Service, serviceFor } from '../../shared/host/system.ts';
import { readTeamPolicy } from '../../shared/host/team-policy.ts';
import { objectIn } from '../../shared/json.ts';
import { quoted, someLines } from '../../shared/text.ts';
import { readConfig } from '../clients/configs.ts';
import { type LocalClient, localClients } from '../clients/machine.ts';
import { CARRIED, passphraseFileOf, toolsetsOf } from '../clients/servers.ts';
import { askSwordsman } from '../swordsman/commands.ts';
import { relayToService, serveSandbox } from '../swordsman/confined.ts';
import { locate } from '../swordsman/locate.ts';
import { startPush } from '../witness/background.ts';
import { sandboxFor } from './choose.ts';
import { swordsmenOf, swordsmenOfOthers, withEveryKeystore } from './entries.ts';
import { hookLinkFor } from './managed.ts';
import {
  describe,
  type Grants,
  makeSharedFolders,
  type Profile,
  type ProfileDescription,
  profileFor,
} from './profile.ts';
import { projectFor } from './project.ts';
import { proveSandbox } from './proof.ts';
import type { Launch, Sandbox } from './sandbox.ts';
import { chooseVariables, noticeOfWithheld, type Variables } from './variables.ts';
import { allow, contains, realPath } from './view.ts';
import { watchGuarded } from './watch.ts';

export interface RunOptions extends Partial<Grants> {
  /** Whose state to make writable. Default: the client that the command names, if any. */
  client?: string;
  sshAgent?: boolean;
  /** The names of more variables to pass on. */
  env?: string[];
  passphraseFile?: string;
}

export interface Plan {
  command: string[];
  sandbox: Sandbox;
  /** Where the command starts. */
  folder: string;
  profile: Profile;
  description: ProfileDescription;
  hash: string;
  settings: Settings;
  /** The system install that holds the key, if any. In that case the run does not start a Swordsman of its own. */
  service: Service | undefined;
  /** The flags and variables for the Swordsman that runs outside the sandbox. */
  swordsman: { flags: string[]; env: Environment };
  /** The environment variables for the command inside the sandbox. */
  variables: Variables;
  notices: string[];
}

const LOOK_FOR_PUSH_MS = 60_000;

const searchPath = (): string[] => (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);

function findProgram(name: string): string {
  const candidates = name.includes('/') ? [name] : searchPath().map((folder) => path.join(folder, name));
  const found = candidates.find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  if (found) return path.resolve(found);
  throw new CodedError('bad_usage', `There is no program ${quoted(name)}. Give the command after --.`);
}

function clientFor(program: string, named: string | undefined): LocalClient | undefined {
  const clients = localClients().filter(({ state }) => state);
  const client = clients.find((known) =>
    named === undefined ? known.program === path.basename(program) : known.name === named,
  );
  if (client || named === undefined) return client;
  throw new CodedError('bad_usage', `--client must be one of ${clients.map(({ name }) => name).join(', ')}.`);
}

const seedOf = ({ keystore }: Settings): string => path.join(keystore, 'identity.json');

function noKey({ home }: Settings): CodedError {
  const socket = locate({ home }).keyElsewhere;
  const why = socket
    ? `There is no key here to protect: it is with the Swordsman on ${socket}. Start the client as usual.`
    : `There is no key to protect in ${home}. Run "sovereign setup", or set AGENTPRIVACY_HOME.`;
  return new CodedError('no_identity', why);
}

/** The extra access that the project's policy file asks for. It applies only if the owner trusts that exact text. */
async function projectsWish(project: string, env: Environment, notices: string[]): Promise<RunOptions> {
  const text = readTeamPolicy(project);
  if (text === undefined) return {};
  // Load the parser only now, because most projects have no such file and it would slow the client's start.
  const wish = (await import('../../guard/permissions/team.ts')).parseTeamPolicy(text).run;
  if (!wish) return {};
  const { trust, hash } = objectIn((await askSwordsman(['policy', '--project', project], { env })).team);
  if (trust !== 'trusted' || hash !== digest(text)) {
    notices.push(
      'The project\'s policy file asks for a wider sandbox. That waits until you run "sovereign policy trust".',
    );
    return {};
  }
  const resolved = (files: string[] = []): string[] =>
    files.map((file) => (file.startsWith('~') ? file : path.resolve(project, file)));
  return { read: resolved(wish.read), write: resolved(wish.write), sshAgent: wish.ssh_agent, env: wish.env ?? [] };
}

/** The ssh-agent's socket, and the other files that ssh needs. The private keys stay hidden. */
function sshAgentFiles(home: string): string[] {
  const socket = process.env.SSH_AUTH_SOCK;
  if (!socket) throw new CodedError('bad_usage', 'There is no ssh-agent to share: SSH_AUTH_SOCK is not set.');
  return [socket, ...['config', 'known_hosts'].map((name) => path.join(home, '.ssh', name)).filter(fs.existsSync)];
}

/** Notices about the variables and files that the command will not get, and how to pass them in. */
export function keptBack({ variables, profile: { withSecrets } }: Plan): string[] {
  const hidden = `These seem to hold a secret, and are hidden: ${someLines(withSecrets, 6).join(', ')}. --read PATH shows one.`;
  return [...noticeOfWithheld(variables), ...(withSecrets.length > 0 ? [hidden] : [])];
}

export async function planRun(
  [name = '', ...args]: string[],
  options: RunOptions,
  folder = process.cwd(),
  shell: Environment = process.env,
  sandbox = sandboxFor(process.platform),
): Promise<Plan> {
  const home = realPath(os.homedir()) ?? os.homedir();
  const project = projectFor(folder, home);
  const program = findProgram(name);
  const client = clientFor(program, options.client);
  const notices = [...sandbox.notices];
  const own = client ? await swordsmenOf(client) : [];
  const swordsmen = [...own, ...(await swordsmenOfOthers(client, notices))];
  // Inside the sandbox this entry only relays, so its flags and variables must go to the Swordsman outside.
  const entry = own.find((found) => found.project === undefined);
  const env = {
    ...shell,
    ...Object.fromEntries(Object.entries(entry?.env ?? {}).filter(([name]) => CARRIED.includes(name))),
  };
  const settings = withEveryKeystore(readSettings(env), [shell, ...swordsmen.map((found) => found.env)]);
  // An administrator's hook asks the user's service, whichever home this run has.
  const [enrolled, service] = [serviceFor(process.getuid?.()), ownService(settings.home)];
  if (enrolled) {
    // Fail now if the service is down. Its socket must exist to be shared, and without it the hook denies every call.
    (await connectSocket(enrolled.toolSocket)).destroy();
    settings.privateFolders.push(path.dirname(enrolled.ownerSocket));
  }
  const ourHome = realPath(settings.home) ?? settings.home;
  if (contains(ourHome, home) || contains(ourHome, project)) {
    throw new CodedError(
      'bad_project',
      `${settings.home} holds the keystore, so it cannot hold the project or your home too. Move one.`,
    );
  }
  if (!service && !fs.existsSync(seedOf(settings))) throw noKey(settings);

  const wish = await projectsWish(project, env, notices);
  const sshAgent = options.sshAgent || wish.sshAgent;
  const read = [...(options.read ?? []), ...(wish.read ?? []), ...(sshAgent ? sshAgentFiles(home) : [])];
  const write = [...(options.write ?? []), ...(wish.write ?? [])];
  const grants = { read: read.map((file) => absolutePath(file)), write: write.map((file) => absolutePath(file)) };
  const programs = [
    ...searchPath(),
    ...[program, realPath(program) ?? program, process.execPath].map((file) => path.dirname(file)),
  ];
  makeSharedFolders(service ? undefined : settings, client);
  const profile = profileFor({
    platform: process.platform,
    home: os.homedir(),
    project,
    folder,
    settings,
    client,
    programs,
    grants,
    toolSocket: enrolled?.toolSocket,
    hookLink: enrolled && (await hookLinkFor(client, folder)),
  });

  const passphraseFile = options.passphraseFile ?? (entry && passphraseFileOf(entry.argv));
  for (const file of [passphraseFile, ...swordsmen.map(({ argv }) => passphraseFileOf(argv))]) {
    if (file) allow(profile.view, 'hidden', absolutePath(file));
  }
  const toolsets = entry && toolsetsOf(entry.argv);
  const flags = [
    ...(passphraseFile ? ['--passphrase-file', passphraseFile] : []),
    // Always include the `guard` toolset, because the hook needs it.
    ...(toolsets ? ['--toolsets', [...new Set([...toolsets, 'guard'])].join(',')] : []),
  ];

  const { profile: description, hash } = describe(profile, sandbox);
  const ofClient = client?.variables?.(env, (await readConfig(client.config)).value);
  const named = [...(options.env ?? []), ...(wish.env ?? []), ...(sshAgent ? ['SSH_AUTH_SOCK'] : [])];
  const variables = chooseVariables(env, ofClient, named);
  return {
    command: [program, ...args],
    sandbox,
    folder,
    profile,
    description,
    hash,
    settings,
    service,
    swordsman: { flags, env },
    variables,
    notices,
  };
}

/**
 * Throws `sandbox_unproved` unless the sandbox keeps the seed and the start-up files from a script. Under a system
 * install no script can read the seed anyway, so the owner's socket is tried in its place.
 */
export function prove(
  { sandbox, profile, folder, variables, settings, service }: Plan,
  stdio?: 'ignore',
): Promise<void> {
  const launch = { profile, cwd: folder, env: variables.passed, ...(stdio && { stdio }) };
  return proveSandbox(sandbox, launch, service?.ownerSocket ?? seedOf(settings), os.homedir());
}

/** Opens the socket by which programs inside reach a Swordsman. Calls that come through it are marked as confined. */
async function openWayOut(
  plan: Plan,
): Promise<{ way?: Pick<Launch, 'swordsman' | 'standIn'>; stop?(): Promise<void> }> {
  const { sandbox, hash, settings, service, swordsman } = plan;
  if (!service) {
    const { socket, stop } = await serveSandbox(hash, swordsman.flags, swordsman.env);
    return { way: { swordsman: { socket, home: realPath(settings.home) as string } }, stop };
  }
  // The managed hook uses a fixed socket path. Without mounts it cannot be redirected, so calls are not marked as
  // confined.
  if (!sandbox.bindsToFiles) return {};
  const { socket, stop } = await relayToService(hash, service.toolSocket);
  return { way: { standIn: { folder: path.dirname(socket), for: path.dirname(service.toolSocket) } }, stop };
}

/** Returns the command's exit code, and what the owner must be told of the run. */
export async function run(plan: Plan): Promise<{ code: number; notices: string[] }> {
  const { command, sandbox, folder, profile, settings, variables } = plan;
  await prove(plan);
  const { way, stop } = await openWayOut(plan);
  // The hook inside cannot see the keystore, so this process pushes checkpoints to the witnesses.
  const place = { home: settings.home };
  const pushing = setInterval(() => startPush(place, 'overdue'), LOOK_FOR_PUSH_MS);
  try {
    const watch = watchGuarded(profile, sandbox);
    let code: number;
    let notices: string[];
    try {
      code = await sandbox.run({ profile, ...way, cwd: folder, env: variables.passed }, command);
    } finally {
      notices = watch.end();
    }
    return { code, notices };
  } finally {
    clearInterval(pushing);
    await stop?.();
    startPush(place, 'now');
  }
}
