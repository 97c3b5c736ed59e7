import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { isClaim } from '../../swordsman/keystore/claim.ts';
import { withLock } from '../../swordsman/keystore/lock.ts';
import { signedStore, swordsmanOf, verified, withFault } from '../support/keystore.ts';
import { serve, tempFile } from '../support/world.ts';

const walk = ['harbour'];
const claimsIn = ({ files }) => fs.readdirSync(path.join(files.folder, 'lock')).filter(isClaim);
const ticketsIn = ({ files }) => fs.readdirSync(path.join(files.folder, 'lock')).filter((name) => /ticket$/.test(name));

/** A Swordsman that is stopped, holding the lock, just before the given operation. */
async function pausedAt(store, op) {
  const holder = await serve('swordsman', withFault(store, { mode: 'pause', op }));
  const reply = holder.call('key_sign', { walk });
  reply.catch(() => {}); // Some tests kill it.
  const state = () => spawnSync('ps', ['-o', 'stat=', '-p', String(holder.child.pid)], { encoding: 'utf8' }).stdout;
  await vi.waitFor(() => expect(state()).toContain('T'), { timeout: 30_000 });
  return { holder, reply };
}

test('processes that sign at once, from an empty ledger, make one chain', async () => {
  const store = await signedStore(0);
  const signers = await Promise.all([1, 2, 3, 4].map(() => serve('swordsman', store.env)));
  const signed = await Promise.all(
    signers.flatMap((signer) => Array.from({ length: 10 }, () => signer.ok('key_sign', { walk }))),
  );
  const chain = signed.map(({ vta }) => vta).sort((a, b) => a.walks - b.walks);
  expect(chain.slice(1).map(({ prior }) => prior)).toEqual(chain.slice(0, -1).map(({ kappa }) => kappa));
  expect(await verified(store)).toMatchObject({ ok: true, entries: 40 });
});

test('a paused holder keeps the lock however old its claim, and finishes when it wakes', async () => {
  const store = await signedStore(1);
  const { holder, reply } = await pausedAt(store, 'writeSync swordsman/ledger.jsonl');
  fs.utimesSync(path.join(store.files.folder, 'lock', claimsIn(store)[0]), 0, 0);
  const call = swordsmanOf(store);
  expect(await call('key_sign', { walk })).toMatchObject({
    code: 'busy',
    refused: expect.stringContaining(`${holder.child.pid}`),
  });
  holder.child.kill('SIGCONT');
  expect((await reply).body.ledgerLength).toBe(2);
  expect((await call('key_sign', { walk })).ledgerLength).toBe(3);
});

test('when a holder is killed, those who waited go on one at a time', async () => {
  const store = await signedStore(1);
  const rivals = await Promise.all([1, 2, 3].map(() => serve('swordsman', store.env)));
  const { holder } = await pausedAt(store, 'writeSync swordsman/ledger.jsonl');
  const replies = rivals.map((rival) => rival.ok('key_sign', { walk }));
  holder.child.kill('SIGKILL');
  expect((await Promise.all(replies)).map(({ ledgerLength }) => ledgerLength).sort()).toEqual([2, 3, 4]);
  expect([(await verified(store)).ok, claimsIn(store)]).toEqual([true, []]);
});

test('a holder whose claim was deleted does not write', async () => {
  const store = await signedStore(1);
  fs.rmSync(path.join(store.files.derived, 'tip'));
  const { holder, reply } = await pausedAt(store, 'writeSync swordsman/derived/tip');
  fs.rmSync(path.join(store.files.folder, 'lock'), { recursive: true });
  holder.child.kill('SIGCONT');
  expect((await reply).body.code).toBe('busy');
  expect(await verified(store)).toMatchObject({ ok: true, entries: 1 });
});

// A claim is pid-start-host-boot-namespace-nonce. Each of these is this live process's, with some parts changed.
test.runIf(process.platform === 'linux').each([
  ['a pid that was used again', { 1: '1' }, 'taken'],
  ['an earlier boot', { 3: '00000000' }, 'taken'],
  ['another machine', { 0: '4194305', 2: '00000000', 3: '00000000' }, 'busy'],
  ['a sandbox that hides /proc', { 0: '4194305', 3: 'xxxxxxxx', 4: 'xxxxxxxx' }, 'busy'],
  ['another container', { 0: '4194305', 4: '00000000' }, 'busy'],
])('a claim from %s', async (_, changes, outcome) => {
  const store = await signedStore(0);
  const own = await withLock(store.files.folder, () => claimsIn(store)[0]);
  const claim = Object.assign(own.split('-'), changes).join('-');
  fs.writeFileSync(path.join(store.files.folder, 'lock', claim), '');
  expect(await withLock(store.files.folder, () => 'taken').catch(({ code }) => code)).toBe(outcome);
});

