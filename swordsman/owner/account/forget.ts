// Erases recorded details. The ledger keeps every commitment, so it still verifies, and it gains an entry that says
// what was erased. Reading and overwriting happen outside the lock, so that erasing a long session does not block
// agents.

import { erases, type ForgetDetails } from '../../../shared/formats/account/details.ts';
import type { EnteredStep } from '../../../shared/formats/account/step.ts';
import { isGuessable } from '../../../shared/formats/evidence/guessable.ts';
import type { Authority, Gate } from '../../gate/gate.ts';
import type { View } from '../../gate/kind.ts';
import { eraseSalt, eraseStopped, PROJECTS, stoppedCalls } from '../../kinds/call/erasable.ts';
import { appendStep, stepsOf } from '../../kinds/call/steps.ts';
import { type Place, readDetails, storedSessions, writtenAt } from '../../kinds/call/store.ts';
import { eraseAllBut, freeErased, storedBytes } from '../../kinds/call/wipe.ts';
import { eraseSavedFiles, eraseSharedFiles } from '../../kinds/changes/erase.ts';
import { callRequests, removeRequest } from '../../kinds/consent/requests.ts';
import { daysAgo, organisationIn } from '../../kinds/organisation.ts';
import { forgetMemories } from '../../origins/forget.ts';
import { forgetSecrets } from '../../secrets/known.ts';
import { inPeriod, type Period } from './filter.ts';
import { type Account, detailsOf, stepsBackwards, withAccount } from './read.ts';

export interface Erased {
  calls: number;
  prompts: number;
  sessions: number;
  /**
   * How many of the erased calls have an entry from an earlier release, which keeps an unsalted hash of the arguments.
   */
  guessable: number;
  /** The numbers of the ledger entries that record the erasure, one for each session. */
  entries: number[];
}

export interface Forgotten extends Erased {
  /** False if some of what was asked for had to be kept. */
  ok: boolean;
  /** How many calls that were waiting for approval were erased. */
  requests: number;
  /**
   * How many calls and prompts are too recent to erase, and how many days the organisation requires them to be kept.
   */
  kept?: { steps: number; days: number };
}

type Runs = ForgetDetails['erased'];
type DatedStep = EnteredStep & { at: string; isGuessable: boolean };

const isErasable = ({ type }: EnteredStep): boolean => type === 'call' || type === 'prompt';

/**
 * Whether these ranges erase a step's details. A step that belongs to a call, such as its outcome, is erased with it.
 */
const goes = (erased: Runs, step: EnteredStep): boolean =>
  (isErasable(step) || step.of !== undefined) && erases({ erased }, step);

/** The sessions that `forget` must visit. */
export function sessionsIn(account: Account, period: Period): string[] {
  // Include sessions found on disk, because a crash can leave details that no ledger entry refers to.
  const found = new Set(
    storedSessions(account.files).filter((name) => inPeriod(writtenAt(account.files, name), period)),
  );
  for (const { entry, step } of stepsBackwards(account)) {
    if (isErasable(step) && inPeriod(entry.at, period)) found.add(step.session);
  }
  return [...found];
}

/** The ranges of step numbers that fall in the period. There are several only if the clock was once set back. */
function runsIn(steps: DatedStep[], period: Period): Runs {
  const runs: Runs = [];
  let run: [number, number] | undefined;
  for (const { at, n } of steps.filter(isErasable)) {
    if (!inPeriod(at, period)) run = undefined;
    else if (run) run[1] = n;
    else {
      run = [n, n];
      runs.push(run);
    }
  }
  return runs;
}

/** The steps of each of these sessions, oldest first, from one pass over the ledger. */
function stepsBySession(account: Account, sessions: string[]): Map<string, DatedStep[]> {
  const found = new Map(sessions.map((session): [string, DatedStep[]] => [session, []]));
  if (sessions.length === 0) return found;
  for (const { entry, step } of stepsBackwards(account, { session: sessions.length === 1 ? sessions[0] : undefined })) {
    found.get(step.session)?.push({ ...step, at: entry.at, isGuessable: isGuessable(entry.record) });
  }
  for (const steps of found.values()) steps.reverse();
  return found;
}

/** The steps that a session has gained since `known` was read, oldest first. */
function stepsSince(view: View, session: string, known: EnteredStep[]): EnteredStep[] {
  const later: EnteredStep[] = [];
  for (const { step } of stepsOf(view, session)) {
    if (step.n <= (known.at(-1)?.n ?? 0)) break;
    later.push(step);
  }
  return later.reverse();
}

