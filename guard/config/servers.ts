// Finds the servers in the MCP config of any client that setup supports.
import { CodedError } from '../../shared/errors.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { parseJsonc, parseToml, parseYaml } from '../syntax.ts';

export interface ServerEntry {
  name: string;
  /** The project that it belongs to, in a user's file that has a part for each project. */
  project?: string;
  /** The command and its arguments. */
  argv: string[];
  url?: string;
  /** Variables, headers and other named values. */
  values: [name: string, value: string][];
  env: Record<string, string>;
  cwd?: string;
}

/** Parses JSON, TOML or YAML. The first line that is not blank or a `#` comment shows which of them it is. */
export async function parseConfig(given: string, what: string): Promise<unknown> {
  const text = given.replace(/^\ufeff/, '');
  const first =
    text
      .split('\n')
      .map((line) => line.trim())
      .find((line) => line && !line.startsWith('#')) ?? '';
  if (/^[{/]/.test(first)) return parseJsonc(text, what);
  if (/^(\[|[\w."' -]{1,200}=)/.test(first)) return parseToml(text, what);
  return (await parseYaml(text, what))();
}

const isScalar = (value: unknown): boolean => ['string', 'number', 'boolean'].includes(typeof value);
const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value.trim() ? value : undefined);
const membersOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);
const scalarsOf = (object: unknown): [string, string][] =>
  membersOf(object).flatMap(([key, value]) => (isScalar(value) ? [[key, String(value)]] : []));

function entryOf(name: string, given: unknown): ServerEntry {
  const server = isObject(given) ? given : {};
  const env = server.env ?? server.environment;
  const { command, args, headers, http_headers, oauth, auth, apiKey, bearer_token } = server;
  const values = [
    env,
    headers,
    http_headers,
    oauth,
    auth,
    { bearer_token, apiKey: isObject(apiKey) ? apiKey.key : apiKey },
  ];
  return {
    name,
    argv: textOf([command].flat()[0]) ? [command, args].flat().filter(isScalar).map(String) : [],
    url: textOf(server.url ?? server.serverUrl ?? server.httpUrl),
    values: values.flatMap(scalarsOf),
    env: Object.fromEntries(scalarsOf(env)),
    cwd: textOf(server.cwd),
  };
}

/** Under `mcp`, a client may keep a `servers` object, or list servers directly by name among other settings. */
function serversUnder(mcp: unknown): unknown {
  if (!isObject(mcp)) return undefined;
  const { servers, ...others } = mcp;
  if (servers != null && !isObject(servers)) return servers;
  // Beside `servers` there may be settings that are objects, such as time-outs.
  const isServer = (entry: unknown): boolean => isObject(entry) && (!servers || 'command' in entry || 'url' in entry);
  return { ...Object.fromEntries(membersOf(others).filter(([, entry]) => isServer(entry))), ...servers };
}

function serversOf({ mcpServers, servers, mcp_servers, mcp }: JsonObject, what: string): ServerEntry[] {
  const lists = [mcpServers, servers, mcp_servers, serversUnder(mcp)];
  if (lists.some((list) => list != null && !isObject(list))) {
    throw new CodedError('bad_config', `In ${what}, the servers must be an object with a member for each. Correct it.`);
  }
  return lists.flatMap(membersOf).map(([name, server]) => entryOf(name, server));
}

export function serversIn(config: unknown, what: string): ServerEntry[] {
  if (!isObject(config)) {
    throw new CodedError('bad_config', `${what} is not an MCP config. Give a client's JSON, TOML or YAML, as UTF-8.`);
  }
  const local = membersOf(config.projects).flatMap(([project, settings]) =>
    isObject(settings) ? serversOf(settings, what).map((entry) => ({ ...entry, project })) : [],
  );
  return [...serversOf(config, what), ...local];
}
