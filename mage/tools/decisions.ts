// JevGuard's tools for calibrated decisions.
import * as z from 'zod';
import {
  errorPayload,
  filledString,
  looseBoolean,
  looseNumber,
  upstreamArguments,
} from '../../shared/decisions/arguments.ts';
import { type CalibratedAnswer, calibrateAnswers } from '../../shared/decisions/calibrate.ts';
import { decisionFrom, decisionRequest, readDecision } from '../../shared/decisions/choose.ts';
import { estimateTokens, pruneSharing } from '../../shared/decisions/prune.ts';
import { type DecisionRequest, fingerprintRequest } from '../../shared/decisions/request.ts';
import type { CodedError } from '../../shared/errors.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { READ_ONLY, Reply, type Toolset, tool, verbatim } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';
import { evaluate } from './decisions-evaluate.ts';
import { echo, failed, MAY_ASK_UPSTREAM, withholds } from './decisions-replies.ts';

const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

const anyState = verbatim(['object', 'array', 'string'], 'The facts to judge').meta({ items: {} });
const isState = (value: unknown): boolean => typeof value === 'string' || isNested(value);
const STATE_FAULT = 'It must be an object, array or string';
const stateArgument = anyState.refine(isState, STATE_FAULT);

const questionsArgument = verbatim(
  ['object', 'array'],
  '{NAME: {type: noul (yes/no)|choice|score, instructions, criteria}}',
)
  .meta({ items: { type: 'object' } })
  .refine(isNested, 'It must be an object or array');

function answersArgument(description: string): z.ZodType<JsonObject> {
  return verbatim('object', description).refine(isObject, 'It must be an object') as z.ZodType<JsonObject>;
}

const requestArguments = z.object({
  model: z.string().max(200).optional(),
  auto_inject_escapes: looseBoolean.optional(),
  ignore_keys: z.array(z.string()).optional(),
});

function requestFrom(
  input: z.output<typeof requestArguments> & { state: unknown; questions?: unknown; collapse_whitespace?: boolean },
): DecisionRequest {
  return {
    state: input.state,
    questions: input.questions,
    model: input.model,
    autoInjectEscapes: input.auto_inject_escapes,
    ignoreKeys: input.ignore_keys,
    collapseWhitespace: input.collapse_whitespace,
  };
}

const onError = (error: CodedError, _: MageContext, given: JsonObject): Reply =>
  new Reply(errorPayload(error, given), { isError: true });

const evaluateQuestions = tool({
  name: 'jevguard_evaluate',
  description:
    'Answer questions about a state, and flag ambiguous answers. Calibrates your own answers if given; ' +
    'otherwise sends the state to TypeSafe, if the owner has logged in.',
  input: z.strictObject({
    state: stateArgument,
    questions: questionsArgument,
    answers: answersArgument('Your own, as for jevguard_calibrate').optional(),
    ...requestArguments.shape,
    ...upstreamArguments,
  }),
  annotations: MAY_ASK_UPSTREAM,
  async run(input, { envoy }: MageContext) {
    const { common, prepared } = await evaluate(requestFrom(input), { ...input, purpose: 'evaluation' }, envoy);
    return { ...common, calibrated_answers: common.answers, ...prepared };
  },
  onError,
});

const evaluateDecision = tool({
  name: 'jevguard_evaluate_decision',
  aliases: ['evaluate_decision'],
  description:
    'Pick one option, or UNRESOLVED_OR_OTHER, and flag an ambiguous pick. Calibrates your own answers if given; ' +
    'otherwise sends the arguments to TypeSafe, if the owner has logged in.',
  input: z.strictObject({
    context: filledString,
    decision_question: filledString,
    options: z.array(z.string()),
    answers: answersArgument('Your own: {decision: {type: "choice", choice, probabilities: {OPTION: 0-1}}}').optional(),
    ...upstreamArguments,
  }),
  annotations: MAY_ASK_UPSTREAM,
  async run(input, { envoy }: MageContext) {
    const decision = decisionFrom(input);
    const { common, calibrated } = await evaluate(decisionRequest(decision), { ...input, purpose: 'decision' }, envoy);
    return { ...common, ...readDecision(calibrated.answers.decision as CalibratedAnswer, decision), ...decision };
  },
  onError(error, _, given) {
    const { decision_question, options } = withholds(error) ? ({} as JsonObject) : given;
    return failed(error, given, {
      decision_question: echo(decision_question),
      options: Array.isArray(options) ? options.map(echo).filter(Boolean) : null,
    });
  },
});

const calibrate = tool({
  name: 'jevguard_calibrate',
  description: 'Flag answers whose probabilities are low, flat or inconsistent. Offline.',
  input: z.strictObject({
    answers: answersArgument(
      '{NAME: {type: "noul", noul: 0-1} | {type: "choice", choice, probabilities: {LABEL: 0-1}} | ' +
        '{type: "score", score, confidence}}',
    ),
    min_top_prob: looseNumber(0, 1).optional(),
    min_dispersion_gap: looseNumber(0, 1).optional(),
    noul_uncertainty_margin: looseNumber(0, 0.5).optional(),
  }),
  annotations: READ_ONLY,
  run(input) {
    const { answers, summary } = calibrateAnswers(input.answers, {
      minTopProb: input.min_top_prob,
      minDispersionGap: input.min_dispersion_gap,
      noulUncertaintyMargin: input.noul_uncertainty_margin,
    });
    return {
      success: true,
      status: summary.status,
      is_ambiguous: summary.has_ambiguity,
      calibrated_answers: answers,
      summary,
      answers,
      calibration_summary: summary,
    };
  },
  onError,
});

const prune = tool({
  name: 'jevguard_prune_state',
  description: "Drop a state's empty members and spare whitespace, and estimate its tokens. Offline.",
  input: z.strictObject({ state: stateArgument, prune_lists: looseBoolean.optional() }),
  annotations: READ_ONLY,
  run({ state, prune_lists }) {
    const pruned_state = pruneSharing(state, { pruneLists: prune_lists });
    return { success: true, pruned_state, estimated_tokens: estimateTokens(pruned_state) };
  },
  onError,
});

const fingerprint = tool({
  name: 'jevguard_cache_fingerprint',
  description: 'The SHA-256 that an evaluation is cached under. It ignores timestamps, nonces and trace ids. Offline.',
  input: z.strictObject({
    state: anyState.refine((value) => value === null || isState(value), STATE_FAULT),
    questions: questionsArgument.optional(),
    ...requestArguments.shape,
    collapse_whitespace: looseBoolean.optional(),
  }),
  annotations: READ_ONLY,
  run(input, { envoy }: MageContext) {
    return { success: true, ...fingerprintRequest(requestFrom(input), envoy.settings()?.endpoint) };
  },
  onError,
});

export const decisionsToolset = {
  name: 'decisions',
  purpose: 'Put questions about a state, and tell a confident answer from an ambiguous one.',
  tools: [evaluateQuestions, evaluateDecision, calibrate, prune, fingerprint],
} satisfies Toolset<MageContext>;
