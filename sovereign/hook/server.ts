// The hook as an MCP server, which a client starts once. It holds no key, and lists no tool, so a model has nothing here
// to call. It runs where the client does, so the home, the project and the configs that it reads are the client's.

import * as z from 'zod';
import type { Answer } from '../../shared/clients/client.ts';
import { permissionOutput } from '../../shared/clients/hooks.ts';
import { eventFromInput, HOOK_TOOL } from '../../shared/clients/tool-hook.ts';
import { eventAtEdges } from '../../shared/clients/unread.ts';
import type { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { createLog } from '../../shared/host/log.ts';
import { readSettings } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { createServer } from '../../shared/mcp/server.ts';
import { APPENDS, Reply, tool } from '../../shared/mcp/tool.ts';
import { streamTransport } from '../../shared/mcp/transport.ts';
import { within } from '../requests.ts';
import { SEE_DOCTOR } from '../swordsman/connect.ts';
import { PATIENCE_MS } from '../swordsman/link.ts';
import {
  agentFor,
  answerEvent,
  type HookOptions,
  isDuplicate,
  noteFailure,
  shownReason,
  takeNotice,
  uncheckedDenial,
} from './events.ts';
import { MOST_EVENT_BYTES } from './fit.ts';
import type { Agent } from './steps.ts';

const HANG_UP_MS = 60_000;

/** An empty answer leaves the call to the client's own permissions. */
const outputOf = (decision: Answer): JsonObject =>
  decision.decision === 'allow' ? {} : permissionOutput({ ...decision, reason: shownReason(decision.reason ?? '') });

export async function serveHook(given: HookOptions): Promise<void> {
  /** The calls whose results may need a note for the model. */
  const outside = new Set<unknown>();
  const agent: Agent = { ...agentFor(given), onOutsideCall: ({ callId }) => void outside.add(callId) };
  const options = { ...given, agent };
  // Close an unused connection, or a Swordsman that was started on demand would never become idle and exit.
  const hangUp = setTimeout(agent.swordsman.close, HANG_UP_MS).unref();
  const log = createLog('sovereign', 'warn');
  const isNotice = ({ hook_event_name }: JsonObject): boolean =>
    options.client.hook.settings.notices.some(({ name }) => name === hook_event_name);

  const unfinished = new Set<Promise<unknown>>();
  let noticed = Promise.resolve();

  function track<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => unfinished.delete(tracked));
    unfinished.add(tracked);
    return tracked;
  }

  // When the client exits, finish recording its last outcome first.
  const afterwards = (last: () => void) => (): void => void Promise.allSettled(unfinished).then(last);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(
      signal,
      afterwards(() => process.exit()),
    );
  process.stdin.on('end', afterwards(agent.swordsman.close));

  /** Answers with a denial. An MCP error would stop the call too, but the model would not be told why. */
  function answerFailure(event: JsonObject, error: CodedError): JsonObject {
    if (isNotice(event)) return {};
    noteFailure(event, options, error);
    return outputOf(uncheckedDenial(error));
  }

  const hook = tool({
    name: HOOK_TOOL,
    unlisted: true,
    description: "Judge or record one of the client's events.",
    input: z.looseObject({}),
    annotations: APPENDS,
    async run(input, _: BaseContext) {
      hangUp.refresh();
      const event = eventFromInput(input);
      if (await isDuplicate(event, options)) return {};
      if (!isNotice(event)) {
        // Wait for earlier outcomes to be recorded, because the verdict depends on what the agent has already read.
        const answer = noticed.then(() => answerEvent(event, options));
        return outputOf(await track(within(PATIENCE_MS, answer, 'The check', SEE_DOCTOR)));
      }
      const taken = track(takeNotice(event, options)).catch((error) =>
        log('warn', `An event was not recorded. ${asCodedError(error).message}`),
      );
      noticed = Promise.all([noticed, taken]).then(() => {});
      // Make the agent wait for the recording only if there may be a note for it.
      return (outside.delete(event.tool_use_id) && (await taken)) || {};
    },
    onError: (error, _, given) => new Reply(answerFailure(given, error)),
  });

  const toolsets = [{ name: 'hook', purpose: hook.description, tools: [hook] }];
  // It uses no setting, so a bad one in the client's environment must not stop it.
  const context = { settings: readSettings({}), log };
  const transport = streamTransport(
    process.stdin,
    process.stdout,
    (error, head, tail) => answerFailure(eventAtEdges(head, tail), error),
    MOST_EVENT_BYTES,
  );
  return createServer({ name: 'sovereign-hook', instructions: '', toolsets, context }).connect(transport);
}
