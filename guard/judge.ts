// Judges one call: check its size, read it into effects, and decide. Nothing here needs the clock, the disk or the ledger.
import { type Judgement, type Lookup, MAX_PATHS, type ToolCall } from '../shared/call.ts';
import { digest } from '../shared/crypto.ts';
import { CodedError } from '../shared/errors.ts';
import { canonical } from '../shared/json.ts';
import { textToBytes } from '../shared/text.ts';
import { decide, matchesIn } from './decide/decide.ts';
import { LOSS_RULES, unseenLosses } from './decide/losses.ts';
import { type Danger, type Effect, readsSecret, sendsOut } from './effects.ts';
import { isExactNumber } from './intent.ts';
import { filesToSearch } from './origins/leaks.ts';
import { type Trace, traceCall } from './origins/trace.ts';
import { fitsGlob } from './paths.ts';
import { usesUnlistedServer } from './permissions/servers.ts';
import type { GuardPolicy } from './policy.ts';
import { type CallEffects, readCall } from './read/call.ts';
import { type Arguments, type ArgumentText, readArguments, traitsOf } from './read/tools/arguments.ts';
import { locate } from './rules/calls.ts';
import { type Situation, type Surroundings, situationOf } from './situation.ts';

export interface Judged extends Judgement, Omit<CallEffects, 'paths'> {
  paramsHash: string;
  readsSecret: boolean;
  sendsOut: boolean;
  /** Set if the call was compared with a session's memory. */
  trace?: Trace | undefined;
  /** What the caller has not looked up yet. The judgement assumes the worst about those things. */
  unseen: Lookup | undefined;
}

const danger = (rule: Danger['rule'], at?: string): Effect => ({ kind: 'danger', rule, at });

const isFileContent = ({ role }: ArgumentText): boolean => role === 'content' || role === 'patch';
const bytesOf = (json: string): number => textToBytes(json).length;

function fitsLimit(json: string, { pieces }: Arguments, { max_argument_bytes: limit }: GuardPolicy): boolean {
  // No UTF-16 unit takes more than three bytes.
  if (json.length * 3 <= limit) return true;
  const exempt = pieces.filter(isFileContent).reduce((sum, { text }) => sum + bytesOf(JSON.stringify(text)) - 2, 0);
  return bytesOf(json) - exempt <= limit;
}

/** Checks the call's form, its caller and its budget. These checks do not depend on what the call would do. */
function* checkEnvelope(
  call: ToolCall,
  json: string,
  policy: GuardPolicy,
  { server }: Situation,
): Generator<Danger['rule']> {
  const { tool, caller, metadata = {} } = call;
  const { allowed_callers: callers, allowed_tools: allowed, denied_tools: denied } = policy;
  const fits = (pattern: string): boolean => fitsGlob(pattern, tool);
  if (!/^\w[\w.:/-]*$/.test(tool)) yield 'structure.tool-name';
  if (typeof (call.arguments ?? {}) !== 'object') yield 'structure.arguments';
  if (denied.some(fits) || (allowed.length > 0 && !allowed.some(fits))) yield 'structure.tool-denied';
  const servers = policy.organisation?.mcp_servers;
  if (servers && usesUnlistedServer(call, servers, server)) yield 'organisation.server';

  const id = caller?.agent_id ?? '';
  if (policy.require_caller_identity && !id.trim()) yield 'identity.missing';
  else if (callers.length > 0 && !callers.includes(id)) yield 'identity.not-allowed';

  const claimed = call.request_hash ?? metadata.request_hash;
  if (claimed == null) {
    if (policy.require_request_hash) yield 'integrity.missing';
  } else if (claimed !== digest(`{"arguments":${json},"tool":${JSON.stringify(tool)}}`)) yield 'integrity.mismatch';
  // Only the proxy knows whether a tool's definition changed. Its claim can only add a finding, so it needs no proof.
  if (metadata.pin === 'changed' || metadata.pin === 'unlisted') yield `integrity.tool-${metadata.pin}`;

  const exceeds = (value: unknown, budget: number): boolean =>
    budget > 0 && value != null && !(['number', 'string'].includes(typeof value) && Number(value) <= budget);
  if (exceeds(metadata.execution_time_us, policy.latency_budget_us)) yield 'latency.over-budget';
  if (exceeds(metadata.cost, policy.cost_budget)) yield 'cost.over-budget';
}

/** What is wrong with the arguments' depth, numbers and shape. `owners` is the owner's schema for this tool. */
async function checkArguments(
  call: ToolCall,
  given: Arguments,
  owners: unknown,
  policy: GuardPolicy,
): Promise<Effect[]> {
  const inexact = policy.enable_math_verification && given.numbers.find(({ value }) => !isExactNumber(value));
  const long =
    owners !== undefined &&
    given.pieces.find((piece) => piece.text.length > policy.max_string_length && !isFileContent(piece));
  const misfits = async (schema: unknown, whose: 'owner' | 'tool'): Promise<Effect[]> =>
    schema === undefined ? [] : (await import('./schema.ts')).checkSchema(schema, call.arguments ?? {}, whose);
  return [
    ...(given.depth > policy.max_nesting_depth ? [danger('structure.too-deep')] : []),
    ...(await misfits(owners, 'owner')),
    ...(long ? [danger('schema.long-string', locate(long.trail))] : []),
    ...(await misfits(call.schema, 'tool')),
    ...(inexact ? [danger('number.inexact', locate(inexact.trail))] : []),
  ];
}

