// What a recorded call takes on the disk, and whether reading a long account costs more than reading a short one.
// Usage: tsx test/bench/account.ts [CALLS]. The default of 100,000 takes some minutes and 400 MB of disk.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { recordingStore } from '../support/account.ts';
import { cleanUp, cli, tempFile } from '../support/world.ts';
import { compare, inTurns, timed } from './measure.ts';

process.on('exit', cleanUp);
// Only this process, which fills the keystores, goes without syncs.
fs.fdatasyncSync = fs.fsyncSync = () => {};

const SESSION_CALLS = 100;
const PROJECT = '/home/dev/work/shop-backend';
const sources = fs.readdirSync('swordsman', { recursive: true }).filter((name) => name.endsWith('.ts'));
const texts = sources.map((name) => fs.readFileSync(path.join('swordsman', name), 'utf8'));

/** A coding agent's mix of tools. Contents and results are this project's own source. */
function callNumbered(n) {
  const [name, text] = [sources[n % sources.length], texts[n % texts.length]];
  const file_path = `${PROJECT}/src/${name}`;
  const bash = (command) => ['Bash', { command, description: 'Check that the change works' }, { stdout: text }];
  const edit = ['Edit', { file_path, old_string: text.slice(300, 450), new_string: text.slice(320, 600) }, { text }];
  const read = ['Read', { file_path }, { file: { content: text } }];
  return [
    read,
    bash(`npx vitest run test/${name} 2>&1 | tail -40`),
    edit,
    ['Grep', { pattern: 'export function', path: `${PROJECT}/src` }, { content: text }],
    bash(`git diff --stat && git log --oneline -5 -- src/${name}`),
    read,
    ['Write', { file_path, content: text }, { content: text }],
    bash('npm run build'),
    edit,
    read,
  ][n % 10];
}

/** The product's own recording, with one turn at the lock for a whole session. */
async function storeOf(count) {
  const store = await recordingStore({ maxEvidencePerMinute: 1_000_000 });
  const { gate } = store.context;
  const queued = [];
  store.context.gate = { ...gate, transact: async (work) => ({ result: { queued: queued.push(work) } }) };
  for (let n = 0; n < count; ) {
    const agent = store.agent(randomUUID(), { project: PROJECT });
    for (const end = Math.min(count, n + SESSION_CALLS); n < end; n++) {
      const [tool, given, result] = callNumbered(n);
      await (await agent.call(tool, given))('succeeded', result);
    }
    await gate.transact((tx) => queued.splice(0).map((work) => work(tx)));
  }
  return store;
}

const count = Number(process.argv[2] ?? 100_000);
const stores = [await storeOf(count), await storeOf(1000)];
const [large] = stores;
console.log(`${count.toLocaleString('en-US')} calls, beside 1,000`);

const { folder } = large.files;
const blocks = fs.readdirSync(folder, { recursive: true }).map((name) => fs.statSync(path.join(folder, name)).blocks);
console.log(`Disk for a call with its outcome: ${Math.round((blocks.reduce((a, b) => a + b) * 512) / count)} bytes`);

async function succeed(args, env) {
  const result = await cli('swordsman', args, env);
  if (result.exitCode !== 0) throw new Error(result.stderr);
  return result;
}

for (const args of [['sessions'], ['calls', '--session', 'last']]) {
  const rivals = stores.map((store) => () => timed(() => succeed(args, store.env)));
  compare(args.join(' '), ...(await inTurns(11, rivals)));
}

const PEAK = tempFile("process.on('exit', () => console.error(process.resourceUsage().maxRSS));", 'peak.cjs');
for (const text of ['no call says this', 'npm run build']) {
  const started = performance.now();
  const env = { ...large.env, NODE_OPTIONS: `--require=${PEAK}` };
  const { stdout, stderr } = await succeed(['calls', '--ndjson', '--text', text], env);
  const [seconds, peak] = [(performance.now() - started) / 1000, (Number(stderr) * 1024) / 1e6];
  console.log(`A search that finds ${stdout.split('\n').length - 1}: ${seconds.toFixed(1)} s, ${peak.toFixed(0)} MB`);
}
