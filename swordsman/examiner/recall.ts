// Each examiner thread caches the session memories that it has built, so that a job needs to carry only the new lines.
import { judgeCall } from '../../guard/judge.ts';
import { promptEntry, type Returned, resultEntry } from '../../guard/origins/learn.ts';
import { emptyMemory, type Memory, remember } from '../../guard/origins/memory.ts';
import { destinationsOf } from '../../guard/origins/reach.ts';
import type { Trace } from '../../guard/origins/trace.ts';
import type { GuardPolicy } from '../../guard/policy.ts';
import type { Mask } from '../../guard/secrets/mask.ts';
import { maskWith } from '../../guard/secrets/mask.ts';
import type { Surroundings } from '../../guard/situation.ts';
import type { ToolCall } from '../../shared/call.ts';
import type { OutcomeDetails } from '../../shared/formats/account/details.ts';
import { MIB } from '../../shared/limits.ts';

/** The part of a memory's file between two offsets. */
export interface MemoryUpdate {
  id: string;
  from: number;
  to: number;
  /** Each line is one entry of the memory, as JSON. `text` is undefined if the line could not be decrypted. */
  lines: { at: number; text: string | undefined }[];
  isFull: boolean;
}

/** A thread answers this if it lacks the lines that come before an update. The caller then sends the whole memory. */
export const BEHIND = { isBehind: true } as const;
export type Behind = typeof BEHIND;

const MOST_KEPT = 200;
const MOST_BYTES = 40 * MIB;
const kept = new Map<string, { memory: Memory; to: number }>();

export function recall({ id, from, to, lines, isFull }: MemoryUpdate): Memory | undefined {
  const known = (from > 0 && kept.get(id)) || { memory: emptyMemory(), to: 0 };
  if (known.to < from) return undefined;
  const { memory } = known;
  for (const { at, text } of lines)
    if (at >= known.to) remember(memory, text ? JSON.parse(text) : { type: 'gap', why: 'lost' });
  if (isFull) remember(memory, { type: 'gap', why: 'full' });
  kept.delete(id);
  kept.set(id, { memory, to: Math.max(to, known.to) });
  let bytes = [...kept.values()].reduce((sum, other) => sum + other.to, 0);
  for (const [oldest, other] of kept) {
    if (oldest === id || (bytes <= MOST_BYTES && kept.size <= MOST_KEPT)) break;
    kept.delete(oldest);
    bytes -= other.to;
  }
  return memory;
}

/** What the main thread needs to know about where a judged call reads from and sends to. */
export interface Reached {
  asked: string[];
  /** The first outside source that it reads. */
  reads: string | undefined;
  sentTo: string[] | undefined;
  hidesData: boolean;
}

export function reachedBy({ reach, asked, hidesData }: Trace, mask: Mask): Reached {
  const sentTo = destinationsOf(reach).map((name) => mask(name).slice(0, 300));
  const reads = reach.sources[0] && mask(reach.sources[0].name).slice(0, 200);
  return { asked, reads, sentTo: sentTo.length > 0 ? sentTo : undefined, hidesData };
}

/** The line to add to the session's memory, and the facts from it that are recorded with the outcome. */
export interface Learnt extends Pick<OutcomeDetails, 'sources' | 'addressesAgent'> {
  line?: string;
}

export async function learnResult(
  update: MemoryUpdate,
  call: ToolCall,
  policy: GuardPolicy,
  around: Surroundings,
  returned: Returned,
): Promise<Learnt | Behind> {
  const memory = recall(update);
  if (!memory) return BEHIND;
  // The owner may have erased this call, and remembering its result would bring part of it back.
  if (memory.gap === 'lost' && !memory.open.has(returned.id)) return {};
  const { trace } = await judgeCall(call, policy, { ...around, memory });
  if (!trace) return { line: JSON.stringify({ type: 'gap', why: 'full' }) };
  const entry = await resultEntry(trace.reach, returned, memory);
  if (!entry.outside) return { line: JSON.stringify(entry) };
  const mask = maskWith([...(around.secrets?.values ?? []), ...memory.secrets]);
  return {
    line: JSON.stringify(entry),
    sources: trace.reach.sources.slice(0, 20).map(({ name }) => mask(name).slice(0, 300)),
    addressesAgent: entry.outside.addressing === undefined ? undefined : true,
  };
}

export async function learnPrompt(update: MemoryUpdate, prompt: string): Promise<Learnt | Behind> {
  const memory = recall(update);
  return memory ? { line: JSON.stringify(promptEntry(prompt, memory)) } : BEHIND;
}
