// A call is examined before the lock is taken, and so on assumptions. They are checked under the lock.
import { type GuardPolicy, policyHash } from '../../../guard/policy.ts';
import { CHAIN_WINDOW_MS } from '../../../guard/situation.ts';
import { Refusal } from '../../../shared/errors.ts';
import type { Entry } from '../../../shared/formats/ledger/entry.ts';
import { isoToMs } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { type Asker, evidencePolicy, readTagOf } from './rules.ts';

/** The policy may change twice, and the ledger may show a read that was not assumed. */
const ATTEMPTS = 4;

/** The policy that each gate last showed. */
const lastPolicy = new WeakMap<object, GuardPolicy>();

const timeOf = ({ at }: Entry): number => Number(isoToMs(at));

/**
 * An entry dated in the future was made while the clock was ahead. It is no younger than the first later entry with a
 * date that has come, and if there is none yet, the call that is being judged will be that entry.
 */
function madeBy({ history, now }: View, entry: Entry): number {
  if (timeOf(entry) <= now) return timeOf(entry);
  for (const later of history.from(entry.seq + 1)) if (timeOf(later) <= now) return timeOf(later);
  return now;
}

function readSecretLately(view: View, asker: Asker): boolean {
  const read = view.history.newest(readTagOf(view, asker));
  // The hook and the proxy have sessions, and a model does not forget. An agent that asks for evidence has only the clock.
  return read !== undefined && (asker.channel !== 'agent' || view.now - madeBy(view, read) <= CHAIN_WINDOW_MS);
}

/** The policy as it was at the last call. It may have changed since. */
export const latestPolicy = async (gate: SwordsmanContext['gate']): Promise<GuardPolicy> =>
  lastPolicy.get(gate) ?? gate.read((view) => evidencePolicy.of(view.policy).guard);

/** What is to be done with a call that has been examined: sign something, or else answer without signing. */
export type Plan<Result> = { sendsOut: boolean; sign(tx: Transaction): Result } | { answer: Result };

/** Signs under the lock, once `examine` has worked from the policy and the history that hold there. */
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
