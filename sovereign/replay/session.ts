// Takes one past session through the guard, turn by turn. Nothing is run, signed or stored.
import { surroundingsOf } from '../../guard/arguments.ts';
import { judgeCall } from '../../guard/judge.ts';
import { promptEntry, resultEntry } from '../../guard/origins/learn.ts';
import { emptyMemory, remember } from '../../guard/origins/memory.ts';
import type { Reach } from '../../guard/origins/reach.ts';
import type { GuardPolicy } from '../../guard/policy.ts';
import type { Judgement, Project } from '../../shared/call.ts';
import type { Turn } from '../../shared/clients/transcripts/transcript.ts';
import type { Settings } from '../../shared/host/settings.ts';

export interface Rulebook {
  policy: GuardPolicy;
  settings: Pick<Settings, 'privateFolders'>;
  /** The project that holds a folder today, with its team's policy. */
  projectAt(folder: string): { root: string; projects: Project[] };
}

/** Guesses the home from a working folder, because a transcript may come from another machine. */
const homeIn = (folder = ''): string | undefined =>
  /^(\/(home|Users)\/[^/]+|\/root\b|[a-z]:\\Users\\[^\\]+)/i.exec(folder)?.[0];

/** Returns a function that takes each turn in order, and gives the judgement of each call. */
export function replaySession({
  policy,
  settings,
  projectAt,
}: Rulebook): (turn: Turn & { client: string }) => Promise<Judgement | undefined> {
  const memory = emptyMemory();
  const running = new Map<string, Reach>();
  let [calls, hasReadSecret] = [0, false];
  let sessionDir: string | undefined;

  async function judge({ id, call, client }: Turn & { type: 'call'; client: string }): Promise<Judgement> {
    const { working_dir } = call;
    const { root, projects = [] } = working_dir ? projectAt(working_dir) : {};
    sessionDir ??= root;
    const around = surroundingsOf({ working_dir, project_dir: root, home: homeIn(working_dir) }, settings);
    const known = { ...around, sessionDir, disk: { projects }, memory, hasReadSecret };
    const { decision, findings, trace, readsSecret } = await judgeCall(
      { ...call, caller: { agent_id: client } },
      policy,
      known,
    );
    hasReadSecret ||= readsSecret;
    remember(memory, { type: 'call', id, number: ++calls, asked: trace?.asked });
    // Assume that the person approved every question.
    for (const key of trace?.asked ?? []) memory.agreed.add(key);
    if (trace) running.set(id, trace.reach);
    return { decision, findings };
  }

  return async (turn) => {
    if (turn.type === 'call') return judge(turn);
    if (turn.type === 'prompt') remember(memory, promptEntry(turn.text, memory));
    else {
      const reach = running.get(turn.id);
      running.delete(turn.id);
      if (reach) remember(memory, await resultEntry(reach, turn, memory));
    }
    return undefined;
  };
}
