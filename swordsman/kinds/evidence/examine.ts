// A call is examined before the lock is taken, so the examination assumes a policy, and assumes whether the caller has
// read a secret. Both assumptions are checked under the lock, and the call is examined again if either was wrong.
import { type GuardPolicy, policyHash } from '../../../guard/policy.ts';
import { CHAIN_WINDOW_MS } from '../../../guard/situation.ts';
import { Refusal } from '../../../shared/errors.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { isoToMs } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { type Asker, evidencePolicy, readTagOf } from './rules.ts';

/** This allows for two changes of policy, and for finding out once that the caller has read a secret. */
const ATTEMPTS = 4;

/** The policy that was in force at each gate's last signing. */
const lastPolicy = new WeakMap<object, GuardPolicy>();

const timeOf = ({ at }: Entry): number => Number(isoToMs(at));

/**
 * The latest time at which an entry can have been made. An entry with a future date was made while the clock was ahead.
 * It was made before the next entry whose date is not in the future, or before now if there is no such entry.
 */
function madeBy({ history, now }: View, entry: Entry): number {
  if (timeOf(entry) <= now) return timeOf(entry);
  for (const later of history.from(entry.seq + 1)) if (timeOf(later) <= now) return timeOf(later);
  return now;
}

function readSecretLately(view: View, asker: Asker): boolean {
  const read = view.history.newest(readTagOf(view, asker));
  // For the hook and the proxy, a read counts for the whole session, because the model still has the secret. An agent
  // that asks for evidence has no session, so its read counts for a fixed time.
  return read !== undefined && (asker.channel !== 'agent' || view.now - madeBy(view, read) <= CHAIN_WINDOW_MS);
}

/** The policy as it was at the last call. It may have changed since. */
export const latestPolicy = async (gate: SwordsmanContext['gate']): Promise<GuardPolicy> =>
  lastPolicy.get(gate) ?? gate.read((view) => evidencePolicy.of(view.policy).guard);

/** What to do with a call that has been examined: either sign something, or answer without signing. */
export type Plan<Result> = { sendsOut: boolean; sign(tx: Transaction): Result } | { answer: Result };

/**
 * Runs `examine`, and signs its plan under the lock. It starts again if `examine` assumed the wrong policy or history.
 */
export async function examineAndSign<Result>(
  { gate }: SwordsmanContext,
  asker: Asker,
  examine: (policy: GuardPolicy, hasReadSecret: boolean) => Promise<Plan<Result>>,
): Promise<Result> {
  let hasReadSecret = false;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const policy = await latestPolicy(gate);
    const plan = await examine(policy, hasReadSecret);
    if ('answer' in plan) return plan.answer;
    const signed = await gate.transact((tx) => {
      const { guard } = evidencePolicy.of(tx.policy);
      lastPolicy.set(gate, guard);
      const assumed = hasReadSecret;
      hasReadSecret ||= plan.sendsOut && readSecretLately(tx, asker);
      const holds = policyHash(guard) === policyHash(policy) && hasReadSecret === assumed;
      return holds ? { result: plan.sign(tx) } : undefined;
    });
    if (signed) return signed.result;
  }
  throw new Refusal('policy_changing', "The owner's policy kept changing while this call was checked. Try again.");
}
