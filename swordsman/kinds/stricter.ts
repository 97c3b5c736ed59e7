// Tells a change that only tightens a policy from one that may loosen it. Under a system install only the first kind
// can be made without sudo, and so by any script of the person's. Whatever is in doubt therefore counts as loosening.
import { keepsAddedRules, keepsOverrides, keepsPermissions } from '../../guard/permissions/stricter.ts';
import type { GuardPolicy } from '../../guard/policy.ts';
import { sameJson } from '../../shared/json.ts';
import { differences, ownPolicy, type Policy } from '../keystore/policy.ts';

/** Whether a member's new value is at least as strict as its old one. It is asked only if the two differ. */
type Tightens<Value = never> = (before: Value, after: Value) => boolean;

const lowered: Tightens<number> = (before, after) => after < before;
const turnedOn: Tightens<boolean> = (_, after) => after;
const turnedOff: Tightens<boolean> = (_, after) => !after;
const shortened: Tightens<unknown[] | undefined> = (before = [], after = []) =>
  after.every((item) => before.some((other) => sameJson(item, other)));
const lengthened: Tightens<unknown[]> = (before, after) => shortened(after, before);
/** For a list in which no name at all means every name. */
const narrowed: Tightens<string[]> = (before, after) =>
  after.length > 0 && (before.length === 0 || shortened(before, after));
/** For a budget in which zero means no limit. */
const capped: Tightens<number> = (before, after) => after > 0 && (before === 0 || after < before);

/** `tool_schemas` has no rule, because a schema also tells the guard which arguments are paths and commands. */
const GUARD: { [Member in keyof GuardPolicy]?: Tightens<GuardPolicy[Member]> } = {
  mode: (_, after) => after === 'block',
  max_nesting_depth: lowered,
  max_argument_bytes: lowered,
  max_string_length: lowered,
  latency_budget_us: capped,
  cost_budget: capped,
  allowed_tools: narrowed,
  denied_tools: lengthened,
  require_caller_identity: turnedOn,
  require_request_hash: turnedOn,
  allowed_callers: narrowed,
  enable_semantic_analysis: turnedOn,
  enable_math_verification: turnedOn,
  allowed_hosts: shortened,
  command_rules: (before, after) =>
    keepsAddedRules(before?.add, after?.add) && keepsOverrides(before?.override, after?.override),
  call_rules: (before, after) => keepsOverrides(before?.override, after?.override),
  permissions: keepsPermissions,
  origins: (before, after) => shortened(before?.trusted, after?.trusted) && (!before?.strict || after?.strict === true),
  // A team's `ask` and `deny` hold whether or not its file is trusted, so ending the trust takes only allowances away.
  trusted_files: shortened,
};

/** `maxEvidencePerMinute` has no rule, because a lower rate also keeps outcomes and prompts out of the record. */
const RULES = new Map<string, Tightens>([
  ...Object.entries({
    requireConsent: lengthened,
    approvalMinutes: lowered,
    recordCalls: turnedOn,
    recordPrompts: turnedOn,
    signOnlyOwnBearer: turnedOn,
    signOnlyChainedEvolutions: turnedOn,
    refuseUnbakedSteps: turnedOn,
    allowKeyEdits: turnedOff,
    allowGenesisWithPrior: turnedOff,
    maxSignaturesPerMinute: lowered,
    maxCitationsPerMinute: lowered,
    maxReceiptsPerMinute: lowered,
    maxTrustPerMinute: lowered,
    maxIntersectionSet: lowered,
    maxExchangesPerCounterpart: lowered,
    trustedCounterparts: shortened,
    sealRecipients: shortened,
    predicatesAllowed: shortened,
  }),
  ...Object.entries(GUARD).map(([member, tightens]): [string, Tightens] => [`guard.${member}`, tightens]),
]);

/**
 * The members, such as `guard.mode`, in which `after` may be more lenient than `before`. Only the person's own settings
 * are compared, since a setting that an organisation overrides today may count again tomorrow.
 */
export const loosened = (before: Policy, after: Policy): string[] =>
  differences(ownPolicy(before), ownPolicy(after))
    .filter((change) => !RULES.get(change.member)?.(change.before as never, change.after as never))
    .map(({ member }) => member);
