// The one file that knows the SDK's server API.
import { unescape as unescapeUri } from 'node:querystring';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { asCodedError } from '../host/failure.ts';
import { VERSION } from '../host/settings.ts';
import type { JsonObject } from '../json.ts';
import { quoted } from '../text.ts';
import { type BaseContext, callTool, listTools, type Service } from './call.ts';
import { RESOURCE_NOT_FOUND, withStatelessRevision } from './stateless.ts';
import type { Reply } from './tool.ts';
import { streamTransport } from './transport.ts';

const mimeType = 'application/json';

function resultOf({ body, png, isError }: Reply): CallToolResult {
  const content: CallToolResult['content'] = [{ type: 'text', text: JSON.stringify(body) }];
  if (png) content.push({ type: 'image', mimeType: 'image/png', data: Buffer.from(png).toString('base64') });
  // Some clients show only `content` and some only `structuredContent`. An error has only the first, because some
  // clients hide its cause if it has both.
  return isError ? { content, isError } : { content, structuredContent: body as JsonObject };
}

/** The value of the resource's variable in this URI, `''` if it has none, or undefined if the URI is another's. */
function variableIn(uri: string, template: string): string | undefined {
  const [prefix = '', variable] = template.split('{');
  if (!variable) return uri === template ? '' : undefined;
  return uri.startsWith(prefix) ? unescapeUri(uri.slice(prefix.length)) : undefined;
}

function serveResources<Context extends BaseContext>(server: Server, { toolsets, context }: Service<Context>): void {
  const resources = toolsets.flatMap((toolset) => toolset.resources ?? []);
  const listed = resources.map(({ uri, name, description }) => ({ uri, name, description, mimeType }));
  server.setRequestHandler(ListResourcesRequestSchema, () => ({
    resources: listed.filter(({ uri }) => !uri.includes('{')),
  }));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: listed
      .filter(({ uri }) => uri.includes('{'))
      .map(({ uri, ...rest }) => ({ uriTemplate: uri, ...rest })),
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }) => {
    try {
      for (const resource of resources) {
        const variable = variableIn(uri, resource.uri);
        const value = variable === undefined ? undefined : await resource.read(variable, context);
        if (value !== undefined) return { contents: [{ uri, mimeType, text: JSON.stringify(value) }] };
      }
    } catch (thrown) {
      const error = asCodedError(thrown);
      throw new McpError(ErrorCode.InternalError, error.message, error);
    }
    throw new McpError(RESOURCE_NOT_FOUND, `There is no resource ${quoted(uri)}.`);
  });
}

function servePrompts<Context extends BaseContext>(server: Server, { toolsets }: Service<Context>): void {
  const prompts = toolsets.flatMap((toolset) => toolset.prompts ?? []);
  server.setRequestHandler(ListPromptsRequestSchema, () => ({
    prompts: prompts.map((prompt) => ({
      name: prompt.name,
      description: prompt.description,
      arguments: Object.entries(prompt.arguments).map(([name, description]) => ({ name, description, required: true })),
    })),
  }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params: { name, arguments: values = {} } }) => {
    const prompt = prompts.find((known) => known.name === name);
    if (!prompt) throw new McpError(ErrorCode.InvalidParams, `There is no prompt ${quoted(name)}.`);
    const absent = Object.keys(prompt.arguments).find((argument) => values[argument] === undefined);
    if (absent) throw new McpError(ErrorCode.InvalidParams, `The prompt ${name} needs the argument ${absent}.`);
    return { messages: [{ role: 'user', content: { type: 'text', text: prompt.text(values) } }] };
  });
}

/** Serves one client. */
export async function serveClient<Context extends BaseContext>(
  service: Service<Context>,
  transport: Transport = streamTransport(process.stdin, process.stdout),
): Promise<void> {
  const { name, instructions, toolsets } = service;
  const serverInfo = { name, version: VERSION };
  const capabilities = {
    tools: {},
    ...(toolsets.some(({ resources }) => resources?.length) && { resources: {} }),
    ...(toolsets.some(({ prompts }) => prompts?.length) && { prompts: {} }),
  };
  const server = new Server(serverInfo, { capabilities, instructions });
  let connected: Service<Context> | undefined;
  /** The client's name is fixed at its first call, so that a later `initialize` cannot change it. */
  function withClient(): Service<Context> {
    connected ??= { ...service, context: { ...service.context, client: server.getClientVersion()?.name } };
    return connected;
  }
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(service) }));
  // `tools/call` uses the fallback handler. With a registered handler the SDK would parse each call twice and copy each
  // result.
  server.fallbackRequestHandler = async (request) => {
    if (request.method !== 'tools/call') throw new McpError(ErrorCode.MethodNotFound, 'Method not found');
    const { data, error } = CallToolRequestSchema.safeParse(request);
    if (error) throw new McpError(ErrorCode.InvalidParams, 'tools/call takes a name, and its arguments as an object.');
    return resultOf(await callTool(withClient(), data.params.name, data.params.arguments ?? {}));
  };
  server.onclose = () => service.onClose?.(server.getClientVersion()?.name);
  if (capabilities.resources) serveResources(server, service);
  if (capabilities.prompts) servePrompts(server, service);
  await server.connect(withStatelessRevision(transport, { serverInfo, capabilities, instructions }));
}
