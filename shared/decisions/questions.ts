// Questions in their one normal form. A choice gains a way out, so that a model is never forced to pick a wrong label.
import { CodedError } from '../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { redact } from '../secrets/issuers.ts';
import { quoted } from '../text.ts';
import { looseBoolean } from './arguments.ts';
import { folded, pythonString, trim } from './python.ts';

export const ESCAPE_LABEL = 'UNRESOLVED_OR_OTHER';
const ESCAPE_DESCRIPTION = 'State does not match defined criteria';
const MAX_LABELS = 255;
const ESCAPE_WORDS = new Set([
  ...['unresolved_or_other', 'other', 'unknown', 'unresolved', 'not_applicable', 'n/a', 'neither', 'no_match'],
  ...['none_of_the_above', 'none_of_above', 'unhandled', 'misc'],
]);

export type Question =
  | { type: 'noul'; instructions: unknown; criteria?: unknown }
  | { type: 'score'; instructions: unknown; criteria: unknown[] }
  | { type: 'choice'; instructions: unknown; criteria: JsonObject; closed_world?: boolean };

export type Questions = Record<string, Question>;

export interface NormalQuestions {
  questions: Questions;
  /** The names of those that gained the escape option. */
  escaped: string[];
}

export const isEscapeWord = (label: string): boolean => ESCAPE_WORDS.has(label.toLowerCase());

const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

function badQuestion(name: string, fault: string): CodedError {
  return new CodedError('bad_question', `The question ${quoted(redact(name))} ${fault}. Correct it and call again.`);
}

function namedDefinitions(given: unknown): [string, unknown][] {
  if (!Array.isArray(given)) return isObject(given) ? Object.entries(given) : [];
  const named = new Map<string, unknown>();
  for (const [index, item] of given.entries()) {
    const name = trim(pythonString((isObject(item) ? item.name : null) ?? '')) || `q_${index + 1}`;
    if (named.has(name)) throw badQuestion(name, 'appears twice');
    named.set(name, item);
  }
  return [...named];
}

function flagOf(name: string, definition: JsonObject, member: string): boolean | undefined {
  const { data, error } = looseBoolean.optional().safeParse(definition[member] ?? undefined);
  if (error) throw badQuestion(name, `needs true or false for ${member}`);
  return data;
}

function labelsOf(name: string, given: unknown): JsonObject {
  if (Array.isArray(given) && given.some(isNested)) throw badQuestion(name, 'has an option that is not text');
  const pairs = Array.isArray(given) ? given.map((item) => [item, item]) : Object.entries(isObject(given) ? given : {});
  // To TypeSafe, null is a label that needs no description.
  const described = (meaning: unknown): unknown => (typeof meaning === 'object' ? meaning : pythonString(meaning));
  return Object.fromEntries(pairs.map(([label, meaning]) => [trim(pythonString(label)), described(meaning)]));
}

/** As JevGuard hashes them, where an absent description is spelt `None`. */
export function hashedForm(questions: Questions): Questions {
  const spelt = (question: Question): Question => {
    if (question.type !== 'choice') return question;
    const labels = Object.entries(question.criteria).map(([label, meaning]) => [label, meaning ?? pythonString(null)]);
    return { ...question, criteria: Object.fromEntries(labels) };
  };
  return Object.fromEntries(Object.entries(questions).map(([name, question]) => [name, spelt(question)]));
}

/** TypeSafe's limit. A caller who brings its own answers is not bound by it. */
export function checkLabelCounts(questions: Questions): void {
  for (const [name, question] of Object.entries(questions)) {
    const labels = question.type === 'choice' ? Object.keys(question.criteria) : [];
    if (labels.length <= MAX_LABELS) continue;
    const counting = labels.includes(ESCAPE_LABEL) ? `, counting ${ESCAPE_LABEL}` : '';
    throw badQuestion(name, `has ${labels.length} options${counting}, and TypeSafe takes at most ${MAX_LABELS}`);
  }
}

function normalForm(name: string, definition: JsonObject): Question {
  const type = folded(definition.type);
  const wording = definition.instructions ?? definition.question ?? '';
  const instructions = isNested(wording) ? wording : trim(pythonString(wording));
  const { criteria } = definition;
  if (type === 'noul') return criteria == null ? { type, instructions } : { type, instructions, criteria };
  if (type === 'score') {
    if (Array.isArray(criteria) && criteria.length > 0) return { type, instructions, criteria };
    throw badQuestion(name, 'needs criteria: an array of its levels, lowest first');
  }
  if (type !== 'choice') throw badQuestion(name, 'needs a type: noul, choice or score');
  const closed_world = flagOf(name, definition, 'closed_world') ?? false;
  return { type, instructions, criteria: labelsOf(name, criteria ?? definition.options), closed_world };
}

export function normaliseQuestions(given: unknown, injectEscapes: boolean): NormalQuestions {
  const escaped: string[] = [];
  const entries = namedDefinitions(given).map(([name, definition]) => {
    if (!isObject(definition)) throw badQuestion(name, 'must be an object with a type');
    const question = normalForm(name, definition);
    if (injectEscapes && question.type === 'choice' && !Object.keys(question.criteria).some(isEscapeWord)) {
      const own = flagOf(name, definition, 'auto_inject_escape') ?? flagOf(name, definition, 'auto_inject_escapes');
      if (own ?? !question.closed_world) {
        question.criteria[ESCAPE_LABEL] = ESCAPE_DESCRIPTION;
        escaped.push(name);
      }
    }
    return [name, question];
  });
  if (entries.length > 0) return { questions: Object.fromEntries(entries), escaped };
  throw new CodedError('bad_question', 'questions must be an object or array with at least one question. Add one.');
}
