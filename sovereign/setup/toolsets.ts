// Which tools each server is to offer, and what their descriptions cost a model.
import fs from 'node:fs';
import { CodedError } from '../../shared/errors.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { quoted } from '../../shared/text.ts';
import { SERVERS, type ServerName } from '../clients/servers.ts';

interface ListedTool {
  name: string;
  description: string;
  inputSchema: unknown;
  toolset: string;
}

export interface ToolsetCost {
  name: string;
  tools: number;
  bytes: number;
}

export const NO_TOOLS = 'none';

export function isHookOnly(chosen: string[] = []): boolean {
  if (!chosen.includes(NO_TOOLS)) return false;
  if (chosen.length === 1) return true;
  throw new CodedError('bad_usage', `--toolsets ${NO_TOOLS} cannot be given with a toolset. Choose one or the other.`);
}

function toolsOf(server: ServerName): ListedTool[] {
  const { servers } = JSON.parse(fs.readFileSync(packagePath('plugin-manifest.json'), 'utf8'));
  return servers.find(({ name }: { name: string }) => name === server).tools;
}

const toolsetsIn = (tools: ListedTool[]): string[] => [...new Set(tools.map(({ toolset }) => toolset))];

/** Of the toolsets that the owner chose, those that this server has. Undefined is all of them. */
export function shareOf(server: ServerName, chosen: string[]): string[] | undefined {
  if (chosen.includes('all')) return undefined;
  const known = toolsetsIn(SERVERS.flatMap(toolsOf));
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new CodedError(
      'bad_usage',
      `There is no toolset ${quoted(unknown)}. Choose from: all, none, ${known.join(', ')}.`,
    );
  }
  const own = toolsetsIn(toolsOf(server));
  const share = own.filter((name) => chosen.includes(name));
  if (share.length > 0) return share;
  throw new CodedError('bad_usage', `That leaves ${server} with no tools. Add one of: ${own.join(', ')}.`);
}

/** The bytes of each tool's name, description and schema, which is what a client sends to its model. */
export function costOf(chosenFor: (server: ServerName) => string[] | undefined): ToolsetCost[] {
  const offered = SERVERS.flatMap((server) => {
    const chosen = chosenFor(server);
    return toolsOf(server).filter(({ toolset }) => chosen?.includes(toolset) ?? true);
  });
  return toolsetsIn(offered).map((name) => {
    const tools = offered.filter(({ toolset }) => toolset === name);
    const sent = tools.map((tool) => JSON.stringify([tool.name, tool.description, tool.inputSchema]));
    return { name, tools: tools.length, bytes: Buffer.byteLength(sent.join('')) };
  });
}
