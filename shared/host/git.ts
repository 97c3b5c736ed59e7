// How the hook starts git in a project whose files and settings may be a stranger's.
import path from 'node:path';

/** Give git its repository with `-C`, as an absolute path. */
export function gitOptions(env: NodeJS.ProcessEnv = process.env): { cwd: string; env: NodeJS.ProcessEnv } {
  return {
    // Windows looks for a program in the working folder first, as any system does if PATH has a relative entry.
    cwd: path.dirname(process.execPath),
    // A partial clone fetches what it lacks, by a command that its settings choose. Older gits know only the second name.
    env: { ...env, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' },
  };
}
