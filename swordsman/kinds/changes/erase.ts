// Erases the saved files of calls that the owner has had forgotten.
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

/** `kept` are the session's steps that stay. It needs no lock, and running it again finishes what a crash cut short. */
export async function eraseSavedFiles(store: Store, session: string, kept: EnteredStep[]): Promise<void> {
  const needed = new Set(kept.flatMap((step) => (step.type === 'outcome' ? contentsOf(store, step) : [])));
  const folder = shelfFolder(store, session);
  if (needed.size === 0) await dropShelf(store, session);
  for (const name of ifPresent(() => fs.readdirSync(folder)) ?? []) {
    if (!needed.has(name)) await fs.promises.rm(path.join(folder, name), { force: true });
  }
}

/** Erases the pools, what redo would need and the hook's notes, since any of them may hold what was erased elsewhere. */
export async function eraseSharedFiles(store: Store): Promise<void> {
  for (const shelf of shelvesOf(store)) if (isPool(shelf) || shelf === UNDO_SHELF) await dropShelf(store, shelf);
  await fs.promises.rm(path.join(store.files.folder, '..', 'watch'), { recursive: true, force: true });
}
