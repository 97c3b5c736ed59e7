// The names that MCP 2026-07-28 adds. They are kept out of stateless.ts so that the proxy need not load the SDK.

export const STATELESS_REVISION = '2026-07-28';

/** Members of `_meta`. */
export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;
