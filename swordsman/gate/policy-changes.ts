// Records each change of the policy in force as a ledger entry, before anything is signed under the new policy. A
// person's first policy gets no entry of its own. It is kept in the notes of the first entry that is made under it.

import type { Entry } from '../../shared/formats/ledger/entry.ts';
import { POLICY_RECORD } from '../../shared/formats/ledger/owner-records.ts';
import {
  completePolicy,
  differences,
  ownPolicy,
  type Policy,
  type PolicyKinds,
  policyInForce,
} from '../keystore/policy.ts';
import { REPAIR } from '../ledger/chain.ts';
import { kind, type Sealed, sealedPart, type View } from './kind.ts';

/** The kind and lane of a change, and the tag of every entry that holds a policy. */
export const POLICY = 'policy';

export interface Policies {
  before: Policy;
  after: Policy;
}

/** The policies are sealed, because they name counterparts, projects and commands. */
export const policyKind = kind({ name: POLICY, lane: POLICY, sealed: sealedPart<Policies>() });

export interface PolicyChange {
  kind: typeof POLICY_RECORD;
  /**
   * Whether it was changed by `sovereign policy`, by editing policy.json, or in the organisation's file. The author and
   * time of an edit are not known.
   */
  how: 'command' | 'edit' | 'organisation';
  /** The names of the members that differ. */
  changed: string[];
}

interface ChangeEntry {
  record: PolicyChange;
  secret: Policies;
  tags: string[];
}

export function policyChange(how: PolicyChange['how'], before: Policy, after: Policy): ChangeEntry | undefined {
  const changed = differences(before, after).map(({ member }) => member);
  return changed.length > 0
    ? { record: { kind: POLICY_RECORD, how, changed }, secret: { before, after }, tags: [POLICY] }
    : undefined;
}

/** Decrypts the policy in an entry that has the `POLICY` tag. */
const policyIn = ({ unseal }: View, { kind, sealed, notes }: Entry): Policy =>
  kind === POLICY ? unseal(sealed as Sealed<Policies>).after : unseal(notes?.policy as Sealed<Policy>);

/** Caches the policies that were found to match the ledger, each with the state of the ledger at that check. */
const confirmed = new WeakMap<Policy, string>();

/** Returns `first` if the ledger has no policy yet, and otherwise the changes of policy that it has not recorded. */
export function unrecorded(view: View, kinds: PolicyKinds): 'first' | ChangeEntry[] {
  const { history, policy } = view;
  const mark = [POLICY, REPAIR].map((lane) => history.head(lane)?.seq).join();
  if (confirmed.get(policy) === mark) return [];
  const last = history.newest(POLICY);
  if (!last && !policy.organisation) return 'first';
  // Fill in defaults for members that an earlier release did not have, so that an upgrade does not look like an edit.
  const recorded = last ? completePolicy(kinds, policyIn(view, last)) : ownPolicy(policy);
  // Both files may have changed, and each gets an entry of its own.
  const between = policyInForce(kinds, ownPolicy(recorded), policy.organisation);
  const changes = [policyChange('organisation', recorded, between), policyChange('edit', between, policy)].filter(
    (change) => change !== undefined,
  );
  if (changes.length === 0) confirmed.set(policy, mark);
  return changes;
}
