// Erases details. The ledger keeps every commitment, so it verifies as before, and gains an entry that says what went.
import { erases, type ForgetDetails } from '../../../shared/formats/account/details.ts';
import type { EnteredStep } from '../../../shared/formats/account/step.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Transaction } from '../../gate/kind.ts';
import { appendStep, stepsOf } from '../../kinds/call/steps.ts';
import { eraseAllBut, type Place, readDetails, storedSessions, writtenAt } from '../../kinds/call/store.ts';
import { inPeriod, type Period } from './filter.ts';
import { type Account, stepsBackwards } from './read.ts';

export interface Forgotten {
  ok: true;
  calls: number;
  prompts: number;
  sessions: number;
  /** The entries that record it: one for each session. */
  entries: number[];
}

const isErasable = ({ type }: EnteredStep): boolean => type === 'call' || type === 'prompt';

/** The sessions that `forget` must visit. */
export function sessionsIn(account: Account, period: Period): string[] {
  // A crash can leave details that no entry speaks of.
  const found = new Set(
    storedSessions(account.files).filter((name) => inPeriod(writtenAt(account.files, name), period)),
  );
  for (const { entry, step } of stepsBackwards(account)) {
    if (isErasable(step) && inPeriod(entry.at, period)) found.add(step.session);
  }
  return [...found];
}

/** The runs of calls and prompts that fall in the period. There are several only if the clock once stepped back. */
function runsIn(steps: { at: string; step: EnteredStep }[], period: Period): ForgetDetails['erased'] {
  const runs: ForgetDetails['erased'] = [];
  let run: [number, number] | undefined;
  for (const { at, step } of steps.filter(({ step }) => isErasable(step))) {
    if (!inPeriod(at, period)) run = undefined;
    else if (run) run[1] = step.n;
    else {
      run = [step.n, step.n];
      runs.push(run);
    }
  }
  return runs;
}

function forgetIn(tx: Transaction, session: string, period: Period, total: Forgotten): void {
  const steps = Array.from(stepsOf(tx, session), ({ entry, step }) => ({ at: entry.at, step })).reverse();
  const erased = runsIn(steps, period);
  const goes = (step: EnteredStep): boolean =>
    (isErasable(step) || step.type === 'outcome') && erases({ erased }, step);
  const all = steps.map(({ step }) => step);
  const going = all.filter((step) => goes(step) && readDetails(tx.files, tx.dataKey(), step).fault !== 'missing');
  const kept = all.filter((step) => !goes(step));
  // The entry comes first, so that no crash leaves details gone and the ledger silent.
  if (going.length > 0) {
    kept.push(appendStep(tx, { session, type: 'forget', details: { erased } }));
    total.entries.push(tx.history.size());
    total.sessions++;
    total.calls += going.filter(({ type }) => type === 'call').length;
    total.prompts += going.filter(({ type }) => type === 'prompt').length;
  }
  eraseAllBut(
    tx.files,
    session,
    kept.flatMap(({ place }): Place[] => (place ? [place] : [])),
  );
}

/** Running it again finishes whatever a crash cut short. */
export async function forget(gate: Gate, sessions: string[], period: Period): Promise<Forgotten> {
  const total: Forgotten = { ok: true, calls: 0, prompts: 0, sessions: 0, entries: [] };
  // The lock is taken for each session, so that a long period keeps no agent waiting.
  for (const session of sessions) await gate.transactAsOwner((tx) => forgetIn(tx, session, period, total));
  return total;
}
