// A session that went on while recording was off lacks calls. A `gap` step says so, and no holder of its page can remove that.
import { listIn } from '../../../shared/json.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { POLICY } from '../../gate/policy-changes.ts';
import { appendGap, stepsOf } from './steps.ts';

const gapTag = (session: string): string => `gap/${session}`;
const unrecordedTag = (session: string): string => `unrecorded/${session}`;

const enterGap = (tx: Transaction, session: string): void => appendGap(tx, session, [gapTag(session)]);

/**
 * Call this for an event that is not recorded because recording is off. A session that has no step yet may never have
 * one, so it gets no entry. Its evidence bears the tags that are returned, in case recording starts before it ends.
 */
export function noteUnrecorded(tx: Transaction, session: string): string[] {
  const [last] = stepsOf(tx, session);
  if (!last) return tx.history.newest(unrecordedTag(session)) ? [] : [unrecordedTag(session)];
  if (last.step.type !== 'gap') enterGap(tx, session);
  return [];
}

/** Earlier releases noted no gaps, but their ledgers do show each time that recording was switched. */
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

/** Before a session is sealed, enters a gap that no step tells of yet. */
export function admitGaps(tx: Transaction, session: string): void {
  if (tx.history.newest(gapTag(session))) return;
  if (tx.history.newest(unrecordedTag(session)) || wasSwitchedDuring(tx, session)) enterGap(tx, session);
}
