// What the hook makes of one event.
import type { Decision, HookEvent } from '../../shared/clients/client.ts';
import { badEvent } from '../../shared/clients/hooks.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { isProbe } from '../../shared/clients/probe.ts';
import type { CodedError } from '../../shared/errors.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { noteUnchecked } from '../../shared/host/unchecked.ts';
import { isObject, objectIn } from '../../shared/json.ts';
import { createJudge, denialOf, type Judge, reasonsOf } from '../swordsman/judge.ts';

export interface HookOptions {
  client: HookClient;
  socket?: string | undefined;
  home?: string | undefined;
}

/** The client that sent an event: the one that the hook was installed for, unless another recognises it. */
export function senderOf(event: unknown, installedFor: HookClient): HookClient {
  return HOOK_CLIENTS.find(({ hook }) => isObject(event) && hook.recognises?.(event)) ?? installedFor;
}

const homeOf = ({ home }: Pick<HookOptions, 'home'>): string => homeFrom(home ?? process.env.AGENTPRIVACY_HOME);

const judgeFor = (options: HookOptions): Judge =>
  createJudge('hook', options.client.name, { socket: options.socket, home: homeOf(options) });

export async function decide(given: unknown, options: HookOptions): Promise<Decision> {
  if (!isObject(given)) throw badEvent('is not an object');
  const { client } = options;
  const event = client.hook.read(given);
  if (event.mcp && (await (await import('./own-calls.ts')).isOwnCall(event, client))) return { permission: 'allow' };
  const { call, origin, canAsk } = event;
  const judgement = await judgeFor(options).judge(call, { origin, canAsk, probe: isProbe(given) });
  if (judgement.verdict === 'allowed') return { permission: 'allow' };
  if (judgement.approval && canAsk) return { permission: 'ask', reason: reasonsOf(judgement) };
  return { permission: 'deny', reason: denialOf(judgement) };
}

export async function takeNotice(given: unknown, options: HookOptions): Promise<void> {
  if (!isObject(given)) throw badEvent('is not an object');
  const notice = options.client.hook.readNotice(given);
  if (notice) await judgeFor(options).tell(notice);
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
