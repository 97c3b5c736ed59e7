// The owner's edits of policy.json. Each is checked before it is written, written whole, and entered in the ledger.

import type { Permission } from '../../guard/permissions/schema.ts';
import { refuseNeverMatching } from '../../guard/permissions/spelling.ts';
import { CodedError } from '../../shared/errors.ts';
import { needsSudo } from '../../shared/host/system.ts';
import { isObject, type JsonObject, objectIn, without } from '../../shared/json.ts';
import { parsePolicyJson } from '../../shared/policy-json.ts';
import { quoted } from '../../shared/text.ts';
import type { Gate } from '../gate/gate.ts';
import type { Sealed } from '../gate/kind.ts';
import { POLICY, type Policies, type PolicyChange, policyChange, policyKind } from '../gate/policy-changes.ts';
import { readText, writeUnderLock } from '../keystore/keystore.ts';
import { withLock } from '../keystore/lock.ts';
import {
  type Difference,
  differences,
  ownPolicy,
  type Policy,
  parsePolicy,
  policyInForce,
} from '../keystore/policy.ts';
import { evidencePolicy } from '../kinds/evidence/rules.ts';
import { KINDS } from '../kinds/registry.ts';
import { loosened } from '../kinds/stricter.ts';

export interface Edited {
  ok: true;
  changes: Difference[];
  /** The number of the ledger's entry. Null if no rule changed. */
  entry: number | null;
}

export const permissionsIn = (policy: Policy): Permission[] => evidencePolicy.of(policy).guard.permissions ?? [];

function isBroken({ keystore }: Gate): boolean {
  try {
    keystore.policy();
    return false;
  } catch (error) {
    // If the organisation's file is the broken one, no edit of the person's policy can fix it.
    if (error instanceof CodedError && error.code === 'bad_organisation_policy') throw error;
    return true;
  }
}

/** The gate through which a policy is changed. With `onlyStricter`, a change that could let more through needs sudo. */
export type PolicyGate = Gate & { onlyStricter?: boolean };

function refuseLooser(before: Policy, after: Policy): void {
  const members = loosened(before, after);
  if (members.length > 0) throw needsSudo(`The change of ${members.join(', ')} could make your policy less strict.`);
}

/** `rewrite` is called under the lock with the file's text, so that concurrent edits cannot overwrite each other. */
export async function rewritePolicy(gate: PolicyGate, rewrite: (text: string | undefined) => string): Promise<Edited> {
  const { folder, policy: file } = gate.keystore.files;

  function write(): void {
    const present = readText(file);
    const text = rewrite(present);
    const policy = parsePolicy(KINDS, text, 'the new policy');
    refuseNeverMatching(permissionsIn(policy), isBroken(gate) ? [] : permissionsIn(gate.keystore.policy()));
    if (gate.onlyStricter) refuseLooser(parsePolicy(KINDS, present ?? '', file), policy);
    writeUnderLock(file, text);
  }

  gate.checkReady();
  if (isBroken(gate)) {
    // A transaction cannot open while the policy is broken, so write first. The next transaction then records the edit.
    await withLock(folder, write);
    return gate.transactAsOwner(() => ({ ok: true, changes: [], entry: null }));
  }
  return gate.transactAsOwner((tx) => {
    write();
    // Use the organisation's policy from the start of the transaction, so that its changes are not put down to this
    // command.
    const after = policyInForce(KINDS, ownPolicy(gate.keystore.policy()), tx.policy.organisation);
    const change = policyChange('command', tx.policy, after);
    return {
      ok: true,
      changes: differences(tx.policy, after),
      entry: change ? tx.append(policyKind, change).seq : null,
    };
  });
}

export const asFile = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** `change` receives the policy as it is written, without defaults, so that omitted members stay omitted. */
export const editPolicy = (gate: PolicyGate, change: (written: JsonObject) => JsonObject): Promise<Edited> =>
  rewritePolicy(gate, (text = '{}') => {
    const written = parsePolicyJson(text, gate.keystore.files.policy);
    if (isObject(written)) return asFile(change(written));
    throw new CodedError('bad_policy', 'The policy is not a JSON object. Run "sovereign policy edit".');
  });

/** Splits a member's name at its dots, except within a rule's or tool's name, which may contain dots. */
function namesIn(member: string): string[] {
  const [, parents = member, last] = /^(.*?\.(?:override|tool_schemas))\.(.+)$/.exec(member) ?? [];
  return [...parents.split('.'), ...(last ? [last] : [])];
}

/** A copy with one member, such as `guard.mode`, set. Undefined takes the member out. */
export function withMember(written: JsonObject, member: string, value: unknown): JsonObject {
  function put(object: JsonObject, [name = '', ...rest]: string[]): JsonObject {
    if (value === undefined && !Object.hasOwn(object, name)) {
      throw new CodedError(
        'bad_input',
        `The file does not set ${quoted(member)}. "sovereign policy" shows what it sets.`,
      );
    }
    if (rest.length > 0) return { ...object, [name]: put(objectIn(object[name]), rest) };
    return value === undefined ? without(object, name) : { ...object, [name]: value };
  }
  return put(written, namesIn(member));
}

export interface PastChange {
  seq: number;
  at: string;
  how: PolicyChange['how'];
  changes: Difference[];
}

/**
 * Lists past changes, oldest first. If the file was edited by hand since the last entry, that edit is entered first.
 */
export const pastChanges = (gate: Gate): Promise<PastChange[]> =>
  gate.transactAsOwner((tx) =>
    [...tx.history.tagged(POLICY)]
      .filter(({ kind }) => kind === POLICY)
      .map(({ seq, at, record, sealed }) => {
        const { before, after } = tx.unseal(sealed as Sealed<Policies>);
        return { seq, at, how: record.how as PolicyChange['how'], changes: differences(before, after) };
      })
      .reverse(),
  );
