// Records undos and redos in the ledger. One entry is written before any file is touched, and everything that will be
// written or overwritten is saved with it. A second entry marks the end. So an undo that a crash interrupted can be
// finished or reversed.
import { randomUUID } from 'node:crypto';
import type { Version } from '../../../shared/formats/account/changes.ts';
import { UNDO_RECORD } from '../../../shared/formats/ledger/owner-records.ts';
import type { Action, Edit, Writes } from '../../../shared/undo.ts';
import type { Gate } from '../../gate/gate.ts';
import { kind, type View } from '../../gate/kind.ts';
import { keepWithinLimits } from './limits.ts';
import { readContent, type Store, shelfEpoch, UNDO_SHELF, writeContent } from './store.ts';

export const undoKind = kind({
  name: 'undo',
  lane: 'undo',
  tags: {
    /** A path could be guessed from its hash, so the hash includes a random id that `forget` erases. */
    project: (store: Store, root: string) =>
      `undo/${store.key.hash(`undo\n${shelfEpoch(store, UNDO_SHELF)}\n${root}`).slice(0, 16)}`,
  },
});

interface UndoRecord {
  kind: typeof UNDO_RECORD;
  action: Action;
  /** The entry of the undo or redo that this one takes back. */
  of?: number | undefined;
  /** The name of its `Plan` in the store. The name is a keyed hash, so the entry commits to the whole plan. */
  plan?: string;
  files?: number;
  /** The entry of the undo or redo that has now written its last file. Such a record has no plan. */
  finished?: number;
}

/**
 * A plan's hash stays in the ledger after `forget`. The salt stops anyone from using it to test guesses at an erased
 * file.
 */
type Plan = Omit<Writes, 'contents'> & { salt: string };

export interface Undo extends Pick<UndoRecord, 'action' | 'of'> {
  seq: number;
  isFinished: boolean;
  /** Undefined once it has been erased or has aged out. */
  plan: Plan | undefined;
}

/** A project's undos and redos that no later one has taken back, newest first. */
export function standingUndos({ history }: View, store: Store, root: string): Undo[] {
  const [finished, takenBack] = [new Set<unknown>(), new Set<unknown>()];
  const standing: Undo[] = [];
  for (const { seq, record } of history.tagged(undoKind.tags.project(store, root))) {
    const { action, of, plan, finished: ended } = record as unknown as UndoRecord;
    finished.add(ended);
    if (plan === undefined || takenBack.has(seq)) continue;
    takenBack.add(of);
    const text = readContent(store, UNDO_SHELF, root, plan)?.toString();
    standing.push({ seq, action, of, isFinished: finished.has(seq), plan: text && JSON.parse(text) });
  }
  return standing;
}

export interface Undoing {
  gate: Gate;
  store: Store;
  root: string;
  action: Action;
}

async function enter({ gate, store, root, action }: Undoing, members: Partial<UndoRecord>): Promise<number> {
  const record: UndoRecord = { kind: UNDO_RECORD, action, ...members };
  const tags = [undoKind.tags.project(store, root)];
  return (await gate.transactAsOwner((tx) => tx.append(undoKind, { record, tags }))).seq;
}

/**
 * Saves the plan and its contents, and appends the first entry. Returns that entry's number once everything is on the
 * disk.
 */
export async function beginUndo(undoing: Undoing, { edits, contents, undone }: Writes, of?: number): Promise<number> {
  const { store, root } = undoing;
  const added = Object.entries(contents).map(([name, text]) => [name, Buffer.from(text, 'base64')] as const);
  await keepWithinLimits(
    store,
    added.map(([, bytes]) => bytes),
  );
  const save = (bytes: Buffer): string => writeContent(store, UNDO_SHELF, root, bytes, { isDurable: true });
  const names = new Map(added.map(([name, bytes]) => [name, save(bytes)]));
  const renamed = (version?: Version): Version | undefined =>
    version && { ...version, content: names.get(version.content ?? '') };
  const saved = edits.map((edit): Edit => ({ ...edit, before: renamed(edit.before), after: renamed(edit.after) }));
  const plan = save(Buffer.from(JSON.stringify({ edits: saved, undone, salt: randomUUID() } satisfies Plan)));
  return enter(undoing, { of, plan, files: edits.length });
}

export const finishUndo = (undoing: Undoing, seq: number): Promise<number> => enter(undoing, { finished: seq });
