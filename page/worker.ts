// Runs the checks in a web worker. This file has both the worker's side and the page's.
import { rememberSignatures } from '../shared/crypto.ts';
import { CodedError } from '../shared/errors.ts';
import { type Finding, inspect, type Job } from './inspect.ts';

export type News = { shareDone: number } | { finding: Finding } | { error: string };

const BROKEN = 'The check stopped before it reached a verdict. Try "sovereign verify", or a newer browser.';

export const messageOf = (error: unknown): string => (error instanceof CodedError ? error.message : BROKEN);

export function serveJobs(): void {
  rememberSignatures();
  const tell = (news: News): void => postMessage(news);
  addEventListener('message', ({ data }: MessageEvent<Job>) => {
    let told = 0;
    function onProgress(shareDone: number): void {
      if (shareDone - told < 0.01) return;
      told = shareDone;
      tell({ shareDone });
    }
    try {
      tell({ finding: inspect(data, onProgress) });
    } catch (error) {
      tell({ error: messageOf(error) });
    }
  });
}

export interface Checker {
  start(job: Job, onNews: (news: News) => void): void;
  /** Ignores any further news of the last job, so that an old verdict is never shown for new inputs. */
  stop(): void;
}

/**
 * Each document keeps one worker, which remembers the signatures that it has verified. A new pin or proof then gets a
 * fresh verdict without verifying them again, even if it arrives in the middle of a check.
 */
export function createChecker(script: string): Checker {
  const url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  let current: { worker: Worker; document: Job['document']; busy: boolean } | undefined;
  let listener: ((news: News) => void) | undefined;
  /** The newest job. It waits here while the worker finishes an outdated one. */
  let next: Job | undefined;

  function sendNext(): void {
    if (!current || current.busy || !next) return;
    current.worker.postMessage(next);
    [current.busy, next] = [true, undefined];
  }

  function hear(news: News): void {
    const isProgress = 'shareDone' in news;
    if (current && !isProgress) current.busy = false;
    try {
      if (isProgress || !next) listener?.(news);
    } catch (error) {
      // A finding that cannot be drawn must not leave the page checking for ever.
      listener?.({ error: messageOf(error) });
    }
    sendNext();
  }

  function replaceWorker(document: Job['document']): void {
    current?.worker.terminate();
    const worker = new Worker(url);
    worker.addEventListener('message', ({ data }) => worker === current?.worker && hear(data));
    worker.addEventListener('error', () => {
      if (worker !== current?.worker) return;
      worker.terminate();
      current = undefined;
      listener?.({ error: BROKEN });
    });
    current = { worker, document, busy: false };
  }

  return {
    start(job, onNews) {
      if (current?.document !== job.document) replaceWorker(job.document);
      [listener, next] = [onNews, job];
      sendNext();
    },
    stop() {
      [listener, next] = [undefined, undefined];
    },
  };
}
