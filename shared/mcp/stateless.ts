// MCP 2026-07-28, in front of an SDK server that knows only the revisions with `initialize`. In this revision each request
// names its version in `_meta`, and is served by itself. https://modelcontextprotocol.io/specification/2026-07-28
//
// The client's name comes with each request too. It is never read, so no request can choose the Swordsman's channel.
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, type JSONRPCMessage, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { isObject, type JsonObject, objectIn } from '../json.ts';
import { META, STATELESS_REVISION } from './revision.ts';

const UNSUPPORTED_VERSION = -32022;
/** The error code of the older revisions. Revision 2026-07-28 uses "invalid params" instead. */
export const RESOURCE_NOT_FOUND = -32002;

const REMOVED = ['ping', 'logging/setLevel'];
const CACHEABLE = /^(server\/discover|resources\/read|[a-z/]+\/list)$/;
/** A restart can change the toolsets, and the public store changes at any time. */
const NOT_CACHED = { ttlMs: 0, cacheScope: 'private' };

export interface Discovery {
  serverInfo: { name: string; version: string };
  capabilities: JsonObject;
  instructions: string;
}

export function withStatelessRevision(inner: Transport, { serverInfo, ...offered }: Discovery): Transport {
  /** The method of each request of this revision that has no reply yet. */
  const pending = new Map<unknown, string>();

  function inThisRevision(reply: JsonObject, method: string): JsonObject {
    const { result, error } = reply;
    if (isObject(error)) {
      return error.code === RESOURCE_NOT_FOUND
        ? { ...reply, error: { ...error, code: ErrorCode.InvalidParams } }
        : reply;
    }
    const _meta = { ...objectIn(objectIn(result)._meta), [META.serverInfo]: serverInfo };
    const added = { resultType: 'complete', ...(CACHEABLE.test(method) && NOT_CACHED), _meta };
    return { ...reply, result: { ...objectIn(result), ...added } };
  }

  /** Answers the requests that the SDK cannot handle. Returns undefined for a request that should go on to the SDK. */
  function ownReply(id: unknown, method: string, meta: JsonObject): JsonObject | undefined {
    const requested = meta[META.protocolVersion];
    const supported = [STATELESS_REVISION, ...SUPPORTED_PROTOCOL_VERSIONS];
    if (requested !== STATELESS_REVISION) {
      const message = `This server speaks MCP ${STATELESS_REVISION}, and the older revisions after initialize.`;
      return { error: { code: UNSUPPORTED_VERSION, message, data: { supported, requested } } };
    }
    if (!isObject(meta[META.clientCapabilities])) {
      return { error: { code: ErrorCode.InvalidParams, message: `_meta needs ${META.clientCapabilities}.` } };
    }
    if (REMOVED.includes(method)) return { error: { code: ErrorCode.MethodNotFound, message: 'Method not found' } };
    if (method === 'server/discover') return { result: { supportedVersions: supported, ...offered } };
    if (method !== 'subscriptions/listen') return undefined;
    // No list changes while the server runs, so acknowledge the subscription with no notifications and end it.
    const _meta = { [META.subscriptionId]: id };
    const params = { _meta, notifications: {} };
    void inner.send({ jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged', params } as JSONRPCMessage);
    return { result: { _meta } };
  }

  function receive(message: JSONRPCMessage): void {
    const { id, method, params } = message as JsonObject;
    const meta = objectIn(objectIn(params)._meta);
    const version = meta[META.protocolVersion];
    if (method === 'notifications/cancelled') pending.delete(objectIn(params).requestId);
    const isOlder = version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version as string);
    if (id !== undefined && typeof method === 'string' && method !== 'initialize' && !isOlder) {
      pending.set(id, method);
      const reply = ownReply(id, method, meta);
      if (reply) {
        void outer.send({ jsonrpc: '2.0', id, ...reply } as JSONRPCMessage);
        return;
      }
    }
    outer.onmessage?.(message);
  }

  const outer: Transport = {
    start() {
      inner.onmessage = receive;
      inner.onclose = () => outer.onclose?.();
      inner.onerror = (error) => outer.onerror?.(error);
      return inner.start();
    },
    send(message, options) {
      const method = 'method' in message ? undefined : pending.get(message.id);
      if (method === undefined) return inner.send(message, options);
      pending.delete((message as JsonObject).id);
      return inner.send(inThisRevision(message, method) as JSONRPCMessage, options);
    },
    close: () => inner.close(),
  };
  return outer;
}
