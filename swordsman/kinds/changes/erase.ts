// Erases the saved files of the calls that the owner erases with `forget`.
import fs from 'node:fs';
import path from 'node:path';
import type { OutcomeDetails } from '../../../shared/formats/account/details.ts';
import type { EnteredStep } from '../../../shared/formats/account/step.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import { readDetails } from '../call/store.ts';
import { dropShelf, isPool, type Store, shelfFolder, shelvesOf, UNDO_SHELF } from './store.ts';

function contentsOf({ files, key }: Store, step: EnteredStep): (string | undefined)[] {
  const { changes }: Partial<OutcomeDetails> = JSON.parse(readDetails(files, key, step).text ?? '{}');
  return (changes?.files ?? []).flatMap(({ before, after, truePath }) => [before?.content, after?.content, truePath]);
}

/**
 * Erases a session's saved files, except those of the steps in `kept`. It needs no lock, and can be run again after a
 * crash.
 */
export async function eraseSavedFiles(store: Store, session: string, kept: EnteredStep[]): Promise<void> {
  const needed = new Set(kept.flatMap((step) => (step.type === 'outcome' ? contentsOf(store, step) : [])));
  const folder = shelfFolder(store, session);
  if (needed.size === 0) await dropShelf(store, session);
  for (const name of ifPresent(() => fs.readdirSync(folder)) ?? []) {
    if (!needed.has(name)) await fs.promises.rm(path.join(folder, name), { force: true });
  }
}

/**
 * Erases the pools, the files kept for redo and the hook's notes, since any of them may have a copy of what was erased.
 */
export async function eraseSharedFiles(store: Store): Promise<void> {
  for (const shelf of shelvesOf(store)) if (isPool(shelf) || shelf === UNDO_SHELF) await dropShelf(store, shelf);
  await fs.promises.rm(path.join(store.files.folder, '..', 'watch'), { recursive: true, force: true });
}
