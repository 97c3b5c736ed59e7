// The seven dimensions of a tool call. All the slow work is here, and none of it needs the clock or the ledger.

import { digest } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import type { Effect, Finding } from '../../shared/formats/evidence/conclusion.ts';
import { canonical, type JsonObject } from '../../shared/json.ts';
import { textToBytes } from '../../shared/text.ts';
import { fitsGlob, followLinks, normalisePath } from '../paths.ts';
import { type PolicyInForce, policyFor } from '../permissions/in-force.ts';
import { underToolPermits } from '../permissions/match.ts';
import type { GuardPolicy } from '../policy.ts';
import type { CallPlace } from './places.ts';
import { type ArgumentText, type Reading, readCall, traitsOf } from './reading.ts';
import { finding, locate } from './rules.ts';
import { checkSecurity } from './security.ts';

export interface ToolCall {
  tool: string;
  arguments?: unknown;
  caller?: { agent_id?: string | undefined } | undefined;
  metadata?: JsonObject | undefined;
  request_hash?: string | undefined;
  /** The tool's own input schema. */
  schema?: unknown;
  /** What the tool's server says of it. It can add a finding, and never removes one. */
  annotations?: unknown;
  /** The text of the project's policy file. */
  team_policy?: string | undefined;
}

export interface Examination {
  tool: string;
  caller: string;
  paramsHash: string;
  findings: Finding[];
  effects: Effect[];
  /** The policy's `call_rules`, as the project's permissions have changed them. */
  callRules?: GuardPolicy['call_rules'];
}

const isFileContent = ({ role }: ArgumentText): boolean => role === 'content' || role === 'patch';
const bytesOf = (json: string): number => textToBytes(json).length;

function fitsLimit(json: string, { pieces }: Reading, { max_argument_bytes: limit }: GuardPolicy): boolean {
  // No UTF-16 unit takes more than three bytes.
  if (json.length * 3 <= limit) return true;
  const exempt = pieces.filter(isFileContent).reduce((sum, { text }) => sum + bytesOf(JSON.stringify(text)) - 2, 0);
  return bytesOf(json) - exempt <= limit;
}

function* checkTool(tool: string, args: unknown, policy: GuardPolicy): Generator<Finding> {
  const { allowed_tools: allowed, denied_tools: denied } = policy;
  if (!/^\w[\w.:/-]*$/.test(tool)) yield finding('structure.tool-name');
  if (typeof args !== 'object') yield finding('structure.arguments');
  const fits = (pattern: string): boolean => fitsGlob(pattern, tool);
  if (denied.some(fits) || (allowed.length > 0 && !allowed.some(fits))) yield finding('structure.tool-denied');
}

function* checkEnvelope(call: ToolCall, json: string, policy: GuardPolicy): Generator<Finding> {
  const { tool, caller, metadata = {} } = call;
  const { allowed_callers: callers } = policy;
  const id = caller?.agent_id ?? '';
  if (policy.require_caller_identity && !id.trim()) yield finding('identity.missing');
  else if (callers.length > 0 && !callers.includes(id)) yield finding('identity.not-allowed');

  const claimed = call.request_hash ?? metadata.request_hash;
  if (claimed == null) {
    if (policy.require_request_hash) yield finding('integrity.missing');
  } else if (claimed !== digest(`{"arguments":${json},"tool":${JSON.stringify(tool)}}`)) {
    yield finding('integrity.mismatch');
  }
  // Only the proxy holds the pins. Its word can add a finding, and so needs no proof.
  if (metadata.pin === 'changed' || metadata.pin === 'unlisted') yield finding(`integrity.tool-${metadata.pin}`);

  const exceeds = (value: unknown, budget: number): boolean =>
    budget > 0 && value != null && !(['number', 'string'].includes(typeof value) && Number(value) <= budget);
  if (exceeds(metadata.execution_time_us, policy.latency_budget_us)) yield finding('latency.over-budget');
  if (exceeds(metadata.cost, policy.cost_budget)) yield finding('cost.over-budget');
}

