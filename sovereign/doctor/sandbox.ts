// Checks whether `sovereign run` works on this machine, using the self-test that it runs before each start.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { hasSandbox } from '../run/choose.ts';
import { planRun, prove } from '../run/run.ts';
import { type Check, fine, warning } from './check.ts';
import { enrolment } from './managed.ts';

const SUBJECT = 'Sandbox';

/** `home` holds the variables that choose the keystore. */
export async function checkSandbox(home: Environment, platform: string = process.platform): Promise<Check[]> {
  // Say nothing if the platform has no sandbox, since a warning that cannot be cleared teaches people to ignore
  // warnings.
  if (!hasSandbox(platform)) return [];
  const project = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-')));
  try {
    const plan = await planRun(['/bin/sh'], {}, project, { ...process.env, ...home });
    await prove(plan, 'ignore');
    const kept = plan.service ? 'no call can be approved' : 'the seed cannot be read';
    const held = `Inside "sovereign run", ${kept}, nor a start-up file written.`;
    return [fine(SUBJECT, [held, ...plan.notices].join(' '))];
  } catch (error) {
    if (!(error instanceof CodedError)) throw error;
    // Other errors, such as a missing keystore, are reported by other checks.
    if (!['no_sandbox', 'sandbox_unproved'].includes(error.code)) return [];
    // This is only a warning, because the sandbox is optional and refuses to start if it does not work.
    const loss = enrolment()
      ? "stop an agent's script from approving calls"
      : 'keep the seed from an agent with a shell';
    const detail = `"sovereign run" cannot work here, so it cannot ${loss}.`;
    return [warning(SUBJECT, detail, error.message)];
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
  }
}
