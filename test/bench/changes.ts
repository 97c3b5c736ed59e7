// What watching a project adds to a call that writes, with a long-lived hook and with a process for each event.
// Set FILES for a project of another size.
import { execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { commandPath } from '../../shared/host/settings.ts';
import { userWithKey } from '../sovereign/support.ts';
import { cleanUp, serve } from '../support/world.ts';
import { inTurns } from './measure.ts';

const FILES = Number(process.env.FILES ?? 50_000);
const ROUNDS = 9;
const user = await userWithKey();
const { project } = user;
const env = { ...user.env, PATH: process.env.PATH };
await user.sovereign('setup', '--client', 'claude-code', '--hook', '--hook-command');
const fileAt = (i) => path.join(project, `src/p${i % 50}/m${Math.floor(i / 500)}/f${i}.js`);
for (let i = 0; i < FILES; i++) {
  fs.mkdirSync(path.dirname(fileAt(i)), { recursive: true });
  fs.writeFileSync(fileAt(i), `// ${i}\n`.repeat(200));
}
const commit = 'git -c user.name=t -c user.email=t@example.invalid -c gc.auto=0 commit -qm all';
execSync(`git init -q && git add src && ${commit}`, { cwd: project, env });

const server = await serve('sovereign', env, ['hook-server', '--client', 'claude-code']);
const HOOK = [commandPath('sovereign'), 'hook', '--client', 'claude-code', '--on-demand'];
const WAYS = {
  'a long-lived hook': (event) => server.call('hook', event),
  'a process for each event': (event) =>
    spawnSync(process.execPath, [...HOOK, ...(event.tool_response ? ['--notice'] : [])], {
      input: JSON.stringify(event),
      env,
    }),
};

let calls = 0;
/** The milliseconds that one call waits, before it and after it. */
async function play(send, session, command, act = () => {}) {
  const call = {
    session_id: session,
    cwd: project,
    tool_name: 'Bash',
    tool_input: { command },
    tool_use_id: `${++calls}`,
  };
  const start = performance.now();
  await send({ ...call, hook_event_name: 'PreToolUse' });
  const before = performance.now() - start;
  act();
  await send({ ...call, hook_event_name: 'PostToolUse', tool_response: 'done' });
  return [before, performance.now() - start - before];
}

for (const [way, send] of Object.entries(WAYS)) {
  fs.rmSync(path.join(env.HOME, '.agentprivacy', 'watch'), { recursive: true, force: true });
  await play(send, way, 'echo warm');
  const write = () => play(send, way, 'sh job.sh', () => fs.appendFileSync(fileAt(0), 'more\n'));
  const [first] = await write();
  const whole = (one) => async () => (await one()).reduce((a, b) => a + b);
  const [writing, reading] = (await inTurns(ROUNDS, [write, () => play(send, way, 'echo 1')].map(whole))).map(
    Math.round,
  );
  console.log(
    `${FILES} files, ${way}: the first call waits ${first.toFixed(0)} ms. Later ones take ${writing} ms if they write, and ${reading} ms if they cannot.`,
  );
}
const seen = JSON.parse((await user.swordsman('calls', '--json')).stdout).calls.filter(
  ({ changed }) => changed.length === 1,
);
console.log(`${seen.length} of ${2 * (ROUNDS + 1)} changes were recorded.`);
cleanUp();
