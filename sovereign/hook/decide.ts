// What the hook makes of one event.
import type { Decision } from '../../shared/clients/client.ts';
import { badEvent } from '../../shared/clients/hooks.ts';
import { HOOK_CLIENTS, type HookClient } from '../../shared/clients/index.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { isObject } from '../../shared/json.ts';
import { createJudge, denialOf, reasonsOf } from '../swordsman/judge.ts';

export interface HookOptions {
  client: HookClient;
  socket?: string | undefined;
  home?: string | undefined;
}

/** The client that sent an event: the one that the hook was installed for, unless another recognises it. */
export function senderOf(event: unknown, installedFor: HookClient): HookClient {
  return HOOK_CLIENTS.find(({ hook }) => isObject(event) && hook.recognises?.(event)) ?? installedFor;
}

export async function decide(given: unknown, { client, socket, home }: HookOptions): Promise<Decision> {
  if (!isObject(given)) throw badEvent('is not an object');
  const event = client.hook.read(given);
  if (event.mcp && (await (await import('./own-calls.ts')).isOwnCall(event, client))) return { permission: 'allow' };
  const place = { socket, home: homeFrom(home ?? process.env.AGENTPRIVACY_HOME) };
  const judgement = await createJudge('hook', client.name, place).judge(event.call);
  if (judgement.verdict === 'allowed') return { permission: 'allow' };
  if (judgement.approval && event.canAsk) return { permission: 'ask', reason: reasonsOf(judgement) };
  return { permission: 'deny', reason: denialOf(judgement) };
}

export async function takeNotice(given: unknown, { client }: HookOptions): Promise<void> {
  if (!isObject(given)) throw badEvent('is not an object');
  client.hook.readNotice(given);
}
