// The commands that read, share and erase the account.

import { shortName } from '../../../shared/formats/account/step.ts';
import { counted } from '../../../shared/text.ts';
import { accountPolicy } from '../../kinds/call/steps.ts';
import { enterWaitingCalls } from '../../kinds/call/unchecked.ts';
import { type CallQuery, listCalls, stepNumbered, uncheckedCalls } from '../account/calls.ts';
import type { Period } from '../account/filter.ts';
import { followCalls } from '../account/follow.ts';
import { type Forgotten, forget, sessionsIn } from '../account/forget.ts';
import { type RecordedCall, type RecordedPrompt, withAccount } from '../account/read.ts';
import { findSession, listSessions, type SessionFilter, type SessionSummary } from '../account/sessions.ts';
import { type ShareRequest, shareSession } from '../account/share.ts';
import { jsonLines, ndjsonLines } from '../account/text/json.ts';
import { timeline } from '../account/text/lines.ts';
import { ownGate, ownHost, type PassphraseFlag, unlockedGate } from '../open.ts';

/** How many calls a person is shown, unless they ask for a session or a number. */
export const USUAL_LIMIT = 50;

export const isRecording = (): boolean => accountPolicy.of(ownGate().keystore.policy()).recordCalls;

interface Gaps {
  /** The sessions of which the ledger lacks a step. */
  gaps: Set<string>;
}

export async function readSessions(
  options: PassphraseFlag & SessionFilter,
): Promise<Gaps & { sessions: SessionSummary[] }> {
  return withAccount(await unlockedGate(options), (account) => ({
    sessions: listSessions(account, options),
    gaps: account.gaps,
  }));
}

export interface CallsOptions extends PassphraseFlag, CallQuery {
  json?: boolean;
  ndjson?: boolean;
  follow?: boolean;
}

export interface CallsWritten extends Gaps {
  /** What a person should be told: that nothing was found, or that the list stops at the usual limit. */
  notice: 'none-found' | 'cut-short' | undefined;
}

/** Gives `write` the lines as they are read, since they may not fit in memory. It returns how many it wrote. */
export async function writeCalls(
  options: CallsOptions,
  write: (lines: Iterable<string>) => Promise<number>,
): Promise<CallsWritten> {
  const gate = await unlockedGate(options);
  const { home } = ownHost().settings;
  const { session: wanted, after, limit, json, ndjson, follow } = options;
  const session = wanted === undefined ? undefined : await withAccount(gate, (account) => findSession(account, wanted));
  const forPeople = !json && !ndjson;
  const hasUsualLimit = forPeople && [session, after, limit].every((bound) => bound === undefined);
  const query = { ...options, session, limit: hasUsualLimit ? USUAL_LIMIT : limit };
  const linesOf = forPeople ? timeline() : json ? jsonLines : ndjsonLines;
  if (follow) return followCalls(gate, home, query, async (listed) => void (await write(linesOf(listed))));
  return withAccount(gate, async (account): Promise<CallsWritten> => {
    const { gaps } = account;
    const listed = listCalls(account, query, after === undefined ? uncheckedCalls(account, home, query) : []);
    if ((await write(linesOf(listed))) === 0 && forPeople) return { gaps, notice: 'none-found' };
    return { gaps, notice: hasUsualLimit && [...listed].length >= USUAL_LIMIT ? 'cut-short' : undefined };
  });
}

/** `ok` is false if its details were altered, or are gone though the owner did not erase them. */
export async function readStep(
  seq: number,
  options: PassphraseFlag,
): Promise<{ ok: boolean; step: RecordedCall | RecordedPrompt }> {
  const step = await withAccount(await unlockedGate(options), (account) => stepNumbered(account, seq));
  return { ok: step.state !== 'altered' && step.state !== 'missing', step };
}

export async function shareOwnSession(options: PassphraseFlag & ShareRequest): ReturnType<typeof shareSession> {
  const gate = await unlockedGate(options);
  await enterWaitingCalls(gate, ownHost().settings.home);
  return shareSession(gate, options);
}

export type ForgetOptions = PassphraseFlag & Period & { session?: string };

/** `confirm` is told what would be erased, such as `3 sessions`. If it declines, this returns undefined. */
export async function forgetDetails(
  options: ForgetOptions,
  confirm?: (scope: string) => Promise<boolean>,
): Promise<Forgotten | undefined> {
  const gate = await unlockedGate(options);
  const found = await withAccount(gate, (account) =>
    options.session === undefined ? sessionsIn(account, options) : [findSession(account, options.session)],
  );
  const scope = found.length === 1 ? `session ${shortName(found[0] as string)}` : counted(found.length, 'session');
  if (confirm && !(await confirm(scope))) return undefined;
  return forget(gate, found, options, options.session === undefined ? undefined : found[0]);
}
