import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JsonObject } from '../json.ts';
import { type BaseContext, callTool, type Service, toolsOf } from './call.ts';
import { type Offer, serveOffer } from './connection.ts';
import { listingOf, type Reply, type ToolListing, type ToolsetListing, toolsetListingOf } from './tool.ts';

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

export function offerOf<Context extends BaseContext>(service: Service<Context>): Offer {
  const { name, instructions, toolsets } = service;
  return {
    name,
    instructions,
    onClose: service.onClose,
    tools: () =>
      toolsOf(service)
        .filter(({ unlisted }) => !unlisted)
        .map(listingOf),
    resources: toolsets.flatMap(({ resources = [] }) => resources),
    prompts: toolsets.flatMap(({ prompts = [] }) => prompts),
  };
}

export function createServer<Context extends BaseContext>(service: Service<Context>): SuiteServer {
  const offer = offerOf(service);
  return {
    connect: (transport) => serveOffer(offer, async () => service, transport),
    list: offer.tools,
    describe: () => service.toolsets.map(toolsetListingOf),
    call: (name, input = {}) => callTool(service, name, input),
  };
}
