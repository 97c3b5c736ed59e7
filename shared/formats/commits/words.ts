// Describes a commit's findings for people: in a terminal, on the page and in a pull request.
import { counted, withCommas } from '../../text.ts';
import { shortName } from '../account/step.ts';
import type { CheckFacts, Findings, SessionFacts, TracedFile } from './statement.ts';

/** Sets a signer's or an agent's text apart from ours. The default leaves that to whoever prints the line. */
export type Quote = (text: string) => string;
const asIs: Quote = (text) => text;

export const shortId = (commit: string): string => commit.slice(0, 10);

/** A file's line ranges in order, with those that touch or overlap joined. */
function rangesOf({ conversations }: TracedFile): [first: number, last: number][] {
  const joined: [number, number][] = [];
  const ranges = conversations.flatMap(({ ranges }) => ranges).sort((a, b) => a.start_line - b.start_line);
  for (const { start_line, end_line } of ranges) {
    const last = joined.at(-1);
    if (last && start_line <= last[1] + 1) last[1] = Math.max(last[1], end_line);
    else joined.push([start_line, end_line]);
  }
  return joined;
}

export const linesIn = (files: TracedFile[]): number =>
  files.flatMap(rangesOf).reduce((sum, [first, last]) => sum + last - first + 1, 0);

function fileWords(file: TracedFile): string {
  const ranges = rangesOf(file).map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return `${file.path}: an agent wrote ${linesIn([file]) === 1 ? 'line' : 'lines'} ${ranges.join(', ')}.`;
}

export function checkWords({ command, folder, result, failedRuns, hadVariables }: CheckFacts, quote = asIs): string {
  const where = folder ? ` in ${quote(folder)}` : '';
  const earlier = result === 'passed' && failedRuns > 0 ? `, after ${counted(failedRuns, 'failed run')}` : '';
  return `${quote(command)} ${result}${where}${earlier}${hadVariables ? ', with variables that are not shown' : ''}.`;
}

function sessionWords(session: SessionFacts): string {
  const { id, client, confined, mode, calls, asked, denied, notRecorded, recordingWasOff, addressed } = session;
  return [
    `Session ${shortName(id)}: ${client}, ${confined ? 'confined' : 'not confined'}, ${mode} mode.`,
    `${counted(calls, 'call')}: ${withCommas(asked)} asked about, ${withCommas(denied)} denied, ${withCommas(notRecorded)} not recorded.`,
    ...(recordingWasOff ? ['Recording was off for a time.'] : []),
    ...(addressed > 0 ? [`${counted(addressed, 'result')} spoke to the agent.`] : []),
  ].join(' ');
}

/** Describes every finding, so it can also be used to preview what a note would disclose. */
export function findingsWords({ files, unreadFiles, sessions, hosts, otherSources, checks }: Findings): string[] {
  const sources = [...hosts, ...(otherSources > 0 ? [counted(otherSources, 'unnamed source')] : [])];
  return [
    ...(files.length > 0 ? files.map(fileWords) : ["No line is known to be an agent's."]),
    ...(unreadFiles > 0 ? [`${counted(unreadFiles, 'file')} that an agent changed could not be read as lines.`] : []),
    ...checks.map((check) => `Check: ${checkWords(check)}`),
    ...sessions.map(sessionWords),
    ...(sources.length > 0 ? [`Outside text came from: ${sources.join(', ')}.`] : []),
  ];
}
