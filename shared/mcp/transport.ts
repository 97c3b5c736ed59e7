// MCP's stdio framing over any pair of streams. Unlike the SDK's own, it answers a message that is too large or not
// JSON and carries on, and it closes once its input has ended and every request has its reply.

import type { Readable, Writable } from 'node:stream';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, type JSONRPCMessage, JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import type { CodedError } from '../errors.ts';
import { isObject, tryJson } from '../json.ts';
import { MAX_BYTES, MIB, tooLarge } from '../limits.ts';
import { bytesToText } from '../text.ts';
import { idAtEdges, splitLines } from './lines.ts';

/** Gives the result of a tool call that was too large to read, from the two ends of its message. */
export type OnOversized = (error: CodedError, head: string, tail: string) => object | undefined;

export function streamTransport(
  input: Readable,
  output: Writable,
  onOversized?: OnOversized,
  mostBytes = MAX_BYTES,
): Transport {
  const unanswered = new Set<unknown>();
  let ended = false;
  let closed = false;

  function write(message: object): void {
    if (closed || output.write(`${JSON.stringify(message)}\n`) || input.isPaused()) return;
    // A peer that sends without reading must not fill our memory with replies.
    input.pause();
    output.once('drain', () => input.resume());
  }

  function fail(id: unknown, code: number, message: string, data?: unknown): void {
    write({ jsonrpc: '2.0', id: id ?? null, error: { code, message, data } });
  }

  function line(bytes: Buffer): void {
    const text = bytesToText(bytes);
    if (!text.trim()) return;
    const value = tryJson(text);
    if (value === undefined) {
      fail(null, ErrorCode.ParseError, 'The message is not JSON.');
    } else if (!isObject(value) || !JSONRPCMessageSchema.safeParse(value).success) {
      const id = isObject(value) && typeof value.id !== 'object' ? value.id : null;
      fail(id, ErrorCode.InvalidRequest, 'The message is not JSON-RPC 2.0.');
    } else {
      if ('method' in value && 'id' in value) unanswered.add(value.id);
      // A cancelled request gets no reply.
      if (value.method === 'notifications/cancelled' && isObject(value.params))
        unanswered.delete(value.params.requestId);
      transport.onmessage?.(value as JSONRPCMessage);
    }
  }

  function overflow(head: string, tail: string): void {
    const error = tooLarge('The message', `${mostBytes / MIB} MiB`);
    const id = tryJson(idAtEdges(head, tail) ?? '');
    if (id !== undefined && /"method"\s*:\s*"tools\\?\/call"/.test(head + tail)) {
      const body = onOversized?.(error, head, tail);
      const content = [{ type: 'text', text: JSON.stringify(body ?? error) }];
      const rest = body ? { structuredContent: body } : { isError: true };
      write({ jsonrpc: '2.0', id, result: { content, ...rest, resultType: 'complete' } });
    } else {
      fail(id, ErrorCode.InvalidRequest, error.message, error);
    }
  }

  function closeIfDone(): void {
    if (ended && unanswered.size === 0) void transport.close();
  }

  const transport: Transport = {
    async start() {
      const feed = splitLines({ line, overflow }, mostBytes);
      const end = (): void => {
        feed(Buffer.from('\n'));
        ended = true;
        closeIfDone();
      };
      input.on('data', feed).on('end', end).on('close', end).on('error', end);
      output.on('error', () => void transport.close());
    },
    async send(message) {
      write(message);
      if (!('method' in message)) unanswered.delete(message.id);
      closeIfDone();
    },
    async close() {
      if (closed) return;
      closed = true;
      output.end(() => input.destroy());
      transport.onclose?.();
    },
  };
  return transport;
}
