// The hook, from start to exit, against cc-safety-net's. No command here is run.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { commandPath } from '../../shared/host/settings.ts';
import { shellWord } from '../../shared/text.ts';
import { userWithKey } from '../sovereign/support.ts';
import { cleanUp } from '../support/world.ts';
import { compare, inTurns, timed } from './measure.ts';

const OURS = [commandPath('sovereign'), 'hook', '--client', 'claude-code'];
const THEIRS = [path.resolve('node_modules/cc-safety-net/dist/bin/cc-safety-net.js'), 'hook', '--coding-cli'];
const [served, alone] = [await userWithKey(), await userWithKey()];
await served.sovereign('setup', '--client', 'claude-code', '--hook', '--hook-command');
const INSTALLED = served.json('.claude/settings.json').hooks.PreToolUse[0].hooks[0].command;
// Clients run a hook through a shell.
const line = (args) => [process.execPath, ...args].map(shellWord).join(' ');

function rival(hook, { env, project }, command, denies) {
  const input = JSON.stringify({
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command },
    cwd: project,
  });
  return () =>
    timed(() => {
      const { status, stdout } = spawnSync('/bin/sh', ['-c', hook], { input, env, cwd: project, encoding: 'utf8' });
      if ((status !== 0 || stdout.includes('deny')) !== denies) throw new Error(`${hook} misjudged ${command}`);
    });
}

for (const [label, command, denies] of [
  ['passes', 'git status && npm test', false],
  ['is denied', 'rm -rf ~', true],
]) {
  const [socket, child, theirs] = await inTurns(41, [
    rival(INSTALLED, served, command, denies),
    rival(line(OURS), alone, command, denies),
    rival(line(THEIRS), served, command, denies),
  ]);
  compare(`A call that ${label}, as installed, against cc-safety-net`, socket, theirs);
  compare(`A call that ${label}, with a child process, against cc-safety-net`, child, theirs);
}
console.log(`${(await served.evidence()).length} records were signed by the Swordsman on demand.`);
cleanUp();
