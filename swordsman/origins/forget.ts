// What `forget` does to the memories of who said what. A session has one even if the account records nothing.
import { eraseMemory, type StoredMemory, storedMemories } from './store.ts';

/** A memory cannot be erased in part, so it goes whole if it was in use at any time in the period. */
export function forgetMemories(
  keystore: string,
  { since = 0, until = Number.POSITIVE_INFINITY }: { since?: number | undefined; until?: number | undefined },
  only: string | undefined,
): void {
  // Proxies share a memory, and its name does not say which sessions were theirs.
  const mayBeNamed = ({ name }: StoredMemory): boolean => (only ?? name) === name || name.startsWith('proxy-');
  for (const memory of storedMemories(keystore).filter(mayBeNamed)) {
    if (memory.to >= since && memory.from <= until) eraseMemory(keystore, memory.name);
  }
}
