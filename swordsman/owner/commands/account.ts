// The commands that read, share and erase the account.
import fs from 'node:fs';
import * as z from 'zod';
import { shortName } from '../../../shared/formats/account/step.ts';
import { asUser } from '../../../shared/host/as-user.ts';
import { readSettings } from '../../../shared/host/settings.ts';
import { serviceAt } from '../../../shared/host/system.ts';
import { readUnchecked, settleUnchecked, waitingCalls } from '../../../shared/host/unchecked.ts';
import { counted } from '../../../shared/text.ts';
import { accountPolicy } from '../../kinds/call/steps.ts';
import { enterUnchecked, uncheckedSchema, waitingSchema } from '../../kinds/call/unchecked.ts';
import { type Listed, listCalls, stepNumbered, uncheckedCalls } from '../account/calls.ts';
import { callFilter, type Period, period, type TypedFilter, withPathsResolved } from '../account/filter.ts';
import { followCalls } from '../account/follow.ts';
import { type Forgotten, forget, sessionsIn } from '../account/forget.ts';
import { withAccount } from '../account/read.ts';
import { findSession, listSessions } from '../account/sessions.ts';
import { type Shared, type ShareRequest, shareSession } from '../account/share.ts';
import { type PassphraseFlag, unlockedGate } from '../open.ts';
import { type Access, operation } from '../operation.ts';
import { readPolicy } from './policy-show.ts';

const count = z.int().positive();

export const isRecording = async (): Promise<boolean> => accountPolicy.of((await readPolicy({})).policy).recordCalls;

const sessionQuery = callFilter.extend({ limit: count, within: count.optional() });

/** `gaps` lists the sessions for which a step is missing from the ledger. */
export const sumUpSessions = operation('sessions', sessionQuery, async (filter, { unlocked }) =>
  withAccount(await unlocked(), (account) => ({ sessions: listSessions(account, filter), gaps: [...account.gaps] })),
);

export type SessionsOptions = PassphraseFlag & TypedFilter & { limit: number; within?: number };

export const readSessions = (options: SessionsOptions): ReturnType<typeof sumUpSessions> =>
  sumUpSessions(withPathsResolved(options), options);

const callQuery = callFilter.extend({
  session: z.string().optional(),
  limit: count.optional(),
  after: z.int().nonnegative().optional(),
  follow: z.boolean().optional(),
});

/** The hook notes calls that got no verdict in the person's own home, so the operation asks the command for them. */
type CallsMessage = { steps: Listed[] } | { wants: 'unchecked' };

/** Steps are sent in batches of this size, because the whole list may not fit in memory. */
const STEPS_AT_ONCE = 50;

export const sendCalls = operation('calls', callQuery, async (asked, access: Access<CallsMessage, unknown>) => {
  const gate = await access.unlocked();
  const wanted = asked.session;
  const session = wanted === undefined ? undefined : await withAccount(gate, (account) => findSession(account, wanted));
  const query = { ...asked, session };
  const noted = async () => uncheckedSchema.parse(await access.tell({ wants: 'unchecked' }));

  async function send(listed: Iterable<Listed>): Promise<void> {
    const steps: Listed[] = [];
    for (const step of listed) if (steps.push(step) === STEPS_AT_ONCE) await access.tell({ steps: steps.splice(0) });
    if (steps.length > 0) await access.tell({ steps });
  }

  if (query.follow) return followCalls(gate, query, noted, send);
  return withAccount(gate, async (account) => {
    await send(
      listCalls(account, query, query.after === undefined ? uncheckedCalls(account, await noted(), query) : []),
    );
    return { gaps: [...account.gaps] };
  });
});

export type CallsOptions = PassphraseFlag & TypedFilter & Omit<z.input<typeof callQuery>, 'projects'>;

/** Gives `show` the calls and prompts a few at a time, oldest first. */
export function readCalls(options: CallsOptions, show: (steps: Listed[]) => unknown): ReturnType<typeof sendCalls> {
  const { home } = readSettings();
  return sendCalls(withPathsResolved(options), {
    passphraseFile: options.passphraseFile,
    onMessage: async (message) => ('steps' in message ? void (await show(message.steps)) : readUnchecked(home)),
  });
}

/** `ok` is false if its details were altered, or are gone though the owner did not erase them. */
export const readStep = operation('show', z.int().nonnegative(), async (seq, { unlocked }) => {
  const step = await withAccount(await unlocked(), (account) => stepNumbered(account, seq));
  return { ok: step.state !== 'altered' && step.state !== 'missing', step };
});

export const enterWaiting = operation('enter-waiting', waitingSchema, async (calls, { unlocked }) =>
  (await unlocked()).transactAsOwner((tx) => enterUnchecked(tx, calls)),
);

const runs = z.array(z.tuple([z.number(), z.number()])).optional();
const words = z.array(z.string()).optional();
const shareRequest = period.extend({
  session: z.string(),
  withhold: runs,
  withholdTool: words,
  withholdText: words,
  include: runs,
  withPrompts: z.boolean().optional(),
});

export const sealAndShare = operation('share', shareRequest, async (request, { unlocked }) =>
  shareSession(await unlocked(), request),
);

export async function shareOwnSession(options: PassphraseFlag & ShareRequest): Promise<Shared> {
  const { home } = readSettings();
  // Enter any waiting calls first. Normally the next event does that, but a session's last calls may have had none.
  for (const calls of waitingCalls(home)) settleUnchecked(home, calls, await enterWaiting(calls, options));
  return sealAndShare(options, options);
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
  const forgotten = await forget(gate, found, options, options.session === undefined ? undefined : found[0]);
  // Under a system install the hook keeps its notes of the projects' files in the person's home, apart from the keystore.
  const service = serviceAt(readSettings().home);
  if (service)
    asUser(service.person, () => fs.rmSync(`${service.personalHome}/watch`, { recursive: true, force: true }));
  return forgotten;
}
