// An install or an uninstall is a list of steps, so that it can be shown before it is run, and rolled back if it fails.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CodedError } from '../../shared/errors.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { socketState } from '../../shared/host/socket.ts';

export interface Step {
  /** One sentence that says what it changes. */
  description: string;
  run(): unknown;
  /** It is also called when `run` failed part of the way. */
  undo?(): unknown;
}

export interface Plan {
  steps: Step[];
  /** These delete things, so they have no way back, and run only once every other step has succeeded. */
  lastSteps: Step[];
  /** What the person should know. A step may add to it. */
  notices: string[];
}

type OnStep = (description: string) => void;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LOCK = '/var/run/sovereign-suite.lock';

/** Keeps two commands from changing the install at once. The lock is a socket, so it cannot outlive its process. */
export async function alone<T>(work: () => Promise<T>): Promise<T> {
  if ((await socketState(LOCK)) !== 'absent')
    throw new CodedError('busy', 'Another "sovereign system" command is running. Wait for it, and try again.');
  fs.rmSync(LOCK, { force: true });
  // What root makes here must be readable by everyone and writable by nobody else, whatever the caller's umask.
  process.umask(0o022);
  const lock = net.createServer((socket) => socket.destroy()).listen(LOCK);
  await once(lock, 'listening');
  try {
    return await work();
  } finally {
    lock.close();
  }
}

/** It stops at the first step that cannot be undone, since undoing those before it could delete the key. */
async function rollBack(begun: Step[], { code, message }: CodedError): Promise<CodedError> {
  for (const step of begun.toReversed()) {
    try {
      await step.undo?.();
    } catch (error) {
      const stuck = `This step could not be undone: "${step.description}" ${asCodedError(error).message}`;
      return new CodedError(code, `${message} ${stuck} No key was deleted. Run this command again to finish.`);
    }
  }
  return new CodedError(code, `${message} The changes were rolled back.`);
}

async function runOrRollBack(steps: Step[], onStep: OnStep, interruption: AbortSignal): Promise<void> {
  const begun: Step[] = [];
  try {
    for (const step of steps) {
      onStep(step.description);
      begun.push(step);
      await step.run();
      // Node hears of a signal when it polls, which the second turn of its loop is sure to follow.
      await nextTurn().then(nextTurn);
      interruption.throwIfAborted();
    }
  } catch (error) {
    throw await rollBack(begun, asCodedError(interruption.reason ?? error));
  }
}

async function clearUp(lastSteps: Step[], onStep: OnStep): Promise<void> {
  try {
    for (const step of lastSteps) {
      onStep(step.description);
      await step.run();
    }
  } catch (error) {
    const { code, message } = asCodedError(error);
    throw new CodedError(code, `${message} Only the clearing up is left. Run this command again to finish it.`);
  }
}

/** Ctrl-C is taken as a failure of the step that is running. */
export async function carryOut({ steps, lastSteps }: Plan, onStep: OnStep): Promise<void> {
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort(new CodedError('interrupted', 'The command was interrupted.'));
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    await runOrRollBack(steps, onStep, interruption.signal);
    await clearUp(lastSteps, onStep);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
