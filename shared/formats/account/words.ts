// Describes a call for people, in the terminal and on a page. The caller must escape the result.
import type { Decision } from '../../call.ts';
import { objectIn } from '../../json.ts';
import type { CallDetails } from './details.ts';
import { type CallAndOutcome, testResult } from './last-test.ts';

const twoDigits = (number: number): string => String(number).padStart(2, '0');

/** Such as `Fri Dec 25 2026`, in local time. */
export const dayOf = (at: string): string => new Date(at).toDateString();

export function clockOf(at: string): string {
  const time = new Date(at);
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map(twoDigits).join(':');
}

export function durationOf(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} min`;
}

const isInside = (file: string, folder: string | null | undefined): folder is string =>
  Boolean(folder) && [`${folder}/`, `${folder}\\`].some((start) => file.startsWith(start));

/** A path from the project's folder if it is in there, and else with `~` for the home folder. */
export function pathFrom(file: string, project: string | null | undefined, home: string | undefined): string {
  if (isInside(file, project)) return file.slice(project.length + 1);
  return isInside(file, home) ? `~${file.slice(home.length)}` : file;
}

/** The arguments that best say what a call does, in the order in which they are tried. */
const GIST_ARGUMENTS = ['command', 'cmd', 'url', 'pattern', 'query', 'file_path', 'filePath', 'path', 'description'];

/** What a call does, in a line. */
export function gistOf({
  arguments: given,
  files,
  project,
  home,
}: Pick<CallDetails, 'arguments' | 'files' | 'project' | 'home'>): string {
  if (files) return files.map((file) => pathFrom(file, project, home)).join(' ');
  const name = GIST_ARGUMENTS.find((argument) => typeof given[argument] === 'string');
  if (!name) return Object.keys(given).length > 0 ? JSON.stringify(given) : '';
  return /path$/i.test(name) ? pathFrom(String(given[name]), project, home) : String(given[name]);
}

export const oneLine = (text: string): string =>
  text.trim().replace(/\s+/g, (gap) => (gap.includes('\n') ? ' ⏎ ' : ' '));

/** Such as `ok`, `denied` or `asked, ran`, and its colour. Only what is known to have gone well is green. */
export function statusOf({
  decision,
  outcome,
  ...call
}: CallAndOutcome & { decision: Decision | undefined; outcome: string | null }): [
  'red' | 'yellow' | 'green' | 'dim',
  string,
] {
  if (decision === 'deny') return ['red', outcome ? 'denied, RAN' : 'denied'];
  if (decision === 'ask') return ['yellow', outcome ? `asked, ${outcome === 'failed' ? outcome : 'ran'}` : 'asked'];
  if (!outcome) return ['dim', 'allowed'];
  if (outcome === 'failed') return ['red', outcome];
  // A pipe can succeed although the tests in it failed.
  const isKnown = testResult(call) !== 'unknown' && !objectIn(call.ended).unfinished;
  return outcome === 'succeeded' && isKnown ? ['green', 'ok'] : ['dim', 'ran'];
}
