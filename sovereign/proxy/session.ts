// Records one run of the proxy as one session of the account, with the outcome of each call.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { ToolCall } from '../../shared/call.ts';
import type { Notice, Origin, Outcome } from '../../shared/clients/client.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { note } from '../../shared/host/terminal.ts';
import { noteUnchecked } from '../../shared/host/unchecked.ts';
import { isObject, type JsonObject, objectIn } from '../../shared/json.ts';
import { keepAtMost } from '../../shared/lazy.ts';
import { type Agent, afterCall, onSession } from '../hook/steps.ts';

/** A server may never answer a cancelled call, so the oldest unanswered calls are dropped beyond this number. */
const MOST_UNANSWERED = 1000;

export interface ProxySession {
  /** Returns the session id and a new call id for the next call. */
  nextOrigin(): Origin;
  /** Notes that the request with this id was forwarded to the server. */
  forwarded(id: unknown, call: ToolCall, origin: Origin): void;
  /** Takes any message from the server. If it is a call's result, returns the work of recording it. */
  heard(message: unknown): Promise<void> | undefined;
  /** Makes `end` wait for this work. */
  hold(work: Promise<void>): void;
  /** Notes that a call was denied because no verdict could be obtained. */
  unchecked(tool: string, error: { code: string; message: string }): void;
  /** Resolves once all that is known has been recorded, or has failed to be. */
  end(): Promise<void>;
}

function outcomeOf({ result, error }: JsonObject): Outcome {
  const { isError, resultType = 'complete', task } = objectIn(result);
  if (error != null || isError === true) return 'failed';
  // A task, or a question to the client, does not yet tell us whether the work succeeded.
  return resultType === 'complete' && task == null ? 'succeeded' : 'ran';
}

/**
 * Names a server by its command: `wiki-mcp` for `npx -y @acme/wiki-mcp@2`. The name that it gives itself could be
 * false.
 */
function nameOf(command: string[]): string {
  const names = command.map((word) => word.split(/[\\/]/).at(-1) ?? '');
  const isLauncher = (name: string): boolean =>
    /^(-.*|(node|npx|bunx?|deno|uvx?|python[\d.]*|pipx|pnpm|dlx|run|docker)(\.exe|\.cmd)?)$/i.test(name);
  return (names.find((name) => !isLauncher(name)) ?? 'unnamed').replace(/[@:].*/, '').slice(0, 100);
}

/** Identifies the parent process. Pids are reused, so its start time is added where /proc provides it. */
function clientProcess(): string {
  try {
    return `${process.ppid} ${fs.readFileSync(`/proc/${process.ppid}/stat`, 'utf8').split(') ').at(-1)?.split(' ')[19]}`;
  } catch {
    return String(process.ppid);
  }
}

export function proxySession(agent: Agent, command: string[]): ProxySession {
  const { client, swordsman } = agent;
  const session = randomUUID();
  const shared = { agent: clientProcess(), server: nameOf(command) };
  const unanswered = new Map<string, { call: ToolCall; origin: Origin; sentAt: number }>();
  const recording = new Set<Promise<void>>();
  let held: Promise<void> | undefined;
  let [calls, hasVerdict] = [0, false];

  function record(outcome: Notice & { type: 'outcome' }): Promise<void> {
    const done: Promise<void> = afterCall(agent, outcome)
      .then(() => {})
      .catch((error) => note(`sovereign proxy: An outcome was not recorded. ${asCodedError(error).message}`))
      .finally(() => recording.delete(done));
    recording.add(done);
    return done;
  }

  return {
    nextOrigin: () => ({ ...shared, session, callId: String(++calls) }),
    forwarded(id, call, origin) {
      hasVerdict = true;
      if (typeof id === 'object') return;
      unanswered.set(String(id), { call, origin, sentAt: performance.now() });
      keepAtMost(unanswered, MOST_UNANSWERED);
    },
    heard(message) {
      if (!isObject(message) || 'method' in message || typeof message.id === 'object') return undefined;
      const id = String(message.id);
      const sent = unanswered.get(id);
      if (!sent) return undefined;
      unanswered.delete(id);
      const { call, origin, sentAt } = sent;
      const durationMs = Math.round(performance.now() - sentAt);
      return record({
        type: 'outcome',
        origin,
        call,
        outcome: outcomeOf(message),
        durationMs,
        result: message.error ?? message.result,
      });
    },
    hold(work) {
      held = work;
    },
    unchecked: (tool, error) => noteUnchecked(swordsman.place.home, { client, tool, session }, error),
    async end() {
      await Promise.all([...recording, held]);
      if (hasVerdict) await onSession(agent, { type: 'end', origin: { session } }).catch(() => {});
    },
  };
}
