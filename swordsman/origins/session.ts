// Keeps a session's memory up to date with its prompts, calls and results, whether or not the account records them.

import { surroundingsOf } from '../../guard/arguments.ts';
import type { Entry } from '../../guard/origins/memory.ts';
import type { Notice, Origin } from '../../shared/clients/client.ts';
import { Refusal } from '../../shared/errors.ts';
import { keepAtMost } from '../../shared/lazy.ts';
import type { SwordsmanContext } from '../context.ts';
import { examine } from '../examiner/examine.ts';
import type { Behind, Learnt, MemoryUpdate } from '../examiner/recall.ts';
import type { View } from '../gate/kind.ts';
import { type Source, sessionIdOf } from '../kinds/call/session.ts';
import { callName, sessionName } from '../kinds/call/steps.ts';
import { latestPolicy } from '../kinds/evidence/examine.ts';
import { evidenceKind } from '../kinds/evidence/rules.ts';
import { knownSecrets } from '../secrets/known.ts';
import { addLine, hasMemory, type MemoryFile, makeRoom, readLines } from './store.ts';

/** The empty memory of a call that belongs to no session. */
const NO_MEMORY: MemoryUpdate = { id: '', from: 0, to: 0, lines: [], isFull: false };
const MOST_SESSIONS = 1000;
/** How much of each memory was last sent to a thread, and whether the ledger is known to have its tag. */
const progress = new Map<string, { sent?: Pick<MemoryUpdate, 'id' | 'to'>; isTagged?: boolean }>();

function progressOf({ keystore, name }: MemoryFile): NonNullable<ReturnType<typeof progress.get>> {
  const known = progress.get(`${keystore} ${name}`) ?? {};
  progress.set(`${keystore} ${name}`, known);
  keepAtMost(progress, MOST_SESSIONS);
  return known;
}

/**
 * Names the group of calls that share a memory. That is usually a session. One agent may use several proxies, each with
 * a session of its own, so those calls are grouped by agent.
 */
export const scopeOf = (source: Source, origin: Origin): string =>
  origin.agent === undefined ? sessionIdOf(source, origin, Date.now()) : `${source.client} ${origin.agent}`;

const tagOf = ({ key, name }: MemoryFile): string => evidenceKind.tags.memory(key.hash(`memory\n${name}`).slice(0, 24));

export const addEntry = (file: MemoryFile, entry: Entry): void => addLine(file, JSON.stringify(entry));

/**
 * The tags for a call's ledger entry. A session's first call is tagged, so that a memory which was deleted can be told
 * from one that was never started.
 */
export function memoryTags({ history }: View, file: MemoryFile): string[] {
  const known = progressOf(file);
  known.isTagged ||= history.newest(tagOf(file)) !== undefined;
  return known.isTagged ? [] : [tagOf(file)];
}

/**
 * Gets the data key without the lock if it can. Just after a rotation the gate must take the lock to open the new key.
 */
async function dataKeyOf(gate: SwordsmanContext['gate']): Promise<MemoryFile['key']> {
  try {
    return gate.dataKey();
  } catch {
    return gate.read((view) => view.dataKey());
  }
}

export async function openMemory(
  { gate, settings }: SwordsmanContext,
  source: Source,
  origin: Origin,
): Promise<MemoryFile> {
  const key = await dataKeyOf(gate);
  const name = sessionName(key, scopeOf(source, origin));
  const file = { keystore: settings.keystore, name: origin.agent === undefined ? name : `proxy-${name}`, key };
  if (hasMemory(file)) return file;
  await gate.read(({ history }) => {
    if (hasMemory(file)) return;
    const first: Entry = history.newest(tagOf(file)) ? { type: 'gap', why: 'lost' } : { type: 'prompt', words: [] };
    makeRoom(file.keystore);
    addLine(file, JSON.stringify(first), { begins: true });
  });
  return file;
}

/**
 * Runs a job on an examiner thread, sending only the memory's new lines. If that thread lacks the earlier lines, the
 * job is run again with all of them.
 */
export async function withMemory<Result extends object>(
  file: MemoryFile | undefined,
  job: (update: MemoryUpdate) => Promise<Result>,
): Promise<Exclude<Result, Behind>> {
  if (!file) return (await job(NO_MEMORY)) as Exclude<Result, Behind>;
  const known = progressOf(file);
  for (const sent of [known.sent, undefined]) {
    const update = readLines(file, sent);
    const result = update && (await job(update));
    if (!update || !result || 'isBehind' in result) continue;
    known.sent = { id: update.id, to: update.to };
    return result as Exclude<Result, Behind>;
  }
  throw new Refusal('not_checked', "The session's memory was erased while this call was checked. Try again.");
}

async function learnFrom(context: SwordsmanContext, source: Source, file: MemoryFile, notice: Notice): Promise<Learnt> {
  if (notice.type === 'prompt') return withMemory(file, (update) => examine('learnPrompt', update, notice.prompt));
  if (notice.type !== 'outcome') return {};
  const { call, origin, outcome, result } = notice;
  const secrets = await knownSecrets(context, source.opened ?? source.project, source.secretFiles);
  const around = { ...surroundingsOf(call, context.settings), secrets, server: origin.server };
  const policy = await latestPolicy(context.gate);
  const returned = { id: callIdOf(call, origin), failed: outcome === 'failed', result };
  return withMemory(file, (update) => examine('learnResult', update, call, policy, around, returned));
}

/** A call's id in the memory. It includes the session, because each proxy numbers its calls from 1. */
export const callIdOf = (...[call, origin]: Parameters<typeof callName>): string =>
  `${origin.session} ${callName(call, origin)}`;

/** Takes a prompt or a result into the session's memory. If it cannot be read, the memory notes that it has a gap. */
export async function learn(context: SwordsmanContext, source: Source, notice: Notice): Promise<Omit<Learnt, 'line'>> {
  if (notice.type !== 'outcome' && (notice.type !== 'prompt' || notice.byAgent)) return {};
  const file = await openMemory(context, source, notice.origin);
  try {
    const { line, ...shown } = await learnFrom(context, source, file, notice);
    // A line about untrusted text is synced to disk. If a crash lost it, the guard would stop asking about that text.
    if (line) addLine(file, line, { durable: shown.sources !== undefined });
    return shown;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    addEntry(file, { type: 'gap', why: 'full' });
    return {};
  }
}
