// The arguments that describe a tool call, which the Mage checks and the Swordsman checks again.
import os from 'node:os';
import * as z from 'zod';
import { PRIVATE_FOLDERS, type Settings } from '../../shared/host/settings.ts';
import { verbatim } from '../../shared/mcp/tool.ts';
import { MAX_NAME } from '../intent.ts';
import type { CallPlace } from './places.ts';

const MAX_PATH = 4096;

export const toolName = z.string().max(MAX_NAME);
export const folderName = z.string().max(MAX_PATH);
export const intentArgument = verbatim(
  'object',
  '{intent_id, intent_type, issued_at (Unix ms), fields: {NAME: {value}}, ttl_ms?, tool?, closed?}',
);

export const callArguments = {
  tool: toolName,
  arguments: verbatim('object', "The call's arguments").optional(),
  caller: z.object({ agent_id: z.string().max(MAX_NAME).optional() }).optional(),
  metadata: z
    .custom<Record<string, unknown>>((value) => typeof value === 'object')
    .meta({ type: 'object', description: '{execution_time_us?, cost?}' })
    .optional(),
  request_hash: z.string().optional(),
  schema: verbatim('object', "The tool's own JSON Schema").optional(),
  working_dir: folderName.optional(),
  home: folderName.optional(),
  agentprivacy_home: folderName.optional(),
};

type CallerPlaces = Partial<Record<'working_dir' | 'home' | 'agentprivacy_home', string>>;

/** The caller's own private folders count too, since the Swordsman may run as another user, with another home. */
export function surroundingsOf(
  { working_dir, home, agentprivacy_home }: CallerPlaces,
  { privateFolders }: Pick<Settings, 'privateFolders'>,
): CallPlace {
  const homes = [home && `${home}/.agentprivacy`, agentprivacy_home].filter(Boolean);
  return {
    home: home || os.homedir(),
    workingDir: working_dir?.trim() || undefined,
    privateFolders: [
      ...new Set([...privateFolders, ...homes.flatMap((folder) => PRIVATE_FOLDERS.map((name) => `${folder}/${name}`))]),
    ],
  };
}
