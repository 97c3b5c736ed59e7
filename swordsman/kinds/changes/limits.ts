// Keeps the store of saved files within its limits of age and size, by deleting whole folders, least recently used
// first.
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent } from '../../../shared/host/files.ts';
import { MIB } from '../../../shared/limits.ts';
import { DAYS_KEPT, LARGEST_STORE } from '../../../shared/watch.ts';
import { dropShelf, EPOCH_FILE, isPool, type Shelf, type Store, shelfFolder, shelvesOf, storeFolder } from './store.ts';

const DAY_MS = 86_400_000;
/** The store is measured only after this much has been added, so it is trimmed to this much below its limit. */
const MEASURE_EVERY: number = 64 * MIB;
/** The least room that a file takes on most disks. */
const BLOCK = 4096;

export interface Limits {
  bytes: number;
  days: number;
}

interface Measured {
  shelf: Shelf;
  usedAt: number;
  /**
   * When the folder's age is counted from. For a pool that is its creation, since it keeps old versions of the person's
   * files.
   */
  since: number;
  /** File sizes by inode, since folders share files through hard links. */
  sizes: Map<number, number>;
}

async function measure(store: Pick<Store, 'files'>, shelf: Shelf): Promise<Measured> {
  const folder = shelfFolder(store, shelf);
  const statsOf = (name: string) => fs.promises.stat(path.join(folder, name)).catch(() => undefined);
  const sizes = new Map<number, number>();
  for (const name of await fs.promises.readdir(folder).catch(() => [])) {
    const stats = await statsOf(name);
    if (stats) sizes.set(stats.ino, Math.max(stats.size, BLOCK));
  }
  const usedAt = (await statsOf(''))?.mtimeMs ?? 0;
  return { shelf, usedAt, since: isPool(shelf) ? ((await statsOf(EPOCH_FILE))?.mtimeMs ?? 0) : usedAt, sizes };
}

export async function trimStore(store: Pick<Store, 'files'>, { bytes, days }: Limits): Promise<void> {
  const shelves: Measured[] = [];
  for (const shelf of shelvesOf(store)) shelves.push(await measure(store, shelf));
  const counted = new Set<number>();
  let total = 0;
  for (const { shelf, since, sizes } of shelves.sort((a, b) => b.usedAt - a.usedAt)) {
    const more = [...sizes].reduce((sum, [ino, size]) => sum + (counted.has(ino) ? 0 : size), 0);
    if (Date.now() - since > days * DAY_MS || total + more > bytes) await dropShelf(store, shelf);
    else {
      total += more;
      for (const ino of sizes.keys()) counted.add(ino);
    }
  }
}

/**
 * Counts the added bytes, and trims the store after `MEASURE_EVERY` bytes or a day. The count is kept in a file,
 * because a Swordsman may exit after one call.
 */
export async function keepWithinLimits(store: Pick<Store, 'files'>, added: Uint8Array[]): Promise<void> {
  const file = path.join(storeFolder(store.files), 'tally');
  const [measuredAt = 0, before = 0] = (ifPresent(() => fs.readFileSync(file, 'utf8')) ?? '').split(' ').map(Number);
  const since = added.reduce((sum, { length }) => sum + Math.max(length, BLOCK), before);
  const isDue = !(since < MEASURE_EVERY && Math.abs(Date.now() - measuredAt) < DAY_MS);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  if (isDue || added.length > 0)
    fs.writeFileSync(file, isDue ? `${Date.now()} 0` : `${measuredAt} ${since}`, { mode: 0o600 });
  if (isDue) await trimStore(store, { bytes: LARGEST_STORE - MEASURE_EVERY, days: DAYS_KEPT });
}
