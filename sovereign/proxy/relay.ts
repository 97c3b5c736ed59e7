// Carries messages between a client and a server, and lets a call through only on a signed verdict.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import path from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { ToolCall } from '../../shared/call.ts';
import type { Origin } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { note } from '../../shared/host/terminal.ts';
import { isObject, type JsonObject, objectIn, textIn, tryJson } from '../../shared/json.ts';
import { checkDepth, MAX_BYTES, MIB, tooLarge } from '../../shared/limits.ts';
import { idAtEdges, splitLines } from '../../shared/mcp/lines.ts';
import { META } from '../../shared/mcp/revision.ts';
import { bytesToText } from '../../shared/text.ts';
import { denialOf } from '../hook/reasons.ts';
import { type Agent, beforeCall } from '../hook/steps.ts';
import { createRequests } from '../requests.ts';
import { createCatalogue } from './catalogue.ts';
import { answersIn, asLine, flawIn, isCall, isLossy, needsVerdict } from './messages.ts';
import type { ProxySession } from './session.ts';

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;
const LIST_CHANGED = 'notifications/tools/list_changed';

/** One end of the relay, with the streams for reading from it and writing to it. */
export interface End {
  from: Readable;
  to: Writable;
}

export interface Relay {
  client: End;
  server: End;
  agent: Agent;
  session: ProxySession;
  /** The folder of this server's pins. */
  pins: string;
  workingDir: string | undefined;
}

const errorFor = (id: unknown, code: number, message: string, data?: unknown): JsonObject => ({
  jsonrpc: '2.0',
  id: typeof id === 'string' || typeof id === 'number' ? id : null,
  error: { code, message, data },
});

/** From MCP 2026-07-28, each request gives its protocol version and capabilities in `_meta`. Returns those members. */
function protocolMeta({ _meta }: JsonObject): JsonObject | undefined {
  const names: string[] = [META.protocolVersion, META.clientCapabilities, META.clientInfo];
  const own = Object.entries(objectIn(_meta)).filter(([name]) => names.includes(name));
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}

/**
 * Builds the reply to a stopped request. A client that asked for a task gets an error, as it would ignore a tool
 * result.
 */
function stoppedReply(request: JsonObject, error: CodedError): JsonObject {
  const params = objectIn(request.params);
  if (!isCall(request) || params.task != null) {
    return errorFor(request.id, INVALID_REQUEST, error.message, error);
  }
  const result = { content: [{ type: 'text', text: JSON.stringify(error) }], isError: true };
  return {
    jsonrpc: '2.0',
    id: request.id,
    result: { ...result, ...(protocolMeta(params) && { resultType: 'complete' }) },
  };
}

