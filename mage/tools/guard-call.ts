// What verify_tool_call does. It needs the rule tables, which a Mage that only searches or scores never loads.
import * as z from 'zod';
import { type callArguments, surroundingsOf, toolName } from '../../guard/call/arguments.ts';
import { CHAIN_WINDOW_MS, conclude } from '../../guard/call/conclude.ts';
import { type Examination, examineCall, type ToolCall } from '../../guard/call/examine.ts';
import { type GuardPolicy, guardPolicySchema, policyHash } from '../../guard/policy.ts';
import { CodedError } from '../../shared/errors.ts';
import type { Conclusion } from '../../shared/formats/evidence/conclusion.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { parseArguments } from '../../shared/mcp/arguments.ts';
import { Reply } from '../../shared/mcp/tool.ts';
import { isoToMs } from '../../shared/time.ts';
import type { MageContext } from '../context.ts';

const MAX_HISTORY = 1000;

type Input = z.output<z.ZodObject<typeof callArguments>> & { history?: unknown; policy?: unknown };

type Judged = Conclusion & { blocked: boolean; params_hash: string; policy_hash: string };

const whatIf = z.object({ policy: guardPolicySchema.prefault({}) });
const defaults = guardPolicySchema.parse({});

function policyFrom(given: unknown): GuardPolicy {
  return given === undefined ? defaults : parseArguments(whatIf, { policy: given }).policy;
}

/** Earlier calls by this caller. One that does not say when it was made, or by whom, counts. */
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

async function readSensitive(calls: JsonObject[], examine: (call: ToolCall) => Promise<Examination>): Promise<boolean> {
  for (const call of calls) {
    // An evidence record has its effects in place of its arguments.
    const { effects } = Array.isArray(call.effects)
      ? call
      : await examine({ tool: String(call.tool), arguments: call.arguments });
    if ((effects as unknown[]).includes('reads_sensitive')) return true;
  }
  return false;
}

export async function verifyCall(input: Input, { settings, now }: MageContext): Promise<Reply<Judged>> {
  const policy = policyFrom(input.policy);
  const examine = (call: ToolCall): Promise<Examination> => examineCall(call, policy, surroundingsOf(input, settings));
  const examined = await examine(input);
  const earlier = recentCalls(input.history ?? [], examined.caller, now());
  const hasRead = examined.effects.includes('sends_out') && (await readSensitive(earlier, examine));
  const { verdict, ...rest } = conclude(examined, policy, { readRecently: () => hasRead });
  const blocked = verdict === 'denied';
  const hashes = { params_hash: examined.paramsHash, policy_hash: policyHash(policy) };
  return new Reply({ verdict, blocked, ...rest, ...hashes }, { isError: blocked });
}
