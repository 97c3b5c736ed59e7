// Checks a call against the session's memory. Each finding becomes an extra effect, which is judged like any other.
import type { ToolCall } from '../../shared/call.ts';
import { remembered } from '../../shared/lazy.ts';
import { shortened } from '../../shared/text.ts';
import { type Effect, readsSecret } from '../effects.ts';
import { type Mask, maskWith } from '../secrets/mask.ts';
import type { Situation } from '../situation.ts';
import { leaksIn } from './leaks.ts';
import type { Memory } from './memory.ts';
import { type Question, questionsFor } from './questions.ts';
import { type Reach, reachOf } from './reach.ts';
import type { OriginSettings } from './settings.ts';

export interface Trace {
  reach: Reach;
  /** The keys of the questions that the person approves by letting the call run. */
  asked: string[];
  /** The call puts a program's output into an address or a header. That matters once a secret has been read. */
  hidesData: boolean;
}

/** How many values one question shows for each rule. An approval covers only the values that were shown. */
const MOST_SHOWN = 5;

function byRule(questions: Question[]): Question[][] {
  const distinct = [...new Map(questions.map((question) => [`${question.rule} ${question.key}`, question])).values()];
  return [...new Set(distinct.map(({ rule }) => rule))].map((rule) => distinct.filter((other) => other.rule === rule));
}

function dangerOf(questions: Question[]): Effect {
  const { rule, at } = questions[0] as Question;
  // Values that come from one sentence share its quote, which goes after the last of them.
  const parts = questions.slice(0, MOST_SHOWN).flatMap(({ particulars }) => particulars.split(/ (?=It says: “)/));
  const shown = parts.filter((part, index) => parts.lastIndexOf(part) === index);
  const more = questions.length > MOST_SHOWN ? [`There are ${questions.length - MOST_SHOWN} more like these.`] : [];
  return { kind: 'danger', rule, at, private: [...shown, ...more].join(' ') };
}

/**
 * If there is no session memory, as in the Mage's tools, origins are unknown and the effects are returned unchanged.
 */
export function traceCall(
  call: ToolCall,
  effects: Effect[],
  settings: OriginSettings,
  given: Situation,
): { effects: Effect[]; trace?: Trace } {
  const { memory } = given;
  if (!memory) return { effects };
  const situation = { ...given, memory };
  const reach = reachOf(call, effects, settings, situation);
  // Most calls raise no question, and building the mask is the slow part.
  const maskOf = remembered(({ secrets }: Memory) => maskWith([...(given.secrets?.values ?? []), ...secrets]));
  const mask: Mask = (text) => maskOf(memory)(text);
  const groups = byRule(questionsFor(reach, memory, settings, mask));
  const { found, isChecked, hidesData } = leaksIn(effects, reach, situation);
  const names = [...new Set(found.map(({ secret }) => shortened(mask(secret.name), 60)))].slice(0, MOST_SHOWN);
  const hasRead = given.hasReadSecret || effects.some(readsSecret);
  const added: Effect[] = groups.map(dangerOf);
  if (found[0])
    added.push({
      kind: 'danger',
      rule: 'secret.leaving',
      at: found[0].at,
      private: `It is the value of ${names.join(', ')}.`,
    });
  if (hidesData && hasRead) added.push({ kind: 'danger', rule: 'exfil_chain' });
  const checked = effects.map((effect) =>
    effect.kind === 'send' && isChecked(effect) ? { ...effect, isChecked: true } : effect,
  );
  const asked = groups.flatMap((group) => group.slice(0, MOST_SHOWN).map(({ key }) => key));
  return { effects: [...added, ...checked], trace: { reach, asked, hidesData } };
}
