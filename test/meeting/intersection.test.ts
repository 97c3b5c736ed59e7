import fs from 'node:fs';
import fc from 'fast-check';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { verifyRelationship } from '../../shared/formats/verifiers.ts';
import { verifyDocument } from '../../shared/index.ts';
import { signingKey } from '../../swordsman/keystore/signing-key.ts';
import { answerSet, blindSet, confirmSet, unblindSet } from '../../swordsman/kinds/meeting/psi/sets.ts';
import { hashOf, jcs, verified } from '../support/keystore.ts';
import { didOfOwner, intersect, owner, read } from './support.ts';

const HOURS_25 = 25 * 3_600_000;
afterEach(() => vi.useRealTimers());
const later = (ms) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
const pair = async (policy = {}) => [
  await owner(1, ['harbour', 'lighthouse'], policy),
  await owner(2, ['lighthouse', 'market'], policy),
];

test('for any two sets, both sides find exactly the intersection', async () => {
  const sets = fc.subarray([...'abcdef']);
  await fc.assert(
    fc.asyncProperty(sets, sets, async (ours, theirs) => {
      const { points, blinds } = await blindSet(ours, 8);
      const reply = await answerSet(points, theirs, 8);
      const { common, tags } = await unblindSet(blinds, reply);
      const expected = ours.filter((element) => theirs.includes(element));
      for (const found of [common, confirmSet(reply.outputs, tags)])
        expect(found.map(({ element }) => element).sort()).toEqual(expected);
      // Sending the replier's own tags back claims nothing.
      expect(confirmSet(reply.outputs, reply.tags)).toEqual([]);
    }),
    { numRuns: 12 },
  );
});

describe('after an exchange', () => {
  let [a, b, run] = [];
  beforeAll(async () => {
    [a, b] = await pair();
    run = await intersect(a, b);
  });

  test('both know the common page, and no message or ledger names any', async () => {
    for (const met of [run.ofA, run.ofB]) {
      expect(met).toMatchObject({ common: 1, pages: [{ slug: 'lighthouse' }], intersection: run.ofA.intersection });
    }
    const keys = [(await a.call('key_head')).key, (await b.call('key_head')).key];
    const secrets = keys.flatMap(({ walks }) =>
      walks[0].steps.flatMap(({ slug, element }) => [slug, element.slice(7, 39)]),
    );
    const shown = JSON.stringify([run.offer, run.reply, run.ofA].map(read)) + a.lines() + b.lines();
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    expect([read(run.offer).points.length, read(run.reply).tags.length, read(run.ofA).tags.length]).toEqual([
      64, 64, 64,
    ]);
  });

  test('each message verifies as its own kind and no other', () => {
    const messages = [run.offer, run.reply, run.ofA].map(read);
    expect(messages.map((value) => verifyDocument({ value }))).toMatchObject([
      { ok: true, kind: 'psi-offer', signer: a.did },
      { ok: true, kind: 'psi-reply', signer: b.did },
      { ok: true, kind: 'psi-finish', signer: a.did },
    ]);
    for (const message of messages) {
      for (const { kind } of messages)
        expect(verifyDocument({ value: { ...message, kind } }).ok).toBe(kind === message.kind);
    }
  });

  test('no step is taken twice, and a lost message can be fetched again', async () => {
    expect(await b.call('psi_blind', { offer: run.offer.path })).toMatchObject({ code: 'replayed' });
    expect(await a.call('psi_unblind', { message: run.reply.path })).toMatchObject({
      code: 'replayed',
      path: run.ofA.path,
    });
    expect((await b.call('psi_unblind', { message: run.ofA.path })).code).toBe('replayed');
    const another = b.forge({ ...read(run.reply), points: read(run.reply).points.toReversed() });
    expect((await a.call('psi_unblind', { message: another })).code).toBe('replayed');
  });

  test('a relationship is signed by both, and listed in their later key records', async () => {
    const offer = await a.call('vrc_issue', { counterpart: b.did, proverb: 'Two paths.' });
    expect(verifyRelationship(offer.record).ok).toBe(false);
    expect((await a.call('vrc_issue', { record: offer.path })).code).toBe('wrong_recipient');
    expect((await b.call('vrc_issue', { record: { ...offer.record, proverb: 'I agree to pay' } })).code).toBe(
      'bad_message',
    );
    const { sigA: _, ...terms } = { ...offer.record, intersection: hashOf('other') };
    const sigA = signingKey('01'.repeat(32)).sign(jcs(terms)).toString('hex');
    expect((await b.call('vrc_issue', { record: { ...terms, sigA } })).code).toBe('no_intersection');
    later(HOURS_25);
    expect((await b.call('vrc_issue', { record: offer.path })).code).toBe('expired');
    vi.useRealTimers();

    const { record, commitment, path } = await b.call('vrc_issue', { record: offer.path });
    expect([commitment, record.intersection]).toEqual([hashOf(record), run.ofA.intersection]);
    expect((await a.call('vrc_issue', { record: path })).commitment).toBe(commitment);
    for (const party of [a, b]) {
      expect(verifyRelationship(record, { signer: party.did }).ok).toBe(true);
      expect(await party.call('vrc_issue', { record: path })).toMatchObject({ code: 'already_signed', record });
      await party.call('key_sign', { walk: ['harbour'] });
      fs.rmSync(party.files.derived, { recursive: true });
      expect((await party.call('key_sign', { walk: ['market'] })).vta.vrcs).toEqual([commitment]);
      expect((await verified(party)).ok).toBe(true);
    }
    expect(verifyRelationship(record, { signer: didOfOwner(3) }).ok).toBe(false);
    expect(verifyRelationship({ ...record, terms: 'unsigned' }).ok).toBe(false);
  });

  test('a relationship needs an intersection, and a short proverb', async () => {
    expect((await a.call('vrc_issue', { counterpart: didOfOwner(3) })).code).toBe('no_intersection');
    expect((await a.call('vrc_issue', { counterpart: b.did, proverb: 'x'.repeat(201) })).code).toBe('too_large');
  });
});

