// Starts our two servers as a config says, and audits the rest without starting them.
import os from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { auditConfig } from '../../guard/config/audit.ts';
import type { ServerEntry } from '../../guard/config/servers.ts';
import type { Client } from '../../shared/clients/client.ts';
import { absolutePath, readSettings } from '../../shared/host/settings.ts';
import { isObject } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import type { Config } from '../clients/configs.ts';
import { CARRIED, type ServerName, socketOf } from '../clients/servers.ts';
import { startServer } from '../start-server.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import { adviceFor, type Check, fine, problem, warning } from './check.ts';

/** A call that changes nothing, and fails if the bake or the keystore cannot be used. */
const PROBES = { mage: ['guide_search', { query: 'guide' }], swordsman: ['policy_show', {}] } as const;

/** The settings in an entry's `env`. The rest are set to undefined, so that this shell's values do not fill them in. */
export const settingsOf = ({ env }: ServerEntry): Record<string, string | undefined> =>
  Object.fromEntries(CARRIED.map((name) => [name, env[name]]));

async function isLocked(entry: ServerEntry): Promise<boolean> {
  if (socketOf(entry.argv) || entry.argv.some((word) => word.startsWith('--passphrase-file'))) return false;
  const { identity } = await askSwordsman(['status'], { env: settingsOf(entry) });
  return isObject(identity) && identity.encrypted === true;
}

export async function checkServer(subject: string, entry: ServerEntry, server: ServerName): Promise<Check[]> {
  const [command = '', ...args] = entry.argv;
  // A client started from the desktop has few of this shell's variables.
  const running = await startServer(command, args, { ...getDefaultEnvironment(), ...entry.env }, entry.cwd);
  try {
    const tools = await running.tools();
    const [tool, input] = PROBES[server];
    const answer = tools.includes(tool) ? await running.call(tool, input) : undefined;
    if (answer?.isError) return [problem(subject, errorIn(answer.body).message, adviceFor(answer.body))];
    if (server === 'swordsman' && (await isLocked(entry))) {
      const fix = 'Start "swordsman serve --socket PATH", and run "sovereign setup --socket PATH".';
      return [problem(subject, 'It starts, and cannot sign, because the seed is encrypted.', fix)];
    }
    return [fine(subject, `It starts, with ${counted(tools.length, 'tool')}.`)];
  } finally {
    await running.close();
  }
}

/** Both servers must use the same bake, because the Swordsman refuses a walk through pages that its own bake lacks. */
export function checkSameBake({ title, name }: Client, entries: ServerEntry[]): Check[] {
  if (entries.some(({ argv }) => socketOf(argv))) return [];
  const bakes = new Set(
    entries.map(({ env }) => env.AGENTPRIVACY_GUIDE_SITE && absolutePath(env.AGENTPRIVACY_GUIDE_SITE)),
  );
  if (bakes.size < 2) return [];
  return [
    problem(title, 'The two servers have different bakes.', `Run "sovereign setup --client ${name} --bake DIR".`),
  ];
}

export function checkAudit(subject: string, { value, file }: Config): Check[] {
  const around = { home: os.homedir(), privateFolders: readSettings().privateFolders };
  const { issues, total_servers, omitted } = auditConfig(value, file, around);
  if (issues.length === 0)
    return [fine(subject, `${file} has ${counted(total_servers, 'server')}, and no known risk.`)];
  const listed = issues.map(({ server, severity, issue, rule, fix }) =>
    (severity === 'high' || severity === 'critical' ? problem : warning)(
      subject,
      `${file}, ${server}: ${issue} [${rule}]`,
      fix,
    ),
  );
  return omitted ? [...listed, warning(subject, `${file} has ${omitted} more.`, 'Mend these first.')] : listed;
}
