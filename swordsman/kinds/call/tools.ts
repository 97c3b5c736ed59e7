// The tools that the hook and the proxy call. They are not listed to agents, and they return no recorded details.
import * as z from 'zod';
import { callArguments, folderName, toolName } from '../../../guard/arguments.ts';
import { CodedError, Refusal } from '../../../shared/errors.ts';
import { channelOf } from '../../../shared/formats/evidence/record.ts';
import { isObject, type JsonObject } from '../../../shared/json.ts';
import { APPENDS, Reply, tool } from '../../../shared/mcp/tool.ts';
import { MOST_SECRET_BYTES, MOST_SECRET_FILES } from '../../../shared/secrets/known.ts';
import type { SwordsmanContext } from '../../context.ts';
import { atStake, seenChanges } from '../changes/tools.ts';
import { recordNotice } from './notice.ts';
import { recordCall } from './record.ts';
import type { Source } from './session.ts';

const id = z.string().max(256);
const origin = z.object({
  session: id.optional(),
  subagent: id.optional(),
  callId: id.optional(),
  agent: id.optional(),
  server: id.optional(),
});
const checkout = z.object({ root: folderName, repository: folderName.optional() }).optional();
const secretFile = z.object({ file: folderName, text: z.string().max(MOST_SECRET_BYTES) });
const secretFiles = z.array(secretFile).max(MOST_SECRET_FILES).optional();
const sourceMembers = { client: id, project: checkout, opened: checkout, secretFiles };
/** This replaces `z.record`, which would run a regular expression over each name. An agent chooses these names. */
const byName = <Value extends z.ZodType>(value: Value) => z.object({}).catchall(value);
const disk = z.object({
  found: byName(z.enum(['file', 'folder', 'missing', 'unknown'])),
  links: byName(z.string()),
  projects: z.array(z.object({ folders: z.array(folderName), policies: z.array(z.string()) })),
  branches: byName(z.boolean()),
  contents: byName(z.string().nullable()).optional(),
  losses: byName(atStake).optional(),
});

const OLD_HOOK = new CodedError(
  'old_hook',
  'This hook or proxy is of an older release. The owner must restart the client.',
);

function sourceOf(
  context: SwordsmanContext,
  { client, project, opened, secretFiles }: Omit<Source, 'channel'>,
): Source {
  const channel = channelOf(context.client);
  if (channel !== 'agent') return { channel, client, project, opened, secretFiles, confined: context.confined };
  throw new Refusal('channel_not_accepted', 'Only the hook and the proxy record calls. Use issue_evidence.');
}

export const recordCallTool = tool({
  name: 'record_call',
  description: 'Judge a call that is about to run, sign the verdict, and record the call.',
  input: z.object({
    ...sourceMembers,
    call: z.object(callArguments).omit({ project_dir: true, team_policy: true, links: true }),
    disk,
    origin,
    canAsk: z.boolean(),
    probe: z.boolean().optional(),
    server: id.optional(),
  }),
  annotations: APPENDS,
  unlisted: true,
  run: (input, context: SwordsmanContext) => recordCall(context, sourceOf(context, input), input),
  // A proxy or a hook's server from an older release may still be running after an upgrade. It sends no `disk`.
  onError: (error, _, { disk }) => new Reply((disk ? error : OLD_HOOK).toJSON(), { isError: true }),
});

const working_dir = folderName.optional();

export const recordNoticeTool = tool({
  name: 'record_notice',
  description: "Record a call's outcome, a prompt or the end of a session.",
  input: z.object({
    ...sourceMembers,
    // If the changes are malformed, they are dropped and the outcome is still recorded.
    changes: seenChanges.optional().catch(undefined),
    notice: z.discriminatedUnion('type', [
      z.object({
        type: z.literal('outcome'),
        origin,
        call: z.object({ tool: toolName, arguments: z.custom<JsonObject>(isObject), working_dir }),
        outcome: z.enum(['succeeded', 'failed', 'ran']),
        unfinished: z.enum(['interrupted', 'background']).optional(),
        durationMs: z.number().nonnegative().optional().catch(undefined),
        result: z.unknown().optional(),
      }),
      z.object({
        type: z.literal('prompt'),
        origin,
        prompt: z.string(),
        byAgent: z.literal(true).optional(),
        working_dir,
      }),
      z.object({ type: z.literal('reply'), origin, message: z.string() }),
      z.object({ type: z.literal('end'), origin, reason: z.string().optional(), message: z.string().optional() }),
    ]),
  }),
  annotations: APPENDS,
  unlisted: true,
  run: (input, context: SwordsmanContext) =>
    recordNotice(context, sourceOf(context, input), input.notice, input.changes),
});
