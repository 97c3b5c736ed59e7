// The `guard` member of the owner's policy. docs/reference/policy.md explains each setting.

import * as z from 'zod';
import { DECISIONS } from '../shared/call.ts';
import { digestOf } from '../shared/crypto.ts';
import { isObject } from '../shared/json.ts';
import { originSettings } from './origins/settings.ts';
import { ownerRulesSchema } from './permissions/owner-rules.ts';
import { hostPattern, organisationRules, ownerPermissions } from './permissions/schema.ts';
import { trustedFiles } from './permissions/team.ts';
import { RELAXABLE_RULES } from './rules/calls.ts';

const names = z.array(z.string()).default([]);
const count = (usual: number): z.ZodDefault<z.ZodInt> => z.int().positive().default(usual);
const budget = (usual: number): z.ZodDefault<z.ZodNumber> => z.number().nonnegative().default(usual);

// The members with defaults are CCS's fourteen, so that the default policy has the same hash there and here.
export const guardPolicySchema = z.strictObject({
  mode: z.enum(['block', 'audit']).default('block'),
  max_nesting_depth: count(8),
  max_argument_bytes: count(65_536),
  max_string_length: count(16_384),
  latency_budget_us: budget(5_000_000),
  cost_budget: budget(0.05),
  allowed_tools: names,
  denied_tools: names,
  tool_schemas: z.record(z.string(), z.custom<object>(isObject, 'Give a JSON Schema object.')).default({}),
  require_caller_identity: z.boolean().default(true),
  require_request_hash: z.boolean().default(false),
  allowed_callers: names,
  enable_semantic_analysis: z.boolean().default(true),
  enable_math_verification: z.boolean().default(true),
  allowed_hosts: z.array(hostPattern).optional(),
  command_rules: ownerRulesSchema.optional(),
  call_rules: z.strictObject({ override: z.partialRecord(z.enum(RELAXABLE_RULES), z.enum(DECISIONS)) }).optional(),
  permissions: ownerPermissions.optional(),
  origins: originSettings.optional(),
  trusted_files: trustedFiles.optional(),
  /** The Swordsman adds this from the organisation's file. */
  organisation: organisationRules.optional(),
});

export type GuardPolicy = z.output<typeof guardPolicySchema>;

const hashes = new WeakMap<GuardPolicy, string>();

export function policyHash(policy: GuardPolicy): string {
  const hash = hashes.get(policy) ?? digestOf(policy);
  hashes.set(policy, hash);
  return hash;
}
