// Says whether answers are clear enough to act on. It reads their probabilities, and cannot tell if they are true.
import { isObject, type JsonObject } from '../json.ts';
import { byCodePoint, folded, pythonString, trim } from './python.ts';
import type { Questions } from './questions.ts';

export interface CalibrateOptions {
  /** Default: 0.4. */
  minTopProb?: number;
  /** Default: 0.15. */
  minDispersionGap?: number;
  /** Default: 0.12. */
  noulUncertaintyMargin?: number;
  /** What was asked. With it, a missing answer or one of another type is ambiguous too. */
  questions?: Questions;
}

type Thresholds = Required<Omit<CalibrateOptions, 'questions'>>;
type Status = 'AMBIGUOUS_STATE' | 'CONFIDENT';
type Calibration = JsonObject & { reasons: string[] };

export type CalibratedAnswer = JsonObject & { calibration: Calibration; is_ambiguous: boolean; status: Status };

export interface Calibrated {
  answers: Record<string, CalibratedAnswer>;
  summary: {
    verdict: Status;
    status: Status;
    has_ambiguity: boolean;
    ambiguous_count: number;
    ambiguous_questions: string[];
    total_evaluated: number;
    reasons: string[];
  };
}

const SUM_TOLERANCE = 0.05;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export const statusOf = (isAmbiguous: boolean): Status => (isAmbiguous ? 'AMBIGUOUS_STATE' : 'CONFIDENT');

/** A number, a boolean or a decimal string as a number. */
export function numberFrom(value: unknown): number | undefined {
  if (typeof value === 'string') return DECIMAL.test(value.trim()) ? Number(value) : undefined;
  return typeof value === 'number' || typeof value === 'boolean' ? Number(value) : undefined;
}

export function probabilityFrom(value: unknown): number | undefined {
  const number = numberFrom(value);
  return number !== undefined && number >= 0 && number <= 1 ? number : undefined;
}

/** To four places, ties to even. `toFixed` rounds a tie up, and the only exact ties are the odd multiples of 1/32. */
function rounded(value: number): number {
  return (value * 32) % 2 === 1 ? (2 * Math.round(value * 5000)) / 10_000 : Number(value.toFixed(4));
}

/** The names of the checks that failed, in order. */
const failing = (checks: Record<string, boolean>): string[] => Object.keys(checks).filter((name) => checks[name]);

function readDistribution({ probabilities, confidence }: JsonObject) {
  const entries = Object.entries(isObject(probabilities) ? probabilities : {});
  const valid = entries.flatMap(([label, value]) => {
    const probability = probabilityFrom(value);
    return probability === undefined ? [] : [{ label, probability }];
  });
  const sum = valid.reduce((total, { probability }) => total + probability, 0);
  const [top, second] = valid.sort((a, b) => b.probability - a.probability);
  return {
    top,
    second,
    gap: (top?.probability ?? 0) - (second?.probability ?? 0),
    hasBadEntry: valid.length < entries.length || (probabilities != null && !isObject(probabilities)),
    hasBadSum: top !== undefined && Math.abs(sum - 1) > SUM_TOLERANCE,
    confidence: probabilityFrom(confidence) ?? 0,
    hasBadConfidence: confidence != null && probabilityFrom(confidence) === undefined,
  };
}

function calibrateNoul({ noul }: JsonObject, { noulUncertaintyMargin }: Thresholds): Calibration {
  const probability = probabilityFrom(noul);
  if (probability === undefined) {
    const reasons = failing({
      missing_noul_value: noul == null,
      invalid_probability: noul != null,
      invalid_noul_range: numberFrom(noul) !== undefined,
    });
    return { probability: 0, boundary_distance: 0, reasons };
  }
  const distance = Math.abs(probability - 0.5);
  const reasons = failing({ boundary_uncertainty: distance < noulUncertaintyMargin });
  return { probability: rounded(probability), boundary_distance: rounded(distance), reasons };
}

/** The label that an answer picked, or `""`. */
export const pickOf = ({ choice }: JsonObject): string => trim(pythonString(choice ?? ''));

