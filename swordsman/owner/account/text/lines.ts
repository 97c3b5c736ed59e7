// Calls and sessions as lists for people.
import { lastTestWords } from '../../../../shared/formats/account/last-test.ts';
import { shortName } from '../../../../shared/formats/account/step.ts';
import { clockOf, dayOf, durationOf, gistOf, oneLine, statusOf } from '../../../../shared/formats/account/words.ts';
import { styled } from '../../../../shared/host/terminal.ts';
import { counted, printable, shortened, someLines, withCommas } from '../../../../shared/text.ts';
import type { Listed } from '../calls.ts';
import type { RecordedCall } from '../read.ts';
import type { SessionSummary } from '../sessions.ts';
import { cautionsOn, changeLine, shortPath, shownOutcome, stateLine } from './words.ts';

const NUMBER_WIDTH = 7;
const STATUS_WIDTH = 'asked, ran'.length;
const TOOL_WIDTH = 5;
const UNDER = ' '.repeat(NUMBER_WIDTH + '  00:00:00  '.length);

/** Puts a text on one line, and cuts it to the terminal width that is left after `used` columns. */
const fitted = (text: string, used: number): string =>
  shortened(printable(oneLine(text)), Math.max(40, (process.stdout.columns || 200) - used));

function heading(name: string, ...facts: (string | null | undefined)[]): string {
  return [styled('yellow', `session ${name}`), ...facts.flatMap((fact) => (fact ? [printable(fact)] : []))].join('  ');
}

const lead = (seq: number | undefined, at: string): string =>
  `${styled('dim', `${(seq ? `#${seq}` : '-').padStart(NUMBER_WIDTH)}  ${clockOf(at)}`)}  `;

function* callLines(call: RecordedCall): Generator<string> {
  const { seq, at, state, details, ended } = call;
  const [colour, status] = statusOf({ ...call, outcome: shownOutcome(call) });
  const tool = `${details?.subagent ? '↳ ' : ''}${shortened(call.tool, 60)}`.padEnd(TOOL_WIDTH);
  const gist = details ? fitted(gistOf(details), UNDER.length + STATUS_WIDTH + tool.length + 7) : '';
  const says = [gist, state !== 'kept' && stateLine(state)].filter(Boolean).join(' ');
  yield `${lead(seq, at)}${styled(colour, status.padEnd(STATUS_WIDTH))}  ${styled('bold', tool)}  ${says}`.trimEnd();
  if (details?.wouldHave) yield `${UNDER}Audit mode let it through. It would have been ${details.wouldHave}.`;
  for (const { rule, reason, safer, private: more } of details?.findings ?? []) {
    yield `${UNDER}${printable(reason)} ${styled('dim', `[${rule}]`)}`;
    if (more) yield UNDER + printable(more);
    if (safer) yield `${UNDER}Safer: ${printable(safer)}`;
  }
  for (const line of someLines((ended?.changes?.files ?? []).map(changeLine), 5)) yield UNDER + styled('dim', line);
  for (const caution of cautionsOn(call)) yield UNDER + styled('yellow', caution);
  if (call.outcome === 'failed' && ended?.result)
    yield UNDER + styled('dim', fitted(ended.result.excerpt, UNDER.length));
}

function* stepLines(step: Listed): Generator<string> {
  if (step.type === 'call') yield* callLines(step);
  else if (step.type === 'prompt') {
    const text =
      step.state === 'kept'
        ? styled('cyan', fitted(step.details?.prompt ?? '', UNDER.length + 2))
        : stateLine(step.state);
    yield `${lead(step.seq, step.at)}${step.details?.by === 'agent' ? '<' : '>'} ${text}`;
  } else {
    const tool = styled('bold', (step.tool || 'A call').padEnd(TOOL_WIDTH));
    yield `${lead(undefined, step.at)}${styled('red', 'denied'.padEnd(STATUS_WIDTH))}  ${tool}  (from ${printable(step.client)}; not checked, so not in the ledger)`;
    yield `${UNDER}${printable(step.message)} ${styled('dim', `[${step.code}]`)}`;
  }
}

/** Returns a lister that repeats the heading whenever the session or the day changes. */
export function timeline(): (listed: Iterable<Listed>) => Generator<string> {
  let last: { session: string | undefined; day: string } | undefined;
  return function* (listed) {
    for (const step of listed) {
      const day = dayOf(step.at);
      const known = step.type === 'unchecked' ? undefined : step;
      const session = known?.sessionName ?? (last?.day === day ? last.session : undefined);
      if (!last || last.session !== session || last.day !== day) {
        const project = known?.details?.project;
        const client = step.type === 'prompt' ? step.details?.client : step.client;
        if (last) yield '';
        yield session ? heading(shortName(session), client, project && shortPath(project), day) : day;
      }
      last = { session, day };
      yield* stepLines(step);
    }
  };
}

const labelled = (label: string, items: string[]): string[] =>
  someLines(items).map((item, index) => `${(index === 0 ? `${label}:` : '').padEnd(9)}${printable(item)}`);

export function* sessionLines(summary: SessionSummary): Generator<string> {
  const {
    name,
    session,
    client,
    project,
    from,
    to,
    prompt,
    lastMessage,
    calls,
    changed,
    unwatched,
    gaps,
    overlapped,
    lastTest,
  } = summary;
  const minute = (at: string): string => clockOf(at).slice(0, 5);
  const end = dayOf(to) === dayOf(from) ? minute(to) : `${dayOf(to)}, ${minute(to)}`;
  const colours = { asked: 'yellow', denied: 'red', failed: 'red', forgotten: 'dim', altered: 'red' } as const;
  const counts = Object.entries(colours).flatMap(([what, colour]) => {
    const count = summary[what as keyof typeof colours];
    return count > 0 ? [styled(colour, `${count} ${what === 'altered' ? 'ALTERED or MISSING' : what}`)] : [];
  });
  yield heading(name, client, project && shortPath(project));
  if (session) yield `Id:      ${printable(session)}`;
  yield `Date:    ${dayOf(from)}, ${minute(from)} to ${end} (${durationOf(Math.max(0, Date.parse(to) - Date.parse(from)))})`;
  yield `Calls:   ${withCommas(calls)}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`;
  yield* labelled('Changed', [...changed.map(changeLine), ...unwatched.map((file) => shortPath(file, project))]);
  if (gaps > 0) yield styled('yellow', `Gaps:    ${counted(gaps, 'call')} may have changed more than is listed`);
  if (overlapped > 0)
    yield styled(
      'yellow',
      `Overlap: ${counted(overlapped, 'call')} ran beside another session's, whose changes may be among these`,
    );
  if (lastTest) {
    const colour =
      lastTest.result === 'failed'
        ? 'red'
        : lastTest.result === 'passed' && lastTest.changedSince === false
          ? 'green'
          : 'yellow';
    yield `Test:    ${fitted(lastTest.command, 60)}: ${styled(colour, lastTestWords(lastTest))}`;
  }
  yield* labelled('Read', summary.sources);
  yield* labelled('Sent to', summary.sentTo);
  if (summary.ended)
    yield `Ended:   ${printable(['unknown', 'other'].includes(summary.ended) ? 'yes; the client gave no reason' : summary.ended)}`;
  if (prompt || lastMessage) yield '';
  if (prompt) yield `  > ${fitted(prompt, 4)}`;
  if (lastMessage) yield `  < ${fitted(lastMessage, 4)}`;
}
