// One choice among a caller's options, with a way out.
import { CodedError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import { type CalibratedAnswer, pickOf, probabilityFrom, statusOf } from './calibrate.ts';
import { trim } from './python.ts';
import { ESCAPE_LABEL, isEscapeWord } from './questions.ts';
import type { DecisionRequest } from './request.ts';

export interface Decision {
  context: string;
  decision_question: string;
  options: string[];
}

export function decisionFrom({ context, decision_question, options }: Decision): Decision {
  const kept = options.map(trim).filter(Boolean);
  if (kept.length === 0)
    throw new CodedError('bad_input', 'options must hold at least one that is not blank. Add one.');
  return { context: trim(context), decision_question: trim(decision_question), options: kept };
}

export function decisionRequest(state: Decision): DecisionRequest {
  const { decision_question: instructions, options } = state;
  const decision = { type: 'choice', instructions, options, closed_world: true, auto_inject_escape: true };
  return { state, questions: { decision } };
}

/** Whether a pick is neither an option nor a way of saying that none fits. */
export const isForeign = (pick: string, options: string[]): boolean => !options.includes(pick) && !isEscapeWord(pick);

export function readDecision(answer: CalibratedAnswer, { options }: Decision): JsonObject {
  const pick = pickOf(answer);
  const is_escape_selected = pick === ESCAPE_LABEL || (isEscapeWord(pick) && !options.includes(pick));
  const foreign = pick && isForeign(pick, options) ? ['unrecognized_selected_option'] : [];
  const reasons = [...answer.calibration.reasons, ...foreign];
  return {
    selected_option: is_escape_selected ? ESCAPE_LABEL : pick || null,
    confidence: probabilityFrom(answer.confidence) ?? 0,
    is_escape_selected,
    is_ambiguous: reasons.length > 0,
    status: statusOf(reasons.length > 0),
    calibration: { ...answer.calibration, reasons },
  };
}
