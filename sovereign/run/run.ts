// `sovereign run`: the Swordsman outside, and a command inside a sandbox that has no key.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { absolutePath, type Environment, readSettings, type Settings } from '../../shared/host/settings.ts';
import { socketFor } from '../../shared/host/socket.ts';
import { readTeamPolicy } from '../../shared/host/team-policy.ts';
import { objectIn } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { type LocalClient, localClients } from '../clients/machine.ts';
import { CARRIED, passphraseFileOf, toolsetsOf } from '../clients/servers.ts';
import { swordsmenOf, swordsmenOfOthers, withEveryKeystore } from './entries.ts';
import { abstractSocketGuard } from './kernel.ts';
import { allow, contains, realPath } from './mounts.ts';
import { startOutside } from './outside.ts';
import {
  describe,
  type Grants,
  hideSockets,
  makeSharedFolders,
  type Profile,
  type ProfileDescription,
  profileFor,
} from './profile.ts';
import { projectFor } from './project.ts';
import { findBubblewrap, runInside } from './sandbox.ts';
import { watchGuarded } from './watch.ts';

export interface RunOptions extends Partial<Grants> {
  /** Whose state to make writable. Default: the client that the command names, if any. */
  client?: string;
  sshAgent?: boolean;
  passphraseFile?: string;
}

export interface Plan {
  command: string[];
  bubblewrap: string;
  profile: Profile;
  description: ProfileDescription;
  hash: string;
  settings: Settings;
  /** For the Swordsman outside. */
  swordsman: { flags: string[]; env: Environment };
  /** For the command inside. */
  env: Environment;
  notices: string[];
}

/** They lead to sockets that are not there inside, or hold the envoy's key. */
const WITHHELD =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|TYPESAFE_API_KEY|TMPDIR)$/;

const OPEN_SOCKETS =
  "This machine cannot close abstract sockets, such as X11's, to the sandbox. That needs Linux 6.12 with Landlock, and Perl.";

const searchPath = (): string[] => (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);

function findProgram(name: string): string {
  const candidates = name.includes('/') ? [name] : searchPath().map((folder) => path.join(folder, name));
  const found = candidates.find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  if (found) return path.resolve(found);
  throw new CodedError('bad_usage', `There is no program ${quoted(name)}. Give the command after --.`);
}

function clientFor(program: string, named: string | undefined): LocalClient | undefined {
  const clients = localClients().filter(({ state }) => state);
  // Claude Code's command is "claude", and each other's is its name.
  const client = clients.find(({ name }) =>
    named === undefined ? name.split('-')[0] === path.basename(program) : name === named,
  );
  if (client || named === undefined) return client;
  throw new CodedError('bad_usage', `--client must be one of ${clients.map(({ name }) => name).join(', ')}.`);
}

function noKey({ home }: Settings): CodedError {
  const socket = socketFor(home);
  const why = socket
    ? `There is no key here to protect: it is with the Swordsman on ${socket}. Start the client as usual.`
    : `There is no key to protect in ${home}. Run "sovereign setup", or set AGENTPRIVACY_HOME.`;
  return new CodedError('no_identity', why);
}

/** What the project's policy file asks for, if the owner trusts that very text. */
async function projectsWish(project: string, env: Environment, notices: string[]): Promise<RunOptions> {
  const text = readTeamPolicy(project);
  if (text === undefined) return {};
  // The client waits for us, and most projects have no such file, so these are loaded late.
  const wish = (await import('../../guard/permissions/team.ts')).parseTeamPolicy(text).run;
  if (!wish) return {};
  const { askSwordsman } = await import('../swordsman/commands.ts');
  const { trust, hash } = objectIn((await askSwordsman(['policy', '--project', project], env)).team);
  if (trust !== 'trusted' || hash !== digest(text)) {
    notices.push(
      'The project\'s policy file asks for a wider sandbox. That waits until you run "swordsman policy trust".',
    );
    return {};
  }
  const resolved = (files: string[] = []): string[] =>
    files.map((file) => (file.startsWith('~') ? file : path.resolve(project, file)));
  return { read: resolved(wish.read), write: resolved(wish.write), sshAgent: wish.ssh_agent };
}

/** The agent's socket, and what ssh needs beside it. The private keys stay hidden. */
function sshAgentFiles(home: string): string[] {
  const socket = process.env.SSH_AUTH_SOCK;
  if (!socket) throw new CodedError('bad_usage', 'There is no ssh-agent to share: SSH_AUTH_SOCK is not set.');
  return [socket, ...['config', 'known_hosts'].map((name) => path.join(home, '.ssh', name)).filter(fs.existsSync)];
}

