// Both ends of the worker.
import { CodedError } from '../shared/errors.ts';
import { type Finding, inspect, type Job } from './inspect.ts';

export type News = { shareDone: number } | { finding: Finding } | { error: string };

const BROKEN = 'The check stopped before it reached a verdict. Try "mage verify", or a newer browser.';

export const messageOf = (error: unknown): string => (error instanceof CodedError ? error.message : BROKEN);

export function serveJobs(): void {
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
  /** After this, nothing more is heard of the last job, so an old verdict never stands beside new inputs. */
  stop(): void;
}

export function createChecker(script: string): Checker {
  const url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  let current: Worker | undefined;
  function stop(): void {
    current?.terminate();
    current = undefined;
  }
  function start(job: Job, onNews: (news: News) => void): void {
    stop();
    const worker = new Worker(url);
    const pass = (news: News): void => void (worker === current && onNews(news));
    worker.addEventListener('message', ({ data }) => {
      try {
        pass(data);
      } catch (error) {
        // A finding that cannot be drawn must not leave the page checking for ever.
        pass({ error: messageOf(error) });
      }
    });
    worker.addEventListener('error', () => pass({ error: BROKEN }));
    worker.postMessage(job);
    current = worker;
  }
  return { start, stop };
}
