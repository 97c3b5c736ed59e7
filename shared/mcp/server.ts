import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JsonObject } from '../json.ts';
import { type BaseContext, callTool, listTools, type Service } from './call.ts';
import { serveClient } from './connection.ts';
import { type Reply, type Signature, type ToolListing, type ToolsetListing, toolsetListingOf } from './tool.ts';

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

type SignaturesOf<Tools> = Tools extends { signature?: infer Types extends Signature } ? Types : never;

/** `{input, body}` by the name of each tool in a union of declared tools. */
export type ToolTypes<Tools> = { [Types in SignaturesOf<Tools> as Types['name']]: Omit<Types, 'name'> };

export type TypedReply<Body> = { png?: Uint8Array } & (
  | { isError: false; body: Body }
  | { isError: true; body: JsonObject }
);

/**
 * `unknown` if `Text` is plain `string`, and `never` if it is a literal. It selects the overloads for names that cannot
 * be checked.
 */
type IfAnyString<Text> = string extends Text ? unknown : never;

/** A server whose `call` is checked by the tool's name. What is known only at run time is checked then. */
export interface TypedServer<Tools extends Record<keyof Tools, Omit<Signature, 'name'>>>
  extends Omit<SuiteServer, 'call'> {
  call<Name extends keyof Tools & string>(
    name: Name,
    ...input: Record<never, never> extends Tools[Name]['input']
      ? [input?: Tools[Name]['input']]
      : [input: Tools[Name]['input']]
  ): Promise<TypedReply<Tools[Name]['body']>>;
  call<Input extends JsonObject>(name: keyof Tools & string, input: Input & IfAnyString<keyof Input>): Promise<Reply>;
  call<Name extends string>(name: Name & IfAnyString<Name>, input?: JsonObject): Promise<Reply>;
}

export function createServer<Context extends BaseContext>(service: Service<Context>): SuiteServer {
  return {
    connect: (transport) => serveClient(service, transport),
    list: () => listTools(service),
    describe: () => service.toolsets.map(toolsetListingOf),
    call: (name, input = {}) => callTool(service, name, input),
  };
}
