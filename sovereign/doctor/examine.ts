import path from 'node:path';
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { projectConfigsOf } from '../../shared/clients/client.ts';
import { homeFrom } from '../../shared/host/home.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { quoted } from '../../shared/text.ts';
import { hasBom, readConfig } from '../clients/configs.ts';
import { hasHook, isInstalled, type LocalClient, localClients } from '../clients/machine.ts';
import { stableNode } from '../clients/node.ts';
import { isSafeFromProject, SERVERS, serverOf, socketOf } from '../clients/servers.ts';
import { checkBakes } from './bake.ts';
import { attempt, type Check, inHome, problem, warning } from './check.ts';
import { type CheckedHook, checkHook } from './hook.ts';
import { checkKeystore } from './keystore.ts';
import type { HookPlace } from './last-call.ts';
import { enrolment } from './managed.ts';
import { checkSandbox } from './sandbox.ts';
import { checkAudit, checkSameBake, checkServer, settingsOf } from './servers.ts';
import { checkSystem } from './system.ts';
import { checkWitnessesBehind } from './witnesses.ts';

const setupFor = ({ name }: LocalClient): string => `Run "sovereign setup --client ${name}".`;

/** The settings that choose an entry's home. An entry that connects to a socket has no home for us to check. */
const homeOf = (entry: ServerEntry | undefined): Environment =>
  entry && !socketOf(entry.argv) ? settingsOf(entry) : {};

/** Checks one config file. Our own servers are started as a test, and their entries are added to `started`. */
async function checkConfig(client: LocalClient, file: string, started: ServerEntry[]): Promise<Check[]> {
  const { title } = client;
  const isProjects = file !== client.config;
  const config = await readConfig(file);
  const checks = config.bytes ? checkAudit(title, config) : [];
  const ours: ServerEntry[] = [];
  for (const entry of serversIn(config.value, file)) {
    const server = serverOf(entry);
    const subject = `${title}, ${quoted(entry.name)}`;
    if (server && (!isProjects || isSafeFromProject(entry, server))) {
      ours.push(entry);
      // Setup changes only the user's own two entries, and keeps their flags and variables.
      const isSetups = !isProjects && !entry.project && entry.name === server;
      const mend = isSetups ? setupFor(client) : `Correct or remove that entry in ${file}.`;
      const fix = [
        ...(socketOf(entry.argv) ? ['Serve its socket, if that is down.'] : []),
        mend,
        ...(isSetups ? [`If that changes nothing, correct that entry in ${file}.`] : []),
      ].join(' ');
      checks.push(...inHome(homeOf(entry), await attempt(subject, () => checkServer(subject, entry, server), fix)));
      const [node = ''] = entry.argv;
      if (stableNode(node) !== node)
        checks.push(warning(subject, `The next upgrade of Node will delete ${node}.`, mend));
    } else if (server || SERVERS.some((name) => name === entry.name)) {
      const detail = `In ${file} it is not a plain start of our server, so it was not started.`;
      checks.push(warning(subject, detail, 'Read that entry, and rename or remove it.'));
    }
  }
  for (const server of SERVERS) {
    const setting = client.servers.turnedOffBy?.(config.value, server);
    if (setting) checks.push(problem(title, `${setting} turns ${server} off.`, `Remove ${setting} from ${file}.`));
  }
  started.push(...ours);
  if (isProjects) return checks;

  const general = ours.filter(({ project }) => project === undefined);
  const missing = SERVERS.filter((server) => !general.some((entry) => serverOf(entry) === server));
  if (missing.length === 1) checks.push(problem(title, `It has no entry for ${missing[0]}.`, setupFor(client)));
  if (hasBom(config)) checks.push(problem(title, `${file} begins with a byte order mark.`, setupFor(client)));
  return [...checks, ...checkSameBake(client, general)];
}

interface CheckedConfigs {
  client: LocalClient;
  checks: Check[];
  /** Our entries in the client's configs. Each was started as a test. */
  started: ServerEntry[];
}