test('those who wait are served in the order in which they came', async () => {
  const store = await signedStore(0);
  const own = await withLock(store.files.folder, () => claimsIn(store)[0]);
  const held = path.join(store.files.folder, 'lock', own);
  fs.writeFileSync(held, '');
  const served = [];
  const turns = Array.from({ length: 60 }, (_, i) => withLock(store.files.folder, () => served.push(i)));
  fs.rmSync(held);
  await Promise.all([...turns, withLock(store.files.folder, () => served.push(60))]);
  expect([served, ticketsIn(store)]).toEqual([[...Array(61).keys()], []]);
});

test('the tickets of processes that died or sleep do not stop the queue', async () => {
  const store = await signedStore(0);
  for (const n of [1, 2, 3]) fs.writeFileSync(path.join(store.files.folder, 'lock', `00000000000${n}.gone.ticket`), '');
  expect([await withLock(store.files.folder, () => 'taken'), ticketsIn(store)]).toEqual(['taken', []]);
});

test.runIf(process.platform === 'linux')(
  'a holder whose pid means nothing here is outlived only once dead',
  async () => {
    const store = await signedStore(1);
    const { holder } = await pausedAt(store, 'writeSync swordsman/ledger.jsonl');
    const [claim] = claimsIn(store);
    const foreign = Object.assign(claim.split('-'), { 0: '1', 4: '00000000' }).join('-');
    fs.renameSync(...[claim, foreign].map((name) => path.join(store.files.folder, 'lock', name)));
    const call = swordsmanOf(store);
    expect((await call('key_sign', { walk })).refused).toMatch(/^A process in another container/);
    holder.child.kill('SIGKILL');
    await holder.exited;
    expect((await call('key_sign', { walk })).ledgerLength).toBe(2);
  },
);

const preloading = (env, script) => ({
  ...env,
  NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --import=${tempFile(script, 'preload.mjs')}`,
});

test("a Mac that was renamed still knows its dead process's claim (simulated)", async () => {
  const mac = (name) => `
    import cp from 'node:child_process'; import os from 'node:os'; import { syncBuiltinESMExports } from 'node:module';
    import fs from 'node:fs';
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    os.hostname = () => '${name}';
    cp.execFileSync = () => '"IOPlatformUUID" = "0A-1B"';
    for (const read of ['readFileSync', 'readlinkSync']) {
      const real = fs[read];
      fs[read] = (file, ...rest) => real(String(file).replace(/^\\/proc/, '/absent'), ...rest);
    }
    syncBuiltinESMExports();`;
  const store = await signedStore(1);
  const dies = withFault(store, { mode: 'die', op: 'fdatasyncSync swordsman/ledger.jsonl' });
  await expect((await serve('swordsman', preloading(dies, mac('home')))).call('key_sign', { walk })).rejects.toThrow();
  expect(claimsIn(store)).toHaveLength(1);
  await (await serve('swordsman', preloading(store.env, mac('cafe')))).ok('key_sign', { walk });
});

test('a torn line is cut where a file opened for appending cannot be, as on Windows (simulated)', async () => {
  const windows = `
    import fs from 'node:fs';
    const [{ openSync, ftruncateSync }, flagsOf] = [fs, new Map()];
    fs.openSync = (file, flags, mode) => { const fd = openSync(file, flags, mode); flagsOf.set(fd, flags); return fd; };
    fs.ftruncateSync = (fd, size) => {
      if (flagsOf.get(fd) & fs.constants.O_APPEND) throw Object.assign(new Error('EPERM'), { code: 'EPERM', syscall: 'x' });
      ftruncateSync(fd, size);
    };`;
  const store = await signedStore(1);
  fs.appendFileSync(store.files.ledger, '{"format":"sov');
  const swordsman = await serve('swordsman', preloading(store.env, windows));
  expect((await swordsman.ok('key_sign', { walk })).ledgerLength).toBe(2);
});