/** Resolves when the client's input has ended and all of it has been dealt with. */
export async function relay({ client, server, agent, session, pins, workingDir }: Relay): Promise<void> {
  const requests = createRequests((line) => server.to.write(line), `sovereign-proxy-${randomUUID()}-`);
  const catalogue = createCatalogue(pins, requests, announceChange);
  /** The ids of the client's subscriptions to tool changes. It is undefined until the client uses MCP 2026-07-28. */
  let subscriptions: Set<unknown> | undefined;
  /**
   * The last time-out. Requests that were already queued then fail with it too, instead of each waiting just as long.
   */
  let lastTimeOut: { at: number; error: CodedError } | undefined;
  let queue = Promise.resolve();
  let queuedBytes = 0;
  /** The server's messages that wait for a result to be recorded. They keep their order. */
  let held = Promise.resolve();
  let heldBytes = 0;

  function tell({ to }: End, message: object): void {
    to.write(`${JSON.stringify(message)}\n`);
  }

  /** Applies backpressure, so that neither end is read faster than the other can accept. */
  function pace(): void {
    const clientIsFull = client.to.writableNeedDrain;
    client.from[clientIsFull || queuedBytes + server.to.writableLength > 2 * MAX_BYTES ? 'pause' : 'resume']();
    server.from[clientIsFull || heldBytes > 2 * MAX_BYTES ? 'pause' : 'resume']();
  }

  function announceChange(): void {
    if (!subscriptions) tell(client, { jsonrpc: '2.0', method: LIST_CHANGED });
    for (const id of subscriptions ?? []) {
      tell(client, { jsonrpc: '2.0', method: LIST_CHANGED, params: { _meta: { [META.subscriptionId]: id } } });
    }
  }

  function followSubscriptions({ id, method, params }: JsonObject): void {
    const { notifications, requestId } = objectIn(params);
    if (method === 'initialize') subscriptions = undefined;
    else if (protocolMeta(objectIn(params))) subscriptions ??= new Set();
    if (method === 'subscriptions/listen' && objectIn(notifications).toolsListChanged) subscriptions?.add(id);
    if (method === 'notifications/cancelled') subscriptions?.delete(requestId);
  }

  async function insistOnAllowed(given: ToolCall): Promise<Origin> {
    const origin = session.nextOrigin();
    const call = { ...given, working_dir: workingDir };
    const judgement = await beforeCall(agent, { call, origin, canAsk: false, server: path.basename(pins) });
    if (judgement.decision === 'allow') return origin;
    const rules = judgement.findings.map(({ rule }) => rule);
    throw new CodedError(judgement.decision === 'ask' ? 'approval_required' : 'call_denied', denialOf(judgement), {
      rules,
    });
  }

  async function check(request: JsonObject): Promise<void> {
    const params = objectIn(request.params);
    const tool = String(isCall(request) ? params.name : request.method);
    const inputResponses = answersIn(request);
    checkDepth([params.arguments, inputResponses], 'the arguments', 0);
    if (inputResponses !== undefined) await insistOnAllowed({ tool, arguments: { inputResponses } });
    if (!isCall(request)) return;
    const { schema, annotations, pin } = await catalogue.statusOf(tool, protocolMeta(params));
    const call = { tool, arguments: objectIn(params.arguments) };
    const origin = await insistOnAllowed({ ...call, schema, annotations, ...(pin && { metadata: { pin } }) });
    session.forwarded(request.id, { ...call, working_dir: workingDir }, origin);
  }

  /** Returns whether the request may be forwarded. If not, the client has already been sent the reason. */
  async function admit(request: JsonObject, arrivedAt: number): Promise<boolean> {
    try {
      if (lastTimeOut && arrivedAt < lastTimeOut.at) throw lastTimeOut.error;
      await check(request);
      return true;
    } catch (thrown) {
      const error = asCodedError(thrown);
      if (error.code === 'timed_out' && error !== lastTimeOut?.error) lastTimeOut = { at: performance.now(), error };
      // An error with `rules` is a verdict, which is already in the ledger. Any other error is noted as an unchecked
      // call.
      if (!error.extra.rules) session.unchecked(textIn(objectIn(request.params).name), error);
      tell(client, stoppedReply(request, error));
      return false;
    }
  }

  function refuse(message: unknown, why: string): void {
    const errors = [message].flat().flatMap((item) => {
      if (!isObject(item)) return [errorFor(null, INVALID_REQUEST, why)];
      return 'id' in item && 'method' in item ? [errorFor(item.id, INVALID_REQUEST, why)] : [];
    });
    note(`sovereign proxy: A message was not forwarded. ${why}`);
    if (errors[0]) tell(client, Array.isArray(message) ? errors : errors[0]);
  }

  function fromClient(bytes: Buffer): void {
    const text = bytesToText(bytes);
    if (!text.trim()) return;
    const message = tryJson(text);
    const flaw = isLossy(text, message)
      ? 'A member is given twice, or a number is out of range.'
      : Array.isArray(message) && message.some(needsVerdict)
        ? 'A batch may not hold a call. Send each call alone.'
        : [message].flat().map(flawIn).find(Boolean);
    if (message === undefined) tell(client, errorFor(null, PARSE_ERROR, 'The message is not JSON.'));
    else if (flaw) refuse(message, flaw);
    // Replies and pings skip the queue. The server may need a reply before it lists the tools that a queued call is
    // waiting for, and a client disconnects if its ping is not answered.
    else if (isObject(message) && (message.method ?? 'ping') === 'ping') server.to.write(asLine(text));
    else {
      // Everything else is queued in order, so that a cancellation never overtakes its call.
      const arrivedAt = performance.now();
      if (isObject(message)) followSubscriptions(message);
      queuedBytes += bytes.length;
      queue = queue.then(async () => {
        if (!needsVerdict(message) || (await admit(message as JsonObject, arrivedAt))) server.to.write(asLine(text));
        queuedBytes -= bytes.length;
        pace();
      });
    }
  }

  /**
   * Checks any tool list against the pins. It recognises a list by its shape, because clients match reply ids loosely.
   */
  function reviewed(message: unknown): unknown {
    if (!isObject(message)) return message;
    if (message.method === LIST_CHANGED) catalogue.forget();
    const { result } = message;
    if (!isObject(result) || !Array.isArray(result.tools)) return message;
    try {
      const offered = result.tools;
      const tools = catalogue.review(offered);
      const isSame = tools.length === offered.length && tools.every((tool, index) => tool === offered[index]);
      return isSame ? message : { ...message, result: { ...result, tools } };
    } catch (error) {
      return errorFor(message.id, INTERNAL_ERROR, asCodedError(error).message);
    }
  }

  /**
   * Holds a result back until it is recorded, because the agent's next call may go through another proxy and depend on
   * it.
   */
  function pass(line: string, recording: Promise<void>[]): void {
    if (heldBytes === 0 && recording.length === 0) return void client.to.write(line);
    heldBytes += line.length;
    held = Promise.all([held, ...recording]).then(() => {
      client.to.write(line);
      heldBytes -= line.length;
      pace();
    });
    session.hold(held);
  }

  function fromServer(bytes: Buffer): void {
    const text = bytesToText(bytes);
    const message = tryJson(text);
    if (message === undefined) {
      // Text that is not JSON, such as a banner, would break the client's connection, so it goes to the log instead.
      if (text.trim()) note(text);
    } else if (!requests.take(message)) {
      const given = [message].flat();
      const shown = given.map(reviewed);
      const isSame = shown.every((item, index) => item === given[index]) && !isLossy(text, message);
      const line = asLine(isSame ? text : JSON.stringify(Array.isArray(message) ? shown : shown[0]));
      pass(
        line,
        given.flatMap((item) => session.heard(item) ?? []),
      );
    }
  }

  /**
   * Sends an error to whoever is waiting on an oversized message: the sender of a request, or the recipient of a reply.
   */
  function overflow(sender: End, other: End, head: string, tail: string): void {
    const { message } = tooLarge('A message', `${MAX_BYTES / MIB} MiB`);
    note(`sovereign proxy: ${message}`);
    const id = tryJson(idAtEdges(head, tail) ?? '');
    if (id === undefined) return;
    const error = errorFor(id, INVALID_REQUEST, message);
    const isReply = /"(method|params|result|error)"\s*:/.exec(head)?.[1]?.match(/result|error/);
    if (!isReply) tell(sender, error);
    else if (!requests.take(error)) tell(other, error);
  }

  function listen(sender: End, other: End, line: (bytes: Buffer) => void): void {
    const feed = splitLines({ line, overflow: (head, tail) => overflow(sender, other, head, tail) });
    sender.from
      .on('data', feed)
      .on('data', pace)
      .on('end', () => feed(Buffer.from('\n')));
    sender.to.on('drain', pace);
  }

  listen(client, server, fromClient);
  listen(server, client, fromServer);
  await once(client.from, 'end');
  await queue;
}
