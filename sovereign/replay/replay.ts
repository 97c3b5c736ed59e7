// Runs past transcripts through the guard, to show what it would have asked and denied.

import path from 'node:path';
import { LOSS_RULES } from '../../guard/decide/losses.ts';
import { maskWith } from '../../guard/secrets/mask.ts';
import { DECIDED, type Decided, type Finding, type ToolCall } from '../../shared/call.ts';
import { errnoOf } from '../../shared/errors.ts';
import { objectIn } from '../../shared/json.ts';
import { keepAtMost } from '../../shared/lazy.ts';
import { shortened } from '../../shared/text.ts';
import { loadRulebook } from './rulebook.ts';
import { replaySession } from './session.ts';
import { findTranscripts, readTranscript, usualFolders } from './transcripts.ts';

export interface ReplayedCall {
  /** The transcript's own id for the call. */
  id: string;
  session: string;
  tool: string;
  decision: Decided;
  rules: string[];
}

/** A call that would have been stopped, for a person to read. */
export interface Stop {
  at: string | undefined;
  decision: Decided;
  session: string;
  call: string;
  findings: Finding[];
}

export interface Replay {
  calls: ReplayedCall[];
  policy: 'owner' | 'default';
  transcripts: number;
  /** The files and folders that were searched. */
  paths: string[];
  skippedLines: number;
  /** The files and folders that could not be opened. */
  unreadable: string[];
  /** The rules that ask only if something would be lost. Without the files as they were, they ask every time. */
  needFiles: string[];
}

/** A subagent's file is read right after its session's, so only the last few sessions need to stay in memory. */
const MOST_SESSIONS = 16;

function summaryOf({ tool, arguments: given }: ToolCall): string {
  const { command, cmd } = objectIn(given);
  const text = typeof (command ?? cmd) === 'string' ? String(command ?? cmd) : `${tool} ${JSON.stringify(given)}`;
  return shortened(maskWith()(text).replace(/\s+/g, ' '), 160);
}

/** Limits for a quick look. */
export interface Bounds {
  /** How many of the most recent transcripts to read. */
  newest: number;
  mostMs: number;
}

export async function replay(
  paths: string[],
  onProgress: (done: number, total: number, calls: number) => void,
  bounds?: Bounds,
): Promise<{ result: Replay; stops: Stop[] }> {
  const unreadable: string[] = [];
  const found = findTranscripts(paths, unreadable);
  const recent = new Set(found.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, bounds?.newest));
  const transcripts = found.filter((transcript) => recent.has(transcript));
  const rulebook = await loadRulebook();
  const deadline = performance.now() + (bounds?.mostMs ?? Number.POSITIVE_INFINITY);
  const total = transcripts.reduce((sum, { bytes }) => sum + bytes, 0);
  const sessions = new Map<string, ReturnType<typeof replaySession>>();
  const [calls, stops, seen]: [ReplayedCall[], Stop[], Set<string>] = [[], [], new Set()];
  let [done, skippedLines] = [0, 0];

  function sessionNamed(name: string): ReturnType<typeof replaySession> {
    const session = sessions.get(name) ?? replaySession(rulebook);
    sessions.delete(name);
    sessions.set(name, session);
    keepAtMost(sessions, MOST_SESSIONS);
    return session;
  }

  async function replayFile(file: string): Promise<void> {
    for await (const { turns, bytes, skipped } of readTranscript(file)) {
      for (const turn of turns) {
        if (performance.now() > deadline) return;
        const session = turn.session ?? path.basename(file, '.jsonl');
        const judgement = await sessionNamed(session)(turn);
        // A client may write a session's earlier calls again when it resumes it.
        if (turn.type !== 'call' || !judgement || seen.has(`${session} ${turn.id}`)) continue;
        seen.add(`${session} ${turn.id}`);
        const { findings } = judgement;
        const decision = DECIDED[judgement.decision];
        calls.push({ id: turn.id, session, tool: turn.call.tool, decision, rules: findings.map(({ rule }) => rule) });
        if (findings.length > 0) stops.push({ at: turn.at, decision, session, call: summaryOf(turn.call), findings });
      }
      if (performance.now() > deadline) return;
      done += bytes;
      skippedLines += skipped;
      onProgress(done, total, calls.length);
    }
  }

  for (const { file } of transcripts) {
    await replayFile(file).catch((error) => {
      if (!errnoOf(error)) throw error;
      unreadable.push(file);
    });
  }
  const looked = { transcripts: transcripts.length, paths: paths.length > 0 ? paths : usualFolders() };
  return {
    result: { calls, policy: rulebook.whose, ...looked, skippedLines, unreadable, needFiles: [...LOSS_RULES] },
    stops,
  };
}
