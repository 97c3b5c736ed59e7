// Lists the calls in the ledger, together with those that were denied because no verdict could be obtained.
import { DECIDED } from '../../../shared/call.ts';
import { CodedError } from '../../../shared/errors.ts';
import { testResult } from '../../../shared/formats/account/last-test.ts';
import { shortName } from '../../../shared/formats/account/step.ts';
import { sessionMark, type UncheckedCall } from '../../../shared/host/unchecked.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { type CallFilter, callTest, inPeriod } from './filter.ts';
import {
  type Account,
  inOrder,
  type Located,
  locate,
  openCall,
  openStep,
  type RecordedCall,
  type RecordedPrompt,
} from './read.ts';
import { clientIdOf } from './sessions.ts';

export interface CallQuery extends CallFilter {
  /** The session's name in the ledger. */
  session?: string | undefined;
  /** How many of the newest calls to list. */
  limit?: number | undefined;
  /** Only calls that were entered after this entry. */
  after?: number | undefined;
  /** Like `after`, but also lists earlier calls whose outcome was entered after this entry. */
  changedAfter?: number | undefined;
}

export type Unchecked = UncheckedCall & { type: 'unchecked'; sessionId?: string | undefined };
export type Listed = RecordedCall | RecordedPrompt | Unchecked;

/** Yields matching steps, newest first. Prompts are included unless the query filters calls by their content. */
function* matching(account: Account, query: CallQuery): Generator<Located> {
  const { session, changedAfter, after = 0, limit } = query;
  const test = callTest(query);
  let calls = 0;
  for (const located of locate(account, { session, changedAfter, stopAt: (seq) => seq <= after })) {
    const isCall = located.step.type === 'call';
    if (!inPeriod(located.entry.at, query) || (test && !(isCall && test(openCall(account, located))))) continue;
    yield located;
    if (isCall && ++calls === limit) return;
  }
}

/** Returns the matching calls that got no verdict, oldest first. `all` are those noted by the hook and the proxy. */
export function uncheckedCalls(account: Account, all: UncheckedCall[], query: CallQuery): Unchecked[] {
  const test = callTest(query);
  const noted = all.filter(({ at, client, tool, code }) => {
    const known = { type: 'call', at, client, tool, decision: 'deny', unjudged: true, outcome: null } as const;
    const asCall = { ...known, seq: 0, lastSeq: 0, sessionName: '', state: 'missing' as const, rules: [code] };
    return inPeriod(at, query) && (test?.(asCall) ?? true);
  });
  if (!query.session || noted.length === 0) return noted.map((call) => ({ ...call, type: 'unchecked' }));
  const sessionId = clientIdOf(account, query.session);
  const mark = sessionId && sessionMark(sessionId);
  return noted.filter(({ session }) => session === mark).map((call) => ({ ...call, type: 'unchecked', sessionId }));
}

function* merged(steps: Iterable<Listed>, unchecked: Unchecked[]): Generator<Listed> {
  let next = 0;
  for (const step of steps) {
    for (; next < unchecked.length && (unchecked[next] as Unchecked).at < step.at; next++)
      yield unchecked[next] as Unchecked;
    yield step;
  }
  yield* unchecked.slice(next);
}

/** Lists calls oldest first. Without a limit, it holds only one call's details in memory at a time. */
export function listCalls(account: Account, query: CallQuery, unchecked: Unchecked[]): Iterable<Listed> {
  const listed = merged(inOrder(account, matching(account, query)), unchecked);
  if (query.limit === undefined) return listed;
  const all = [...listed];
  const first = all.filter(({ type }) => type !== 'prompt').at(-query.limit);
  return first ? all.slice(all.indexOf(first)) : all;
}

/** The call or prompt in entry `seq`. An outcome's entry gives its call. */
export function stepNumbered(account: Account, seq: number): RecordedCall | RecordedPrompt {
  for (const located of locate(account, { changedAfter: seq - 1 })) {
    if (located.entry.seq === seq || located.outcome?.entry.seq === seq) return openStep(account, located);
  }
  throw new CodedError(
    'no_call',
    `Entry ${seq} is no recorded call. "sovereign calls" lists those, and "sovereign ledger log" all entries.`,
  );
}

/** Converts a call to its JSON output. Every member is always present, and is null if its value is unknown. */
export function callJson(call: RecordedCall | Unchecked): JsonObject {
  const recorded = call.type === 'call' ? call : undefined;
  const { details, ended } = recorded ?? {};
  return {
    seq: recorded?.seq ?? null,
    at: call.at,
    client: call.client || null,
    session: (call.type === 'call' ? details?.session : call.sessionId) ?? null,
    project: details?.project ?? null,
    tool: call.tool || null,
    // A call that got no verdict was noted without its arguments, so they are not known.
    arguments: details?.unchecked ? null : (details?.arguments ?? null),
    decision: DECIDED[recorded?.decision ?? 'deny'],
    outcome: recorded?.outcome ?? null,
    rules: call.type === 'call' ? call.rules : [call.code],
    findings: call.type === 'call' ? (details?.findings ?? []) : [{ rule: call.code, reason: call.message }],
    sessionName: recorded ? shortName(recorded.sessionName) : null,
    subagent: details?.subagent ?? null,
    workingDir: details?.workingDir ?? details?.project ?? null,
    files: details?.files ?? [],
    changed: (ended?.changes?.files ?? []).map(({ path, change }) => ({ path, change })),
    changesGap: ended?.changes?.gap ?? null,
    overlapped: ended?.changes?.overlapped ?? false,
    refs: (ended?.changes?.refs ?? []).map(({ name, before = null, after = null }) => ({ name, before, after })),
    test: testResult({ details, ended }) ?? null,
    unfinished: ended?.unfinished ?? null,
    sentTo: details?.sentTo ?? [],
    sources: ended?.sources ?? [],
    addressesAgent: ended?.addressesAgent ?? false,
    durationMs: ended?.durationMs ?? null,
    result: ended?.result ?? null,
    masked: details?.masked ?? false,
    cut: details?.cut ?? [],
    unjudged: recorded?.unjudged ?? true,
    wouldHave: details?.wouldHave ?? null,
    confined: recorded?.confined ?? null,
    details: recorded?.state ?? 'none',
    lastSeq: recorded?.lastSeq ?? null,
  };
}
