// Erases details that are older than the organisation's policy allows.
import { DAYS_KEPT, LARGEST_STORE } from '../../../shared/watch.ts';
import type { Gate } from '../../gate/gate.ts';
import { trimStore } from '../../kinds/changes/limits.ts';
import { daysAgo, organisationIn } from '../../kinds/organisation.ts';
import { forgetMemories } from '../../origins/forget.ts';
import { type Erased, eraseSessions, forgetRequests, sessionsIn } from './forget.ts';
import { withAccount } from './read.ts';

/**
 * Returns undefined if the organisation sets no maximum age. Because this runs automatically, unlike `forget`, it keeps
 * what current work depends on: the secrets that the guard knows, and the files that a recent undo would restore.
 */
export async function expireDetails(gate: Gate): Promise<Erased | undefined> {
  const days = organisationIn(gate.keystore.policy())?.keep_details?.most_days;
  if (days === undefined) return undefined;
  const period = { until: await gate.read(({ now }) => daysAgo(now, days)) };
  return withAccount(gate, async (account) => {
    const erased = await eraseSessions(gate, account, sessionsIn(account, period), period, 'organisation');
    await gate.read((view) => forgetRequests(view, period));
    forgetMemories(account.files.folder, period, undefined);
    await trimStore(account, { bytes: LARGEST_STORE, days: Math.min(days, DAYS_KEPT) });
    return erased;
  });
}
