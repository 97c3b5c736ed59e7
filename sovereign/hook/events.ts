// Handles one event from a client: reads it, has it judged or recorded, and words the answer.

import type { Answer, HookEvent } from '../../shared/clients/client.ts';
import { badEvent } from '../../shared/clients/hooks.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { isProbe } from '../../shared/clients/probe.ts';
import { labelsOf } from '../../shared/clients/unread.ts';
import type { CodedError } from '../../shared/errors.ts';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { ownService, type Service } from '../../shared/host/system.ts';
import { noteUnchecked } from '../../shared/host/unchecked.ts';
import { isObject, type JsonObject, objectIn, textIn } from '../../shared/json.ts';
import { printable } from '../../shared/text.ts';
import { linkTo } from '../swordsman/link.ts';
import { denialOf, questionOf } from './reasons.ts';
import { type Agent, afterCall, beforeCall, onSession } from './steps.ts';

export interface HookOptions {
  client: HookClient;
  socket?: string | undefined;
  home?: string | undefined;
  onDemand?: boolean | undefined;
  /** Set for the hook of a system install. Only this service may answer it. */
  service?: Service | undefined;
  /** The connection to reuse between events. Without it, each event opens its own. */
  agent?: Agent;
}

/** The client that sent an event: the one that the hook was installed for, unless another recognises it. */
export function senderOf(event: unknown, installedFor: HookClient): HookClient {
  return HOOK_CLIENTS.find(({ hook }) => isObject(event) && hook.recognises?.(event)) ?? installedFor;
}

/**
 * Whether another of our hooks gets this event too, so that this one should stand aside. An administrator's hook comes
 * before a user's, and the sender's own comes before one that was installed for another client.
 */
export async function isDuplicate(event: unknown, options: HookOptions): Promise<boolean> {
  const sender = senderOf(event, options.client);
  const isImported = sender !== options.client;
  const mayBeManaged = options.service ? isImported : ownService(homeOf(options)) !== undefined;
  if (!isImported && !mayBeManaged) return false;
  const { runsManagedHook, runsOwnHook } = await import('./imported.ts');
  const folder = textIn(objectIn(event).cwd);
  if (mayBeManaged && (await runsManagedHook(sender, folder))) return true;
  // Users can put anything in their own settings, so a system install's hook never leaves a call to a user's hook.
  return isImported && !options.service && runsOwnHook(sender, folder);
}

const homeOf = ({ home, service }: HookOptions): string =>
  service?.personalHome ?? homeFrom(home ?? process.env.AGENTPRIVACY_HOME);

export function agentFor(options: HookOptions): Agent {
  const { client, socket, onDemand, service } = options;
  const place = service ? { socket: service.toolSocket, isSystem: true } : { socket, onDemand };
  const swordsman = linkTo({ ...place, home: homeOf(options) }, CLIENT_NAMES.hook);
  return { client: client.name, swordsman, folder: process.env[client.hook.projectVariable ?? ''] || undefined };
}

function withAgent<T>(options: HookOptions, step: (agent: Agent) => Promise<T>): Promise<T> {
  if (options.agent) return step(options.agent);
  const agent = agentFor(options);
  return step(agent).finally(agent.swordsman.close);
}

/** Answers an event that comes before a call. */
export async function answerEvent(given: unknown, options: HookOptions): Promise<Answer> {
  if (!isObject(given)) throw badEvent('is not an object');
  const { client } = options;
  const event = client.hook.read(given);
  if (event.mcp && (await (await import('./own-calls.ts')).isOwnCall(event, client))) return { decision: 'allow' };
  const { call, origin, canAsk } = event;
  const judgement = await withAgent(options, (agent) =>
    beforeCall(agent, { call, origin, canAsk, probe: isProbe(given) }),
  );
  const { decision } = judgement;
  if (decision === 'allow') return { decision };
  if (decision === 'ask' && canAsk)
    return { decision, reason: questionOf(judgement, !client.hook.mayShowModelQuestions?.(process.env)) };
  return { decision: 'deny', reason: denialOf(judgement) };
}

/** Returns what the client should be given, if there is a note for the model. */
export async function takeNotice(given: unknown, options: HookOptions): Promise<JsonObject | undefined> {
  if (!isObject(given)) throw badEvent('is not an object');
  const notice = options.client.hook.readNotice(given);
  if (!notice) return undefined;
  if (notice.type === 'end')
    notice.message ??= (await import('../clients/last-message.ts')).lastMessageOf(
      options.client,
      notice.origin.session,
    );
  const note = await withAgent<unknown>(options, (agent) =>
    notice.type === 'outcome' ? afterCall(agent, notice) : onSession(agent, notice),
  );
  return typeof note === 'string' ? options.client.hook.note(shownReason(note), given) : undefined;
}

/** Logs a call that was denied because no verdict could be obtained, with whatever can be read from its event. */
export function noteFailure(given: unknown, options: HookOptions, error: CodedError): void {
  if (isObject(given) && isProbe(given)) return;
  const { name: client, hook } = options.client;
  let event: HookEvent | undefined;
  try {
    event = hook.read(objectIn(given));
  } catch {
    // The failure may be that the event cannot be read.
  }
  const labels = event ? { tool: event.call.tool, session: event.origin.session } : labelsOf(given);
  noteUnchecked(homeOf(options), { client, ...labels }, error);
}

/** The denial of a call that has no verdict. */
export function uncheckedDenial({ message, code }: CodedError): Answer {
  return { decision: 'deny', reason: `Denied, because the call could not be checked. ${message} [${code}]` };
}

/** Formats a reason for the client to show. It names the hook, and has no characters that could control a terminal. */
export const shownReason = (reason: string): string => printable(`sovereign hook: ${reason}`);