describe('an offer is refused, and nothing is recorded,', () => {
  let [a, b, offer] = [];
  beforeAll(async () => {
    [a, b] = await pair();
    offer = read(await a.call('psi_blind', { counterpart: b.did }));
  });
  const withPoint = (point) => a.forge({ ...offer, points: offer.points.with(3, point) });

  test.each([
    ['if it was changed', 'bad_message', () => ({ ...offer, points: offer.points.slice(1) })],
    ['with a further member', 'bad_message', () => a.forge({ ...offer, note: 'x' })],
    ['if it is for another', 'wrong_recipient', () => a.forge({ ...offer, to: didOfOwner(3) })],
    ['if it is our own', 'wrong_recipient', () => b.forge({ ...offer, signer: b.did })],
    ['with an invalid point', 'bad_point', () => withPoint('ff'.repeat(32))],
    ['with the identity', 'bad_point', () => withPoint('00'.repeat(32))],
    ['with too many points', 'set_too_large', () => a.forge({ ...offer, points: Array(257).fill(offer.points[0]) })],
    [
      'with more than any policy allows',
      'bad_message',
      () => a.forge({ ...offer, points: Array(1025).fill(offer.points[0]) }),
    ],
    ['a day later', 'expired', () => later(HOURS_25) && offer],
    [
      'a day later, whatever it says',
      'expired',
      () => later(HOURS_25) && a.forge({ ...offer, expiresAt: '2999-01-01' }),
    ],
    ['if it is from the future', 'expired', () => later(-3_600_000) && offer],
  ])('%s', async (_, code, make) => {
    expect((await b.call('psi_blind', { offer: make() })).code).toBe(code);
    expect(b.lines()).toHaveLength(1);
  });

  test('and so is a reply to something else, or from someone else', async () => {
    const reply = read(await b.call('psi_blind', { offer }));
    const third = await owner(3, ['market']);
    for (const [code, message] of [
      ['unknown_exchange', b.forge({ ...reply, answers: hashOf(0) })],
      ['unknown_exchange', third.forge({ ...reply, signer: third.did })],
      ['bad_message', b.forge({ ...reply, points: reply.points.slice(1) })],
      ['bad_message', offer],
    ]) {
      expect((await a.call('psi_unblind', { message })).code).toBe(code);
    }
  });
});

test("the policy caps one's own set, and the exchanges with each counterpart", async () => {
  const [a, b] = await pair({ maxExchangesPerCounterpart: 1 });
  const racing = await Promise.all([1, 2].map(() => a.call('psi_blind', { counterpart: b.did })));
  expect(racing.map(({ code }) => code).sort()).toEqual(['exchange_limit', undefined]);
  expect((await a.call('psi_blind', { offer: (await b.call('psi_blind', { counterpart: a.did })).path })).code).toBe(
    'exchange_limit',
  );
  a.setPolicy({ maxIntersectionSet: 63 });
  expect((await a.call('psi_blind', { counterpart: didOfOwner(3) })).code).toBe('set_too_large');
});

test('crossed offers end in one record, which a repair does not drop', async () => {
  const [a, b] = await pair();
  const { ofA } = await intersect(a, b);
  expect(await b.call('psi_unblind', { message: ofA.path })).toMatchObject({ code: 'replayed', common: 1 });
  const [fromA, fromB] = [
    await a.call('vrc_issue', { counterpart: b.did }),
    await b.call('vrc_issue', { counterpart: a.did }),
  ];
  const answers = [
    await a.call('vrc_issue', { record: fromB.path }),
    await b.call('vrc_issue', { record: fromA.path }),
  ];
  expect(answers.map(({ code }) => code).sort()).toEqual(['offers_crossed', undefined]);
  const [waited, { path, commitment }] = answers[0].code ? [a, answers[1]] : [b, answers[0]];
  await waited.call('vrc_issue', { record: path });
  waited.setLines(waited.lines().toSpliced(1, 0, 'rubbish'));
  await waited.owner('repair');
  expect((await waited.call('key_sign', { walk: ['market'] })).vta.vrcs).toEqual([commitment]);
});

test('a countersigned offer that comes back 400 days later has expired', async () => {
  const [a, b] = await pair();
  await intersect(a, b);
  const offer = await a.call('vrc_issue', { counterpart: b.did });
  const { path } = await b.call('vrc_issue', { record: offer.path });
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 400 * 86_400_000);
  const late = await a.call('vrc_issue', { record: path }).finally(() => clock.mockRestore());
  expect(late.code).toBe('expired');
  expect((await a.call('vrc_issue', { record: path })).complete).toBe(true);
});

test.each([
  ['predicatesAllowed', 'page_walkd'],
  ['requireConsent', 'keys'],
  ['sealRecipients', 'https://shop.example'],
  ['trustedCounterparts', 'did:key:z6MkShort'],
  ['trustedCounterparts', 'did:web:'],
  ['trustedCounterparts', 'a'.repeat(63)],
])('a policy whose %s holds %s is refused by name', async (member, item) => {
  const { call } = await owner(1, ['harbour'], { [member]: [item] });
  const { code, error } = await call('key_sign', { walk: ['market'] });
  expect([code, error.includes(member), error.includes(item.slice(0, 20))]).toEqual(['bad_policy', true, true]);
});
