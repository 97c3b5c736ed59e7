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
import { type BaseContext, callTool, type Service } from './call.ts';
import { RESOURCE_NOT_FOUND, withStatelessRevision } from './stateless.ts';
import type { Reply, ToolListing, ToolsetListing } from './tool.ts';
import { streamTransport } from './transport.ts';

const mimeType = 'application/json';

/** All that a client can ask of a server without running any of it. */
export interface Offer extends Pick<ToolsetListing, 'resources' | 'prompts'> {
  name: string;
  instructions: string;
  tools(): ToolListing[];
  onClose?: Service<BaseContext>['onClose'];
}

type Load<Context extends BaseContext> = () => Promise<Service<Context>>;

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

function serveResources<Context extends BaseContext>(server: Server, { resources }: Offer, load: Load<Context>): void {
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
      const { toolsets, context } = await load();
      for (const resource of toolsets.flatMap((toolset) => toolset.resources ?? [])) {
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

function servePrompts<Context extends BaseContext>(server: Server, { prompts }: Offer, load: Load<Context>): void {
  server.setRequestHandler(ListPromptsRequestSchema, () => ({
    prompts: prompts.map((prompt) => ({
      name: prompt.name,
      description: prompt.description,
      arguments: Object.entries(prompt.arguments).map(([name, description]) => ({ name, description, required: true })),
    })),
  }));
  server.setRequestHandler(GetPromptRequestSchema, async ({ params: { name, arguments: values = {} } }) => {
    const prompt = (await load()).toolsets
      .flatMap((toolset) => toolset.prompts ?? [])
      .find((known) => known.name === name);
    if (!prompt) throw new McpError(ErrorCode.InvalidParams, `There is no prompt ${quoted(name)}.`);
    const absent = Object.keys(prompt.arguments).find((argument) => values[argument] === undefined);
    if (absent) throw new McpError(ErrorCode.InvalidParams, `The prompt ${name} needs the argument ${absent}.`);
    return { messages: [{ role: 'user', content: { type: 'text', text: prompt.text(values) } }] };
  });
}

/** Serves one client. `loadService` is called once, at the first request that the offer cannot answer. */
export async function serveOffer<Context extends BaseContext>(
  offer: Offer,
  loadService: Load<Context>,
  transport: Transport = streamTransport(process.stdin, process.stdout),
): Promise<void> {
  const { name, instructions } = offer;
  const serverInfo = { name, version: VERSION };
  const capabilities = {
    tools: {},
    ...(offer.resources.length > 0 && { resources: {} }),
    ...(offer.prompts.length > 0 && { prompts: {} }),
  };
  const server = new Server(serverInfo, { capabilities, instructions });
  let connected: Promise<Service<Context>> | undefined;
  function load(): Promise<Service<Context>> {
    const client = server.getClientVersion()?.name;
    connected ??= loadService().then((service) => ({ ...service, context: { ...service.context, client } }));
    return connected;
  }
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: offer.tools() }));
  // A handler of its own would have the SDK parse each call twice, and then copy our result to check it.
  server.fallbackRequestHandler = async (request) => {
    if (request.method !== 'tools/call') throw new McpError(ErrorCode.MethodNotFound, 'Method not found');
    const { data, error } = CallToolRequestSchema.safeParse(request);
    if (error) throw new McpError(ErrorCode.InvalidParams, 'tools/call takes a name, and its arguments as an object.');
    return resultOf(await callTool(await load(), data.params.name, data.params.arguments ?? {}));
  };
  server.onclose = () => offer.onClose?.(server.getClientVersion()?.name);
  if (capabilities.resources) serveResources(server, offer, load);
  if (capabilities.prompts) servePrompts(server, offer, load);
  await server.connect(withStatelessRevision(transport, { serverInfo, capabilities, instructions }));
}
