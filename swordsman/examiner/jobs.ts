// The jobs that handle an agent's text: parsing it, matching patterns and masking secrets. They run on threads that
// hold no key.
import { bringsIn } from '../../guard/brings-in.ts';
import { checksIn } from '../../guard/checks.ts';
import { type Effect, isOnFile } from '../../guard/effects.ts';
import { type Binding, bindIntent } from '../../guard/intent.ts';
import { type Judged, judgeCall } from '../../guard/judge.ts';
import { type Narrowest, narrowestPermission } from '../../guard/permissions/narrowest.ts';
import { type GuardPolicy, guardPolicySchema } from '../../guard/policy.ts';
import { reachOf } from '../../guard/reach.ts';
import { traitsOf } from '../../guard/read/tools/arguments.ts';
import { locate } from '../../guard/rules/calls.ts';
import { secretsInFiles } from '../../guard/secrets/files.ts';
import { maskWith } from '../../guard/secrets/mask.ts';
import { suspicionOf } from '../../guard/secrets/suspect.ts';
import type { Surroundings } from '../../guard/situation.ts';
import { testRunIn } from '../../guard/test-run.ts';
import type { Lookup, ToolCall } from '../../shared/call.ts';
import type { OutcomeDetails } from '../../shared/formats/account/details.ts';
import type { TestRun } from '../../shared/formats/account/last-test.ts';
import type { KnownSecret, KnownSecrets, SecretFile } from '../../shared/secrets/known.ts';
import type { Reach } from '../../shared/watch.ts';
import { type KeptCall, keptCall, keptPrompt, keptResult, type ShownCall, shownCall } from './keep.ts';
import { type PageDiff, pageDiff } from './page-diff.ts';
import {
  BEHIND,
  type Behind,
  learnPrompt,
  learnResult,
  type MemoryUpdate,
  type Reached,
  reachedBy,
  recall,
} from './recall.ts';

/** A judgement as it is sent to the main thread. The effects are left out, because they hold the agent's text. */
export type Examined = Omit<Judged, 'effects' | 'unseen' | 'trace'>;

/** `at` names the argument that does not fit the intent. */
export type BoundIntent = Binding & { at?: string | undefined };

const DEFAULT_POLICY = guardPolicySchema.parse({});

/**
 * The local files that a tool such as an editor changes. Shell commands are left out, because their changes cannot be
 * listed in full.
 */
function changedFiles({ tool, schema }: ToolCall, effects: Effect[]): string[] {
  // An MCP server's `path` argument may name a web page. The guard cautiously treats it as a file, but the record must
  // not claim that a file changed.
  const { server, files } = traitsOf(tool);
  if ((server || schema !== undefined) && !files) return [];
  const changes = effects
    .filter(isOnFile)
    .filter((effect) => effect.kind !== 'read' && !effect.script && !effect.target.remote);
  return changes.filter((effect) => !('orInside' in effect) || effect.orInside).map(({ target }) => target.path);
}

export const JOBS = {
  /** Judges a call for which an agent has asked for evidence. Nothing is looked up on the disk. */
  async evidence(
    call: ToolCall & { intent?: unknown },
    policy: GuardPolicy,
    around: Surroundings,
  ): Promise<Examined & { binding?: BoundIntent }> {
    const { effects: _effects, unseen: _unseen, ...examined } = await judgeCall(call, policy, around);
    if (call.intent === undefined) return examined;
    const binding = await bindIntent(call.intent, call.tool, call.arguments ?? {});
    return { ...examined, binding: { ...binding, at: locate([binding.reason?.field ?? '']) } };
  },

  /**
   * Judges a call that is about to run. If it names paths that the hook has not looked up, it returns those instead.
   */
  async call(
    call: ToolCall,
    policy: GuardPolicy,
    around: Surroundings,
    update: MemoryUpdate,
  ): Promise<
    | Behind
    | { unseen: Lookup }
    | (Examined & {
        reached: Reached | undefined;
        kept: KeptCall;
        shown: ShownCall | undefined;
        reach: Reach | undefined;
        test: TestRun | undefined;
      })
  > {
    const memory = recall(update);
    if (!memory) return BEHIND;
    const { effects, unseen, trace, ...examined } = await judgeCall(call, policy, { ...around, memory });
    if (unseen) return { unseen };
    const mask = maskWith(around.secrets?.values, effects);
    const [reach, checks] = [reachOf(call, effects), checksIn(call, effects, around, mask)];
    const kept = keptCall(call, changedFiles(call, effects), mask);
    const asked = { tool: call.tool, effects, isWhole: !kept.masked && !kept.cut };
    return {
      ...examined,
      reached: trace && reachedBy(trace, mask),
      kept: { ...kept, checks, bringsIn: bringsIn(effects) },
      shown:
        examined.decision === 'ask'
          ? { lines: shownCall(call, mask), always: narrowestPermission(asked, policy, around) }
          : undefined,
      reach: reach && checks ? { ...reach, isCheck: true } : reach,
      test: testRunIn(effects),
    };
  },

  /** Finds the narrowest permission that allows a recorded call, for `policy suggest`, if this policy asks about it. */
  async permission(
    call: ToolCall,
    policy: GuardPolicy,
    around: Surroundings,
    isWhole: boolean,
  ): Promise<{ unseen?: Lookup; narrowest?: Narrowest }> {
    const { effects, unseen, findings } = await judgeCall(call, policy, around);
    if (unseen) return { unseen };
    if (findings[0]?.action !== 'ask') return {};
    return { narrowest: narrowestPermission({ tool: call.tool, effects, isWhole }, policy, around) };
  },

  /** Masks the result of a call that has run. It describes the call too, since the guard may never have seen it. */
  async outcome(
    call: ToolCall,
    around: Surroundings,
    result: unknown,
  ): Promise<{ kept: KeptCall; result: OutcomeDetails['result'] }> {
    const { effects } = await judgeCall(call, DEFAULT_POLICY, around);
    const mask = maskWith(around.secrets?.values, effects);
    return { kept: keptCall(call, changedFiles(call, effects), mask), result: keptResult(result, mask) };
  },

  prompt: async (text: string, secrets?: KnownSecrets): Promise<ReturnType<typeof keptPrompt>> =>
    keptPrompt(text, maskWith(secrets?.values)),

  learnPrompt,
  learnResult,

  secrets: async (files: SecretFile[]): Promise<KnownSecret[]> => secretsInFiles(files),

  mask: async (texts: string[], known: KnownSecret[]): Promise<string[]> => texts.map(maskWith(known)),

  pageDiff: async (before: string, after: string, known: KnownSecret[]): Promise<PageDiff | undefined> =>
    pageDiff(before, after, maskWith(known)),

  async suspects(values: unknown[], known: KnownSecret[]): Promise<(string | undefined)[]> {
    const mask = maskWith(known);
    return values.map((value) => suspicionOf(value, mask));
  },
};

export type Jobs = typeof JOBS;

/** Runs the job that a message from the main thread names. */
export const doJob = ([name, ...args]: [keyof Jobs, ...unknown[]]): Promise<unknown> =>
  (JOBS[name] as (...given: unknown[]) => Promise<unknown>)(...args);
