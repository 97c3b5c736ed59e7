// The one MCP client of our own servers, for the hook, the proxy, doctor and the demo. It does without the SDK, which
// takes longer to load than a hook may run.
import type { Readable, Writable } from 'node:stream';
import type { CodedError } from '../shared/errors.ts';
import { isObject, type JsonObject, tryJson } from '../shared/json.ts';
import { splitLines } from '../shared/mcp/lines.ts';
import { createRequests } from './requests.ts';

export interface Streams {
  input: Readable;
  output: Writable;
}

export interface ToolReply {
  isError: boolean;
  /** Empty if the reply held no JSON object. */
  body: JsonObject;
  png?: Buffer;
}

export interface McpClient {
  tools(): Promise<string[]>;
  call(tool: string, input?: object): Promise<ToolReply>;
}

export type Breakdown = 'stopped' | 'unreadable';

const itemsOf = (result: unknown, member: string): JsonObject[] =>
  isObject(result) && Array.isArray(result[member]) ? result[member].filter(isObject) : [];

function replyOf({ result }: JsonObject): ToolReply {
  const content = itemsOf(result, 'content');
  const body = tryJson(String(content.find(({ type }) => type === 'text')?.text));
  const image = content.find(({ type }) => type === 'image');
  return {
    isError: !isObject(result) || result.isError === true,
    body: isObject(body) ? body : {},
    png: image && Buffer.from(String(image.data), 'base64'),
  };
}

/** Introduces itself as `name`. After a breakdown, every request fails with the error that `errorFor` gives. */
export async function connectClient(
  { input, output }: Streams,
  name: string,
  errorFor: (breakdown: Breakdown) => CodedError,
): Promise<McpClient> {
  const requests = createRequests((line) => output.write(line), '');
  const unreadable = (): void => requests.fail(errorFor('unreadable'));
  const stopped = (): void => requests.fail(errorFor('stopped'));
  const line = (bytes: Buffer): void => void (requests.take(tryJson(bytes.toString())) || unreadable());
  input
    .on('data', splitLines({ line, overflow: unreadable }))
    .on('close', stopped)
    .on('error', stopped);
  output.on('error', stopped);
  const clientInfo = { name, version: '1' };
  await requests.ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  output.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return {
    tools: async () => itemsOf((await requests.ask('tools/list', {})).result, 'tools').map((tool) => String(tool.name)),
    call: async (tool, given = {}) => replyOf(await requests.ask('tools/call', { name: tool, arguments: given })),
  };
}
