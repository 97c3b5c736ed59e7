// Checks whether a call goes to an MCP server that the organisation has not listed. A server's name is only a label in
// a config file, so this stops unvetted servers from being used by accident. It does not stop a person who renames one.
import type { ToolCall } from '../../shared/call.ts';
import { CLIENTS } from '../../shared/clients/index.ts';
import { objectIn } from '../../shared/json.ts';

const OUR_SERVERS = ['mage', 'swordsman'];

/** A client's own tool that reads from the server named in its arguments. Matches `read_mcp_resource`, not `mcp__a__read`. */
const READS_RESOURCES = /^(read|list)_?mcp_?resource/i;

/** Clients put `_` for the characters that a tool's name cannot have, and some also put it for a dash. */
const respelt = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '_');

/** `proxied` is the name of a proxy's server. A call whose server cannot be identified counts as unlisted. */
export function usesUnlistedServer(call: ToolCall, listed: string[], proxied: string | undefined): boolean {
  const names = [...OUR_SERVERS, ...listed].map(respelt);
  const { server: given } = objectIn(READS_RESOURCES.test(call.tool) && call.arguments);
  const server = proxied ?? /^mcp__(.+?)__./.exec(call.tool)?.[1] ?? given;
  if (typeof server === 'string') return !names.includes(respelt(server));

  // Other clients join the server's name and the tool's with a character that may also occur in either name, so the
  // split is ambiguous. The call passes if any split gives a listed server.
  const { tool, caller } = call;
  const format = CLIENTS.find(({ name }) => name === caller?.agent_id)?.serverTools;
  const readings = [
    ...(tool.startsWith('mcp_') ? [{ whole: tool.slice('mcp_'.length), separator: '_' }] : []),
    ...(format?.names.test(tool) ? [{ whole: tool, separator: format.separator }] : []),
  ];
  const isListed = readings.some(({ whole, separator }) =>
    names.some((name) => whole[name.length] === separator && respelt(whole.slice(0, name.length)) === name),
  );
  return readings.length > 0 && !isListed;
}
