// The PDF reader's process. A worker thread parses, while the main thread ends the process if it uses too much time or
// memory. A heap limit alone is not enough, because inflated streams are stored outside the heap.
import { buffer } from 'node:stream/consumers';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { MIB } from '../../shared/limits.ts';
import type { PdfLimits, PdfReply } from './protocol.ts';

const LOOK_MS = 20;

function supervise(entry: URL, pdf: Buffer, { seconds, memory }: PdfLimits): Promise<PdfReply> {
  return new Promise((resolve, reject) => {
    const resourceLimits = { maxOldGenerationSizeMb: memory / MIB };
    // What the library prints must not mix with the reply.
    new Worker(entry, { workerData: pdf, resourceLimits, stdout: true, stderr: true })
      .on('message', resolve)
      .on('error', (error: NodeJS.ErrnoException) =>
        error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? resolve({ fault: 'memory' }) : reject(error),
      )
      .on('exit', () => resolve({ fault: 'damaged' }));
    setTimeout(() => resolve({ fault: 'time' }), seconds * 1000);
    setInterval(() => process.memoryUsage.rss() > memory && resolve({ fault: 'memory' }), LOOK_MS);
  });
}

/** `entry` is the script that called this, and which the parsing thread runs again. The one argument gives the limits. */
export async function runPdfReader(entry: URL): Promise<void> {
  if (isMainThread) {
    const reply = await supervise(entry, await buffer(process.stdin), JSON.parse(process.argv[2] ?? ''));
    process.stdout.write(JSON.stringify(reply), () => process.exit());
    return;
  }
  const { extractPages } = await import('./extract.ts');
  parentPort?.postMessage(await extractPages(workerData));
}
