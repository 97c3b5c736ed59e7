// Masking by value and huge outcomes, through the real hook and a real Swordsman.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { readSecretFiles } from '../../shared/host/secret-files.ts';
import { cli, serve, tempTree } from '../support/world.ts';
import { user } from './support.ts';

const VALUE = 'fern-lantern-saddle-73';
let owner: ReturnType<typeof user>;
let swordsman: Awaited<ReturnType<typeof owner.listen>>;

beforeAll(async () => {
  owner = user({ 'project/.git/HEAD': '', 'project/apps/web/.env.local': `PORT=8080\nSHOP_SIGNING=${VALUE}\n` });
  await owner.swordsman('init');
  owner.write('.agentprivacy/swordsman/policy.json', { recordCalls: true });
  swordsman = await owner.listen();
});

const eventOf = (hook_event_name, tool_name, tool_input, more = {}) => ({
  session_id: 's',
  cwd: owner.project,
  hook_event_name,
  tool_name,
  tool_input,
  ...more,
});
const hook = (event, ...flags) =>
  cli('sovereign', ['hook', '--client', 'claude-code', ...flags], owner.env, { input: JSON.stringify(event) });
const calls = async () => (await owner.swordsman('calls', '--json')).json.calls;
const echo = () => hook(eventOf('PreToolUse', 'Bash', { command: `echo ${VALUE} 8080` }));
const holding = (text) =>
  owner.files().filter((name) => fs.statSync(owner.at(name)).isFile() && owner.read(name).includes(text));

test('a value is known after its file and the Swordsman have gone, is never in the clear, and goes with forget', async () => {
  await echo();
  fs.rmSync(owner.at('project/apps'), { recursive: true });
  swordsman.child.kill();
  await swordsman.exited;
  await owner.listen();
  await echo();
  const masked = { arguments: { command: 'echo [secret:SHOP_SIGNING] 8080' } };
  expect(await calls()).toMatchObject([masked, masked]);
  expect(holding(VALUE)).toEqual([]);

  // The Swordsman that is still running must forget too.
  await owner.swordsman('forget', '--all');
  await echo();
  expect((await calls()).at(-1).arguments.command).toContain(VALUE);
});

test('the outcome of a 6 MB write is cut and not lost, by the command and by the server', async () => {
  const content = 'one line of a file\n'.repeat(320_000);
  const outcome = (name) => {
    const more = { tool_use_id: name, tool_response: { type: 'create', content } };
    return eventOf('PostToolUse', 'Write', { file_path: owner.at(`project/${name}`), content }, more);
  };
  expect(await hook(outcome('a.txt'), '--notice')).toMatchObject({ exitCode: 0, stderr: '' });
  const server = await serve('sovereign', owner.env, ['hook-server', '--client', 'claude-code']);
  await server.ok('hook', outcome('b.txt'));
  await expect
    .poll(async () => (await calls()).slice(-2), { timeout: 20_000, interval: 500 })
    .toMatchObject(['a.txt', 'b.txt'].map((name) => ({ outcome: 'succeeded', files: [owner.at(`project/${name}`)] })));
});

test('files are found near the top or by being named, whatever their encoding, and samples are not', () => {
  const top = tempTree({
    '.ENV': '\ufeffA=1',
    '.env.example': 'A=1',
    'node_modules/a/.env': 'A=1',
    'a/b/c/d/.env': 'A=1',
    'a/b/c/e/.env': 'A=1',
    'huge.env': 'A'.repeat(300_000),
  });
  fs.writeFileSync(path.join(top, 'wide.env'), Buffer.from('\ufeffA=1', 'utf16le'));
  expect(readSecretFiles({ projects: [top], named: [path.join(top, 'a/b/c/d/.env')] })).toEqual(
    ['.ENV', 'a/b/c/d/.env', 'wide.env'].map((name) => ({ file: path.join(top, name), text: 'A=1' })),
  );
});
