// Start-up, memory and round trips over stdio, beside @uvrn/mcp and a bare signer.
// Usage: tsx test/bench/servers.ts
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMage } from '../../mage/index.ts';
import { DEFAULT_KEY } from '../../shared/formats/city/key.ts';
import { adopt } from '../../swordsman/kinds/key/sign.ts';
import { gateOf, keystore } from '../support/keystore.ts';
import { cleanUp, serve, tempDir } from '../support/world.ts';
import { compare, inTurns, memoryOf, timed } from './measure.ts';

process.on('exit', cleanUp);

const UVRN = path.resolve('node_modules/@uvrn/mcp/dist/index.js');
const store = await keystore({ maxEvidencePerMinute: 1_000_000 });
const env = { ...store.env, HOME: tempDir() };

async function listed(script) {
  const started = performance.now();
  const server = await serve(script, env);
  const { tools } = (await server.request('tools/list')).result;
  return { server, tools: tools.length, ms: performance.now() - started };
}

/** What `read` says of a server that has just listed its tools. */
const afterListing = (script, read) => async () => {
  const result = await listed(script);
  const value = await read(result);
  result.server.child.kill();
  await result.server.exited;
  return value;
};
const ofBoth = (rounds, read) =>
  inTurns(
    rounds,
    ['mage', UVRN].map((script) => afterListing(script, read)),
  );

const [ours, theirs] = await ofBoth(1, ({ tools }) => tools);
compare(`Start to tools/list, ${ours} tools, to @uvrn/mcp's ${theirs}`, ...(await ofBoth(21, ({ ms }) => ms)));
const idleMemory = ({ server }) => sleep(1000).then(() => memoryOf(server.child.pid, 'VmRSS'));
compare('Idle memory, to @uvrn/mcp', ...(await ofBoth(3, idleMemory)), 'MB');

const claim = (n) => ({
  claim: `The bridge reopens in week ${n}`,
  sources: [80, 84, 91].map((evidenceScore, i) => ({
    url: `https://${i}.example`,
    title: `Source ${i}`,
    snippet: 'On schedule',
    evidenceScore,
  })),
});
const toFirstResult = async ({ server, ms }) => ms + (await timed(() => server.ok('delta_score_claim', claim(0))));
compare('Start to the first result, to @uvrn/mcp', ...(await ofBoth(21, toFirstResult)));
const usedMemory = (started) => toFirstResult(started).then(() => idleMemory(started));
compare('Memory after that, to @uvrn/mcp', ...(await ofBoth(3, usedMemory)), 'MB');

const scorers = [await serve('mage', env), await serve(UVRN, env)];
const scoring = scorers.map((server) => (n) => timed(() => server.ok('delta_score_claim', claim(n))));
compare('delta_score_claim, to @uvrn/mcp', ...(await inTurns(1000, scoring)));

const [swordsman, bare] = [
  await serve('swordsman', env),
  await serve(path.resolve('test/bench/bare.mjs'), env, [tempDir()]),
];
const mage = createMage({ env });
const evolve = async (key, name) =>
  (await mage.call('key_evolve', { key, name, walk: ['harbour', 'lighthouse', 'market'] })).body.key;
let nine = DEFAULT_KEY;
for (let walks = 0; walks < 9; walks++) nine = await evolve(nine, 'earlier');
const ten = await evolve(nine, 'new');

// Before each round, and outside its time, the owner puts the head back to nine walks and the Swordsman notices.
const owner = gateOf(store);
const signing = async () => {
  await owner.transactAsOwner((tx) => adopt(tx, nine));
  await swordsman.ok('policy_show');
  return timed(() => swordsman.ok('key_sign', { key: ten }));
};
const echoing = (input) => () => timed(() => bare.ok('echo', input));
compare('key_sign of ten walks, to a bare signer', ...(await inTurns(1000, [signing, echoing({ key: ten })])));

const call = { tool: 'shell.exec', arguments: { command: 'git status && npm test' }, caller: { agent_id: 'bench' } };
const issuing = () => timed(() => swordsman.ok('issue_evidence', call));
compare('issue_evidence, to a bare signer', ...(await inTurns(1000, [issuing, echoing(call)])));
process.exit();
