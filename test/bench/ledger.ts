// Whether signing costs the same on a long ledger as on a short one.
// Usage: tsx test/bench/ledger.ts [ENTRIES]. The default of 1,000,000 takes some minutes and 1.3 GB of disk.
import fs from 'node:fs';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import { emptyChain, extend, linksAfter } from '../../shared/formats/ledger/chain.ts';
import { writeEntry } from '../../shared/formats/ledger/entry.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { keystore, SEED, swordsmanOf } from '../support/keystore.ts';
import { cleanUp, serve, start } from '../support/world.ts';
import { compare, inTurns, memoryOf, timed } from './measure.ts';

process.on('exit', cleanUp);

/** Runs an owner's command, and prints its time and peak memory. */
async function report(label, store, command) {
  const { child, exited } = start('swordsman', [command], store.env);
  let peak = 0;
  const watch = setInterval(() => {
    if (child.exitCode === null) peak = memoryOf(child.pid, 'VmHWM');
  }, 500);
  child.stdout.resume().once('data', () => clearInterval(watch));
  const ms = await timed(async () => {
    if ((await exited) !== 0) throw new Error(`${command} failed`);
  });
  console.log(`${label}: ${(ms / 1000).toFixed(1)} s, ${peak.toFixed(0)} MB`);
}

/** One real entry, signed again under each number. Writing them in bulk spares a sync for each. */
async function storeOf(count) {
  const store = await keystore({ allowKeyEdits: true });
  // The first entry also holds the policy, so it is not a usual one.
  const { ledgerHead: prior } = await swordsmanOf(store)('key_sign', { key: DEFAULT_KEY });
  await swordsmanOf(store)('key_sign', { key: { ...DEFAULT_KEY, name: 'second', prior } });
  const model = JSON.parse(store.lines()[1]);
  const [key, chain, fd] = [signingKey(SEED), emptyChain(), fs.openSync(store.files.ledger, 'w')];
  for (let seq = 1; seq <= count; seq++) {
    const entry = { ...model, at: new Date(seq * 10_000).toISOString(), ...linksAfter(chain) };
    const line = writeEntry(entry, (text) => key.sign(text).toString('hex'));
    fs.writeSync(fd, `${line}\n`);
    extend(chain, line, entry);
  }
  fs.closeSync(fd);
  fs.rmSync(store.files.derived, { recursive: true });
  return { ...store, head: model.record.kappa, signed: 0 };
}

async function sign(store, swordsman) {
  const key = { ...DEFAULT_KEY, name: String(1e6 + store.signed++), prior: store.head };
  store.head = (await swordsman.ok('key_sign', { key })).ledgerHead;
}

const count = Number(process.argv[2] ?? 1_000_000);
const stores = [await storeOf(count), await storeOf(1000)];
console.log(`${count.toLocaleString('en-US')} entries, beside 1,000`);
await report('Rebuilding derived state', stores[0], 'status');
await stores[1].owner('status');

async function coldStart(store) {
  const started = performance.now();
  const swordsman = await serve('swordsman', store.env);
  await sign(store, swordsman);
  const ms = performance.now() - started;
  await swordsman.close();
  return ms;
}

const servers = await Promise.all(stores.map(({ env }) => serve('swordsman', env)));
compare(
  'Signing',
  ...(await inTurns(
    600,
    stores.map((store, i) => () => timed(() => sign(store, servers[i]))),
  )),
);
compare('Peak memory while signing', ...servers.map(({ child }) => memoryOf(child.pid, 'VmHWM')), 'MB');
await Promise.all(servers.map((server) => server.close()));
compare(
  'Start to first signature',
  ...(await inTurns(
    15,
    stores.map((store) => () => coldStart(store)),
  )),
);
compare(
  'status',
  ...(await inTurns(
    9,
    stores.map((store) => () => timed(() => store.owner('status'))),
  )),
);
await report('A full verify', stores[0], 'verify');
