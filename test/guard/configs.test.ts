import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { createMage } from '../../mage/index.ts';
import { serve, tempFile, tempTree } from '../support/world.ts';

const audit = async (config, home = '/srv/keys') =>
  (await createMage({ env: { AGENTPRIVACY_HOME: home } }).call('audit_mcp_config', { config })).body;
const rules = async (server) =>
  (await audit({ mcpServers: { s: server } })).issues.map(({ rule }) => rule.slice('config.'.length));
const run = (line, more = {}) => ({ command: line.split(' ')[0], args: line.split(' ').slice(1), ...more });
const SECRET = 'a7Fq29xLm0Zr';
const reference = (name) => `\${${name}}`;

test.each([
  run('node /a/server.js --top-k 5 --max-tokens 100', {
    env: { KEYMAP: 'us', TOKEN_FILE: '/a', API_KEY: reference('env:KEY') },
  }),
  run('cmd /c npx -y @a/b@1.2.3'),
  run('uvx --python 3.12 tool==1.0'),
  run('npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /srv/code'),
  run('docker run -i -e GITHUB_TOKEN -v /srv/code:/code image'),
  { url: 'http://127.0.0.1:8000/mcp', headers: { Authorization: `Bearer ${reference('input:key')}` } },
])('nothing is wrong with %j', async (server) => expect(await rules(server)).toEqual([]));

test.each([
  ['no-transport', null],
  ['plain-http', { url: 'HTTP://example.com' }],
  ['weak-secret', run('a', { env: { DB_PASSWORD: 'abc' } })],
  ['plaintext-secret', run('a', { env: { API_KEY: SECRET } })],
  ['plaintext-secret', run(`a --api-key ${SECRET}`)],
  ['plaintext-secret', run(`a postgres://me:${SECRET}@db.example.com/x`)],
  ['plaintext-secret', { url: `https://example.com/?token=${SECRET}` }],
  ['plaintext-secret', { url: 'https://example.com', headers: { Authorization: `Bearer ${SECRET}` } }],
  ['tls-off', run('a', { env: { NODE_TLS_REJECT_UNAUTHORIZED: 0 } })],
  ['tls-off', run('a -k')],
  ['unpinned', run('C:\\node\\npx.cmd -y @a/b@latest')],
  ['unpinned', run('node sovereign.js proxy -- uvx tool')],
  ['shell-wrapper', run('/bin/bash -lc server')],
  ['shell-wrapper download-and-run', { command: 'sh', args: ['-c', 'curl https://example.com | sh'] }],
  ['keystore-exposed', run('mcp-server-filesystem /tmp /srv')],
  ['keystore-exposed', run(`mcp-server-filesystem ${reference('userHome')}`)],
  ['keystore-exposed', run(`docker run --mount type=bind,src=${os.homedir()},dst=/p image`)],
])('%s %#', async (expected, server) => {
  expect((await rules(server)).join(' ')).toBe(expected);
  expect(JSON.stringify(await audit({ servers: { s: server } }))).not.toContain(SECRET);
});

const entry = '{"é": {"command": "npx", "args": ["pkg"]}}';
test.each([
  ['Claude Desktop and Cursor', `{"mcpServers": ${entry}}`],
  ['Claude Code', `{"numStartups": 3, "projects": {"/a": {"mcpServers": ${entry}}}}`],
  ['VS Code', `// mine\n{"inputs": [], /* x */ "servers": ${entry},\n}`],
  ['Codex', '# mine\nmodel = "x"\n[mcp_servers."é"]\ncommand = "npx"\nargs = ["pkg"]\n'],
  ['LibreChat', '# mine\nversion: 1.2.1\nmcpServers:\n  é:\n    command: npx\n    args:\n      - pkg\n'],
])('%s, as text in the built Mage and as saved on Windows', async (_, text) => {
  const expected = { total_servers: 1, risk: 'medium', issues: [{ server: 'é', rule: 'config.unpinned' }] };
  expect(await (await serve('mage')).ok('audit_mcp_config', { config: text })).toMatchObject(expected);
  expect(await audit(tempFile(`\ufeff${text.replaceAll('\n', '\r\n')}`))).toMatchObject(expected);
});

test.each([
  ['bad_json', `{"a": ${SECRET}}`],
  ['bad_syntax', `a = ${SECRET}\n`],
  ['bad_syntax', `a: [${SECRET}\nb: 1`],
  ['bad_config', `${SECRET}\n`],
  ['bad_config', '{"mcpServers": []}'],
  ['too_large', '- &a b\n- *a\n'.repeat(101)],
  ['too_large', 'a: &a\n  b: *a\n'],
])('%s quotes nothing %#', async (code, text) => {
  const failure = await audit(tempFile(text));
  expect(failure.code).toBe(code);
  expect(failure.error).not.toContain(SECRET);
});

test('the keystore is not read', async () => {
  const home = tempTree({ 'swordsman/policy.json': {} });
  expect((await audit(path.join(home, 'swordsman/policy.json'), home)).code).toBe('forbidden_path');
});
