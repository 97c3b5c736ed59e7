// `sovereign` with no arguments.

import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';
import { user } from './support.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

/** No test may start a client that the machine has. */
function pathWithOnly(program) {
  const folder = tempDir();
  const real = process.env.PATH.split(path.delimiter)
    .map((each) => path.join(each, program))
    .find(fs.existsSync);
  fs.symlinkSync(real, path.join(folder, program));
  return folder;
}

test("it shows this project's last session and no other, with what is wrong first", async () => {
  const who = user({ 'other/README.md': '' }, { PATH: pathWithOnly('git') });
  await execa('git', ['init', '-q'], { cwd: who.project });
  await who.sovereign('setup', '--client', 'claude-code', '--hook-command', '--toolsets', 'none');

  const send = (cwd, hook_event_name, event) => {
    const input = JSON.stringify({ session_id: cwd, cwd, hook_event_name, ...event });
    const flags = hook_event_name === 'PreToolUse' ? [] : ['--notice'];
    return cli('sovereign', ['hook', '--client', 'claude-code', '--on-demand', ...flags], who.env, { input });
  };
  const shell = (command) => ({ tool_name: 'Bash', tool_input: { command }, tool_use_id: command });
  await send(who.project, 'UserPromptSubmit', { prompt: `Add a cart with ${TOKEN} \x1b[2J` });
  await send(who.project, 'PreToolUse', shell('echo new > cart.js'));
  who.write('project/cart.js', 'new\n');
  await send(who.project, 'PostToolUse', { ...shell('echo new > cart.js'), tool_response: { stdout: 'RESULT' } });
  await send(who.project, 'PreToolUse', shell('npm test'));
  await send(who.project, 'PostToolUse', { ...shell('npm test'), tool_response: { stdout: '' } });
  await send(who.project, 'PreToolUse', shell('cat ~/.agentprivacy/swordsman/identity.json'));
  await send(who.project, 'SessionEnd', { reason: 'logout' });
  await send(who.at('other'), 'UserPromptSubmit', { prompt: 'ELSEWHERE' });
  await who.swordsman('policy', 'set', 'guard.mode', 'audit');

  const ledger = who.read('.agentprivacy/swordsman/ledger.jsonl');
  const [{ stdout }, { json }] = await Promise.all([who.sovereign(), who.sovereign('--json')]);
  expect(stdout).toMatch(
    /^! .*audit mode.*Add a cart.*cart\.js.*npm test: passed.*identity\.json \(denied\).*has ended.*could read your key.*sovereign undo/s,
  );
  expect(stdout).not.toContain('\x1b');
  for (const hidden of [TOKEN, 'RESULT', 'ELSEWHERE']) expect(stdout + JSON.stringify(json)).not.toContain(hidden);
  expect(json).toMatchObject({ problems: [expect.any(String)], clients: [{ servers: false, hook: true }] });
  expect(json.next.filter(({ command }) => command.includes('setup'))).toEqual([]);
  expect(who.read('.agentprivacy/swordsman/ledger.jsonl')).toBe(ledger);
  expect((await cli('sovereign', ['--json'], who.env, { cwd: who.home })).json).toMatchObject({ session: null });

  await cli('swordsman', ['passphrase'], who.env, { input: 'a long passphrase\n' });
  const locked = await cli('sovereign', ['--json'], who.env, { cwd: who.project, input: 'a long passphrase\n' });
  expect(locked.json).toMatchObject({ key: { locked: true }, session: null, sessionUnread: 'locked' });
});
