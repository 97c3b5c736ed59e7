// Runs the hook as its client would.

import os from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import type { Hook, HookSettings } from '../../shared/clients/client.ts';
import { asProbe } from '../../shared/clients/probe.ts';
import { readConfig } from '../clients/configs.ts';
import { HOOK_TIMEOUT_MS, hooksIn, type InstalledHook } from '../clients/hooks.ts';
import { PATIENCE_MS } from '../swordsman/judge.ts';
import { AS_IT_SAYS, type Check, fine, problem, warning } from './check.ts';

const HARMLESS = 'echo sovereign doctor';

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

export async function checkHook(
  subject: string,
  client: string,
  { settings, probe }: Hook,
  file: string,
): Promise<Check[]> {
  const install = `Run "sovereign setup --client ${client} --hook".`;
  const config = await readConfig(file);
  const hooks = hooksIn(config.value, settings).filter(
    ({ event }) => !settings.notices.some(({ name }) => name === event),
  );
  if (!hooks[0]) return [warning(subject, 'There is none, so the agent may skip the guard.', install)];
  const fault = settings.faultInFile?.(config);
  if (fault) return [problem(subject, fault.detail, fault.fix)];

  const checks = settings.events.flatMap(({ name: event, matcher }) => {
    const hook = hooks.find((installed) => installed.event === event);
    if (!hook) return [problem(subject, `${event} does not run it.`, install)];
    const redo = `Delete that handler from ${file}. ${install}`;
    const gap = gapIn(hook, settings);
    if (gap) return [problem(subject, `Its handler for ${event} ${gap}.`, redo)];
    const seesAll = [matcher, undefined, '', '*'].includes(hook.matcher as string);
    return seesAll ? [] : [warning(subject, `Its matcher for ${event} may leave calls out.`, redo)];
  });

  const { [settings.commandMember]: command, args } = hooks[0].handler;
  const [passed, denied] = await Promise.all([
    runHandler(command, args, asProbe(probe(HARMLESS, os.homedir()))),
    runHandler(command, args, asProbe({})),
  ]);
  if (!denied.stderr.includes('[bad_input]'))
    return [...checks, problem(subject, 'Its command does not start.', install)];
  if (passed.exitCode !== 0) return [...checks, problem(subject, passed.stderr.slice(-500), AS_IT_SAYS)];
  if (!denied.exitCode) return [...checks, problem(subject, 'Its command hides the exit code that denies.', install)];
  return [...checks, fine(subject, 'It passes a harmless call with signed evidence, and denies bad input.')];
}
