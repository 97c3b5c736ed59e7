// The tool through which the hook saves a project's files. An agent can reach the same socket, so no tool returns a
// content or says whether one is stored.
import * as z from 'zod';
import { folderName } from '../../../guard/arguments.ts';
import { Refusal } from '../../../shared/errors.ts';
import { GAPS, type Gap } from '../../../shared/formats/account/changes.ts';
import { channelOf } from '../../../shared/formats/evidence/record.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { LARGEST_FILE, MOST_CHANGES } from '../../../shared/watch.ts';
import type { SwordsmanContext } from '../../context.ts';
import { accountPolicy } from '../call/steps.ts';
import { keepWithinLimits } from './limits.ts';
import { epochOf, poolOf, writeContent } from './store.ts';

const short = z.string().max(1024);
const flag = z.literal(true).optional();
const version = z
  .object({ mode: z.int().nonnegative(), size: z.int().nonnegative(), hash: short.optional() })
  .optional();

/** A `SeenChanges`. */
export const seenChanges = z.object({
  root: z.string().max(4096),
  files: z
    .array(z.object({ path: z.string().max(4096), before: version, after: version, ignored: flag, movedIn: flag }))
    .max(MOST_CHANGES),
  head: short.optional(),
  tree: short.optional(),
  refs: z
    .array(z.object({ name: short, before: short.optional(), after: short.optional() }))
    .max(100)
    .optional(),
  gap: z.enum(Object.keys(GAPS) as Gap[]).optional(),
  overlapped: flag,
  marks: z.tuple([short, short]).optional(),
});

/** An `AtStake`. */
export const atStake = z
  .object({ names: z.array(z.string().max(4096)).max(20), count: z.int().nonnegative() })
  .nullable();

export const saveFilesTool = tool({
  name: 'save_files',
  description: "Keep the contents of a project's files, in case a call changes them.",
  input: z.object({
    root: folderName,
    contents: z.array(z.string().max(4 * Math.ceil(LARGEST_FILE / 3))).max(1000),
  }),
  annotations: APPENDS,
  unlisted: true,
  async run({ root, contents }, context: SwordsmanContext) {
    if (channelOf(context.client) === 'agent')
      throw new Refusal('channel_not_accepted', 'Only the hook and the proxy save files.');
    const store = await context.gate.read(({ files, policy, dataKey }) =>
      accountPolicy.of(policy).recordCalls ? { files, key: dataKey() } : undefined,
    );
    if (!store) throw new Refusal('channel_not_accepted', 'Files are saved only while "recordCalls" is true.');
    const epoch = epochOf(store, root);
    const decoded = contents.map((text) => Buffer.from(text, 'base64'));
    for (const bytes of decoded) writeContent(store, poolOf(store, root), root, bytes);
    // This is not awaited, so that the call does not wait while the store is measured.
    keepWithinLimits(store, decoded).catch(() => context.log('warn', 'The store of saved files could not be thinned.'));
    return { epoch };
  },
});
