// One run of the proxy is one session of the account. It is told how each call ended, and no reply waits for that.
import { randomUUID } from 'node:crypto';
import type { Notice, Origin, Outcome, ToolCall } from '../../shared/clients/client.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { note } from '../../shared/host/terminal.ts';
import { noteUnchecked } from '../../shared/host/unchecked.ts';
import { isObject, type JsonObject, objectIn } from '../../shared/json.ts';
import type { Judge } from '../swordsman/judge.ts';

/** A server may never answer a call that was cancelled, so the oldest are let go. */
const MOST_UNANSWERED = 1000;

export interface ProxySession {
  /** The ids of one more call. */
  nextOrigin(): Origin;
  /** The request with this id goes to the server. */
  forwarded(id: unknown, call: ToolCall, origin: Origin): void;
  /** Takes any message from the server. */
  heard(message: unknown): void;
  /** A call was denied for want of a verdict. */
  unchecked(tool: string, error: { code: string; message: string }): void;
  /** Resolves once all that is known has been recorded, or has failed to be. */
  end(): Promise<void>;
}

function outcomeOf({ result, error }: JsonObject): Outcome {
  const { isError, resultType = 'complete', task } = objectIn(result);
  if (error != null || isError === true) return 'failed';
  // A task, or a question to the client, says nothing yet of how the work went.
  return resultType === 'complete' && task == null ? 'succeeded' : 'ran';
}

export function proxySession(judge: Judge, client: string, home: string): ProxySession {
  const session = randomUUID();
  const unanswered = new Map<string, { call: ToolCall; origin: Origin; sentAt: number }>();
  const recording = new Set<Promise<void>>();
  let [calls, hasVerdict] = [0, false];

  function record(notice: Notice): void {
    const done: Promise<void> = judge
      .tell(notice)
      .catch((error) => note(`sovereign proxy: An outcome was not recorded. ${asCodedError(error).message}`))
      .finally(() => recording.delete(done));
    recording.add(done);
  }

  return {
    nextOrigin: () => ({ session, callId: String(++calls) }),
    forwarded(id, call, origin) {
      hasVerdict = true;
      if (typeof id === 'object') return;
      unanswered.set(String(id), { call, origin, sentAt: performance.now() });
      if (unanswered.size > MOST_UNANSWERED) unanswered.delete(unanswered.keys().next().value as string);
    },
    heard(message) {
      if (!isObject(message) || 'method' in message || typeof message.id === 'object') return;
      const id = String(message.id);
      const sent = unanswered.get(id);
      if (!sent) return;
      unanswered.delete(id);
      const { call, origin, sentAt } = sent;
      const durationMs = Math.round(performance.now() - sentAt);
      record({
        type: 'outcome',
        origin,
        call,
        outcome: outcomeOf(message),
        durationMs,
        result: message.error ?? message.result,
      });
    },
    unchecked: (tool, error) => noteUnchecked(home, { client, tool, session }, error),
    async end() {
      await Promise.all(recording);
      if (hasVerdict) await judge.tell({ type: 'end', origin: { session } }).catch(() => {});
    },
  };
}
