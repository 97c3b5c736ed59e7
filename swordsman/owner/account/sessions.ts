// Finds sessions, and sums them up.
import { DECIDED } from '../../../shared/call.ts';
import { CodedError } from '../../../shared/errors.ts';
import { type EnteredStep, shortName } from '../../../shared/formats/account/step.ts';
import { quoted } from '../../../shared/text.ts';
import { sessionName } from '../../kinds/call/steps.ts';
import { storedSessions } from '../../kinds/call/store.ts';
import { type CallFilter, inPeriod, projectTest } from './filter.ts';
import { type Account, detailsOf, locate, openStep, type RecordedCall, type RecordedPrompt } from './read.ts';
import { type Work, workTally } from './work.ts';

/** The client's own id for a session. Returns undefined if all of the session's details are gone. */
export function clientIdOf(account: Account, session: string): string | undefined {
  for (const { step } of locate(account, { session })) {
    const { details } = detailsOf<'call'>(account, step);
    if (details) return details.session;
  }
  return undefined;
}

/** Finds the sessions whose name or client id begins with `start`. It reads the whole ledger, so it is tried last. */
function sessionsStarting(account: Account, start: string): string[] {
  const matches = new Map<string, boolean>();
  for (const { step } of locate(account)) {
    if (matches.has(step.session)) continue;
    const { details } = detailsOf<'call'>(account, step);
    if (step.session.startsWith(start)) matches.set(step.session, true);
    else if (details) matches.set(step.session, details.session?.toLowerCase().startsWith(start) ?? false);
  }
  return [...matches].flatMap(([session, fits]) => (fits ? [session] : []));
}

const SHORTEST_START = 4;

function candidates(account: Account, wanted: string): string[] {
  if (wanted === 'last') {
    for (const { step } of locate(account)) if (step.type === 'call') return [step.session];
    return [];
  }
  const stored = storedSessions(account.files);
  const exact = sessionName(account.key, wanted);
  if (stored.includes(exact)) return [exact];
  if (wanted.length < SHORTEST_START) return [];
  const start = wanted.toLowerCase();
  const named = start.length < shortName(exact).length ? [] : stored.filter((name) => name.startsWith(start));
  return named.length > 0 ? named : sessionsStarting(account, start);
}

/** The ledger's name for a session. `wanted` is `last`, that name, the client's own id, or the start of either. */
export function findSession(account: Account, wanted: string): string {
  const [session, ...others] = candidates(account, wanted.trim());
  if (session && others.length === 0) return session;
  if (!session && wanted.trim() === 'last') throw new CodedError('no_session', 'No session has been recorded yet.');
  if (!session) {
    throw new CodedError('no_session', `No session is known as ${quoted(wanted)}. "sovereign sessions" lists them.`);
  }
  const some = [session, ...others].slice(0, 5).map(shortName).join(', ');
  throw new CodedError(
    'no_session',
    `${quoted(wanted)} fits ${others.length + 1} sessions, among them ${some}. Name one.`,
  );
}

export interface SessionSummary extends Work {
  /** The short form of the session's name in the ledger. */
  name: string;
  /** The client's own id. */
  session: string | null;
  client: string | null;
  project: string | null;
  /** The times of its first and last call or prompt. */
  from: string;
  to: string;
  /** The first prompt that was recorded. */
  prompt: string | null;
  /** What the agent said last, and the client's word for why the session ended, or `unknown` if it gave none. */
  lastMessage: string | null;
  ended: string | null;
  calls: number;
  asked: number;
  denied: number;
  failed: number;
  /** Calls whose details the owner erased, and calls whose details are altered or missing. */
  forgotten: number;
  altered: number;
}

type Tally = Omit<SessionSummary, keyof Work> & { work: ReturnType<typeof workTally>; wanted: boolean; whole: boolean };

function newTally(session: string, at: string): Tally {
  const unknown = { session: null, client: null, project: null, prompt: null, lastMessage: null, ended: null };
  const counts = { calls: 0, asked: 0, denied: 0, failed: 0, forgotten: 0, altered: 0 };
  return {
    name: shortName(session),
    ...unknown,
    from: at,
    to: at,
    ...counts,
    work: workTally(),
    wanted: false,
    whole: false,
  };
}

/** Adds a step to a session's tally. Steps arrive newest first, so the earliest step's id and project are kept. */
function addTo(tally: Tally, step: RecordedCall | RecordedPrompt): void {
  const { details } = step;
  tally.from = step.at;
  tally.session = details?.session ?? tally.session;
  tally.project = details?.project ?? tally.project;
  if (step.type === 'prompt') {
    if (step.details?.by === 'agent') tally.lastMessage ??= step.details.prompt;
    else tally.prompt = step.details?.prompt ?? tally.prompt;
    tally.client ??= details?.client ?? null;
    return;
  }
  tally.client = step.client || tally.client;
  tally.calls++;
  if (step.decision !== 'allow') tally[DECIDED[step.decision]]++;
  if (step.state !== 'kept') tally[step.state === 'forgotten' ? 'forgotten' : 'altered']++;
  if (step.outcome === 'failed') tally.failed++;
  tally.work.add(step);
}

export type SessionFilter = Pick<CallFilter, 'client' | 'projects' | 'since' | 'until'> & {
  limit: number;
  /** If this many of the newest entries contain no matching session, the search fails with `too_far_back`. */
  within?: number | undefined;
};

/** Lists the sessions that have a matching step, most recently active first. Each summary covers the whole session. */
export function listSessions(account: Account, filter: SessionFilter): SessionSummary[] {
  const isProject = filter.projects === undefined ? () => true : projectTest(filter.projects);
  const fits = ({ at, details }: RecordedCall | RecordedPrompt, { client }: Tally): boolean =>
    inPeriod(at, filter) && isProject(details?.project) && (filter.client?.toLowerCase() ?? client) === client;
  const tallies = new Map<string, Tally>();
  const chosen: Tally[] = [];
  const ends = new Map<string, EnteredStep>();
  const onEnd = (step: EnteredStep): unknown => ends.has(step.session) || ends.set(step.session, step);
  let entriesLeft = filter.within ?? Number.POSITIVE_INFINITY;
  function stopAt(): boolean {
    if (chosen.length > 0 || entriesLeft-- > 0) return false;
    throw new CodedError('too_far_back', 'The newest entries hold no such session. Search again without --within.');
  }
  for (const located of locate(account, { onEnd, stopAt })) {
    const { session, n } = located.step;
    const isFull = chosen.length === filter.limit;
    const tally = tallies.get(session) ?? newTally(session, located.entry.at);
    if (isFull && !tally.wanted) continue;
    // Count an `end` step only if it is newer than the session's last call. An older one means that the session
    // resumed.
    const end = tallies.has(session) ? undefined : ends.get(session);
    if (end) tally.ended = detailsOf<'end'>(account, end).details?.reason ?? 'unknown';
    const step = openStep(account, located);
    addTo(tally, step);
    if (!tally.wanted && fits(step, tally)) chosen.push(Object.assign(tally, { wanted: true }));
    tally.whole = n === 1;
    if (tally.whole) tallies.delete(session);
    else tallies.set(session, tally);
    if (chosen.length === filter.limit && chosen.every(({ whole }) => whole)) break;
  }
  return chosen.map(({ wanted: _, whole: __, work, ...summary }) => ({ ...summary, ...work.total() }));
}
