// The last session in one project. An agent may run `sovereign`, though it may not run `sovereign sessions`, so only
// the members below are passed on: no other project's session, no result of a call, and nothing that answers a request.
import type { Change } from '../../shared/formats/account/changes.ts';
import type { LastTest } from '../../shared/formats/account/last-test.ts';
import { gistOf, oneLine, pathFrom } from '../../shared/formats/account/words.ts';
import { type JsonObject, listIn, objectIn, textIn } from '../../shared/json.ts';
import { shortened } from '../../shared/text.ts';
import { askSwordsman } from '../swordsman/commands.ts';

const MOST_STOPS = 3;
const MOST_CHARACTERS = 200;
const MOST_ENTRIES_SEARCHED = 10_000;

export interface StoppedCall {
  at: string;
  /** An `asked` call is listed only if it was not seen to run. */
  decision: string;
  call: string;
  /** The reason that the agent was given. */
  reason: string;
}

export interface LastSession {
  /** What `--session` takes. */
  name: string;
  client: string | null;
  from: string;
  to: string;
  task: string | null;
  calls: number;
  asked: number;
  denied: number;
  /** Calls whose details the owner erased, and calls whose details are altered or missing. */
  forgotten: number;
  altered: number;
  changed: { path: string; change: Change }[];
  /** Files that a tool was asked to change, and that nobody watched. */
  unwatched: string[];
  /** How many calls may have changed more than is listed. */
  gaps: number;
  lastTest: LastTest | null;
  /** The newest few, oldest first. */
  stopped: StoppedCall[];
  lastMessage: string | null;
  /** The client's word for why it ended. Null if no end was seen. */
  ended: string | null;
}

/** `slow` means that the search was given up. A project with no session can only be told by reading the whole ledger. */
export type Unread = 'locked' | 'slow' | 'failed';

/** It has no input, so it cannot ask for a passphrase. The answer is empty if `signal` ends it. */
const ask = (args: string[], signal?: AbortSignal): Promise<JsonObject> =>
  askSwordsman(args, { signal }).catch(() => ({}));

const brief = (written: unknown): string => shortened(oneLine(textIn(written)), MOST_CHARACTERS);

function stopOf({ at, decision, tool, arguments: given, findings, project }: JsonObject): StoppedCall {
  const gist = gistOf({ arguments: objectIn(given), project: textIn(project) });
  const reason = brief(objectIn(listIn(findings)[0]).reason);
  return { at: textIn(at), decision: textIn(decision), call: brief(`${textIn(tool)} ${gist}`), reason };
}

async function stopsIn({ name, asked, denied }: LastSession, project: string): Promise<StoppedCall[]> {
  const flags = ['--session', name, '--project', project, '--outcome', 'none', '--limit', String(MOST_STOPS)];
  const decisions = Object.entries({ asked, denied }).filter(([, count]) => count > 0);
  const answers = await Promise.all(decisions.map(([decision]) => ask(['calls', ...flags, '--decision', decision])));
  const stops = answers.flatMap(({ calls }) => listIn(calls).map(objectIn).map(stopOf));
  return stops.sort((a, b) => a.at.localeCompare(b.at)).slice(-MOST_STOPS);
}

/** Null if the project has no session. `signal` ends the search. */
export async function readLastSession(project: string, signal: AbortSignal): Promise<LastSession | Unread | null> {
  const flags = ['--project', project, '--limit', '1', '--within', String(MOST_ENTRIES_SEARCHED)];
  const { sessions, code } = await ask(['sessions', ...flags], signal);
  if (code === 'no_secret' || code === 'locked') return 'locked';
  if (!sessions) return code === 'too_far_back' || signal.aborted ? 'slow' : 'failed';
  const [summary] = sessions as (LastSession & { prompt: string | null })[];
  if (!summary) return null;
  const { name, client, from, to, calls, asked, denied, forgotten, altered, changed, gaps, lastTest, ended } = summary;
  return {
    ...{ name, client, from, to, calls, asked, denied, forgotten, altered, changed, gaps, ended },
    task: brief(summary.prompt) || null,
    unwatched: summary.unwatched.map((file) => pathFrom(file, project, undefined)),
    lastTest: lastTest && { ...lastTest, command: brief(lastTest.command) },
    stopped: await stopsIn(summary, project),
    lastMessage: brief(summary.lastMessage) || null,
  };
}
