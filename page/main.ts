// The page's one script. It runs twice: in the page, and as the worker that keeps the checking off the page's thread.
import './no-eval.ts';
import { startPage } from './app.ts';
import { serveJobs } from './worker.ts';

if (typeof document === 'undefined') serveJobs();
else startPage(document.currentScript?.textContent ?? '');
