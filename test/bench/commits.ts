// Blame on a 2,000-line file with 500 recorded changes, and attesting 50 commits, before and after the ledger grows.
// Set CALLS for another number of unrelated calls.
import { execSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { afterCall, beforeCall } from '../../sovereign/hook/steps.ts';
import { linkTo } from '../../sovereign/swordsman/link.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { serveSocket } from '../../swordsman/serve/socket.ts';
import { recordingStore } from '../support/account.ts';
import { cleanUp, cli, tempDir, tempTree } from '../support/world.ts';
import { inTurns, timed } from './measure.ts';

process.on('exit', cleanUp);
// Only this process, which fills the keystore, goes without syncs.
fs.fdatasyncSync = fs.fsyncSync = () => {};

const CALLS = Number(process.env.CALLS ?? 10_000);
const store = await recordingStore({ maxEvidencePerMinute: 1_000_000 });
const lines = Array.from({ length: 2000 }, (_, i) => `export const price${i} = total(items, ${i});\n`);
const folder = tempTree({ 'cart.js': lines.join('') });
const env = { ...store.env, PATH: process.env.PATH };
const sh = (command) => execSync(command, { cwd: folder, env: { ...env, HOME: store.home } });
sh(
  'git init -q && git config user.name t && git config user.email t@example.invalid && git add -A && git commit -qm start',
);

const socket = path.join(tempDir(), 's');
await serveSocket(createSwordsman({ env: { ...store.env, LOG_LEVEL: 'error' } }), socket, false);
const hook = { client: 'claude-code', swordsman: linkTo({ socket, home: store.home }, CLIENT_NAMES.hook), folder };
const file_path = path.join(folder, 'cart.js');
for (let n = 1; n <= 500; n++) {
  const call = { tool: 'Edit', arguments: { file_path, old_string: 'a', new_string: 'b' }, working_dir: folder };
  const origin = { session: 'bench', callId: randomUUID() };
  await beforeCall(hook, { call, origin, canAsk: true });
  lines[(n * 769) % 2000] = `export const changed${n} = discount(items, ${n});\n`;
  fs.writeFileSync(file_path, lines.join(''));
  await afterCall(hook, { type: 'outcome', origin, call, outcome: 'succeeded' });
  if (n % 10 === 0) sh(`git commit -qam ${n}`);
}

const run = async (...args) => (await cli('sovereign', [...args, '--json'], env, { cwd: folder })).json;

async function measure(label) {
  const [blame, attest] = await inTurns(3, [
    () => timed(() => run('blame', 'cart.js')),
    () => sh('git update-ref -d refs/notes/sovereign') && timed(() => run('attest', 'HEAD~50..HEAD')),
  ]);
  const found = (await run('blame', 'cart.js')).lines.filter(({ by }) => by === 'agent').length;
  const noted = sh('git notes --ref sovereign list').toString().split('\n').length - 1;
  console.log(
    `${label}: blame found ${found} lines in ${blame.toFixed(0)} ms; ${noted} commits were attested in ${attest.toFixed(0)} ms`,
  );
}

await measure('with nothing else in the ledger');
for (let n = 0; n < CALLS; n++) await store.agent(`other ${n >> 7}`, { callIds: false }).run(`echo ${n}`);
await measure(`after ${CALLS} other calls`);
process.exit();
