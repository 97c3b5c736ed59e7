// Runs one tool call, for a client or for the command line. Every failure becomes a reply.
import { CodedError, Refusal } from '../errors.ts';
import { asCodedError, framesOf } from '../host/failure.ts';
import type { Log } from '../host/log.ts';
import type { Settings } from '../host/settings.ts';
import type { JsonObject } from '../json.ts';
import { quoted } from '../text.ts';
import { parseArguments } from './arguments.ts';
import { listingOf, Reply, type Tool, type ToolListing, type Toolset } from './tool.ts';

export interface BaseContext {
  settings: Settings;
  log: Log;
  /** The name that the client gave in `initialize`. No later request, and so no model, can change it. */
  client?: string;
}

/** A server's tools and context, apart from any connection. */
export interface Service<Context extends BaseContext> {
  name: string;
  instructions: string;
  toolsets: Toolset<Context>[];
  context: Context;
  /** Called when a client disconnects, with the name that it gave. */
  onClose?(client: string | undefined): void;
  /** Called for each tool call that fails. */
  onFailure?(tool: string, error: CodedError): void;
}

export function listTools<Context extends BaseContext>({ toolsets }: Service<Context>): ToolListing[] {
  return toolsets
    .flatMap(({ tools }) => tools)
    .filter(({ unlisted }) => !unlisted)
    .map(listingOf);
}

function findTool<Context extends BaseContext>(service: Service<Context>, wanted: string): Tool<Context> {
  for (const { tools } of service.toolsets) {
    const found = tools.find(({ name, aliases }) => name === wanted || aliases?.includes(wanted));
    if (found) return found;
  }
  throw new CodedError('unknown_tool', `There is no tool ${quoted(wanted)}. "${service.name} --list" names them all.`);
}

export async function callTool<Context extends BaseContext>(
  service: Service<Context>,
  name: string,
  given: JsonObject,
): Promise<Reply> {
  const { context } = service;
  let tool: Tool<Context> | undefined;
  try {
    tool = findTool(service, name);
    const unwelcome = Object.entries(tool.refuses ?? {}).find(([argument]) => given[argument] != null);
    if (unwelcome) throw new Refusal(...unwelcome[1]);
    const result = await tool.run(parseArguments(tool.input, given), context);
    context.log('debug', `${tool.name}: done`);
    return result instanceof Reply ? result : new Reply(result);
  } catch (thrown) {
    const error = asCodedError(thrown);
    if (error === thrown) context.log('debug', `${tool?.name ?? 'call'}: ${error.code}`);
    else context.log('error', `${tool?.name}: ${error.message} ${framesOf(thrown)}`);
    if (tool) service.onFailure?.(tool.name, error);
    if (error !== thrown && context.settings.verboseErrors) error.extra.details = { originalError: framesOf(thrown) };
    return tool?.onError?.(error, context, given) ?? new Reply(error.toJSON(), { isError: true });
  }
}
