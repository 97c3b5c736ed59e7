// Each change of the policy in force is an entry, made before anything is signed under the new policy.
// A person's first policy is no change. It is kept in the notes of the first entry that is made under it.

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
  /** By `sovereign policy`, by an edit of policy.json, or in the organisation's file. An edit's author and time are not known. */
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

/** The policy that an entry with the tag holds. */
const policyIn = ({ unseal }: View, { kind, sealed, notes }: Entry): Policy =>
  kind === POLICY ? unseal(sealed as Sealed<Policies>).after : unseal(notes?.policy as Sealed<Policy>);

/** For each policy that was found to be the one on record, how far the record then went. */
const confirmed = new WeakMap<Policy, string>();

/** What the ledger lacks of the policy in force: all of it, or the changes that lead to it, which may be none. */
export function unrecorded(view: View, kinds: PolicyKinds): 'first' | ChangeEntry[] {
  const { history, policy } = view;
  const mark = [POLICY, REPAIR].map((lane) => history.head(lane)?.seq).join();
  if (confirmed.get(policy) === mark) return [];
  const last = history.newest(POLICY);
  if (!last && !policy.organisation) return 'first';
  // A policy that an earlier release recorded gets the defaults of today's members, so that an upgrade is no edit.
  const recorded = last ? completePolicy(kinds, policyIn(view, last)) : ownPolicy(policy);
  // Both files may have changed, and each gets an entry of its own.
  const between = policyInForce(kinds, ownPolicy(recorded), policy.organisation);
  const changes = [policyChange('organisation', recorded, between), policyChange('edit', between, policy)].filter(
    (change) => change !== undefined,
  );
  if (changes.length === 0) confirmed.set(policy, mark);
  return changes;
}
