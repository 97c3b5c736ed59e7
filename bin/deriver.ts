// The thread on which the Swordsman follows lines through files and commits. It is given no key.
import { parentPort } from 'node:worker_threads';
import { serveJobs } from '../swordsman/deriver/serve.ts';

if (parentPort) serveJobs(parentPort);
