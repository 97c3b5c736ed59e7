// How the hook starts git in a project whose files and settings may be a stranger's.
import path from 'node:path';

/** Give git its repository with `-C`, as an absolute path. */
export function gitOptions(env: NodeJS.ProcessEnv = process.env): { cwd: string; env: NodeJS.ProcessEnv } {
  return {
    // Run outside the project. Windows looks for `git` in the working folder first, as does any system with a relative
    // PATH entry.
    cwd: path.dirname(process.execPath),
    // A partial clone fetches missing objects with a command that its own config chooses, so forbid fetching. Older
    // versions of git know only the second variable.
    env: { ...env, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' },
  };
}