function calibrateChoice(answer: JsonObject, { minTopProb, minDispersionGap }: Thresholds): Calibration {
  const { top, second, gap, confidence, ...faults } = readDistribution(answer);
  const topProbability = top?.probability ?? confidence;
  return {
    top_choice: top?.label ?? answer.choice ?? null,
    top_probability: rounded(topProbability),
    runner_up_choice: second?.label ?? null,
    runner_up_probability: rounded(second?.probability ?? 0),
    dispersion_gap: rounded(top ? gap : confidence),
    reasons: failing({
      missing_choice_value: pickOf(answer) === '',
      invalid_probability_sum: faults.hasBadSum,
      invalid_probability: faults.hasBadEntry || (!top && faults.hasBadConfidence),
      low_confidence: topProbability < minTopProb,
      flat_distribution: second !== undefined && gap < minDispersionGap,
      choice_probability_mismatch: top !== undefined && answer.choice != null && pickOf(answer) !== trim(top.label),
    }),
  };
}

function calibrateScore(answer: JsonObject, { minTopProb, minDispersionGap }: Thresholds): Calibration {
  const { top, second, gap, confidence, ...faults } = readDistribution(answer);
  const ofScore = failing({
    missing_score_value: answer.score == null,
    invalid_probability: faults.hasBadConfidence,
    low_confidence: answer.confidence == null || confidence < minTopProb,
  });
  const ofDistribution = failing({
    invalid_probability: faults.hasBadEntry,
    invalid_probability_sum: faults.hasBadSum,
    low_confidence: top !== undefined && second !== undefined && top.probability < minTopProb,
    flat_distribution: second !== undefined && gap < minDispersionGap,
  });
  return {
    score: answer.score ?? null,
    confidence: rounded(confidence),
    dispersion_gap: rounded(second ? gap : confidence),
    reasons: [...new Set([...ofScore, ...ofDistribution])],
  };
}

const BY_TYPE = new Map([
  ['noul', calibrateNoul],
  ['choice', calibrateChoice],
  ['score', calibrateScore],
]);

function judged(answer: JsonObject, calibration: Calibration): CalibratedAnswer {
  const is_ambiguous = calibration.reasons.length > 0;
  return { ...answer, calibration, is_ambiguous, status: statusOf(is_ambiguous) };
}

function calibrateAnswer(answer: unknown, expected: string | undefined, thresholds: Thresholds): CalibratedAnswer {
  if (!isObject(answer)) return judged({ raw: answer }, { reasons: ['invalid_answer_structure'] });
  const type = folded(answer.type);
  const unknownType = { reasons: ['unknown_question_type'], question_type: type };
  const calibration = BY_TYPE.get(type)?.(answer, thresholds) ?? unknownType;
  if (expected && expected !== type) {
    calibration.reasons.push('question_type_mismatch', `question_type_mismatch: expected ${expected}, got ${type}`);
  }
  return judged(answer, calibration);
}

export function calibrateAnswers(answers: JsonObject, options: CalibrateOptions = {}): Calibrated {
  const { minTopProb = 0.4, minDispersionGap = 0.15, noulUncertaintyMargin = 0.12, questions = {} } = options;
  const thresholds = { minTopProb, minDispersionGap, noulUncertaintyMargin };
  const types = new Map(Object.entries(questions).map(([name, { type }]) => [name, type]));
  const all = new Map<string, CalibratedAnswer>();
  for (const name of types.keys()) {
    if (Object.hasOwn(answers, name)) continue;
    all.set(name, judged({ raw: null }, { expected: true, reasons: ['missing_answer', `missing_answer: ${name}`] }));
  }
  for (const [name, answer] of Object.entries(answers)) {
    all.set(name, calibrateAnswer(answer, types.get(name), thresholds));
  }

  const isEmpty = all.size === 0;
  const ambiguous = isEmpty ? ['unspecified'] : [...all.keys()].filter((name) => all.get(name)?.is_ambiguous);
  const reasons = new Set([...all.values()].flatMap(({ calibration }) => calibration.reasons));
  const status = statusOf(ambiguous.length > 0);
  return {
    answers: Object.fromEntries(all),
    summary: {
      verdict: status,
      status,
      has_ambiguity: ambiguous.length > 0,
      ambiguous_count: ambiguous.length,
      ambiguous_questions: ambiguous,
      total_evaluated: all.size,
      reasons: isEmpty ? ['empty_answers', 'empty_answers_payload'] : [...reasons].sort(byCodePoint),
    },
  };
}
