// Finds and masks secrets in recorded text before it is shown. An agent wrote that text, so it is parsed on a thread
// that has no key.
import type { KnownSecret } from '../../shared/secrets/known.ts';
import { examine } from '../examiner/examine.ts';

/** A thread can examine this much text well within its deadline. */
const BATCH_CHARACTERS = 1_000_000;

async function inBatches<Item, Result>(items: Item[], run: (batch: Item[]) => Promise<Result[]>): Promise<Result[]> {
  const batches: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const size = JSON.stringify(item ?? null).length;
    if (size > room || batches.length === 0) {
      batches.push([]);
      room = BATCH_CHARACTERS;
    }
    batches.at(-1)?.push(item);
    room -= size;
  }
  const results: Result[][] = [];
  for (const batch of batches) results.push(await run(batch));
  return results.flat();
}

/**
 * Describes the secret that each item, such as a step's details or a diff, still appears to contain. The description
 * completes the sentence "It seems to hold …", and is undefined for a clean item. `known` comes from `storedSecrets`.
 */
export const suspectSecrets = (items: unknown[], known: KnownSecret[]): Promise<(string | undefined)[]> =>
  inBatches(items, (batch) => examine('suspects', batch, known));

/** Each text, such as a file or a diff, with its secrets masked. It keeps its number of lines. */
export const maskTexts = (texts: string[], known: KnownSecret[]): Promise<string[]> =>
  inBatches(texts, (batch) => examine('mask', batch, known));
