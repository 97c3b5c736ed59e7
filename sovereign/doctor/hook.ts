// Whether a client's hook is on. Doctor and `sovereign` both ask here, so that they cannot disagree.

import os from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import type { ServerEntry } from '../../guard/config/servers.ts';
import type { HookSettings } from '../../shared/clients/client.ts';
import { asProbe } from '../../shared/clients/probe.ts';
import { whyAdministratorsStopHook } from '../clients/administrators.ts';
import { bytesOf, type Config, readConfig } from '../clients/configs.ts';
import {
  checksServer,
  HOOK_TIMEOUT_MS,
  hooksIn,
  type InstalledHook,
  judgingHook,
  pluginFor,
} from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { whyHookIsOff } from '../clients/switches.ts';
import { installedVersion } from '../clients/version.ts';
import { PATIENCE_MS } from '../swordsman/link.ts';
import { AS_IT_SAYS, type Check, fine, HARMLESS, installAdvice, problem, warning } from './check.ts';
import { checkHookServer } from './hook-server.ts';
import { checkLastCall } from './last-call.ts';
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

/** Why a client would let calls past this handler. */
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
  // The check of the hook's server records nothing, and asks no Swordsman.
  const others = hooks.filter(({ handler }) => !checksServer(handler));
  const unheard = settings.notices
    .map(({ name }) => name)
    .filter((name) => !others.some(({ event }) => event === name));
  if (unheard.length > 0) checks.push(warning(subject, `It does not record ${unheard.join(', ')}.`, install));
  return checks;
}

/** Why the client would not run the hook at all. */
async function checkIsOn(
  subject: string,
  client: LocalHookClient,
  config: Config,
  hooks: InstalledHook[],
  { handler }: InstalledHook,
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

/** A new major version may have changed its hooks, and a client that skips one says nothing. */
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

/** `isThere` says whether the client's settings name the hook. It is on if they do, and no check finds a problem. */
export async function checkHook(
  subject: string,
  client: LocalHookClient,
  { swordsman, signs }: HookInquiry,
): Promise<{ isThere: boolean; checks: Check[] }> {
  const { settings } = client.hook;
  const config = await readConfig(client.hooks);
  const hooks = hooksIn(config.value, settings);
  const first = judgingHook(hooks, settings);
  if (!first) {
    // The plugin fails closed when it finds no handler.
    const missing =
      client.plugin && bytesOf(client.plugin)
        ? problem(subject, `${client.hooks} lacks it, so its plugin denies every call.`, installAdvice(client))
        : warning(
            subject,
            `There is none, so the agent may skip the guard. ${settings.whenMissing ?? ''}`.trim(),
            installAdvice(client),
          );
    return { isThere: false, checks: [missing] };
  }
  const [version, isOn, lastCall] = await Promise.all([
    checkVersion(subject, client),
    checkIsOn(subject, client, config, hooks, first),
    checkLastCall(client, swordsman),
  ]);
  const tried =
    first.handler.type === 'mcp_tool'
      ? await checkHookServer(subject, client, hooks, signs)
      : [await tryHandler(subject, client, first, signs)];
  return {
    isThere: true,
    checks: [...version, ...isOn, ...checkEvents(subject, client, hooks), ...tried, ...lastCall],
  };
}
