// The guides' commands, as written, typed into a terminal in a new home. Only the USB stick's path is changed.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';
import { blocksOf, newUser } from './guide-support.ts';
import { machineWith } from './real/machine.ts';

test('guard an agent, find its denied command, and give proof', async () => {
  const { cwd, env, type, event, setUp } = await newUser();
  const guarded = await type(blocksOf('guard-my-agent').join(''));
  expect(guarded).toContain('0 problems');
  expect(guarded).toContain('git.discard');
  await setUp();

  const edit = { tool_name: 'Edit', tool_input: { file_path: path.join(cwd, 'src/date.ts') }, tool_use_id: 'a' };
  expect((await event('PreToolUse', edit)).exitCode).toBe(0);
  fs.writeFileSync(edit.tool_input.file_path, 'export const today = new Date();\n');
  await event('PostToolUse', { ...edit, tool_response: {} });
  const apply = { tool_name: 'Bash', tool_input: { command: 'terraform apply' }, tool_use_id: 'b' };
  expect((await event('PreToolUse', apply)).exitCode).toBe(2);

  // A reader would take the number from the list.
  const { seq } = (await cli('swordsman', ['calls', '--json'], env)).json.calls.at(-1);
  const seen = await type(blocksOf('see-what-it-did').join('').replace('show 4', `show ${seq}`));
  expect(seen).toMatch(/denied +Bash +terraform apply/);
  expect(seen).toContain('+export const today');
  expect(fs.readFileSync(edit.tool_input.file_path, 'utf8')).toBe('');

  expect(await type(blocksOf('give-proof').join(''))).toContain('✓ The session report verifies');
});

test('with the real Claude Code: a denial in the account, and its page', { timeout: 600_000 }, async () => {
  const { client, run, ours, play, swordsman } = await machineWith('claude-code');
  const commands = ['mage', 'swordsman', 'sovereign'].map((name) => `${name}() { ${ours(name).join(' ')} "$@"; }\n`);
  const type = async (text) => (await run(['bash', '-ec', commands.join('') + text], { reject: true })).stdout;
  await type(blocksOf('guard-my-agent')[0]);

  const denied = /ask your agent to run `(.+?)`/.exec(fs.readFileSync('docs/guides/guard-my-agent.md', 'utf8'))[1];
  await play([client.shell(denied)]);
  expect(await type(blocksOf('see-what-it-did')[0])).toContain(`denied      Bash   ${denied}`);

  const { did } = JSON.parse((await swordsman('status', '--json')).stdout);
  const known = `DID=${did}\n`;
  expect(await type(known + blocksOf('give-proof').join(''))).toMatch(/✓ The session report verifies.*denied +1/s);
});

test.each([
  ['with a fresh backup', false],
  ['with an older backup', true],
])('my laptop was stolen, %s', async (_, hasGrown) => {
  const stick = tempDir();
  const [before, after] = blocksOf('protect-my-key').map((block) => block.replaceAll('/media/usb', stick));
  const [laptop, replacement] = [await newUser(), await newUser()];
  await laptop.setUp();
  await laptop.type(before);
  if (hasGrown) await laptop.type('swordsman policy set approvalMinutes 5 && sovereign witness push');

  const onAlarm = 'sovereign witness push && exit 1\nswordsman repair';
  await replacement.type(hasGrown ? after.replace('sovereign witness push', onAlarm) : after);
  const status = (await cli('swordsman', ['status', '--json'], replacement.env)).json;
  expect(status.ok).toBe(true);
  expect(fs.readFileSync(path.join(replacement.cwd, 'keys.json'), 'utf8')).toContain(laptop.env.DID);
  expect(fs.existsSync(path.join(stick, 'second.recovery'))).toBe(true);
});
