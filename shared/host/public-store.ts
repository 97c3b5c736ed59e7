// Reads the public store's files from the disk. Anything may have been put there, so links and oversized files are
// refused.
import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../errors.ts';
import { MAX_FILE_BYTES } from '../formats/delta/layout.ts';
import { badRecord, type StoreFiles } from '../formats/delta/store.ts';
import { bytesToText } from '../text.ts';
import { ifPresent, readChecked } from './files.ts';

function reading<T>(action: () => T): T | undefined {
  try {
    return ifPresent(action);
  } catch (error) {
    const errno = errnoOf(error);
    if (!errno) throw error;
    throw badRecord(errno === 'ELOOP' ? 'It is a link, not a regular file.' : `It cannot be read (${errno}).`);
  }
}

function readRegular(file: string): string {
  const bytes = readChecked(file, (stats) => {
    if (!stats.isFile()) throw badRecord('It is not a regular file.');
    if (stats.size > MAX_FILE_BYTES) throw badRecord('It is larger than any record.');
  });
  return bytesToText(bytes);
}

export function storeFilesAt(root: string): StoreFiles {
  return {
    read: (file) => reading(() => readRegular(path.join(root, file))),
    list: (folder) => reading(() => fs.readdirSync(path.join(root, folder))) ?? [],
    stamp: (file) =>
      reading(() => {
        // Unlike the time of modification, the time of change cannot be set back.
        const { ino, size, ctimeMs } = fs.lstatSync(path.join(root, file));
        return `${ino} ${size} ${ctimeMs}`;
      }),
  };
}
