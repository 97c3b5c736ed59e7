// Implements verify_tool_call. It is a separate file so that the guard's rule tables are loaded only when needed.
import * as z from 'zod';
import { type callArguments, surroundingsOf, toolName } from '../../guard/arguments.ts';
import { type Judged, judgeCall } from '../../guard/judge.ts';
import { type GuardPolicy, guardPolicySchema, policyHash } from '../../guard/policy.ts';
import { CHAIN_WINDOW_MS } from '../../guard/situation.ts';
import type { ToolCall } from '../../shared/call.ts';
import { CodedError } from '../../shared/errors.ts';
import { type Conclusion, conclusionOf } from '../../shared/formats/evidence/conclusion.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { parseArguments } from '../../shared/mcp/arguments.ts';
import { Reply } from '../../shared/mcp/tool.ts';
import { isoToMs } from '../../shared/time.ts';
import type { MageContext } from '../context.ts';

const MAX_HISTORY = 1000;

type Input = z.output<z.ZodObject<typeof callArguments>> & { history?: unknown; policy?: unknown };

type Verified = Conclusion & { blocked: boolean; params_hash: string; policy_hash: string };

const whatIf = z.object({ policy: guardPolicySchema.prefault({}) });
const defaults = guardPolicySchema.parse({});

function policyFrom(given: unknown): GuardPolicy {
  return given === undefined ? defaults : parseArguments(whatIf, { policy: given }).policy;
}

/** This caller's recent calls. A call with no time or no caller is included, to be safe. */
function recentCalls(history: unknown, caller: string, now: number): JsonObject[] {
  const isCall = (item: unknown): item is JsonObject => isObject(item) && toolName.safeParse(item.tool).success;
  if (!Array.isArray(history) || history.length > MAX_HISTORY || !history.every(isCall)) {
    throw new CodedError('bad_input', `history must list at most ${MAX_HISTORY} calls, each {tool, arguments, at?}.`);
  }
  return history.filter((call) => {
    const time = call.at ?? call.issued_at ?? call.timestamp;
    const ms = typeof time === 'number' ? time : (isoToMs(time) ?? now);
    const who = isObject(call.caller) ? call.caller.agent_id : call.caller;
    return now - ms <= CHAIN_WINDOW_MS && (who ?? caller) === caller;
  });
}

async function anyReadsSecret(calls: JsonObject[], judge: (call: ToolCall) => Promise<Judged>): Promise<boolean> {
  for (const { tool, arguments: given, effects } of calls) {
    // An evidence record has its effects in place of its arguments.
    const reads = Array.isArray(effects)
      ? effects.includes('reads_sensitive')
      : (await judge({ tool: String(tool), arguments: given })).readsSecret;
    if (reads) return true;
  }
  return false;
}

export async function verifyCall(input: Input, { settings, now }: MageContext): Promise<Reply<Verified>> {
  const policy = policyFrom(input.policy);
  const judge = (call: ToolCall, hasReadSecret = false): Promise<Judged> =>
    judgeCall(call, policy, { ...surroundingsOf(input, settings), hasReadSecret });
  const alone = await judge(input);
  const earlier = recentCalls(input.history ?? [], input.caller?.agent_id || 'unknown', now());
  const judged = alone.sendsOut && (await anyReadsSecret(earlier, judge)) ? await judge(input, true) : alone;
  const { verdict, ...rest } = conclusionOf(input, judged, policy);
  const blocked = judged.decision !== 'allow';
  const hashes = { params_hash: judged.paramsHash, policy_hash: policyHash(policy) };
  return new Reply({ verdict, blocked, ...rest, ...hashes }, { isError: blocked });
}
