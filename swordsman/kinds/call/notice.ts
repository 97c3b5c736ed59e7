// Records what has already happened: a call's outcome, a prompt, or the end of a session.

import { surroundingsOf } from '../../../guard/arguments.ts';
import type { Notice, Origin } from '../../../shared/clients/client.ts';
import { type EnteredStep, stepIn } from '../../../shared/formats/account/step.ts';
import type { SeenChanges } from '../../../shared/watch.ts';
import type { SwordsmanContext } from '../../context.ts';
import { examine } from '../../examiner/examine.ts';
import type { Learnt } from '../../examiner/recall.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { learn } from '../../origins/session.ts';
import { knownSecrets } from '../../secrets/known.ts';
import { commitKind, outcomeTags } from '../attest/kind.ts';
import { prepareChanges, unseenChanges } from '../changes/record.ts';
import { isSaltErased } from './erasable.ts';
import { noteUnrecorded } from './gaps.ts';
import { describeCall, type Source, sessionOf, sessionProject, settingOf } from './session.ts';
import { accountPolicy, appendStep, callName, callTag, stepsOf } from './steps.ts';
import { readDetails } from './store.ts';

/** An outcome can be matched to its call while up to this many calls with the same arguments are running. */
const MOST_ALIKE = 64;
const WORD_LETTERS = 'abcdefghijklmnopqrstuvwxyz_-';

/** Adds a notice to the ledger, under the lock. It returns false if nothing was added. */
type Enter = (tx: Transaction, session: string) => boolean;

/** The newest call with this tag that has no outcome yet, and whether there is any call with it. */
function openCall({ history }: View, tag: string): { open?: EnteredStep; seq?: number; any: boolean } {
  const answered = new Set<number | undefined>();
  for (const entry of history.tagged(tag)) {
    const step = stepIn(entry);
    if (step?.type === 'outcome') answered.add(step.of);
    else if (step && !answered.has(step.n)) return { open: step, seq: entry.seq, any: true };
    if (answered.size > MOST_ALIKE) break;
  }
  return { any: answered.size > 0 };
}

async function outcomeStep(
  context: SwordsmanContext,
  source: Source,
  notice: Notice & { type: 'outcome' },
  learnt: Learnt,
  seen: SeenChanges | undefined,
): Promise<Enter> {
  const { call, origin, outcome, unfinished, durationMs } = notice;
  const { channel, confined } = source;
  const startProject = await sessionProject(context, source, origin);
  const setting = settingOf(source, origin, startProject);
  const secrets = await knownSecrets(context, startProject ?? source.project, source.secretFiles);
  const around = { ...surroundingsOf(call, context.settings), secrets };
  const { kept, result } = await examine('outcome', call, around, notice.result);
  const name = callName(call, origin);
  const keepChanges = seen && (await prepareChanges(seen, secrets.values));
  return (tx, session) => {
    // A call with no id is found through the session's salt. If the owner erased that, they may have erased this call.
    if (origin.callId === undefined && isSaltErased(tx.files, session)) return false;
    const tag = callTag(tx, session, origin, name);
    const extras = { channel, tags: [tag] };
    const { open, seq, any } = openCall(tx, tag);
    // This call already has an outcome, so the client has sent the same one twice.
    if (!open && any && origin.callId) return false;
    // The owner erased this call, and recording its result would bring part of it back.
    const stored = open && readDetails(tx.files, tx.dataKey(), open);
    if (stored?.fault === 'missing') return false;
    const { mayWrite, bringsIn } = JSON.parse(stored?.text ?? '{}');
    const changes =
      keepChanges?.({ files: tx.files, key: tx.dataKey() }, session) ?? (mayWrite && unseenChanges(setting.project));
    const unjudged = { ...describeCall(setting, kept, call.working_dir), decision: 'allowed', unjudged: true } as const;
    const of = (open ?? appendStep(tx, { session, type: 'call', confined, details: unjudged }, extras)).n;
    const details = {
      outcome,
      unfinished,
      changes,
      ...(changes && { call: seq, bringsIn }),
      durationMs,
      ...learnt,
      result,
    };
    const tags = [tag, ...outcomeTags(tx.dataKey(), changes, setting.project)];
    appendStep(tx, { session, type: 'outcome', of, details }, { channel, tags, notes: { outcome } });
    return true;
  };
}

async function promptStep(
  context: SwordsmanContext,
  source: Source,
  origin: Origin,
  prompt: string,
  by?: 'agent',
): Promise<Enter> {
  const startProject = await sessionProject(context, source, origin);
  const secrets = await knownSecrets(context, startProject ?? source.project, source.secretFiles);
  const details = { ...settingOf(source, origin, startProject), by, ...(await examine('prompt', prompt, secrets)) };
  return (tx, session) => {
    if (!accountPolicy.of(tx.policy).recordPrompts) return false;
    const tags = by ? [] : [commitKind.tags.prompts(session)];
    appendStep(tx, { session, type: 'prompt', details }, { channel: source.channel, tags });
    return true;
  };
}

async function endStep(context: SwordsmanContext, source: Source, notice: Notice & { type: 'end' }): Promise<Enter> {
  const enterMessage = notice.message
    ? await promptStep(context, source, notice.origin, notice.message, 'agent')
    : undefined;
  // The details of an `end` step can never be erased or withheld, so the reason is kept only if it is one short word.
  const isWord = (text = ''): boolean =>
    text.length <= 32 && [...text].every((letter) => WORD_LETTERS.includes(letter));
  const reason = (isWord(notice.reason) && notice.reason) || undefined;
  return (tx, session) => {
    const [last] = stepsOf(tx, session);
    if (!last || last.step.type === 'end') return false;
    enterMessage?.(tx, session);
    appendStep(tx, { session, type: 'end', details: { reason } }, { channel: source.channel });
    return true;
  };
}

function stepFor(
  context: SwordsmanContext,
  source: Source,
  notice: Notice,
  learnt: Learnt,
  seen?: SeenChanges,
): Promise<Enter> | Enter {
  if (notice.type === 'outcome') return outcomeStep(context, source, notice, learnt, seen);
  if (notice.type === 'end') return endStep(context, source, notice);
  if (notice.type === 'reply') return promptStep(context, source, notice.origin, notice.message, 'agent');
  // A prompt that an agent wrote is not recorded, because it would be shown as the task that the person set.
  return notice.byAgent ? () => false : promptStep(context, source, notice.origin, notice.prompt);
}

/**
 * Returns whether the notice was recorded, and whether the call's result contains text that addresses the agent. If
 * this throws, the caller must still let the agent carry on.
 */
export async function recordNotice(
  context: SwordsmanContext,
  source: Source,
  notice: Notice,
  seen?: SeenChanges,
): Promise<{ recorded: boolean; addressesAgent?: true | undefined }> {
  const learnt = await learn(context, source, notice);
  const enter = await stepFor(context, source, notice, learnt, seen);
  const recorded = await context.gate.transact((tx) => {
    const session = sessionOf(tx, source, notice.origin);
    if (accountPolicy.of(tx.policy).recordCalls) return enter(tx, session);
    if (notice.type === 'outcome') noteUnrecorded(tx, session);
    return false;
  });
  return { recorded, addressesAgent: learnt.addressesAgent };
}
