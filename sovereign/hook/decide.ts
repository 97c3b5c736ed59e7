// What the hook makes of one event.
import type { Decision, HookEvent } from '../../shared/clients/client.ts';
import { badEvent } from '../../shared/clients/hooks.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { isProbe } from '../../shared/clients/probe.ts';
import type { CodedError } from '../../shared/errors.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { noteUnchecked } from '../../shared/host/unchecked.ts';
import { isObject, objectIn, textIn } from '../../shared/json.ts';
import { printable } from '../../shared/text.ts';
import { createJudge, denialOf, type Judge, reasonsOf } from '../swordsman/judge.ts';

export interface HookOptions {
  client: HookClient;
  socket?: string | undefined;
  home?: string | undefined;
  onDemand?: boolean | undefined;
  /** One that is kept between events. Without it, each event has a connection of its own. */
  judge?: Judge;
}

/** The client that sent an event: the one that the hook was installed for, unless another recognises it. */
export function senderOf(event: unknown, installedFor: HookClient): HookClient {
  return HOOK_CLIENTS.find(({ hook }) => isObject(event) && hook.recognises?.(event)) ?? installedFor;
}

/** Whether the sender's own hook has this event too, so that one installed for another client should stand aside. */
export async function isDuplicate(event: unknown, installedFor: HookClient): Promise<boolean> {
  const sender = senderOf(event, installedFor);
  if (sender === installedFor) return false;
  return (await import('./imported.ts')).runsOwnHook(sender, textIn(objectIn(event).cwd));
}

const homeOf = ({ home }: Pick<HookOptions, 'home'>): string => homeFrom(home ?? process.env.AGENTPRIVACY_HOME);

export function judgeFor(options: HookOptions): Judge {
  const { client, socket, onDemand } = options;
  return createJudge('hook', client.name, { socket, onDemand, home: homeOf(options) });
}

function withJudge<T>(options: HookOptions, use: (judge: Judge) => Promise<T>): Promise<T> {
  if (options.judge) return use(options.judge);
  const judge = judgeFor(options);
  return use(judge).finally(judge.close);
}

export async function decide(given: unknown, options: HookOptions): Promise<Decision> {
  if (!isObject(given)) throw badEvent('is not an object');
  const { client } = options;
  const event = client.hook.read(given);
  if (event.mcp && (await (await import('./own-calls.ts')).isOwnCall(event, client))) return { permission: 'allow' };
  const { call, origin, canAsk } = event;
  const judgement = await withJudge(options, ({ judge }) => judge(call, { origin, canAsk, probe: isProbe(given) }));
  if (judgement.verdict === 'allowed') return { permission: 'allow' };
  if (judgement.approval && canAsk) return { permission: 'ask', reason: `Needs you. ${reasonsOf(judgement)}` };
  return { permission: 'deny', reason: denialOf(judgement) };
}

export async function takeNotice(given: unknown, options: HookOptions): Promise<void> {
  if (!isObject(given)) throw badEvent('is not an object');
  const notice = options.client.hook.readNotice(given);
  if (notice) await withJudge(options, ({ tell }) => tell(notice));
}

/** Leaves a trace of a call that was denied for want of a verdict, with as much as can be read of its event. */
export function noteFailure(given: unknown, options: HookOptions, error: CodedError): void {
  if (isObject(given) && isProbe(given)) return;
  const { name: client, hook } = options.client;
  let event: HookEvent | undefined;
  try {
    event = hook.read(objectIn(given));
  } catch {
    // That it cannot be read may be the very failure.
  }
  noteUnchecked(homeOf(options), { client, tool: event?.call.tool, session: event?.origin.session }, error);
}

/** The denial of a call that has no verdict. */
export function uncheckedDenial({ message, code }: CodedError): Decision {
  return { permission: 'deny', reason: `Denied, because the call could not be checked. ${message} [${code}]` };
}

/** A reason as a client is to show it: with its source, and with nothing that a terminal would act on. */
export const shownReason = (reason: string): string => printable(`sovereign hook: ${reason}`);
