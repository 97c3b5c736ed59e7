// The arguments that describe a tool call, which the Mage checks and the Swordsman checks again.

import os from 'node:os';
import * as z from 'zod';
import type { Disk } from '../shared/call.ts';
import { PRIVATE_FOLDERS, type Settings } from '../shared/host/settings.ts';
import { isObject } from '../shared/json.ts';
import { verbatim } from '../shared/mcp/tool.ts';
import { TEAM_POLICY_FILE } from '../shared/team-policy.ts';
import { MAX_NAME } from './intent.ts';
import type { Surroundings } from './situation.ts';

const MAX_PATH = 4096;
const MAX_LINKS = 256;

export const toolName = z.string().max(MAX_NAME);
export const folderName = z.string().max(MAX_PATH);
/**
 * This is checked by hand, because Zod's records run a pattern over each key, and this thread holds the signing key.
 */
function areLinks(value: unknown): boolean {
  const links = isObject(value) ? Object.entries(value) : undefined;
  const isPath = (path: unknown): boolean => typeof path === 'string' && path.length <= MAX_PATH;
  return links !== undefined && links.length <= MAX_LINKS && links.flat().every(isPath);
}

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
    .custom<Record<string, string>>(areLinks, `Give up to ${MAX_LINKS} paths, each with the path that it leads to.`)
    .meta({ type: 'object', description: '{path: real path}' })
    .optional(),
  home: folderName.optional(),
  agentprivacy_home: folderName.optional(),
};

export type Folders = Partial<Record<'working_dir' | 'project_dir' | 'home' | 'agentprivacy_home', string>>;

type GivenSurroundings = Folders & { links?: Disk['links']; team_policy?: string };

/** Combines the folders that the caller names with what was seen on the disk, if anything was. */
export function surroundingsOf(
  given: GivenSurroundings,
  settings: Pick<Settings, 'privateFolders'>,
  seen?: Disk,
): Surroundings {
  const { home, agentprivacy_home, links, team_policy: policy } = given;
  const [workingDir, projectDir] = [given.working_dir?.trim() || undefined, given.project_dir?.trim() || undefined];
  const projects = policy === undefined ? [] : [{ folders: [projectDir ?? '.'], policies: [policy] }];
  // The caller's own private folders count too, since the Swordsman may run as another user, with another home.
  const homes = [home && `${home}/.agentprivacy`, agentprivacy_home].filter(Boolean);
  const callers = homes.flatMap((folder) => PRIVATE_FOLDERS.map((name) => `${folder}/${name}`));
  return {
    home: home || os.homedir(),
    workingDir,
    projectDir,
    disk: { ...seen, links: { ...seen?.links, ...links }, projects: [...projects, ...(seen?.projects ?? [])] },
    privateFolders: [...new Set([...settings.privateFolders, ...callers])],
  };
}
