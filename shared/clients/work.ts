// When a client last used a tool, by its own transcripts. Only marks in the text are looked for, and nothing is parsed,
// so that a piece of a file will do.
import type { TranscriptForm } from './client.ts';

const TIMESTAMP = /"timestamp": ?"([^"]{10,40})"/g;

/** For a transcript with a record on each line. `known` matches any line of this form, and `call` a line with a call. */
export function callsInLines(known: RegExp, call: RegExp): TranscriptForm['lastCallIn'] {
  return (text, changedAt) => {
    const line = text.split('\n').findLast((candidate) => call.test(candidate));
    if (line === undefined) return known.test(text) ? 'none' : 'unknown';
    const times = [...line.matchAll(TIMESTAMP)].map(([, time = '']) => Date.parse(time));
    const written = times.filter((time) => !Number.isNaN(time));
    return written.length > 0 ? written.reduce((a, b) => Math.max(a, b)) : changedAt;
  };
}

/** Copilot CLI and VS Code write the same events. */
export const callsInCopilotEvents: TranscriptForm['lastCallIn'] = callsInLines(
  /"type": ?"(session|user|assistant)\./,
  /"type": ?"tool\.execution_start"/,
);
