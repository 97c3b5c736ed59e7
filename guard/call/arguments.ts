// The arguments that describe a tool call, which the Mage checks and the Swordsman checks again.

import os from 'node:os';
import * as z from 'zod';
import { PRIVATE_FOLDERS, type Settings } from '../../shared/host/settings.ts';
import { verbatim } from '../../shared/mcp/tool.ts';
import { TEAM_POLICY_FILE } from '../../shared/team-policy.ts';
import { MAX_NAME } from '../intent.ts';
import { MAX_LINKS } from '../paths.ts';
import type { CallPlace } from './places.ts';

const MAX_PATH = 4096;

export const toolName = z.string().max(MAX_NAME);
export const folderName = z.string().max(MAX_PATH);
const linksSchema = z.record(folderName, folderName).refine((links) => Object.keys(links).length <= MAX_LINKS);
export const intentArgument = verbatim(
  'object',
  '{intent_id, intent_type, issued_at (Unix ms), fields: {NAME: {value}}, ttl_ms?, tool?, closed?}',
);

export const callArguments = {
  tool: toolName,
  arguments: verbatim('object', "The call's arguments").optional(),
  caller: z
    .object({ agent_id: z.string().max(MAX_NAME).optional() })
    .describe('Who calls. The default policy denies a call without it')
    .optional(),
  metadata: z
    .custom<Record<string, unknown>>((value) => typeof value === 'object')
    .meta({ type: 'object', description: '{execution_time_us?, cost?}' })
    .optional(),
  request_hash: z.string().optional(),
  schema: verbatim('object', "The tool's own JSON Schema").optional(),
  annotations: verbatim('object', "The tool's MCP annotations").optional(),
  working_dir: folderName.optional(),
  project_dir: folderName.optional(),
  team_policy: z.string().describe(`The text of ${TEAM_POLICY_FILE}`).optional(),
  links: z
    .custom<Record<string, string>>(
      (value) => linksSchema.safeParse(value).success,
      `Give up to ${MAX_LINKS} paths, each with the path that it leads to.`,
    )
    .meta({ type: 'object', description: '{path: real path}' })
    .optional(),
  home: folderName.optional(),
  agentprivacy_home: folderName.optional(),
};

interface CallerPlaces extends Partial<Record<'working_dir' | 'project_dir' | 'home' | 'agentprivacy_home', string>> {
  links?: Record<string, string> | undefined;
}

/** The caller's own private folders count too, since the Swordsman may run as another user, with another home. */
export function surroundingsOf(
  { working_dir, project_dir, links, home, agentprivacy_home }: CallerPlaces,
  { privateFolders }: Pick<Settings, 'privateFolders'>,
): CallPlace {
  const homes = [home && `${home}/.agentprivacy`, agentprivacy_home].filter(Boolean);
  return {
    home: home || os.homedir(),
    workingDir: working_dir?.trim() || project_dir?.trim() || undefined,
    projectDir: project_dir?.trim() || undefined,
    links: links && new Map(Object.entries(links)),
    privateFolders: [
      ...new Set([...privateFolders, ...homes.flatMap((folder) => PRIVATE_FOLDERS.map((name) => `${folder}/${name}`))]),
    ],
  };
}
