// Erases sessions' memories of who said what, for `forget`. A session has a memory even when recording is off.
import { eraseMemory, type StoredMemory, storedMemories } from './store.ts';

/** A memory cannot be erased in part, so all of it is erased if it was in use at any time in the period. */
export function forgetMemories(
  keystore: string,
  { since = 0, until = Number.POSITIVE_INFINITY }: { since?: number | undefined; until?: number | undefined },
  only: string | undefined,
): void {
  // Proxies share one memory, whose name does not show their sessions. So it is erased whichever session is named.
  const mayBeNamed = ({ name }: StoredMemory): boolean => (only ?? name) === name || name.startsWith('proxy-');
  for (const memory of storedMemories(keystore).filter(mayBeNamed)) {
    if (memory.to >= since && memory.from <= until) eraseMemory(keystore, memory.name);
  }
}
