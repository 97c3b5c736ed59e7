// Judges the account's recorded calls again under two policies. It signs nothing, and changes nothing.
import { surroundingsOf } from '../../guard/call/arguments.ts';
import { CHAIN_WINDOW_MS, conclude } from '../../guard/call/conclude.ts';
import type { GuardPolicy } from '../../guard/policy.ts';
import type { CallDecision, CallDetails } from '../../shared/formats/account/details.ts';
import type { Settings } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { isoToMs } from '../../shared/time.ts';
import type { Gate } from '../gate/gate.ts';
import { recordedCalls, withAccount } from './account/read.ts';

/** What decides a call: the owner's policy, and each project's file. */
export interface Rulebook {
  guard: GuardPolicy;
  teamPolicy(project: string | undefined): string | undefined;
}

/** Recorded calls that are alike, and that the two policies decide differently. */
export interface Change {
  /** The newest of them. */
  seq: number;
  count: number;
  project: string | null;
  tool: string;
  arguments: JsonObject;
  before: CallDecision;
  after: CallDecision;
  /** The rules that would stop it, or else those that no longer would. */
  rules: string[];
}

export interface Replay {
  replayed: number;
  /** Of those, how many had a secret masked or a long text cut, and so may be judged unlike the call itself. */
  inexact: number;
  /** Calls whose details are erased or altered. */
  skipped: number;
  changed: number;
  changes: Change[];
}

type Judged = { decision: CallDecision; rules: string[]; reads: boolean };

async function judge(call: CallDetails, book: Rulebook, hasRead: boolean, settings: Settings): Promise<Judged> {
  const { examineCall } = await import('../../guard/call/examine.ts');
  const { tool, client, project, workingDir = project, home } = call;
  const examined = await examineCall(
    { tool, arguments: call.arguments, caller: { agent_id: client }, team_policy: book.teamPolicy(project) },
    book.guard,
    surroundingsOf({ working_dir: workingDir, project_dir: project, home }, settings),
  );
  const { verdict, approval, findings } = conclude(examined, book.guard, { readRecently: () => hasRead });
  return {
    decision: approval ? 'asked' : verdict,
    rules: findings.map(({ rule }) => rule),
    reads: examined.effects.includes('reads_sensitive'),
  };
}

/** Both sides are judged afresh, so that a newer guard's own improvements are not blamed on the policy. */
export function replayCalls(
  gate: Gate,
  settings: Settings,
  present: Rulebook,
  tried: Rulebook,
  onCall?: (replayed: number) => void,
): Promise<Replay> {
  return withAccount(gate, async (account) => {
    const counts = { replayed: 0, inexact: 0, skipped: 0, changed: 0 };
    const changes = new Map<string, Change>();
    const lastRead = new Map<string, number>();
    for (const { seq, at, sessionName, details } of recordedCalls(account)) {
      if (!details) counts.skipped++;
      if (!details || details.unjudged) continue;
      const now = Number(isoToMs(at));
      const hasRead = now - (lastRead.get(sessionName) ?? Number.NEGATIVE_INFINITY) <= CHAIN_WINDOW_MS;
      const before = await judge(details, present, hasRead, settings);
      const after = await judge(details, tried, hasRead, settings);
      if (before.reads) lastRead.set(sessionName, now);
      counts.replayed++;
      onCall?.(counts.replayed);
      if (details.masked || details.cut) counts.inexact++;
      if (before.decision === after.decision) continue;
      counts.changed++;
      const change = {
        project: details.project ?? null,
        tool: details.tool,
        arguments: details.arguments,
        before: before.decision,
        after: after.decision,
        rules: (after.decision === 'allowed' ? before : after).rules,
      };
      const alike = JSON.stringify(change);
      changes.set(alike, { seq, count: (changes.get(alike)?.count ?? 0) + 1, ...change });
    }
    return { ...counts, changes: [...changes.values()].sort((a, b) => b.count - a.count || b.seq - a.seq) };
  });
}
