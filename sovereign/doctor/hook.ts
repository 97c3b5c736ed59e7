// Runs the hook as its client would.
import os from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { type JsonObject, tryJson } from '../../shared/json.ts';
import { readConfig } from '../clients/configs.ts';
import { eventsOf, HOOK_TIMEOUT, hooksIn, type InstalledHook } from '../clients/hooks.ts';
import type { HookClient } from '../clients/places.ts';
import { PATIENCE_MS } from '../evidence.ts';
import { AS_IT_SAYS, type Check, fine, problem, warning } from './check.ts';

const HARMLESS = { command: 'echo sovereign doctor' };

async function runHandler(
  { command, args }: JsonObject,
  event: object,
): Promise<{ exitCode?: number; stderr: string }> {
  const shell = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['/bin/sh', '-c'];
  const [program = '', ...words] = (Array.isArray(args) ? [command, ...args] : [...shell, command]).map(String);
  return execa(program, words, {
    input: JSON.stringify(event),
    env: getDefaultEnvironment(),
    extendEnv: false,
    reject: false,
    timeout: HOOK_TIMEOUT * 1000,
  });
}

/** Why a client would let calls past this handler. */
function gapIn({ handler }: InstalledHook, client: HookClient): string | undefined {
  if (handler.async) return 'is async, so it cannot block';
  if (Number(handler.timeout) * 1000 <= PATIENCE_MS) return `has a timeout of ${PATIENCE_MS / 1000} seconds or less`;
  return client === 'cursor' && handler.failClosed !== true ? 'lacks failClosed' : undefined;
}

export async function checkHook(subject: string, client: HookClient, file: string): Promise<Check[]> {
  const install = `Run "sovereign setup --client ${client} --hook".`;
  const { value, text } = await readConfig(file);
  const hooks = hooksIn(value);
  if (!hooks[0]) return [warning(subject, 'There is none, so the agent may skip the guard.', install)];
  if (client === 'claude-code' && tryJson(text) === undefined) {
    return [
      problem(subject, 'Claude Code reads only strict JSON.', `Take comments and trailing commas out of ${file}.`),
    ];
  }
  if (value.disableAllHooks) return [problem(subject, 'All hooks are off.', `Remove disableAllHooks from ${file}.`)];

  const checks = eventsOf(client).flatMap(([event, matcher]) => {
    const hook = hooks.find((installed) => installed.event === event);
    if (!hook) return [problem(subject, `${event} does not run it.`, install)];
    const redo = `Delete that handler from ${file}. ${install}`;
    const gap = gapIn(hook, client);
    if (gap) return [problem(subject, `Its handler for ${event} ${gap}.`, redo)];
    const seesAll = [matcher, undefined, '', '*'].includes(hook.matcher as string);
    return seesAll ? [] : [warning(subject, `Its matcher for ${event} may leave calls out.`, redo)];
  });

  const cwd = os.homedir();
  const call =
    client === 'cursor'
      ? { hook_event_name: 'beforeShellExecution', ...HARMLESS, cwd }
      : { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: HARMLESS, cwd };
  const [passed, denied] = await Promise.all([runHandler(hooks[0].handler, call), runHandler(hooks[0].handler, {})]);
  if (!denied.stderr.includes('[bad_input]'))
    return [...checks, problem(subject, 'Its command does not start.', install)];
  if (passed.exitCode !== 0) return [...checks, problem(subject, passed.stderr.slice(-500), AS_IT_SAYS)];
  if (!denied.exitCode) return [...checks, problem(subject, 'Its command hides the exit code that denies.', install)];
  return [...checks, fine(subject, 'It passes a harmless call with signed evidence, and denies bad input.')];
}
