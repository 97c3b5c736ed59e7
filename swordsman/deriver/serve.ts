// The thread's side of `startDeriver`.
import type { MessagePort } from 'node:worker_threads';
import { CodedError } from '../../shared/errors.ts';
import { loadHistory } from './history.ts';
import type { FromThread, Jobs, Supplies, ToThread } from './job.ts';
import { openRepository } from './objects.ts';

const jobsWith = (supplies: Supplies): Jobs => ({
  async blame({ changes, path, content }) {
    const history = await loadHistory(changes, [path], supplies, openRepository(supplies));
    const lines = await history.linesOf(path, Buffer.from(content, 'base64'));
    if (!lines) throw new CodedError('bad_input', 'That file is binary, so it has no lines.');
    return lines.map(({ by }) => by ?? null);
  },
  // Blame needs none of the libraries that these two load.
  trace: async ({ changes, commits }) => (await import('./trace.ts')).traceCommits(changes, commits, supplies),
  publicHosts: async (sources) => sources.filter((await import('./hosts.ts')).isPublicHost),
});

export function serveJobs(port: MessagePort): void {
  const send = (message: FromThread): void => port.postMessage(message);
  const waiting: ((answer: never) => void)[] = [];
  const asking =
    (need: keyof Supplies) =>
    (list: unknown[]): Promise<never> =>
      new Promise((resolve) => send({ id: waiting.push(resolve) - 1, need, list }));
  const jobs = jobsWith({ contents: asking('contents'), objects: asking('objects'), absent: asking('absent') });

  port.on('message', (message: ToThread) => {
    if ('id' in message) return waiting[message.id]?.(message.answer as never);
    jobs[message.name](message.input as never).then(
      (result) => send({ result }),
      (error) => {
        const isOurs = error instanceof CodedError;
        send(
          isOurs
            ? { code: error.code, why: error.message }
            : { code: 'internal_error', why: 'Following the lines failed.' },
        );
      },
    );
  });
}
