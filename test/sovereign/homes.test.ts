// The guard must know every private folder, wherever the home is and however a path is written.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { secretIn } from '../../shared/decisions/secrets.ts';
import { cli, serve, tempDir } from '../support/world.ts';
import { user, userWithKey } from './support.ts';

test.each([
  ['read_text_file', { path: 'keys/envoy/key.json' }, 'path.keystore'],
  ['read_text_file', { path: '../keys/swordsman/identity.json' }, 'path.keystore'],
  ['move_file', { source: 'keys', destination: 'z' }, 'path.above-keystore'],
  ['read_text_file', { path: 'swordsman/gate.ts' }, undefined],
  ['read_text_file', { path: 'keys/notes.md' }, undefined],
])('%s %j, which a server may resolve against its own root, gives %s', async (tool, input, rule) => {
  const mage = await serve('mage', { AGENTPRIVACY_HOME: '/home/dev/keys' });
  const call = { tool, arguments: input, caller: { agent_id: 'a' }, working_dir: '/srv/code/shop' };
  expect((await mage.call('verify_tool_call', call)).body.findings[0]?.rule).toBe(rule);
});

test("behind another's socket, the caller's own home stays private", async () => {
  const [server, home] = [await userWithKey(), tempDir()];
  const socket = server.at('s');
  await server.listen(socket);
  const input = JSON.stringify({ tool_name: 'Read', tool_input: { file_path: `${home}/envoy/key.json` } });
  const args = ['hook', '--client', 'claude-code', '--socket', socket, '--home', home];
  expect(await cli('sovereign', args, {}, { input })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('path.keystore'),
  });
});

test('an installed hook follows the servers to another home, and can be removed beside a broken config', async () => {
  const { sovereign, env, read, write, at } = user();
  await sovereign('setup', '--client', 'claude-code', '--hook');
  await cli('sovereign', ['setup', '--client', 'claude-code'], { ...env, AGENTPRIVACY_HOME: at('other') });
  expect(read('.claude/settings.json')).toContain(at('other'));

  fs.appendFileSync(at('.claude/settings.json'), '// A comment\n');
  expect((await sovereign('doctor')).stdout).toContain('strict JSON');

  write('.claude.json', '{bad');
  expect((await sovereign('setup', '--client', 'claude-code', '--remove')).exitCode).toBe(1);
  expect([read('.claude.json'), read('.claude/settings.json').includes('main.js')]).toEqual(['{bad', false]);
});

test.each([
  ['tool --password Xk29fjq0Zpl', true],
  ['curl -u bob:Xk29fjq0Zpl https://example.com', true],
  ['mysql -uroot -pXk29fjq0Zpl', true],
  ['postgres://a:S3cr3tpw99@db/x', true],
  [{ headers: { Cookie: 'id=Xk29fjq0Zpl' } }, true],
  ['tool --password "$PASSWORD" && docker run -u 1000:1000 -p8080:80 web', false],
])('the envoy finds a secret in %j: %s', (state, found) => {
  expect(secretIn({ state, questions: {}, model: 'm' }) !== undefined).toBe(found);
});
