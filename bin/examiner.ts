// What the Swordsman's examining threads run. It is bundled alone, and the build checks that nothing in it can sign.
import { parentPort } from 'node:worker_threads';
import { doJob } from '../swordsman/examiner/jobs.ts';

// An error ends the thread, and so refuses the call.
parentPort?.on('message', async (job) => parentPort?.postMessage(await doJob(job)));