/** Overwrites everything that the session's `forget` steps cover, and frees the disk space. */
async function wipe(gate: Gate, account: Account, session: string, known: EnteredStep[], own: Runs): Promise<void> {
  const { files } = account;
  let steps = known;
  for (let done = false; !done; ) {
    const { later, bytes } = await gate.read((view) => ({
      later: stepsSince(view, session, steps),
      bytes: storedBytes(files, session),
    }));
    steps = steps.concat(later);
    const erased = steps
      .filter(({ type }) => type === 'forget')
      .flatMap((step) => detailsOf<'forget'>(account, step).details?.erased ?? [])
      .concat(own);
    const staying = steps.filter((step) => !goes(erased, step));
    const kept = staying.flatMap(({ place }): Place[] => (place ? [place] : []));
    await eraseSavedFiles(account, session, staying);
    eraseAllBut(files, session, kept, bytes);
    // Start again if an outcome has since arrived for an erased call, or if another `forget` has erased more.
    const isCurrent = (view: View): boolean =>
      !stepsSince(view, session, steps).some((step) => step.type === 'forget' || goes(erased, step));
    done = await freeErased(files, session, kept, bytes, (finish) => gate.read((view) => isCurrent(view) && finish()));
  }
}

/** Erases calls that wait for approval. They are stored apart from session details, even while recording is off. */
export function forgetRequests(view: View, period: Period, only?: string): number {
  const stopped = stoppedCalls(view.files);
  const names = new Set(
    stopped.filter(({ session, at }) => (only ?? session) === session && inPeriod(at, period)).map(({ name }) => name),
  );
  // A request from an earlier release names no session, so treat it as belonging to every session.
  const going = callRequests(view).filter(
    ({ at, session = only, facts: { call } }) =>
      names.has(String(call)) || ((only ?? session) === session && inPeriod(at, period)),
  );
  for (const { id } of going) removeRequest(view, id);
  eraseStopped(view.files, names);
  return going.length;
}

/** The steps that these ranges erase, and whose details still exist. */
const goingIn = ({ files, key }: Account, steps: DatedStep[], erased: Runs): DatedStep[] =>
  steps.filter((step) => goes(erased, step) && readDetails(files, key, step).fault !== 'missing');

/** Erases the calls and prompts of these sessions that fall in the period. */
export async function eraseSessions(
  gate: Gate,
  account: Account,
  sessions: string[],
  period: Period,
  by?: Authority,
): Promise<Erased> {
  const total: Erased = { calls: 0, prompts: 0, sessions: 0, guessable: 0, entries: [] };
  for (const [session, steps] of stepsBySession(account, sessions)) {
    const erased = runsIn(steps, period);
    const going = goingIn(account, steps, erased);
    // The organisation's erasure runs every hour, and must not take the lock for each session that it has finished.
    if (by === 'organisation' && going.length === 0 && steps.length > 0) continue;
    // Write the entry first, so that a crash cannot leave details erased with no record of it in the ledger.
    await gate.transactAsOwner((tx) => {
      if (going.length === 0) return;
      appendStep(tx, { session, type: 'forget', details: { erased } });
      total.entries.push(tx.history.size());
      eraseSalt(tx.files, session);
    }, by);
    await wipe(gate, account, session, steps, erased);
    total.sessions += Number(going.length > 0);
    total.calls += going.filter(({ type }) => type === 'call').length;
    total.guessable += going.filter((step) => step.isGuessable).length;
    total.prompts += going.filter(({ type }) => type === 'prompt').length;
  }
  return total;
}

/** How many calls and prompts of these sessions still have details in the period. */
const countLeft = (account: Account, sessions: string[], period: Period): number =>
  [...stepsBySession(account, sessions).values()]
    .flatMap((steps) => goingIn(account, steps, runsIn(steps, period)))
    .filter(isErasable).length;

/** Erases the sessions' details. `only` is the session that the owner named, if any. After a crash, run it again. */
export async function forget(gate: Gate, sessions: string[], asked: Period, only?: string): Promise<Forgotten> {
  const { policy, now } = await gate.read(({ policy, now }) => ({ policy, now }));
  const days = organisationIn(policy)?.keep_details?.least_days;
  const period = days ? { ...asked, until: Math.min(asked.until ?? now, daysAgo(now, days)) } : asked;
  return withAccount(gate, async (account) => {
    const erased = await eraseSessions(gate, account, sessions, period);
    if (sessions.length > 0) await eraseSharedFiles(account);
    const requests = await gate.read((view) => {
      const count = forgetRequests(view, period, only);
      eraseSalt(view.files, PROJECTS);
      forgetSecrets(view.files);
      return count;
    });
    forgetMemories(account.files.folder, period, only);
    const steps = days ? countLeft(account, sessions, asked) : 0;
    return { ok: steps === 0, ...erased, requests, ...(days && steps > 0 && { kept: { steps, days } }) };
  });
}
