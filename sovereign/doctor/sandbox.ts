// Whether `sovereign run` works here, found by trying to read the seed from inside it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { planRun } from '../run/run.ts';
import { runInside } from '../run/sandbox.ts';
import { type Check, fine, problem, warning } from './check.ts';

const SUBJECT = 'Sandbox';
/** An exit code that no failure to start gives. */
const UNREADABLE = 42;

/** `home` holds the variables that choose the keystore. */
export async function checkSandbox(home: Environment): Promise<Check[]> {
  const project = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-')));
  try {
    const script = `head -c 1 "$1" && exit 0; exit ${UNREADABLE}`;
    const { command, bubblewrap, profile, settings, env, notices } = await planRun(
      ['/bin/sh', '-c', script, 'sh'],
      {},
      project,
      { ...process.env, ...home },
    );
    const seed = path.join(settings.keystore, 'identity.json');
    const sandbox = { bubblewrap, mounts: profile.mounts, sockets: {}, cwd: project, env, stdio: 'ignore' } as const;
    const code = await runInside(sandbox, [...command, seed]);
    if (code === UNREADABLE)
      return [fine(SUBJECT, ['Inside "sovereign run", the seed cannot be read.', ...notices].join(' '))];
    const detail =
      code === 0 ? 'The seed can be read inside "sovereign run".' : `"sovereign run" does not start (exit ${code}).`;
    return [
      problem(
        SUBJECT,
        detail,
        'Do not rely on it. "sovereign run -- true" shows why, and docs/socket.md has another way.',
      ),
    ];
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
    // It is a choice, so its absence is only a warning. A missing keystore is another check's to report.
    return error.code === 'no_sandbox'
      ? [
          warning(
            SUBJECT,
            '"sovereign run" cannot work here, so it cannot keep the seed from an agent with a shell.',
            error.message,
          ),
        ]
      : [];
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
  }
}
