// Calls and prompts as JSON for programs.
import { shortName } from '../../../../shared/formats/account/step.ts';
import type { JsonObject } from '../../../../shared/json.ts';
import { printable } from '../../../../shared/text.ts';
import { callJson, type Listed } from '../calls.ts';
import type { RecordedCall, RecordedPrompt } from '../read.ts';

export function stepJson(step: RecordedCall | RecordedPrompt): JsonObject {
  if (step.type === 'call') return callJson(step);
  const { seq, at, sessionName, details, state } = step;
  return {
    seq,
    at,
    sessionName: shortName(sessionName),
    prompt: details?.prompt ?? null,
    by: details ? (details.by ?? 'person') : null,
    details: state,
  };
}

export function* ndjsonLines(listed: Iterable<Listed>): Generator<string> {
  for (const step of listed) if (step.type !== 'prompt') yield printable(JSON.stringify(callJson(step)));
}

/**
 * Returns a function that prints a JSON list in batches, to save memory. Call it with no argument to close the list.
 */
export function jsonList(): (listed?: Listed[]) => Generator<string> {
  let held: string | undefined;
  return function* (listed) {
    if (!listed) return yield* held === undefined ? ['{"calls": []}'] : [`  ${held}`, ']}'];
    for (const line of ndjsonLines(listed)) {
      yield held === undefined ? '{"calls": [' : `  ${held},`;
      held = line;
    }
  };
}
