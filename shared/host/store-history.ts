// The key history that a Swordsman keeps in its public store. Verifiers on the same machine use it without being told.
import { CodedError } from '../errors.ts';
import { MANIFEST, STORE_FORMAT } from '../formats/delta/layout.ts';
import { objectIn, tryJson } from '../json.ts';
import { storeFilesAt } from './public-store.ts';

/**
 * Returns the history without verifying it. Undefined if the store cannot be read, or its owner has never changed keys.
 */
export function historyInStore(root: string): unknown {
  try {
    const { format, keys } = objectIn(tryJson(storeFilesAt(root).read(MANIFEST) ?? ''));
    return format === STORE_FORMAT ? keys : undefined;
  } catch (error) {
    if (error instanceof CodedError) return undefined;
    throw error;
  }
}

/** The option that gives a verifier that history. */
export const localKeys = ({ publicStore }: { publicStore: string }): { localHistories: unknown[] } => ({
  localHistories: [historyInStore(publicStore)],
});