async function checkConfigs(client: LocalClient): Promise<CheckedConfigs> {
  const { title, config, otherConfigs = [] } = client;
  const files = [
    ...(isInstalled(client) ? [config, ...otherConfigs] : []),
    // When doctor runs in the home folder, a project's config may be the user's own file, so do not check it twice.
    ...projectConfigsOf(client)
      .map((file) => path.resolve(file))
      .filter((file) => file !== config),
  ];
  const checks: Check[] = [];
  const started: ServerEntry[] = [];
  for (const file of new Set(files)) checks.push(...(await attempt(title, () => checkConfig(client, file, started))));
  return { client, checks, started };
}

/** Whether a client is on this machine, or a system install was told that it will be. */
const isInUse = (client: LocalClient): boolean =>
  isInstalled(client) || Boolean(enrolment()?.clients.includes(client.name));

async function checkHookOf({ client, started }: CheckedConfigs): Promise<CheckedHook> {
  let hook: CheckedHook = { isThere: false, checks: [] };
  if (!hasHook(client) || !isInUse(client)) return hook;
  const subject = `${client.title}, hook`;
  const swordsman = started.find((entry) => serverOf(entry) === 'swordsman');
  const checks = await attempt(subject, async () => {
    hook = await checkHook(subject, client, { swordsman, signs: true });
    return hook.checks;
  });
  return { ...hook, checks: inHome(hook.place?.env ?? homeOf(swordsman), checks) };
}

/** The distinct keystores that these places lead to. One behind a socket may be another user's, so it is left out. */
function homesOf(places: HookPlace[]): Environment[] {
  const homes = new Map<string, Environment>();
  for (const { env, socket } of places) {
    if (!socket) homes.set(JSON.stringify([homeFrom(env.AGENTPRIVACY_HOME), env.AGENTPRIVACY_GUIDE_SITE]), env);
  }
  return [...homes.values()];
}

export async function examine(): Promise<{ ok: boolean; checks: Check[] }> {
  const configs: CheckedConfigs[] = [];
  for (const client of localClients()) configs.push(await checkConfigs(client));
  const started = configs.flatMap((checked) => checked.started);
  const swordsmen = started.filter((entry) => serverOf(entry) === 'swordsman');
  const places: HookPlace[] = swordsmen.map((entry) => ({ env: settingsOf(entry), socket: socketOf(entry.argv) }));
  // Check the witnesses first, because testing a hook adds an entry that no witness has seen.
  const served = homesOf(places);
  const behind = (served.length > 0 ? served : [{}]).flatMap((env) => inHome(env, checkWitnessesBehind(env)));

  const checks: Check[] = [];
  for (const checked of configs) {
    const { client } = checked;
    const hook = await checkHookOf(checked);
    checks.push(...checked.checks, ...hook.checks);
    // A client that has the hook and no server is guarded, and that may be all that its owner wants.
    if (hook.place && swordsmen.length === 0) places.push(hook.place);
    if (!hook.isThere && checked.started.length === 0 && isInstalled(client))
      checks.push(warning(client.title, 'It is not set up.', setupFor(client)));
  }
  if (started.length === 0 && places.length === 0)
    checks.push(problem('Clients', 'None has the hook or the two servers.', 'Run "sovereign setup".'));
  checks.push(...(await checkSystem()));
  // Check the keystores that the clients really use, or this shell's keystore if they use none.
  const used = homesOf(places);
  const homes = used.length > 0 ? used : [{}];
  for (const env of homes) {
    const found = inHome(env, await attempt('Keystore', () => checkKeystore(env)));
    const isElsewhere = used.length === 0 && places.length > 0 && found.length === 1;
    const fix =
      'Run "sovereign verify" as the user who serves the socket. If that user has witnesses, "sovereign status" ' +
      'tells them whether any is behind.';
    checks.push(...(isElsewhere ? [warning('Keystore', 'It is behind a socket, and was not checked.', fix)] : found));
  }
  // Skip witnesses that refused a checkpoint, because they have already been reported with the reason.
  const reported = new Set(checks.map(({ subject }) => subject));
  checks.push(...behind.filter(({ subject }) => !reported.has(subject)));
  checks.push(...(await attempt('Bake', () => checkBakes(started.map(settingsOf)))));
  for (const env of homes) checks.push(...(await attempt('Sandbox', () => checkSandbox(env))));
  checks.sort((a, b) => Number(b.comesFirst ?? false) - Number(a.comesFirst ?? false));
  return { ok: checks.every(({ status }) => status !== 'problem'), checks };
}
