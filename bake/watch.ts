// Waits for a source to change. It looks at the files' sizes and times, because the system's own events are lost on
// network and synced folders, and whenever an editor saves by renaming.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { digest } from '../shared/crypto.ts';
import { errnoOf } from '../shared/errors.ts';
import { ReadLog } from './sources/draft.ts';
import { SITE_LIST } from './sources/site-list.ts';
import { listFiles } from './sources/tree.ts';

const PAUSE_MS = 300;
/** Pause this many times as long as the last scan took, so that a large source does not keep a core busy. */
const PAUSE_RATIO = 10;

/** Returns a value that changes whenever a file that a bake would read changes. `source` is a real path. */
export function stampOf(source: string, privateFolders: string[]): string {
  try {
    const files = fs.statSync(source).isDirectory()
      ? listFiles(source, privateFolders, new ReadLog()).map(({ file }) => file)
      : [source, path.join(path.dirname(source), SITE_LIST)];
    const stamps = files.map((file) => {
      const stats = fs.lstatSync(file, { throwIfNoEntry: false });
      return `${file} ${stats?.size} ${stats?.ctimeMs}`;
    });
    return digest(stamps.join('\n'));
  } catch (error) {
    // Do not throw here. The changed stamp starts a bake, which reports the error.
    return errnoOf(error) ?? 'unreadable';
  }
}

/** Resolves to the new stamp once it is the same on two scans in a row, because many files are often saved together. */
export async function nextChange(look: () => string, last: string): Promise<string> {
  for (let previous = last; ; ) {
    const start = performance.now();
    const stamp = look();
    if (stamp !== last && stamp === previous) return stamp;
    previous = stamp;
    await setTimeout(Math.max(PAUSE_MS, PAUSE_RATIO * (performance.now() - start)));
  }
}
