// The guides' commands, as written, typed into a terminal in a new home. Only the USB stick's path is changed.
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { cli, serve, tempDir, tempFile, tempTree } from '../support/world.ts';
import { machineWith } from './real/machine.ts';

const bin = tempDir();
for (const name of ['mage', 'swordsman', 'sovereign']) fs.symlinkSync(commandPath(name), path.join(bin, name));
fs.symlinkSync(process.execPath, path.join(bin, 'node'));

const ANSWERS = [
  [/(\[y\/N\]|Type yes.*:) $/, 'yes'],
  [/(Passphrase.*|Again): $/i, 'a long enough passphrase'],
];

const blocksOf = (guide, language = 'sh') =>
  [...fs.readFileSync(`docs/${guide}.md`, 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

async function newUser(files = {}) {
  const home = tempTree({ 'repo/src/date.ts': '', ...files });
  const cwd = path.join(home, 'repo');
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, NO_COLOR: '1', DID: '', FILE: '' };
  await execa('git', ['init', '--quiet'], { cwd });

  /** Runs commands, gives a passphrase or a yes when asked, and resolves to all that was shown. */
  async function type(commands) {
    const terminal = execa('script', ['-qec', `bash -e ${tempFile(commands)}`, '/dev/null'], {
      cwd,
      env,
      extendEnv: false,
    });
    let unanswered = '';
    terminal.stdout.on('data', (chunk) => {
      unanswered += chunk;
      const answer = ANSWERS.find(([prompt]) => prompt.test(stripVTControlCharacters(unanswered)))?.[1];
      if (!answer) return;
      unanswered = '';
      terminal.stdin.write(`${answer}\r`);
    });
    return (await terminal).stdout;
  }

  /** Plays the client: gives one event to the hook that setup installed. */
  async function event(name, call) {
    const { hooks } = JSON.parse(fs.readFileSync(path.join(home, '.claude/settings.json'), 'utf8'));
    const input = JSON.stringify({ hook_event_name: name, session_id: 'one', cwd, ...call });
    return execa('sh', ['-c', hooks[name][0].hooks[0].command], { cwd, env, extendEnv: false, input, reject: false });
  }

  async function setUp() {
    await type('sovereign setup --client claude-code --hook');
    env.DID = (await cli('swordsman', ['status', '--json'], env)).json.did;
  }
  return { home, cwd, env, type, event, setUp };
}

test('guard an agent, find its denied command, give proof, and share rules', async () => {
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

  expect(await type(blocksOf('team').join(''))).toMatch(/signer.*laptop/);
  expect(await type(blocksOf('give-proof').join(''))).toContain('✓ The session report verifies');
});

test('with the real Claude Code: a denial in the account, its page and a citation', { timeout: 600_000 }, async () => {
  const { client, write, run, ours, play, swordsman } = await machineWith('claude-code');
  const commands = ['mage', 'swordsman', 'sovereign'].map((name) => `${name}() { ${ours(name).join(' ')} "$@"; }\n`);
  const type = async (text) => (await run(['bash', '-ec', commands.join('') + text], { reject: true })).stdout;
  const [prepare, check] = blocksOf('cite-my-notes');
  write('notes/Returns.md', 'A lamp can be returned within 30 days.');
  await type(blocksOf('guard-my-agent')[0] + prepare);

  const denied = /ask your agent to run `(.+?)`/.exec(fs.readFileSync('docs/guides/guard-my-agent.md', 'utf8'))[1];
  const cite = new Function('citation_sign', `return ${blocksOf('cite-my-notes', 'js')[0]}`);
  const { heard } = await play([
    client.shell(denied),
    cite((input) => client.mcp('swordsman', 'citation_sign', input)),
  ]);
  expect(await type(blocksOf('see-what-it-did')[0])).toContain(`denied      Bash   ${denied}`);

  const { did } = JSON.parse((await swordsman('status', '--json')).stdout);
  const known = `DID=${did} FILE=${/\/[\w./-]+\/citation-\w+\.json/.exec(heard[1])[0]}\n`;
  expect(await type(known + blocksOf('give-proof').join(''))).toMatch(/✓ The session report verifies.*denied +1/s);
  expect(await type(known + check)).toMatch(/Quotes found; the answer was not checked.*Today: unchanged/s);
});

test.each([
  ['with a fresh backup', false],
  ['with an older backup', true],
])('my laptop was stolen, %s', async (_, hasGrown) => {
  const stick = tempDir();
  const [before, after] = blocksOf('stolen-laptop').map((block) => block.replaceAll('/media/usb', stick));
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

test('meet another agent', async () => {
  const [me, them] = [await newUser(), await newUser()];
  await Promise.all([me.setUp(), them.setUp()]);
  const [demo, approve] = blocksOf('meet-an-agent');
  expect(await me.type(demo)).toContain('✓ intersect');

  const swordsman = await serve('swordsman', me.env);
  await swordsman.ok('key_sign', { walk: ['ledger'] });
  const offer = { counterpart: them.env.DID };
  expect((await swordsman.fails('psi_blind', offer)).code).toBe('consent_required');
  await swordsman.ok('consent_request', { tool: 'psi_blind', arguments: offer });
  await me.type(approve);
  expect(fs.existsSync((await swordsman.ok('psi_blind', offer)).path)).toBe(true);
});
