// Finds the suite's home folder. This is separate from settings.ts, which is too slow for the hook to load.
import os from 'node:os';
import path from 'node:path';

/** Makes a path absolute and expands a leading `~`, since clients start us without a shell that would do so. */
export function absolutePath(written: string): string {
  return path.resolve(written.replace(/^~(?=$|[/\\])/, () => os.homedir()));
}

/** The folder that AGENTPRIVACY_HOME names, or else the usual one. */
export function homeFrom(written?: string): string {
  return absolutePath(written || '~/.agentprivacy');
}
