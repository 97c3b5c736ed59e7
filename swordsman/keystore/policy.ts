// policy.json: the owner's fixed rules. No caller can supply or change them. docs/reference/policy.md explains each.
import * as z from 'zod';
import { CodedError } from '../../shared/errors.ts';
import { isObject, type JsonObject, objectIn, sameJson, without } from '../../shared/json.ts';
import { parsePolicyJson } from '../../shared/policy-json.ts';
import { quoted } from '../../shared/text.ts';
import { type KeystoreFiles, readText, remembering } from './keystore.ts';

const POLICY_KIND = 'agentprivacy.swordsman-policy/1';

/** The members of the policy that belong to no kind of record. Each kind reads its own through its `PolicySection`. */
export interface Policy {
  requireConsent: string[];
  approvalMinutes: number;
  /** The organisation's policy. This member and `overridden` are added on loading, and cannot be set in policy.json. */
  organisation?: object | undefined;
  /** The person's own values of the members that the organisation has changed. Null stands for no value. */
  overridden?: JsonObject | undefined;
}

/** Applies an organisation's policy on top of the person's own. The person cannot change it. */
export interface Overlay {
  /** Returns a function that reads the policy each time, and returns the same object while the text is unchanged. */
  reader(files: KeystoreFiles): () => object | undefined;
  apply(own: Policy, organisation: object | undefined): Policy;
}

/** Returns a copy of the policy with members such as `guard.mode` set. A null value removes the member. */
function withValues(policy: object, values: JsonObject): JsonObject {
  const put = (object: JsonObject, [name = '', ...rest]: string[], value: unknown): JsonObject => {
    if (rest.length > 0) return { ...object, [name]: put(objectIn(object[name]), rest, value) };
    return value === null ? without(object, name) : { ...object, [name]: value };
  };
  return Object.entries(values).reduce((all, [member, value]) => put(all, member.split('.'), value), { ...policy });
}

/** Sets these members for an organisation, in a way that `ownPolicy` can undo. */
export function withOverrides(own: Policy, organisation: object, values: JsonObject): Policy {
  const held = flat(own);
  const changed = Object.keys(values).filter((member) => !sameJson(held[member], values[member]));
  const overridden = Object.fromEntries(changed.map((member) => [member, held[member] ?? null]));
  return { ...own, ...withValues(own, values), organisation, overridden };
}

/** Undoes the organisation's overrides, and so returns the policy as the person's policy.json gives it. */
export function ownPolicy(policy: Policy): Policy {
  const { organisation, overridden = {}, ...rest } = policy;
  return organisation ? (withValues(rest, overridden) as unknown as Policy) : policy;
}

export interface PolicySection<Members = unknown> {
  members: z.ZodRawShape;
  /** Values that only a new keystore starts with. An existing keystore that lacks the member keeps the default. */
  forNewKeystores?: Partial<Members> | undefined;
  of(policy: Policy): Members;
}

/** Declares members of policy.json. They are in force once a registered kind names the section. */
export function policySection<Shape extends z.ZodRawShape>(
  members: Shape,
  forNewKeystores?: Partial<z.output<z.ZodObject<Shape>>>,
): PolicySection<z.output<z.ZodObject<Shape>>> {
  return { members, forNewKeystores, of: (policy) => policy as unknown as z.output<z.ZodObject<Shape>> };
}

/** A rate limit. Zero forbids that kind of signature. */
export const perMinute = (usual: number): z.ZodDefault<z.ZodInt> => z.int().nonnegative().default(usual);

/** A list in which each item must pass `fits`. A mistyped item is an error, since its rule would silently not apply. */
export function listOf(expected: string, fits: (item: string) => boolean): z.ZodArray<z.ZodString> {
  return z.array(z.string().refine(fits, { error: ({ input }) => `${quoted(String(input))} is not ${expected}` }));
}

export const listFrom = (names: readonly string[]): z.ZodArray<z.ZodString> =>
  listOf(`one of ${names.join(', ')}`, (name) => names.includes(name));

/** What the policy needs to know of the kinds of record. */
export type PolicyKinds = readonly { name: string; policy?: PolicySection; consent?: object; overlay?: Overlay }[];

const overlayOf = (kinds: PolicyKinds): Overlay | undefined => kinds.find(({ overlay }) => overlay)?.overlay;

/** Combines the person's own policy with the organisation's, and returns the policy in force. */
export const policyInForce = (kinds: PolicyKinds, own: Policy, organisation: object | undefined): Policy =>
  overlayOf(kinds)?.apply(own, organisation) ?? own;

