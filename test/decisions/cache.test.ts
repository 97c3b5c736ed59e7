import fs from 'node:fs';
import path from 'node:path';
import { execaNode } from 'execa';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { MAX_ENTRIES, openCache } from '../../sovereign/envoy/cache.ts';
import { cli, tempDir } from '../support/world.ts';
import { KEY, loggedIn, logIn, URGENT, watchedMage } from './support.ts';

const first = (file, sql) => new Database(file).prepare(sql).raw().all()[0][0];

test('eight processes share one new cache, which holds neither key nor state', async () => {
  const { env, folder, requests } = await loggedIn();
  const mages = await Promise.all(Array.from({ length: 8 }, () => watchedMage(env)));
  const askAll = (mage, owner) =>
    Promise.all(
      Array.from({ length: 10 }, (_, n) =>
        mage.ok('jevguard_evaluate', { ...URGENT, state: `marzipan ${owner} ${n}` }),
      ),
    );
  await Promise.all(mages.map(askAll));
  const hits = await Promise.all(mages.map((mage, index) => askAll(mage, (index + 1) % 8)));
  expect(hits.flat().filter(({ cached }) => cached)).toHaveLength(80);
  expect(requests).toHaveLength(80);

  for (const name of ['cache.db', 'cache.db-wal']) {
    expect(fs.statSync(path.join(folder, name)).mode & 0o777).toBe(0o600);
    expect(fs.readFileSync(path.join(folder, name), 'latin1')).not.toMatch(new RegExp(`marzipan|${KEY}`));
  }
  expect(first(path.join(folder, 'cache.db'), 'PRAGMA journal_mode')).toBe('wal');
  expect(first(path.join(folder, 'cache.db'), 'PRAGMA integrity_check')).toBe('ok');
});

test.each([
  ['corrupt', (file) => fs.writeFileSync(file, 'not a database '.repeat(500))],
  ["another program's", (file) => new Database(file).exec('CREATE TABLE answers (x); INSERT INTO answers VALUES (1)')],
])('a cache file that is %s is left as it is, and memory serves', async (_, make) => {
  const { env, folder, mage, requests } = await loggedIn();
  const file = path.join(folder, 'cache.db');
  make(file);
  const before = fs.readFileSync(file);
  await mage.ok('jevguard_evaluate', URGENT);
  expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(true);
  expect(requests).toHaveLength(1);
  expect((await cli('sovereign', ['envoy', 'status', '--json'], env)).json.cacheUsable).toBe(false);
  await cli('sovereign', ['envoy', 'logout'], env);
  expect(mage.stderr()).toContain('kept in memory');
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});

test('our own cache, damaged past its header, falls back too, and logout clears it', async () => {
  const { env, folder, mage } = await loggedIn();
  await cli('mage', ['call', 'jevguard_evaluate', JSON.stringify(URGENT)], env);
  const file = path.join(folder, 'cache.db');
  const copy = path.join(tempDir(), 'copy');
  new Database(file).exec('PRAGMA wal_checkpoint(TRUNCATE)');
  fs.writeFileSync(copy, fs.readFileSync(file).fill(0x55, 4096));
  for (const suffix of ['-wal', '-shm']) fs.rmSync(file + suffix);
  fs.renameSync(copy, file);
  expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(false);
  expect((await mage.ok('jevguard_evaluate', URGENT)).cached).toBe(true);
  await cli('sovereign', ['envoy', 'logout'], env);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('without libsql, the envoy still answers', async () => {
  const { env } = await loggedIn();
  const bare = tempDir();
  for (const part of ['package.json', 'dist/mage', 'dist/sovereign']) {
    fs.cpSync(part, path.join(bare, part), { recursive: true });
  }
  const args = ['call', 'jevguard_evaluate', JSON.stringify(URGENT)];
  const { stdout, stderr } = await execaNode(path.join(bare, 'dist/mage/main.js'), args, { env, extendEnv: false });
  expect([JSON.parse(stdout).engine, stderr]).toEqual(['upstream', expect.stringContaining('libsql did not load')]);
});

test("each key's entries are apart, and a lifetime of 0 turns the cache off", async () => {
  const { env, mage, ...upstream } = await loggedIn();
  const isHit = async () => (await mage.ok('jevguard_evaluate', URGENT)).cached;
  await isHit();
  await logIn(env, upstream, [], 'another-key-0042');
  expect(await isHit()).toBe(false);
  expect(upstream.requests[1].headers.authorization).toBe('Bearer another-key-0042');
  await logIn(env, upstream);
  expect(await isHit()).toBe(true);
  await logIn(env, upstream, ['--cache-ttl', '0']);
  expect(await isHit()).toBe(false);
});

test.each([
  ['on disk', tempDir, MAX_ENTRIES, 0],
  ['in memory', () => path.join(tempDir(), 'absent'), 500, 1],
])('entries %s expire and are bounded', async (_, folder, most, faults) => {
  let now = 1000;
  const warnings = [];
  const cache = await openCache(
    folder(),
    (warning) => warnings.push(warning),
    () => now,
  );
  const at = (time) => {
    now = time;
    return cache.get('a', 100);
  };
  cache.put('a', 'A', 100);
  expect([999, 1000, 1099, 1100].map(at)).toEqual([undefined, 'A', 'A', undefined]);
  for (let n = 0; n <= most; n++) cache.put(`n${n}`, 'N', 100);
  cache.put('long', 'x'.repeat(20_000), 100);
  expect(['n0', 'n1', `n${most}`, 'long'].map((id) => cache.get(id, 100))).toEqual([undefined, 'N', 'N', undefined]);
  expect(warnings).toHaveLength(faults);
});
