// Checks whether a client's hook is on. Doctor and the `sovereign` status both use this, so that they cannot disagree.

import os from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import type { ServerEntry } from '../../guard/config/servers.ts';
import type { HookSettings } from '../../shared/clients/client.ts';
import { asProbe } from '../../shared/clients/probe.ts';
import { whyAdministratorsStopHook } from '../clients/administrators.ts';
import { bytesOf, readConfig } from '../clients/configs.ts';
import { hookServerIn } from '../clients/hook-server.ts';
import { checksServer, HOOK_TIMEOUT_MS, type InstalledHook, pluginFor } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { socketOf } from '../clients/servers.ts';
import { whyHookIsOff } from '../clients/switches.ts';
import { installedVersion } from '../clients/version.ts';
import { PATIENCE_MS } from '../swordsman/link.ts';
import { AS_IT_SAYS, type Check, fine, HARMLESS, installAdvice, problem, warning } from './check.ts';
import { checkHookServer } from './hook-server.ts';
import { checkLastCall, type HookPlace } from './last-call.ts';
import {
  checkManagedIsOn,
  enrolment,
  type FoundHook,
  findManagedHook,
  hookInFile,
  reinstallAdvice,
} from './managed.ts';
import { settingsOf } from './servers.ts';
import { checkTrust } from './trust.ts';

async function runHandler(
  command: unknown,
  args: unknown,
  event: object,
): Promise<{ exitCode?: number; stderr: string }> {
  const shell = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['/bin/sh', '-c'];
  const [program = '', ...words] = (Array.isArray(args) ? [command, ...args] : [...shell, command]).map(String);
  return execa(program, words, {
    input: JSON.stringify(event),
    env: getDefaultEnvironment(),
    extendEnv: false,
    reject: false,
    timeout: HOOK_TIMEOUT_MS,
  });
}

/** Returns the reason if a client could let calls through in spite of this handler. */
function gapIn({ handler }: InstalledHook, { timeout, faultInHandler }: HookSettings): string | undefined {
  if (handler.async) return 'is async, so it cannot block';
  const timeoutMs = Number(handler[timeout.member]) * timeout.unitMs;
  if (timeoutMs <= PATIENCE_MS) return `has a timeout of ${PATIENCE_MS / 1000} seconds or less`;
  return faultInHandler?.(handler);
}

function checkEvents(subject: string, client: LocalHookClient, hooks: InstalledHook[]): Check[] {
  const { settings } = client.hook;
  const install = installAdvice(client);
  const checks = settings.events.flatMap(({ name: event, matcher }) => {
    const hook = hooks.find((installed) => installed.event === event);
    if (!hook) return [problem(subject, `${event} does not run it.`, install)];
    const redo = `Delete that handler from ${client.hooks}. ${install}`;
    const gap = gapIn(hook, settings);
    if (gap) return [problem(subject, `Its handler for ${event} ${gap}.`, redo)];
    const seesAll = [matcher, undefined, '', '*'].includes(hook.matcher as string);
    return seesAll ? [] : [warning(subject, `Its matcher for ${event} may leave calls out.`, redo)];
  });
  // Leave out the handler that only checks the hook's server, because it records nothing.
  const others = hooks.filter(({ handler }) => !checksServer(handler));
  const unheard = settings.notices
    .map(({ name }) => name)
    .filter((name) => !others.some(({ event }) => event === name));
  if (unheard.length > 0) checks.push(warning(subject, `It does not record ${unheard.join(', ')}.`, install));
  return checks;
}

/** Checks for settings that would stop the client from running the hook at all. */
async function checkIsOn(
  subject: string,
  client: LocalHookClient,
  { config, hooks, first: { handler } }: FoundHook,
): Promise<Check[]> {
  const { settings } = client.hook;
  const fault =
    (await whyHookIsOff({ settings, hooks: config, others: client.settings }, handler, '.')) ??
    (await whyAdministratorsStopHook(client.administrators ?? [], settings, { handler, own: config.value }));
  if (fault) return [problem(subject, fault.detail, fault.fix)];
  if (client.plugin && bytesOf(client.plugin)?.toString() !== pluginFor(client.name)) {
    return [problem(subject, `${client.plugin} is missing, changed or from another version.`, installAdvice(client))];
  }
  return checkTrust(subject, client, hooks);
}

/** Reports an untested major version. Its hooks may have changed, and a client gives no warning when it skips one. */
async function checkVersion(
  subject: string,
  { title, program, hook: { testedMajors } }: LocalHookClient,
): Promise<Check[]> {
  const version = program && testedMajors && (await installedVersion(program));
  if (!version || testedMajors.includes(Number.parseInt(version, 10))) return [];
  const tested = testedMajors.map((major) => `${major}.x`).join(' and ');
  const detail = `${title} ${version} is a major version that we have not tested, and it may not run the hook.`;
  return [problem(subject, detail, `Upgrade sovereign-suite, or go back to a version that we test: ${tested}.`)];
}

