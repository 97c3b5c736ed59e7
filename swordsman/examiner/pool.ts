// Runs jobs on threads that can be stopped. Threads start only when they are needed, and one is usually enough.
import { Worker } from 'node:worker_threads';
import { Refusal } from '../../shared/errors.ts';

const MAX_THREADS = 4;
const MAX_HEAP_MB = 512;
/** Once a job has run this long, waiting jobs get another thread. Starting a thread takes about as long. */
const SLOW_MS = 100;

interface Job {
  input: unknown;
  resolve(output: unknown): void;
  reject(error: Error): void;
}

const unchecked = (why: string): Refusal =>
  new Refusal('not_checked', `Checking this call ${why}, so nothing was signed. Make it smaller or simpler.`);

/** Returns a function that runs one job. The thread's `script` must answer each message with exactly one message. */
export function threadPool<Input, Output>(script: string, deadlineMs: number): (input: Input) => Promise<Output> {
  const queue: Job[] = [];
  const idle: Worker[] = [];
  /** For each busy thread, whether its job has passed `SLOW_MS`, and the function that ends the job. */
  const busy = new Map<Worker, { slow: boolean; finish(settle: (job: Job) => void): void }>();

  function start(): Worker {
    // The thread gets no environment variables or flags. Its output is discarded, because a client may be reading ours.
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB };
    const thread = new Worker(script, { env: {}, execArgv: [], stdout: true, stderr: true, resourceLimits });
    thread.on('message', (output) => {
      if (!busy.has(thread)) return;
      if (idle.length === 0) idle.push(thread);
      else void thread.terminate();
      busy.get(thread)?.finish((job) => job.resolve(output));
    });
    thread.on('error', () => {}); // Its message could quote the call, and `exit` follows.
    thread.on('exit', () => {
      if (idle[0] === thread) idle.pop();
      busy.get(thread)?.finish((job) => job.reject(unchecked('failed or ran out of memory')));
    });
    // An idle thread must not keep the process alive. While a job runs, its timers do that.
    thread.unref();
    return thread;
  }

  function run(thread: Worker, job: Job): void {
    const running = { slow: false, finish };
    const slow = setTimeout(() => {
      running.slow = true;
      next();
    }, SLOW_MS);
    const late = setTimeout(() => {
      void thread.terminate();
      finish(() => job.reject(unchecked(`took over ${deadlineMs / 1000} seconds`)));
    }, deadlineMs);
    function finish(settle: (job: Job) => void): void {
      clearTimeout(slow);
      clearTimeout(late);
      busy.delete(thread);
      settle(job);
      next();
    }
    busy.set(thread, running);
    thread.postMessage(job.input);
  }

  function next(): void {
    const mayStart = busy.size < MAX_THREADS && [...busy.values()].every(({ slow }) => slow);
    const job = (idle.length > 0 || mayStart) && queue.shift();
    if (job) run(idle.pop() ?? start(), job);
  }

  return (input) =>
    new Promise((resolve, reject) => {
      queue.push({ input, resolve: resolve as Job['resolve'], reject });
      next();
    });
}