function policySchema(kinds: PolicyKinds): z.ZodType<Policy> {
  const askable = new Set(kinds.filter(({ consent }) => consent).map(({ name }) => name));
  // Strict, because a misspelt member would leave the owner believing in a rule that is not in force.
  return z.strictObject({
    kind: z.literal(POLICY_KIND).default(POLICY_KIND),
    note: z.string().optional(),
    requireConsent: listFrom([...askable]).default([]),
    approvalMinutes: z.int().min(1).max(1440).default(15),
    ...Object.fromEntries(kinds.flatMap(({ policy }) => Object.entries(policy?.members ?? {}))),
  });
}

export function defaultPolicyText(kinds: PolicyKinds): string {
  const note =
    'Only you can change these rules: here, or with "sovereign policy". docs/reference/policy.md explains each.';
  const chosen = Object.assign({ note }, ...kinds.map(({ policy }) => policy?.forNewKeystores));
  return `${JSON.stringify(policySchema(kinds).parse(chosen), null, 2)}\n`;
}

function explain(issue: z.core.$ZodIssue): string {
  const name = (...more: string[]): string => quoted([...issue.path, ...more].join('.'));
  if (issue.code === 'unrecognized_keys') return `${name(issue.keys[0] ?? '')} is not a policy member`;
  return issue.path.length > 0 ? `${name()}: ${issue.message.replace(/\.$/, '')}` : 'it is not a JSON object';
}

/** Parses the text of a policy file. Throws `bad_policy` if it is invalid. */
export function parsePolicy(kinds: PolicyKinds, text: string, file: string): Policy {
  let value: unknown;
  try {
    value = parsePolicyJson(text, file);
  } catch (error) {
    throw new CodedError('bad_policy', (error as CodedError).message);
  }
  const { data, error } = policySchema(kinds).safeParse(value);
  if (!error) return data;
  throw new CodedError('bad_policy', `In ${file}, ${error.issues.slice(0, 3).map(explain).join('; ')}. Correct it.`);
}

/** Reads policy.json and the organisation's policy afresh at each call, and gives the policy in force. */
export function policyReader(files: KeystoreFiles, kinds: PolicyKinds): () => Policy {
  const { policy: file } = files;
  const refuse = (fault: string, code = 'bad_policy'): CodedError =>
    new CodedError(code, `${fault} Nothing is signed until then.`);
  const parse = remembering((text: string | undefined) => {
    if (text === undefined) throw refuse(`${file} is missing. Put it back, or write {} there for the defaults.`);
    try {
      return parsePolicy(kinds, text, file);
    } catch (error) {
      throw refuse((error as CodedError).message);
    }
  });
  const readOverlay = overlayOf(kinds)?.reader(files);
  function readOrganisation(): object | undefined {
    try {
      return readOverlay?.();
    } catch (error) {
      throw error instanceof CodedError ? refuse(error.message, error.code) : error;
    }
  }
  // An unchanged policy stays the same object, so that it is hashed and compared with the ledger only once.
  const under = remembering((organisation: object | undefined) =>
    remembering((own: Policy) => policyInForce(kinds, own, organisation)),
  );
  return () => under(readOrganisation())(parse(readText(file)));
}

/** Completes a policy from an earlier release with the defaults of the members that were added since. */
export const completePolicy = (kinds: PolicyKinds, earlier: Policy): Policy =>
  policyInForce(
    kinds,
    policySchema(kinds).safeParse(ownPolicy(earlier)).data ?? ownPolicy(earlier),
    earlier.organisation,
  );

export interface Difference {
  /** Such as `approvalMinutes` or `guard.mode`. */
  member: string;
  before: unknown;
  after: unknown;
}

/** Flattens the policy by one level only, because deeper names are text that the owner wrote. */
function flat(policy: Policy): JsonObject {
  return Object.fromEntries(
    Object.entries(policy).flatMap(([name, value]) =>
      isObject(value) ? Object.entries(value).map(([inner, held]) => [`${name}.${inner}`, held]) : [[name, value]],
    ),
  );
}

/** Changes to these are not reported. A note is not a rule, and the others only label or repeat other members. */
const NO_RULES = ['note', 'organisation.kind', 'guard.organisation', 'overridden.guard.organisation'];

/** The rules that differ. */
export function differences(before: Policy, after: Policy): Difference[] {
  const [old, now] = [flat(before), flat(after)];
  return Object.keys({ ...old, ...now })
    .filter((member) => !NO_RULES.includes(member) && !sameJson(old[member], now[member]))
    .map((member) => ({ member, before: old[member], after: now[member] }));
}
