// What the hook and the proxy call. Neither tool is listed, or returns any detail of a call.
import * as z from 'zod';
import { callArguments, folderName, toolName } from '../../../guard/call/arguments.ts';
import { Refusal } from '../../../shared/errors.ts';
import { isObject, type JsonObject } from '../../../shared/json.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { channelOf } from '../evidence/judge.ts';
import { recordCall, recordNotice, type Source } from './record.ts';

const id = z.string().max(256);
const origin = z.object({ session: id.optional(), subagent: id.optional(), callId: id.optional() });
const told = { client: id, project: folderName.optional() };

function sourceOf(context: SwordsmanContext, { client, project }: Pick<Source, 'client' | 'project'>): Source {
  const channel = channelOf(context.client);
  if (channel !== 'agent') return { channel, client, project, confined: context.confined };
  throw new Refusal('channel_not_accepted', 'Only the hook and the proxy record calls. Use issue_evidence.');
}

export const recordCallTool = tool({
  name: 'record_call',
  description: 'Judge a call that is about to run, sign the verdict, and record the call.',
  input: z.object({
    ...told,
    call: z.object(callArguments),
    origin,
    canAsk: z.boolean(),
    probe: z.boolean().optional(),
    server: id.optional(),
  }),
  annotations: APPENDS,
  unlisted: true,
  run: (input, context: SwordsmanContext) => recordCall(context, sourceOf(context, input), input),
});

const working_dir = folderName.optional();

export const recordNoticeTool = tool({
  name: 'record_notice',
  description: "Record a call's outcome, a prompt or the end of a session.",
  input: z.object({
    ...told,
    notice: z.discriminatedUnion('type', [
      z.object({
        type: z.literal('outcome'),
        origin,
        call: z.object({ tool: toolName, arguments: z.custom<JsonObject>(isObject), working_dir }),
        outcome: z.enum(['succeeded', 'failed', 'ran']),
        durationMs: z.number().nonnegative().optional().catch(undefined),
        result: z.unknown().optional(),
      }),
      z.object({ type: z.literal('prompt'), origin, prompt: z.string(), working_dir }),
      z.object({ type: z.literal('end'), origin }),
    ]),
  }),
  annotations: APPENDS,
  unlisted: true,
  run: async (input, context: SwordsmanContext) => ({
    recorded: await recordNotice(context, sourceOf(context, input), input.notice),
  }),
});
