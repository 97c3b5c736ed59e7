// The hook as an MCP server, which a client starts once. It holds no key, and lists no tool, so a model has nothing here
// to call. It runs where the client does, so the home, the project and the configs that it reads are the client's.
import * as z from 'zod';
import type { Decision } from '../../shared/clients/client.ts';
import { permissionOutput } from '../../shared/clients/hooks.ts';
import { eventFromInput, HOOK_TOOL } from '../../shared/clients/tool-hook.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { createLog } from '../../shared/host/log.ts';
import { readSettings } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { BaseContext } from '../../shared/mcp/call.ts';
import { createServer } from '../../shared/mcp/server.ts';
import { APPENDS, Reply, tool } from '../../shared/mcp/tool.ts';
import { within } from '../requests.ts';
import { SEE_DOCTOR } from '../swordsman/connect.ts';
import { PATIENCE_MS } from '../swordsman/judge.ts';
import { decide, type HookOptions, judgeFor, noteFailure, shownReason, takeNotice, uncheckedDenial } from './decide.ts';

const HANG_UP_MS = 60_000;

/** An empty answer leaves the call to the client's own permissions. */
const outputOf = (decision: Decision): JsonObject =>
  decision.permission === 'allow' ? {} : permissionOutput({ ...decision, reason: shownReason(decision.reason) });

export async function serveHook(given: HookOptions): Promise<void> {
  const judge = judgeFor(given);
  const options = { ...given, judge };
  // A connection that stayed open would keep a Swordsman on demand from ever being idle.
  const hangUp = setTimeout(judge.close, HANG_UP_MS).unref();
  const log = createLog('sovereign', 'warn');
  const isNotice = ({ hook_event_name }: JsonObject): boolean =>
    options.client.hook.settings.notices.some(({ name }) => name === hook_event_name);

  const unfinished = new Set<Promise<unknown>>();

  function track<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => unfinished.delete(tracked));
    unfinished.add(tracked);
    return tracked;
  }

  // A client that is leaving must not cut off its last outcome.
  const afterwards = (last: () => void) => (): void => void Promise.allSettled(unfinished).then(last);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(
      signal,
      afterwards(() => process.exit()),
    );
  process.stdin.on('end', afterwards(judge.close));

  const hook = tool({
    name: HOOK_TOOL,
    unlisted: true,
    description: "Judge or record one of the client's events.",
    input: z.looseObject({}),
    annotations: APPENDS,
    async run(input, _: BaseContext) {
      hangUp.refresh();
      const event = eventFromInput(input);
      if (!isNotice(event))
        return outputOf(await track(within(PATIENCE_MS, decide(event, options), 'The check', SEE_DOCTOR)));
      // The agent does not wait for this.
      track(takeNotice(event, options)).catch((error) =>
        log('warn', `An event was not recorded. ${asCodedError(error).message}`),
      );
      return {};
    },
    // An error would stop the call too, but the model would not hear why.
    onError(error, _, given) {
      if (isNotice(given)) return new Reply({});
      noteFailure(given, options, error);
      return new Reply(outputOf(uncheckedDenial(error)));
    },
  });

  const toolsets = [{ name: 'hook', purpose: hook.description, tools: [hook] }];
  // It uses no setting, so a bad one in the client's environment must not stop it.
  const context = { settings: readSettings({}), log };
  return createServer({ name: 'sovereign-hook', instructions: '', toolsets, context }).connect();
}
