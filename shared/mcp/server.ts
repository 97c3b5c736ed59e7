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
import { type BaseContext, callTool, type Service, toolsOf } from './call.ts';
import {
  listingOf,
  type Prompt,
  type Reply,
  type Resource,
  type ToolListing,
  type ToolsetListing,
  toolsetListingOf,
} from './tool.ts';
import { streamTransport } from './transport.ts';

const RESOURCE_NOT_FOUND = -32002;
const mimeType = 'application/json';

/** What the two server factories return. */
export interface SuiteServer {
  /** Serves one client, by default on stdio. It can be called again for each further client. */
  connect(transport?: Transport): Promise<void>;
  list(): ToolListing[];
  /** The toolsets that are on, with all that each offers. */
  describe(): ToolsetListing[];
  /** Calls a tool without a connection. A failure is a reply with `isError`. */
  call(name: string, input?: JsonObject): Promise<Reply>;
}

function resultOf({ body, png, isError }: Reply): CallToolResult {
  const content: CallToolResult['content'] = [{ type: 'text', text: JSON.stringify(body) }];
  if (png) content.push({ type: 'image', mimeType: 'image/png', data: Buffer.from(png).toString('base64') });
  // Some clients show only the text and some only the structure. On an error, structure has hidden the cause.
  return isError ? { content, isError } : { content, structuredContent: body as JsonObject };
}

/** The value of the resource's variable in this URI, `''` if it has none, or undefined if the URI is another's. */
function variableIn(uri: string, template: string): string | undefined {
  const [prefix = '', variable] = template.split('{');
  if (!variable) return uri === template ? '' : undefined;
  return uri.startsWith(prefix) ? unescapeUri(uri.slice(prefix.length)) : undefined;
}

function serveResources<Context>(server: Server, resources: Resource<Context>[], context: Context): void {
  const listed = resources.map(({ uri, name, description }) => ({ uri, name, description, mimeType }));
  server.registerCapabilities({ resources: {} });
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

function servePrompts(server: Server, prompts: Prompt[]): void {
  server.registerCapabilities({ prompts: {} });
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

export function createServer<Context extends BaseContext>(service: Service<Context>): SuiteServer {
  const { name, instructions, toolsets, context } = service;
  const list = (): ToolListing[] => toolsOf(service).map(listingOf);
  const call = (tool: string, input: JsonObject = {}): Promise<Reply> => callTool(service, tool, input);

  async function connect(transport = streamTransport(process.stdin, process.stdout)): Promise<void> {
    const server = new Server({ name, version: VERSION }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: list() }));
    let connected: Service<Context> | undefined;
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      connected ??= { ...service, context: { ...context, client: server.getClientVersion()?.name } };
      return resultOf(await callTool(connected, params.name, params.arguments ?? {}));
    });
    const resources = toolsets.flatMap((toolset) => toolset.resources ?? []);
    const prompts = toolsets.flatMap((toolset) => toolset.prompts ?? []);
    if (resources.length > 0) serveResources(server, resources, context);
    if (prompts.length > 0) servePrompts(server, prompts);
    await server.connect(transport);
  }

  return { connect, list, describe: () => toolsets.map(toolsetListingOf), call };
}