const only = (effect: Effect): CallEffects => ({ effects: [effect], paths: new Set(), hasOwnExitCode: false });

async function effectsOf(
  call: ToolCall,
  json: string,
  policy: GuardPolicy,
  situation: Situation,
): Promise<CallEffects> {
  const owners = Object.hasOwn(policy.tool_schemas, call.tool) ? policy.tool_schemas[call.tool] : undefined;
  const named = traitsOf(call.tool);
  // A tool that brings a schema is some server's, even if it has the name of one of the agent's own.
  const traits = call.schema === undefined ? named : { ...named, internal: false, server: true };
  // Each value takes a byte at least, so counting them stops a long walk early.
  const withSchema = (schema: unknown): Arguments | undefined =>
    readArguments(traits, call.arguments ?? {}, schema, policy.max_argument_bytes);
  const given = withSchema(owners);
  if (!given || !fitsLimit(json, given, policy)) return only(danger('structure.too-large'));
  // The tool's own schema gets a reading of its own, so that it can add findings and never remove one.
  const second = call.schema === undefined ? undefined : withSchema(call.schema);
  const differs = second?.pieces.some(({ role }, index) => role !== given.pieces[index]?.role);
  const read = readCall(call, second && differs ? [given, second] : [given], situation);
  return { ...read, effects: [...(await checkArguments(call, given, owners, policy)), ...read.effects] };
}

function unseenIn({ effects, paths }: CallEffects, situation: Situation): Lookup | undefined {
  const { found, branches, sessionDir, privateFolders } = situation;
  const isUnseen = (path: string): boolean => path.length <= 4096 && !found.has(path);
  const moved = effects.flatMap((effect) =>
    'stake' in effect && effect.stake && 'branch' in effect.stake ? effect.stake.branch : [],
  );
  const unseen = {
    paths: [...paths].slice(0, MAX_PATHS).filter(isUnseen),
    projects: sessionDir && isUnseen(sessionDir) ? [sessionDir] : [],
    branches: [...new Set(moved)].filter((branch) => !Object.hasOwn(branches, branch)),
    contents: filesToSearch(effects, situation),
  };
  if (Object.values(unseen).every((list) => list.length === 0)) return undefined;
  // A path may reach a private folder by the name that the folder's own link leads to.
  return { ...unseen, paths: [...unseen.paths, ...privateFolders.filter(isUnseen)] };
}

/** Looking at what a call would destroy takes time, so it is asked for only once that is why the call would be stopped. */
function unseenLossesIn(
  effects: Effect[],
  { findings }: Judgement,
  policy: GuardPolicy,
  situation: Situation,
): Lookup | undefined {
  const matters =
    situation.losses && findings[0]?.action === 'ask' && findings.some(({ rule }) => LOSS_RULES.has(rule));
  const losses = matters ? unseenLosses(matchesIn(effects, policy, situation), effects, situation) : [];
  return losses.length > 0 ? { paths: [], projects: [], branches: [], losses } : undefined;
}

/** Never throws. A fault of the guard's own, or of a project's policy file, is a danger like any other, and so denies. */
export async function judgeCall(call: ToolCall, policy: GuardPolicy, around: Surroundings): Promise<Judged> {
  const json = canonical(call.arguments ?? {});
  const situation = situationOf(around);
  const envelope = [...checkEnvelope(call, json, policy, situation)].map((rule) => danger(rule));
  function judged(read: CallEffects, known: Situation): Judged {
    const { effects, trace } = traceCall(call, [...envelope, ...read.effects], policy.origins ?? {}, known);
    const { hasOwnExitCode } = read;
    const judgement = decide(effects, policy, known);
    return {
      ...judgement,
      effects,
      trace,
      hasOwnExitCode,
      paramsHash: digest(json),
      readsSecret: effects.some(readsSecret),
      sendsOut: effects.some(sendsOut),
      unseen: unseenIn(read, known) ?? unseenLossesIn(effects, judgement, policy, known),
    };
  }
  try {
    return judged(await effectsOf(call, json, policy, situation), situation);
  } catch (error) {
    const isTeams = error instanceof CodedError && error.code === 'bad_team_policy';
    const fault: Effect = isTeams
      ? { kind: 'danger', rule: 'team.unusable', detail: error.message }
      : danger('guard.fault');
    return judged(only(fault), { ...situation, projects: [], memory: undefined });
  }
}