async function tryHandler(
  subject: string,
  client: LocalHookClient,
  { handler }: InstalledHook,
  signs: boolean,
): Promise<Check> {
  const { settings, probe } = client.hook;
  const install = installAdvice(client);
  const { [settings.commandMember]: command, args } = handler;
  const [passed, denied] = await Promise.all([
    signs && runHandler(command, args, asProbe(probe(HARMLESS, os.homedir()))),
    runHandler(command, args, asProbe({})),
  ]);
  if (!denied.stderr.includes('[bad_input]')) return problem(subject, 'Its command does not start.', install);
  if (passed && passed.exitCode !== 0) return problem(subject, passed.stderr.slice(-500), AS_IT_SAYS);
  if (!denied.exitCode) return problem(subject, 'Its command hides the exit code that denies.', install);
  return fine(subject, 'Its command passes a harmless call with signed evidence, and denies bad input.');
}

export interface HookInquiry {
  /** The client's entry for the Swordsman, if it has one. */
  swordsman: ServerEntry | undefined;
  /** Whether to try a harmless call as well, which adds its evidence to the ledger. */
  signs: boolean;
}

export interface CheckedHook {
  /** Whether the client's settings contain the hook. The hook is on if they do and no check finds a problem. */
  isThere: boolean;
  checks: Check[];
  /** Where the hook finds its Swordsman. */
  place?: HookPlace;
}

/** The value of a flag among a command's `args`, or in a line that a shell will read. */
function flagIn(words: unknown[], flag: string): string | undefined {
  if (words.includes(flag)) return String(words[words.indexOf(flag) + 1]);
  const written = new RegExp(`${flag}'?[ =]((?:'[^']*'|\\\\'|[^\\s';])+)`).exec(words.join(' '))?.[1];
  return written?.replace(/'([^']*)'|\\(')/g, '$1$2');
}

/**
 * Finds the home or socket that the hook uses: from the client's Swordsman entry, or else from the hook's own flags.
 */
async function placeOf(
  client: LocalHookClient,
  found: FoundHook,
  swordsman: ServerEntry | undefined,
): Promise<HookPlace> {
  if (found.isSystem) return { env: { AGENTPRIVACY_HOME: undefined } };
  if (swordsman) return { env: settingsOf(swordsman), socket: socketOf(swordsman.argv) };
  const { handler } = found.first;
  const server =
    handler.type === 'mcp_tool' ? hookServerIn(await readConfig(client.config), client.servers) : undefined;
  const words = server?.argv ?? [handler[client.hook.settings.commandMember], handler.args].flat();
  return { env: { AGENTPRIVACY_HOME: flagIn(words, '--home') }, socket: flagIn(words, '--socket') };
}

function whyMissing(subject: string, client: LocalHookClient): Check {
  const service = enrolment();
  if (service?.clients.includes(client.name))
    return problem(subject, 'The hook of the system install is missing.', reinstallAdvice(service, client));
  // The plugin fails closed when it finds no handler.
  if (client.plugin && bytesOf(client.plugin))
    return problem(subject, `${client.hooks} lacks it, so its plugin denies every call.`, installAdvice(client));
  const detail = `There is none, so the agent may skip the guard. ${client.hook.settings.whenMissing ?? ''}`.trim();
  return warning(subject, detail, service ? reinstallAdvice(service, client) : installAdvice(client));
}

function adviceFor(client: LocalHookClient, { isSystem, config }: FoundHook): string {
  const service = isSystem && enrolment();
  if (service) return reinstallAdvice(service, client);
  return config.file === client.hooks ? installAdvice(client) : `Have the administrator correct ${config.file}.`;
}

export async function checkHook(
  subject: string,
  given: LocalHookClient,
  { swordsman, signs }: HookInquiry,
): Promise<CheckedHook> {
  const managed = await findManagedHook(given);
  const found = managed ?? (await hookInFile(given, given.hooks));
  if (!found) return { isThere: false, checks: [whyMissing(subject, given)] };
  const { config, hooks, first, isSystem } = found;
  // From here on, the checks are about the file that holds the hook.
  const client = { ...given, hooks: config.file, advice: adviceFor(given, found) };
  const place = await placeOf(client, found, swordsman);
  const [version, isOn, lastCall] = await Promise.all([
    checkVersion(subject, client),
    managed ? checkManagedIsOn(subject, given, managed, client.advice) : checkIsOn(subject, client, found),
    checkLastCall(client, place),
  ]);
  if (!isSystem && enrolment()?.clients.includes(client.name)) isOn.push(whyMissing(subject, given));
  if (isSystem && client.hook.unenforced) isOn.push(fine(subject, `It cannot be enforced. ${client.hook.unenforced}`));
  const tried =
    first.handler.type === 'mcp_tool'
      ? await checkHookServer(subject, client, hooks, signs)
      : [await tryHandler(subject, client, first, signs)];
  return {
    isThere: true,
    checks: [...version, ...isOn, ...checkEvents(subject, client, hooks), ...tried, ...lastCall],
    place,
  };
}
