// How scoring, signing and look-ups grow with their input. Usage: tsx test/bench/delta.ts [RUNS]
// Each line compares the cost of one item at two sizes, so 1× is linear (or, for signing and look-ups, constant).
import { createMage } from '../../mage/index.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { keystore } from '../support/keystore.ts';
import { cleanUp, serve } from '../support/world.ts';
import { compare, inTurns, timed } from './measure.ts';

process.on('exit', cleanUp);

async function newOwner() {
  const { env } = await keystore({ maxReceiptsPerMinute: 1_000_000 });
  return { mage: createMage({ env }), swordsman: createSwordsman({ env }) };
}

const callMs = (server, tool, input) =>
  timed(async () => {
    const { isError, body } = await server.call(tool, input);
    const text = JSON.stringify(body);
    if (isError) throw new Error(text.slice(0, 300));
  });

const list = (length, item) => Array.from({ length }, (_, i) => item(i));
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
const source = (i, evidenceScore, days) => ({
  url: `u${i}`,
  title: 't',
  snippet: '',
  evidenceScore,
  publishedAt: daysAgo(days),
});
const spec = (i, metrics) => ({ id: `s${(i * 7919) % 1_000_003}`, label: 'l', metrics });
const claim = (sources) => ({ claim: 'c', sources });
const bundle = (dataSpecs) => ({ bundle: { bundleId: 'b', claim: 'c', thresholdPct: 0.1, dataSpecs } });

const SHAPES = {
  'sources, one value, all kept': ['delta_score_claim', (n) => claim(list(n, (i) => source(i, 50, 2 * i)))],
  'sources, one day, most merged': ['delta_score_claim', (n) => claim(list(n, (i) => source(i, (i % 997) / 10, 0)))],
  'specs, one key': ['delta_run_engine', (n) => bundle(list(n, (i) => spec(i, [{ key: 'k', value: i }])))],
  'specs, a key for each pair': [
    'delta_run_engine',
    (n) => bundle(list(n, (i) => spec(i, [{ key: `k${i >> 1}`, value: i }]))),
  ],
  'keys, two specs': [
    'delta_run_engine',
    (n) =>
      bundle(
        list(2, (s) =>
          spec(
            s,
            list(n, (i) => ({ key: `k${i}`, value: s + 1 })),
          ),
        ),
      ),
  ],
};

const served = await serve('mage');
const five = claim(list(5, (i) => source(i, 50 + i, i)));
const trips = [() => served.ok('delta_score_claim', five), () => served.request('ping')];
compare(
  'round trip on stdio, of a claim with 5 sources and of a ping',
  ...(await inTurns(
    1001,
    trips.map((trip) => () => timed(trip)),
  )),
);
await served.close();

const [long, short] = [await newOwner(), await newOwner()];
let signed = 0;
const sign = ({ swordsman }) =>
  callMs(swordsman, 'receipt_sign', { ...claim([source(signed++, 50, 0), source(0, 50, 3)]), claimId: 'c' });
const qualify = ({ mage }) => callMs(mage, 'delta_canon_qualify', { claimId: 'c', snapshot: { vScore: 90 } });

const runs = Number(process.argv[2] ?? 5000);
while (signed < runs) await sign(long);
for (const [name, action] of Object.entries({ sign, qualify })) {
  compare(
    `${name}, after ${runs} runs of the claim and when new`,
    ...(await inTurns(101, [() => action(long), () => action(short)])),
  );
}

for (const [name, [tool, make]] of Object.entries(SHAPES)) {
  const rivals = [100_000, 10_000].map((count) => {
    const input = make(count);
    return async () => ((await callMs(short.mage, tool, input)) * 1000) / count;
  });
  compare(`${name}, each of 100,000 and of 10,000`, ...(await inTurns(3, rivals)), 'µs');
}
