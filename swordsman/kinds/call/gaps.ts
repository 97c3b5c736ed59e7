// If recording was off during part of a session, some of its calls are missing. A `gap` step records that fact, in a
// way that cannot be removed from the session's page.
import { listIn } from '../../../shared/json.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { POLICY } from '../../gate/policy-changes.ts';
import { appendGap, stepsOf } from './steps.ts';

const gapTag = (session: string): string => `gap/${session}`;
const unrecordedTag = (session: string): string => `unrecorded/${session}`;

const enterGap = (tx: Transaction, session: string): void => appendGap(tx, session, [gapTag(session)]);

/**
 * Call this for an event that is not recorded because recording is off. A session that already has steps gets a gap.
 * One that has none may never be recorded, so it gets no entry. Put the returned tags on the call's evidence instead,
 * so that the gap can be found if recording starts before the session ends.
 */
export function noteUnrecorded(tx: Transaction, session: string): string[] {
  const [last] = stepsOf(tx, session);
  if (!last) return tx.history.newest(unrecordedTag(session)) ? [] : [unrecordedTag(session)];
  if (last.step.type !== 'gap') enterGap(tx, session);
  return [];
}

/**
 * Whether `recordCalls` changed between two of the session's steps. This finds gaps that earlier releases did not note.
 */
function wasSwitchedDuring(view: View, session: string): boolean {
  const switches = [...view.history.tagged(POLICY)]
    .filter(({ kind, record }) => kind === POLICY && listIn(record.changed).includes('recordCalls'))
    .map(({ seq }) => seq);
  let last: number | undefined;
  for (const { entry, step } of stepsOf(view, session)) {
    if (step.type === 'seal' || step.type === 'forget') continue;
    last ??= entry.seq;
    if (switches.some((seq) => entry.seq < seq && seq < Number(last))) return true;
  }
  return false;
}

/** Whether a session went on while recording was off. */
export const hasGap = ({ history }: View, session: string): boolean =>
  Boolean(history.newest(gapTag(session)) ?? history.newest(unrecordedTag(session)));

/** Call this before sealing a session. It adds a `gap` step if the session has a gap that no step records yet. */
export function admitGaps(tx: Transaction, session: string): void {
  if (tx.history.newest(gapTag(session))) return;
  if (tx.history.newest(unrecordedTag(session)) || wasSwitchedDuring(tx, session)) enterGap(tx, session);
}
