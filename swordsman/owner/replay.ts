// Judges the account's recorded calls again under two policies. It signs nothing, and changes nothing.
import { surroundingsOf } from '../../guard/arguments.ts';
import type { Judged } from '../../guard/judge.ts';
import type { GuardPolicy } from '../../guard/policy.ts';
import { DECIDED, type Decided, type Project } from '../../shared/call.ts';
import type { CallDetails } from '../../shared/formats/account/details.ts';
import { projectOf } from '../../shared/host/project.ts';
import type { Settings } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { RecordedCall } from './account/read.ts';

/** What decides a call: the owner's policy, and each project's file. */
export interface Rulebook {
  guard: GuardPolicy;
  projectsAt(folder: string): Project[];
}

/** Recorded calls that are alike, and that the two policies decide differently. */
export interface Change {
  /** The entry number of the newest such call. */
  seq: number;
  count: number;
  project: string | null;
  tool: string;
  arguments: JsonObject;
  before: Decided;
  after: Decided;
  /** The rules that would stop it, or else those that no longer would. */
  rules: string[];
}

export interface Replay {
  replayed: number;
  /**
   * How many replayed calls had a secret masked or a long text cut, and so may be judged differently from the original.
   */
  inexact: number;
  /** Calls whose details are erased or altered. */
  skipped: number;
  changed: number;
  changes: Change[];
}

/** Judges a recorded call. Only the projects are looked up on disk, because other files have changed since the call. */
async function judge(call: CallDetails, book: Rulebook, hasReadSecret: boolean, settings: Settings): Promise<Judged> {
  const { tool, client, project, workingDir = project, home } = call;
  const projects = [...new Set([workingDir, project])].flatMap((folder) => (folder ? book.projectsAt(folder) : []));
  const checkout = workingDir === undefined ? undefined : projectOf(workingDir);
  const told = { working_dir: workingDir, project_dir: checkout?.repository ? checkout.root : project, home };
  const around = { ...surroundingsOf(told, settings), sessionDir: project, disk: { projects }, hasReadSecret };
  const { judgeCall } = await import('../../guard/judge.ts');
  return judgeCall({ tool, arguments: call.arguments, caller: { agent_id: client } }, book.guard, around);
}

/** Both policies are applied afresh, so that changes in the guard itself are not mistaken for effects of the policy. */
export function startReplay(
  settings: Settings,
  present: Rulebook,
  tried: Rulebook,
): { counts: Omit<Replay, 'changes'>; add(call: RecordedCall): Promise<void>; total(): Replay } {
  const counts = { replayed: 0, inexact: 0, skipped: 0, changed: 0 };
  const changes = new Map<string, Change>();
  const haveRead = new Set<string>();

  async function add({ seq, sessionName, details }: RecordedCall): Promise<void> {
    if (!details) counts.skipped++;
    if (!details || details.unjudged || details.unchecked) return;
    const hasRead = haveRead.has(sessionName);
    const before = await judge(details, present, hasRead, settings);
    const after = await judge(details, tried, hasRead, settings);
    if (before.readsSecret) haveRead.add(sessionName);
    counts.replayed++;
    if (details.masked || details.cut) counts.inexact++;
    if (before.decision === after.decision) return;
    counts.changed++;
    const change = {
      project: details.project ?? null,
      tool: details.tool,
      arguments: details.arguments,
      before: DECIDED[before.decision],
      after: DECIDED[after.decision],
      rules: (after.decision === 'allow' ? before : after).findings.map(({ rule }) => rule),
    };
    const alike = JSON.stringify(change);
    changes.set(alike, { seq, count: (changes.get(alike)?.count ?? 0) + 1, ...change });
  }

  const mostFrequentFirst = (a: Change, b: Change): number => b.count - a.count || b.seq - a.seq;
  return { counts, add, total: () => ({ ...counts, changes: [...changes.values()].sort(mostFrequentFirst) }) };
}
