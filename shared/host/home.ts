// Apart from the other settings, which take longer to load than the hook can spare.
import os from 'node:os';
import path from 'node:path';

/** An absolute path. No shell stands between a client and us, so `~` is ours to expand. */
export function absolutePath(written: string): string {
  return path.resolve(written.replace(/^~(?=$|[/\\])/, () => os.homedir()));
}

/** The folder that AGENTPRIVACY_HOME names, or else the usual one. */
export function homeFrom(written?: string): string {
  return absolutePath(written || '~/.agentprivacy');
}
