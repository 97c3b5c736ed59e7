import fs from 'node:fs';
import { expect, test } from 'vitest';
import { inspect } from '../../page/inspect.ts';
import { parseTrustFile, verifyDocument } from '../../shared/index.ts';
import { repository } from '../commits/support.ts';
import { copyOf, evidence, giveRecovery, rotate } from '../rotation/support.ts';
import { fill, keystore, swordsmanOf } from '../support/keystore.ts';
import { cli, tempFile } from '../support/world.ts';

/** One document of each sort that people hand over, made now. */
async function documentsOf(store, answer) {
  const call = swordsmanOf(store);
  const cited = await call('citation_sign', { answer, quotes: [{ slug: 'harbour', quote: 'Boats' }] });
  const record = await evidence(call);
  const { checkpoint, proof } = await call('ledger_checkpoint', { seq: store.lines().length });
  return {
    citation: JSON.parse(fs.readFileSync(cited.path, 'utf8')),
    record,
    checkpoint,
    proof,
    report: (await store.owner('report', '--json')).json,
    session: (await store.owner('share', '--session', 'last', '--since', answer === 'Early.' ? '2d' : '1d')).json
      .report,
    heartbeat: JSON.parse((await store.owner('events')).stdout.trim().split('\n').at(-1)),
  };
}

const verdictOn = (value, file, proof = undefined) =>
  verifyDocument({ value }, { trust: { signers: parseTrustFile(file) }, proof });
const outcomes = (documents, file) =>
  Object.fromEntries(
    Object.entries(documents).map(([name, value]) => [
      name,
      verdictOn(value, file).code ?? verdictOn(value, file).standing,
    ]),
  );
const all = (documents, outcome) => Object.fromEntries(Object.keys(documents).map((name) => [name, outcome]));
const withSigner = (file, changes) => ({ ...file, signers: [{ ...file.signers[0], ...changes }] });

test('what a leaver signed before their last day verifies, and nothing else does', { timeout: 180_000 }, async () => {
  const shop = await repository({ 'cart.js': 'one\n' });
  await shop.agent().run('echo two >> cart.js && git commit -qam two');
  await shop.json('attest', 'HEAD');
  const fork = await copyOf(shop);
  const early = await documentsOf(shop, 'Early.');
  await rotate(shop, await giveRecovery(shop));
  await fill(shop, 30);
  const open = (await shop.sovereign(['key', 'trust', '--name', 'laptop'])).json;
  const ended = (await shop.sovereign(['key', 'trust', '--name', 'laptop', '--end'])).json;
  const shallow = (await shop.owner('trust', '--end', '--depth', '1')).json;
  const lastProof = (await shop.owner('prove', String(early.proof.seq))).json;

  // Earlier documents need no proof, even though their key was retired since.
  expect(outcomes(early, ended)).toEqual(all(early, 'verified'));
  expect(verdictOn(early.record, ended, early.proof)).toMatchObject({ standing: 'verified', signerName: 'laptop' });
  // Citations and sessions are listed however old they are.
  expect(outcomes(early, shallow)).toEqual({
    ...all(early, 'signer_ended'),
    citation: 'verified',
    session: 'verified',
  });

  // With `until` alone, only a proof against that very checkpoint will do.
  const bare = withSigner(ended, { earlier: undefined });
  expect(outcomes(early, bare)).toEqual(all(early, 'signer_ended'));
  expect(verdictOn(early.record, bare, lastProof).standing).toBe('verified');
  expect(verdictOn(early.record, bare, early.proof).code).toBe('signer_ended');

  // The leaver goes on signing, and also in a fork that is shorter than their last ledger.
  await shop.agent().run('echo three >> cart.js && git commit -qam three');
  await shop.json('attest', 'HEAD');
  const [late, forked] = [await documentsOf(shop, 'Late.'), await documentsOf(fork, 'Forked.')];
  expect(forked.report.entries.length).toBeLessThan(Number(ended.signers[0].until.split('\n')[1]));
  for (const documents of [late, forked]) {
    expect(Object.values(documents).map((value) => verdictOn(value, open).ok)).not.toContain(false);
    expect(outcomes(documents, ended)).toEqual(all(documents, 'signer_ended'));
    expect(verdictOn(documents.record, ended, documents.proof).code).toBe('signer_ended');
  }
  // An entry for the same signer that was left in the file does not lift the end.
  for (const signers of [
    [...open.signers, ...ended.signers],
    [...ended.signers, ...open.signers],
  ])
    expect(verdictOn(late.citation, { ...open, signers }).code).toBe('signer_ended');

  const trust = tempFile(JSON.stringify(ended));
  const range = (await shop.sovereign(['verify', '--commits', 'HEAD~2..HEAD', '--trust', trust, '--json'])).json;
  expect(range.commits.map(({ ok }) => ok)).toEqual([true, false]);
  expect(range.problems).toMatchObject([{ code: 'signer_ended' }]);
  const exitOf = async (value) =>
    (await cli('sovereign', ['verify', tempFile(JSON.stringify(value)), '--trust', trust])).exitCode;
  expect([await exitOf(early.session), await exitOf(late.session)]).toEqual([0, 1]);

  const given = (value) => ({ name: 'file', bytes: Buffer.from(JSON.stringify(value)) });
  const onPage = (value) => inspect({ document: given(value), trust: [given(ended)] });
  expect(onPage(early.report).verdict.standing).toBe('verified');
  expect(onPage(forked.report)).toMatchObject({ verdict: { code: 'signer_ended' } });
  expect(onPage(forked.report).goodStart).toBeUndefined();
});

test('an end that cannot be used is an error, and never counts as no end', async () => {
  const store = await keystore();
  const record = await evidence(swordsmanOf(store));
  const ended = (await store.owner('trust', '--end')).json;
  expect(verdictOn(record, ended).standing).toBe('verified');
  const others = (await (await keystore({}, '02'.repeat(32))).owner('checkpoint')).stdout;
  const faults = [{ until: '' }, { until: '2026-01-01' }, { until: others }, { until: undefined }, { earlier: 'AAAA' }];
  for (const changes of faults)
    expect(() => verdictOn(record, withSigner(ended, changes))).toThrow(expect.objectContaining({ code: 'bad_trust' }));
});