async function checkSchemas(
  call: ToolCall,
  owners: unknown,
  reading: Reading,
  policy: GuardPolicy,
): Promise<Finding[]> {
  if (owners === undefined && call.schema === undefined) return [];
  const { checkSchema } = await import('./schema.ts');
  const args = call.arguments ?? {};
  const own = call.schema === undefined ? [] : await checkSchema(call.schema, args, 'tool');
  if (owners === undefined) return own;
  const long = reading.pieces.find((piece) => piece.text.length > policy.max_string_length && !isFileContent(piece));
  const tooLong = long ? [finding('schema.long-string', locate(long.trail))] : [];
  return [...(await checkSchema(owners, args, 'owner')), ...tooLong, ...own];
}

async function checkArguments(
  call: ToolCall,
  json: string,
  policy: PolicyInForce,
  around: CallPlace,
): Promise<Pick<Examination, 'findings' | 'effects'>> {
  const args = call.arguments ?? {};
  const owners = Object.hasOwn(policy.tool_schemas, call.tool) ? policy.tool_schemas[call.tool] : undefined;
  const named = traitsOf(call.tool);
  // A tool that brings a schema is some server's, even if it has the name of one of the agent's own.
  const traits = { ...named, internal: named.internal && call.schema === undefined };
  // Each value takes a byte at least, so counting them stops a long walk early.
  const readWith = (schema: unknown): Reading | undefined => readCall(traits, args, schema, policy.max_argument_bytes);
  const reading = readWith(owners);
  if (!reading || !fitsLimit(json, reading, policy)) return { findings: [finding('structure.too-large')], effects: [] };

  const tooDeep = reading.depth > policy.max_nesting_depth ? [finding('structure.too-deep')] : [];
  const checks = [await checkSecurity(call, reading, policy, around)];
  // The tool's own schema gets a second reading, so that it can add findings and never remove one.
  const second = call.schema === undefined ? undefined : readWith(call.schema);
  if (second?.pieces.some(({ role }, index) => role !== reading.pieces[index]?.role)) {
    checks.push(await checkSecurity(call, second, policy, around));
  }
  return {
    findings: [
      tooDeep,
      await checkSchemas(call, owners, reading, policy),
      ...checks.map(({ findings }) => findings),
    ].flat(),
    effects: [...new Set(checks.flatMap(({ effects }) => [...effects]))].sort(),
  };
}

async function checkInProject(
  call: ToolCall,
  json: string,
  owners: GuardPolicy,
  around: CallPlace,
): Promise<Pick<Examination, 'findings' | 'effects' | 'callRules'>> {
  const policy = policyFor(owners, around, call.team_policy);
  const { findings, effects } = await checkArguments(call, json, policy, around);
  return { findings: underToolPermits(policy.permits, call.tool, findings), effects, callRules: policy.call_rules };
}

function faultFinding(error: unknown): Finding {
  if (!(error instanceof CodedError && error.code === 'bad_team_policy')) return finding('guard.fault');
  const unusable = finding('team.unusable');
  return { ...unusable, reason: `${unusable.reason} ${error.message}` };
}

/** A fault of the guard's own is a finding like any other, so it denies. */
export async function examineCall(call: ToolCall, policy: GuardPolicy, given: CallPlace): Promise<Examination> {
  const { tool } = call;
  const args = call.arguments ?? {};
  const json = canonical(args);
  const plain = (path: string): string => normalisePath(path, given);
  const links = new Map([...(given.links ?? [])].map(([link, real]) => [plain(link), plain(real)]));
  // A private folder that lies behind a link is private under both of its names.
  const folders = given.privateFolders.map(plain).flatMap((folder) => [folder, followLinks(folder, links)]);
  const around = { ...given, links, privateFolders: [...new Set(folders)] };
  const { findings, ...rest } = await checkInProject(call, json, policy, around).catch((error) => ({
    findings: [faultFinding(error)],
    effects: [],
  }));
  return {
    tool,
    caller: call.caller?.agent_id || 'unknown',
    paramsHash: digest(json),
    findings: [...checkTool(tool, args, policy), ...findings, ...checkEnvelope(call, json, policy)],
    ...rest,
  };
}
