// The Mage's connection to the envoy, a child process. Only the envoy holds the API key.

import { type ChildProcess, spawn } from 'node:child_process';
import os from 'node:os';
import type { Answered, EnvoyRequest, FromEnvoy, Outcome, ToEnvoy } from '../shared/decisions/envoy-protocol.ts';
import { failure } from '../shared/decisions/failure.ts';
import { CodedError } from '../shared/errors.ts';
import { type EnvoySettings, readEnvoySettings } from '../shared/host/envoy-settings.ts';
import type { Log } from '../shared/host/log.ts';
import { commandPath, type Settings } from '../shared/host/settings.ts';

/** How long after a request's deadline the envoy is assumed to be stuck, and is killed. */
const GRACE_MS = 3000;

export interface Envoy {
  /** Undefined if nobody has logged in. */
  settings(): EnvoySettings | undefined;
  ask(request: EnvoyRequest): Promise<Answered>;
}

interface Running {
  child: ChildProcess;
  /** The callback for each pending request. It is called with undefined if the envoy dies before it answers. */
  waiting: Map<number, (outcome?: Outcome) => void>;
}

export function envoyFor({ home, envoy: folder }: Settings, log: Log): Envoy {
  let running: Running | undefined;
  let lastId = 0;

  function stop(envoy: Running): void {
    if (running === envoy) running = undefined;
    envoy.child.kill('SIGKILL');
    for (const settle of envoy.waiting.values()) settle();
  }

  function start(): Running {
    // Pass no other variable, because NODE_OPTIONS, a proxy or an extra certificate could each leak the API key.
    const env = { AGENTPRIVACY_HOME: home, HOME: os.homedir() };
    const child = spawn(process.execPath, [commandPath('sovereign'), 'envoy', 'serve'], {
      env,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      windowsHide: true,
    });
    const envoy: Running = { child, waiting: new Map() };
    for (const event of ['disconnect', 'error']) child.on(event, () => stop(envoy));
    child.on('message', (message: FromEnvoy) => {
      if ('warning' in message) log('warn', message.warning);
      else envoy.waiting.get(message.id)?.(message);
    });
    // Only a request's timer keeps the Mage alive. The envoy exits when the channel closes, however the Mage ends.
    child.unref();
    child.channel?.unref();
    return envoy;
  }

  function send(request: EnvoyRequest): Promise<Outcome | undefined> {
    running ??= start();
    const [envoy, id] = [running, ++lastId];
    return new Promise((resolve) => {
      const timer = setTimeout(() => stop(envoy), request.deadline - Date.now() + GRACE_MS);
      envoy.waiting.set(id, (outcome) => {
        clearTimeout(timer);
        envoy.waiting.delete(id);
        resolve(outcome);
      });
      envoy.child.send?.({ id, request } satisfies ToEnvoy);
    });
  }

  return {
    settings() {
      const settings = readEnvoySettings(folder);
      // After a logout, no process should be left that has seen the key.
      if (!settings && running) stop(running);
      return settings;
    },
    async ask(request) {
      // Requests change nothing upstream, so if the envoy dies it is safe to retry once with a new one.
      const outcome = (await send(request)) ?? (Date.now() < request.deadline ? await send(request) : undefined);
      if (!outcome) throw failure('envoy_failed', 'The envoy stopped without an answer. Call again to start another.');
      if ('answered' in outcome) return outcome.answered;
      throw new CodedError(outcome.failed.code, outcome.failed.message, outcome.failed.extra);
    },
  };
}