export async function planRun(
  [name = '', ...args]: string[],
  options: RunOptions,
  folder = process.cwd(),
  shell: Environment = process.env,
): Promise<Plan> {
  const bubblewrap = findBubblewrap();
  const home = realPath(os.homedir()) ?? os.homedir();
  const project = projectFor(folder, home);
  const program = findProgram(name);
  const client = clientFor(program, options.client);
  const notices: string[] = [];
  const own = client ? await swordsmenOf(client) : [];
  const swordsmen = [...own, ...(await swordsmenOfOthers(client, notices))];
  // Inside, this entry becomes a relay, so what it asks for must be given to the Swordsman outside.
  const entry = own.find((found) => found.project === undefined);
  const env = {
    ...shell,
    ...Object.fromEntries(Object.entries(entry?.env ?? {}).filter(([name]) => CARRIED.includes(name))),
  };
  const settings = withEveryKeystore(readSettings(env), [shell, ...swordsmen.map((found) => found.env)]);
  const ourHome = realPath(settings.home) ?? settings.home;
  if (contains(ourHome, home) || contains(ourHome, project)) {
    throw new CodedError(
      'bad_project',
      `${settings.home} holds the keystore, so it cannot hold the project or your home too. Move one.`,
    );
  }
  if (!fs.existsSync(settings.keystore)) throw noKey(settings);

  const wish = await projectsWish(project, env, notices);
  const sshAgent = options.sshAgent || wish.sshAgent;
  const read = [...(options.read ?? []), ...(wish.read ?? []), ...(sshAgent ? sshAgentFiles(home) : [])];
  const write = [...(options.write ?? []), ...(wish.write ?? [])];
  const grants = { read: read.map((file) => absolutePath(file)), write: write.map((file) => absolutePath(file)) };
  const programs = [
    ...searchPath(),
    ...[program, realPath(program) ?? program, process.execPath].map((file) => path.dirname(file)),
  ];
  makeSharedFolders(settings, client);
  const profile = profileFor({ home: os.homedir(), project, folder, settings, client, programs, grants });

  const passphraseFile = options.passphraseFile ?? (entry && passphraseFileOf(entry.argv));
  for (const file of [passphraseFile, ...swordsmen.map(({ argv }) => passphraseFileOf(argv))]) {
    if (file) allow(profile.mounts, 'hidden', absolutePath(file));
  }
  const toolsets = entry && toolsetsOf(entry.argv);
  const flags = [
    ...(passphraseFile ? ['--passphrase-file', passphraseFile] : []),
    // The hook needs the guard's.
    ...(toolsets ? ['--toolsets', [...new Set([...toolsets, 'guard'])].join(',')] : []),
  ];

  const launcher = abstractSocketGuard();
  if (!launcher) notices.push(OPEN_SOCKETS);
  const { profile: description, hash } = describe(profile, launcher !== undefined);
  const kept = Object.entries(env).filter(([name]) => !WITHHELD.test(name) || (sshAgent && name === 'SSH_AUTH_SOCK'));
  const command = [...(launcher ?? []), program, ...args];
  return {
    command,
    bubblewrap,
    profile,
    description,
    hash,
    settings,
    swordsman: { flags, env },
    env: Object.fromEntries(kept),
    notices,
  };
}

/** Returns the command's exit code, and what the owner must be told of the run. */
export async function run({
  command,
  bubblewrap,
  profile,
  hash,
  settings,
  swordsman,
  env,
}: Plan): Promise<{ code: number; notices: string[] }> {
  const outside = await startOutside(hash, swordsman.flags, swordsman.env);
  try {
    // Some clients give their servers no variable of ours, so the socket is also where the home says.
    const socket = path.join(realPath(settings.home) as string, 'outside.sock');
    const sandbox = { bubblewrap, mounts: profile.mounts, sockets: { [socket]: outside.socket }, cwd: process.cwd() };
    const watch = watchGuarded(profile);
    let code: number;
    let notices: string[];
    try {
      hideSockets(profile);
      code = await runInside({ ...sandbox, env: { ...env, AGENTPRIVACY_SOCKET: socket } }, command);
    } finally {
      notices = watch.end();
    }
    return { code, notices };
  } finally {
    await outside.stop();
  }
}
