// policy.json: the owner's fixed rules. No caller can supply or change them. docs/security.md explains each.
import * as z from 'zod';
import { guardPolicySchema } from '../../guard/policy.ts';
import { CodedError } from '../../shared/errors.ts';
import { MAX_SET } from '../../shared/formats/meeting/statement.ts';
import { parseJson } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';

const POLICY_KIND = 'agentprivacy.swordsman-policy/1';

/** The kinds of entry that a tool can ask for. */
const CONSENT_KINDS = [
  'key',
  'receipt',
  'canon',
  'evidence',
  'address',
  'carrier',
  'psi',
  'vrc',
  'attestation',
] as const;

/** Zero forbids that kind of signature. */
const perMinute = (usual: number): z.ZodDefault<z.ZodInt> => z.int().nonnegative().default(usual);

// Strict, because a misspelt member would leave the owner believing in a rule that is not in force.
const policySchema = z.strictObject({
  kind: z.literal(POLICY_KIND).default(POLICY_KIND),
  note: z.string().optional(),
  signOnlyOwnBearer: z.boolean().default(true),
  signOnlyChainedEvolutions: z.boolean().default(true),
  refuseUnbakedSteps: z.boolean().default(true),
  allowKeyEdits: z.boolean().default(false),
  allowGenesisWithPrior: z.boolean().default(true),
  maxSignaturesPerMinute: perMinute(6),
  maxReceiptsPerMinute: perMinute(60),
  maxEvidencePerMinute: perMinute(6000),
  maxTrustPerMinute: perMinute(30),
  requireConsent: z.array(z.enum(CONSENT_KINDS)).default([]),
  approvalMinutes: z.int().min(1).max(1440).default(15),
  trustedCounterparts: z.array(z.string()).default([]),
  maxIntersectionSet: z.int().nonnegative().max(MAX_SET).default(256),
  maxExchangesPerCounterpart: z.int().nonnegative().default(3),
  sealRecipients: z.array(z.string()).default([]),
  predicatesAllowed: z.array(z.string()).default(['evolved_since']),
  guard: guardPolicySchema.prefault({}),
});

export type Policy = z.output<typeof policySchema>;

export function defaultPolicyText(): string {
  const note = 'Only you can change these rules, by editing this file. docs/security.md explains each.';
  return `${JSON.stringify(policySchema.parse({ note }), null, 2)}\n`;
}

function explain(issue: z.core.$ZodIssue): string {
  const name = (...more: string[]): string => quoted([...issue.path, ...more].join('.'));
  if (issue.code === 'unrecognized_keys') return `${name(issue.keys[0] ?? '')} is not a policy member`;
  return issue.path.length > 0 ? `${name()}: ${issue.message}` : 'it is not a JSON object';
}

export function parsePolicy(text: string | undefined, file: string): Policy {
  const refuse = (fault: string): CodedError => new CodedError('bad_policy', `${fault} Nothing is signed until then.`);
  if (text === undefined) throw refuse(`${file} is missing. Put it back, or write {} there for the defaults.`);
  let value: unknown;
  try {
    value = parseJson(text, file);
  } catch (error) {
    throw refuse((error as CodedError).message);
  }
  const { data, error } = policySchema.safeParse(value);
  if (error) throw refuse(`In ${file}, ${error.issues.slice(0, 3).map(explain).join('; ')}. Correct it.`);
  return data;
}
