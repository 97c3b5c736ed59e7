// Records calls that the hook denied because it could get no verdict. Otherwise their sessions would not show them.
import * as z from 'zod';
import { Refusal } from '../../../shared/errors.ts';
import { channelOf } from '../../../shared/formats/evidence/record.ts';
import { MOST_HANDED_OVER, type WaitingCall } from '../../../shared/host/unchecked.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Transaction } from '../../gate/kind.ts';
import { noteUnrecorded } from './gaps.ts';
import { accountPolicy, appendStep, sessionName } from './steps.ts';

const text = z.string().max(500);
const noted = z.object({ at: text, client: text, tool: text, session: text, code: text, message: text });

export const uncheckedSchema = z.array(noted);
export const waitingSchema = z.array(noted.extend({ id: text, at: z.iso.datetime() })).max(MOST_HANDED_OVER);

/** Returns false if recording is off. A call that is sent twice is recorded only once. */
export function enterUnchecked(tx: Transaction, calls: WaitingCall[], channel?: string): boolean {
  const { recordCalls } = accountPolicy.of(tx.policy);
  for (const { id, at, client, tool, session: clientId, code, message } of calls) {
    const session = sessionName(tx.dataKey(), clientId);
    const tag = `unchecked/${tx.dataKey().hash(id).slice(0, 16)}`;
    if (tx.history.newest(tag)) continue;
    if (!recordCalls) {
      noteUnrecorded(tx, session);
      continue;
    }
    const call = { at, client, session: clientId, tool, arguments: {} };
    const findings = [{ rule: code, reason: message }];
    const details = { ...call, decision: 'denied', unchecked: true, findings } as const;
    // `forget` erases the details but not this note, so the call can never be mistaken for one that was allowed.
    appendStep(tx, { session, type: 'call', details }, { channel, tags: [tag], notes: { unchecked: true } });
  }
  return recordCalls;
}

export const recordUncheckedTool = tool({
  name: 'record_unchecked',
  description: 'Record calls that were denied earlier, for want of a verdict.',
  input: z.object({ calls: waitingSchema }),
  annotations: APPENDS,
  unlisted: true,
  async run({ calls }, { gate, client }: SwordsmanContext) {
    const channel = channelOf(client);
    if (channel === 'agent') throw new Refusal('channel_not_accepted', 'Only the hook and the proxy record calls.');
    return { recorded: await gate.transact((tx) => enterUnchecked(tx, calls, channel)) };
  },
});
