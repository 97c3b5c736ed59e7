// The guides' commands, as written, typed into a terminal in a new home. Only the USB stick's path is changed.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';
import { blocksOf, newUser } from './guide-support.ts';
import { machineWith } from './real/machine.ts';
import { startMachine } from './system/machine.ts';

test('guard an agent, see what it did, undo that, give proof, and take the guard out', async () => {
  const { home, cwd, env, type, event } = await newUser({
    '.gitconfig': '[user]\nname = t\nemail = t@example.invalid\n',
  });
  const guarding = blocksOf('guard-my-agent');
  const guarded = await type(`git add . && git commit -qm start\n${guarding.slice(0, -1).join('')}`);
  expect(guarded).toMatch(/0 problems.*git\.discard.*terraform apply.*No request is waiting/s);
  env.DID = (await cli('sovereign', ['key', 'status', '--json'], env)).json.did;

  const edit = { tool_name: 'Edit', tool_input: { file_path: path.join(cwd, 'src/date.ts') }, tool_use_id: 'a' };
  expect((await event('PreToolUse', edit)).exitCode).toBe(0);
  fs.writeFileSync(edit.tool_input.file_path, 'export const today = new Date();\n');
  await event('PostToolUse', { ...edit, tool_response: {} });
  const apply = { tool_name: 'Bash', tool_input: { command: 'terraform apply' }, tool_use_id: 'b' };
  expect((await event('PreToolUse', apply)).exitCode).toBe(2);

  // A reader would take the number from the list.
  const { seq } = (await cli('sovereign', ['calls', '--json'], env)).json.calls.at(-1);
  const seen = await type(blocksOf('see-what-it-did').join('').replace('show 4', `show ${seq}`));
  expect(seen).toMatch(
    /src\/date\.ts.*denied +Bash +terraform apply.*\+export const today.*Undid.*The ledger verifies/s,
  );
  expect(fs.readFileSync(edit.tool_input.file_path, 'utf8')).toContain('today');

  const proved = await type(blocksOf('give-proof').join(''));
  expect(proved).toMatch(/✓ The session report verifies.*an agent wrote line 1.*✓ 1 of 1 commit/s);

  await type(guarding.at(-1));
  expect(fs.existsSync(path.join(home, '.claude/settings.json'))).toBe(false);
});

test('with the real Claude Code: a denial in the account, and its page', { timeout: 600_000 }, async () => {
  const { client, run, ours, play, swordsman } = await machineWith('claude-code');
  const commands = ['mage', 'swordsman', 'sovereign'].map((name) => `${name}() { ${ours(name).join(' ')} "$@"; }\n`);
  const type = async (text) => (await run(['bash', '-ec', commands.join('') + text], { reject: true })).stdout;
  await type(blocksOf('guard-my-agent')[0]);

  const denied = /ask your agent to run `(.+?)`/.exec(fs.readFileSync('docs/guides/guard-my-agent.md', 'utf8'))[1];
  await play([client.shell(denied)]);
  expect(await type(blocksOf('see-what-it-did')[1])).toContain(`denied      Bash   ${denied}`);

  const { did } = JSON.parse((await swordsman('status', '--json')).stdout);
  const known = `DID=${did}\n`;
  expect(await type(known + blocksOf('give-proof').slice(0, 4).join(''))).toMatch(
    /✓ The session report verifies.*denied +1/s,
  );
});

const [install, tighten, addWitness, backUp, restore, repair, rotate] = blocksOf('protect-my-key');

test('keep the key from scripts', async () => {
  const machine = await startMachine();
  onTestFinished(() => machine.stop());
  const person = machine.addPerson('first');
  person.ok(blocksOf('guard-my-agent')[0]);
  for (const line of (install + tighten).trim().split('\n')) {
    // `script` gives the command a terminal to ask in.
    if (line.startsWith('sudo ')) person.sudo.ok(`script -qec '${line.slice(5)}' /dev/null`, { input: 'y\n' });
    else person.ok(line);
  }
  expect(person.json('sovereign key status --json')).toMatchObject({ ok: true, keyHolder: expect.any(String) });
  expect(person.ok('sovereign policy log')).toMatch(/\+ .*npm publish.*- .*npm publish/s);
});

test.each([
  ['with a fresh backup', false],
  ['with an older backup', true],
])('my laptop was stolen, %s', async (_, hasGrown) => {
  const stick = tempDir();
  const [laptop, replacement] = [await newUser(), await newUser()];
  const onStick = (commands) => commands.replaceAll('/media/usb', stick);
  await laptop.setUp();
  await laptop.type(onStick(addWitness + backUp));
  if (hasGrown) await laptop.type('sovereign policy set approvalMinutes 5 && sovereign witness push');

  const compare = hasGrown ? restore.replace('witness push', 'witness push && exit 1') + repair : restore;
  await replacement.type(onStick(compare + rotate));
  expect((await cli('sovereign', ['key', 'status', '--json'], replacement.env)).json.ok).toBe(true);
  expect(fs.readFileSync(path.join(replacement.cwd, 'keys.json'), 'utf8')).toContain(laptop.env.DID);
  expect(fs.existsSync(path.join(stick, 'second.recovery'))).toBe(true);
});
