// Checks a hook that goes through the hook's server, by starting that as its client would.
import os from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { asProbe } from '../../shared/clients/probe.ts';
import { HOOK_TOOL, toolHandler } from '../../shared/clients/tool-hook.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { objectIn, textIn } from '../../shared/json.ts';
import { readConfig } from '../clients/configs.ts';
import { failsClosed, hookServerIn } from '../clients/hook-server.ts';
import { checksServer, type InstalledHook } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { installedVersion } from '../clients/version.ts';
import { checkNoImpostor } from '../hook/impostor.ts';
import { startServer } from '../start-server.ts';
import { AS_IT_SAYS, type Check, fine, HARMLESS, installAdvice, problem, warning } from './check.ts';

export async function checkHookServer(
  subject: string,
  client: LocalHookClient,
  hooks: InstalledHook[],
  signs: boolean,
): Promise<Check[]> {
  const { viaTool, settings, probe } = client.hook;
  const install = installAdvice(client);
  const config = await readConfig(client.config);
  const entry = hookServerIn(config, client.servers);
  if (!viaTool || !entry)
    return [problem(subject, `${client.config} lacks its server, so every call is denied.`, install)];
  const off = client.servers.turnedOffBy?.(config.value, entry.name);
  if (off)
    return [
      problem(subject, 'Its server is turned off, so every call is denied.', `Remove ${off} from ${client.config}.`),
    ];

  const checks: Check[] = [];
  for (const { event, handler } of hooks.filter((hook) => hook.handler.type === 'mcp_tool')) {
    const decides = settings.events.some(({ name }) => name === event);
    const wanted = Object.entries(toolHandler(entry.name, event, viaTool.members[event] ?? [], decides));
    const [changed] = wanted.find(([name, value]) => !isDeepStrictEqual(handler[name], value)) ?? [];
    if (changed) checks.push(problem(subject, `Its handler for ${event} has the wrong ${changed}.`, install));
  }
  if (!hooks.some(({ handler }) => checksServer(handler)))
    checks.push(problem(subject, "Nothing checks that a project has not replaced the hook's server.", install));
  await checkNoImpostor(client, entry.name, process.cwd()).catch((error) =>
    checks.push(problem(subject, asCodedError(error).message, AS_IT_SAYS)),
  );

  const version = await installedVersion(viaTool.program);
  const danger = `Before ${viaTool.since}, ${client.title} may run a call when the hook's server is down.`;
  if (!version)
    checks.push(warning(subject, `${danger} Its version is not known.`, `Put "${viaTool.program}" on the PATH.`));
  else if (!failsClosed(version, viaTool)) checks.push(problem(subject, `${danger} This is ${version}.`, install));

  const [command = '', ...args] = entry.argv;
  const server = await startServer(command, args, { ...getDefaultEnvironment(), ...entry.env }).catch(() => undefined);
  if (!server) return [...checks, problem(subject, 'Its server does not start, so every call is denied.', install)];
  try {
    const denialOf = async (event: object): Promise<string> => {
      const { body, isError } = await server.call(HOOK_TOOL, asProbe(event));
      return isError ? JSON.stringify(body) : textIn(objectIn(body.hookSpecificOutput).permissionDecisionReason);
    };
    const [harmless, malformed] = [signs && (await denialOf(probe(HARMLESS, os.homedir()))), await denialOf({})];
    if (!malformed.includes('[bad_input]')) return [...checks, problem(subject, 'Its server is not ours.', install)];
    if (harmless) return [...checks, problem(subject, harmless, AS_IT_SAYS)];
    return [...checks, fine(subject, 'Its server passes a harmless call with signed evidence, and denies bad input.')];
  } finally {
    await server.close();
  }
}
