// Runs a job on a thread that holds no key, since files and git's objects are untrusted input. The thread asks for the
// data that it needs.
import { Worker } from 'node:worker_threads';
import { CodedError } from '../../../shared/errors.ts';
import { packagePath } from '../../../shared/host/settings.ts';
import type { FromThread, Jobs, Supplies } from '../../deriver/job.ts';

const MAX_HEAP_MB = 2048;
const DEADLINE_MS = 300_000;

export interface Deriver {
  run<Name extends keyof Jobs>(name: Name, input: Parameters<Jobs[Name]>[0]): ReturnType<Jobs[Name]>;
  stop(): void;
}

const tooMuch = (): CodedError =>
  new CodedError(
    'too_large',
    'Following those lines took too much time or memory. Nothing was signed. Try fewer commits.',
  );

/** It runs one job at a time. Start it early, so that it loads while the records are read. */
export function startDeriver(supplies: Supplies): Deriver {
  const thread = new Worker(packagePath('dist', 'swordsman', 'deriver.js'), {
    ...{ env: {}, execArgv: [], stdout: true, stderr: true },
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  const stop = (): void => void thread.terminate();
  const ended = new Promise<never>((_, reject) => thread.on('exit', () => reject(tooMuch())));
  ended.catch(() => {});
  thread.on('error', () => {}); // Its message could quote a file, and `exit` follows.

  function run(name: keyof Jobs, input: unknown): Promise<unknown> {
    const late = setTimeout(stop, DEADLINE_MS);
    const done = new Promise((resolve, reject) => {
      thread.removeAllListeners('message').on('message', (message: FromThread) => {
        if ('result' in message) resolve(message.result);
        else if ('code' in message) reject(new CodedError(message.code, message.why));
        else
          supplies[message.need](message.list as never).then(
            (answer) => thread.postMessage({ id: message.id, answer }),
            reject,
          );
      });
      thread.postMessage({ name, input });
    });
    return Promise.race([done, ended]).finally(() => clearTimeout(late));
  }
  return { run: run as Deriver['run'], stop };
}
