// Reads a file that a call would send out, so that the guard can search it for secrets.
import fs from 'node:fs';
import { bytesToText } from '../text.ts';
import { readChecked } from './files.ts';

const LONGEST_SENT_FILE = 256 * 1024;

/** Null for anything but a small text file. A search could not see into an archive or a picture. */
export function smallText(file: string): string | null {
  try {
    // Looking at a share on another machine would connect to it.
    if (/^[\\/]{2}/.test(file)) return null;
    const bytes = readChecked(fs.realpathSync.native(file), (stats) => {
      if (!stats.isFile() || stats.size > LONGEST_SENT_FILE) throw new RangeError('It is no small file.');
    });
    return bytes.includes(0) ? null : bytesToText(bytes);
  } catch {
    return null;
  }
}
