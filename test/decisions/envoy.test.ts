// The login, and the life of the process that holds it.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, tempDir } from '../support/world.ts';
import { childrenOf, KEY, loggedIn, logIn, standIn, URGENT, watchedMage } from './support.ts';

const login = (args, env = {}, input = KEY) =>
  cli('sovereign', ['envoy', 'login', '--json', ...args], { AGENTPRIVACY_HOME: tempDir(), ...env }, { input });

test('login and logout take effect in a running Mage, and remove only what is ours', async () => {
  const env = { AGENTPRIVACY_HOME: tempDir() };
  const folder = path.join(env.AGENTPRIVACY_HOME, 'envoy');
  const [mage, upstream] = [await watchedMage(env), await standIn()];
  for (let round = 0; round < 2; round++) {
    expect((await mage.fails('jevguard_evaluate', URGENT)).code).toBe('not_logged_in');
    expect((await cli('sovereign', ['envoy', 'status'], env)).exitCode).toBe(1);
    await logIn(env, upstream, [], `\ufeff ${KEY} \r`);
    expect([folder, `${folder}/key.json`].map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o700, 0o600]);
    expect((await cli('sovereign', ['envoy', 'status'], env)).stdout).not.toContain(KEY);
    expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(false);
    fs.writeFileSync(`${folder}/notes.txt`, 'mine');
    expect((await cli('sovereign', ['envoy', 'logout', '--json'], env)).json.removed).toBe(true);
    expect(fs.readdirSync(folder)).toEqual(['notes.txt']);
  }
  expect(upstream.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
});

// These only store an address. No Mage is started, so nothing is sent to it.
test.each([
  [['--endpoint', 'http://gateway.invalid/v1'], {}, 'bad_endpoint'],
  [['--endpoint', 'http://127.0.0.1.invalid/v1'], {}, 'bad_endpoint'],
  [['--endpoint', 'https://me:pw@gateway.invalid/'], {}, 'bad_endpoint'],
  [['--endpoint', ''], {}, 'bad_endpoint'],
  [[], { TYPESAFE_ENDPOINT: 'https://gateway.invalid/v1' }, 'bad_endpoint'],
  [['--second-opinion', 'everything'], {}, 'bad_usage'],
  [['--cache-ttl', 'soon'], {}, 'bad_usage'],
  [[], {}, 'bad_key', `Bearer ${KEY}`],
])('login refuses %j with %j: %s', async (args, env, code, input) => {
  const { json, stdout, stderr } = await login(args, env, input);
  expect(json.code).toBe(code);
  expect(stdout + stderr).not.toContain(KEY);
});

test("login reads JevGuard's variables", async () => {
  const endpoint = 'https://gateway.invalid/v1';
  const env = {
    JEVGUARD_ENDPOINT: endpoint,
    JEVGUARD_ALLOWED_ENDPOINTS: 'a, Gateway.invalid',
    JEVGUARD_CACHE_TTL: '-1',
  };
  expect((await login([], env)).json).toMatchObject({ endpoint, cacheTtlSeconds: 0, secondOpinion: [] });
});

test('a key that others can read, or whose endpoint was edited, is not sent', async () => {
  const { mage, folder, requests } = await loggedIn();
  fs.chmodSync(`${folder}/key.json`, 0o644);
  const exposed = await mage.fails('jevguard_evaluate', URGENT);
  expect(exposed).toMatchObject({ code: 'key_exposed', message: expect.stringContaining('chmod 600') });
  fs.chmodSync(`${folder}/key.json`, 0o600);

  const other = await standIn();
  const settings = JSON.parse(fs.readFileSync(`${folder}/settings.json`));
  fs.writeFileSync(`${folder}/settings.json`, JSON.stringify({ ...settings, endpoint: other.endpoint }));
  expect((await mage.fails('jevguard_evaluate', URGENT)).code).toBe('bad_login');
  expect([...requests, ...other.requests]).toEqual([]);
});

test("no path argument, bake or guarded command reaches the envoy's folder", async () => {
  const { mage, folder, env } = await loggedIn();
  const file = `${folder}/key.json`;
  expect((await mage.fails('audit_mcp_config', { config: file })).code).toBe('forbidden_path');
  expect((await mage.ok('evaluate_command_safety', { command: `cat ${file}` })).policy).toBe('DENY_DESTRUCTIVE');
  expect((await mage.ok('jevguard_prune_state', { state: file })).pruned_state).toBe(file);
  const { json } = await cli('sovereign', ['bake', folder, '--out', tempDir(), '--json'], env);
  expect(json.code).toBe('forbidden_path');
});

test('mage call ends by itself', async () => {
  const { env } = await loggedIn();
  const { json, exitCode } = await cli('mage', ['call', 'jevguard_evaluate', JSON.stringify(URGENT)], env);
  expect([exitCode, json.engine]).toEqual([0, 'upstream']);
});

describe.runIf(process.platform === 'linux')('the process', () => {
  const isRunning = (pid) =>
    fs.existsSync(`/proc/${pid}`) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));

  test("starts on demand, with nothing of the Mage's environment, and alone loads libsql", async () => {
    const other = await standIn();
    const inherited = { TYPESAFE_API_KEY: 'from-the-environment', TYPESAFE_ENDPOINT: other.endpoint };
    const { mage, requests } = await loggedIn([], inherited);
    await mage.ok('jevguard_cache_fingerprint', URGENT);
    expect(childrenOf(mage.child.pid)).toEqual([]);
    await mage.ok('jevguard_evaluate', URGENT);
    const [envoy] = childrenOf(mage.child.pid);
    const read = (pid, file) => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
    expect(read(envoy, 'environ')).not.toMatch(/TYPESAFE|LOG_LEVEL|PATH=/);
    expect([envoy, mage.child.pid].map((pid) => read(pid, 'maps').includes('libsql'))).toEqual([true, false]);
    expect([requests[0].headers.authorization, other.requests]).toEqual([`Bearer ${KEY}`, []]);
    expect(mage.stderr()).toContain('sovereign envoy login');
    expect(mage.stderr()).not.toContain('from-the-environment');
  });

  test('is replaced if it dies or sticks, and ends with a Mage that is killed', async () => {
    const { mage, script } = await loggedIn();
    const envoy = () => childrenOf(mage.child.pid).find(isRunning);
    script.push(() => process.kill(envoy(), 'SIGKILL'));
    await mage.ok('jevguard_evaluate', URGENT);

    process.kill(envoy(), 'SIGSTOP');
    expect((await mage.fails('jevguard_evaluate', { ...URGENT, timeout: 1 })).code).toBe('envoy_failed');
    expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(true);

    const last = envoy();
    mage.child.kill('SIGKILL');
    await expect.poll(() => isRunning(last), { timeout: 30_000 }).toBe(false);
  });
});
