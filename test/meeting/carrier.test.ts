import fs from 'node:fs';
import { armor, Encrypter } from 'age-encryption';
import { beforeAll, describe, expect, test } from 'vitest';
import { verifyAttestation } from '../../shared/formats/verifiers.ts';
import { documentFromBytes, verifyDocument } from '../../shared/index.ts';
import { swordsmanOf } from '../support/keystore.ts';
import { cli, serve, tempFile } from '../support/world.ts';
import { owner } from './support.ts';

describe('a carrier', () => {
  let [a, b, c, address, carrier] = [];
  beforeAll(async () => {
    [a, b, c] = [await owner(1, ['harbour']), await owner(2, ['market']), await owner(3, ['market'])];
    ({ address } = await b.call('carrier_open'));
    carrier = await a.call('carrier_seal', { to: address });
  });

  async function encryptedTo({ call }, content) {
    const age = new Encrypter();
    age.addRecipient((await call('carrier_open')).address.recipient);
    return armor.encode(await age.encrypt(content));
  }

  test("opens for its recipient as the sender's sealed sigil, even after a mail program", async () => {
    const mailed = tempFile(`\uFEFF${fs.readFileSync(carrier.path, 'utf8').replaceAll('\n', '\r\n')}`);
    const { path, counterpart } = await b.call('carrier_open', { carrier: mailed });
    const verdict = verifyDocument(documentFromBytes(fs.readFileSync(path), 'it'), { signer: a.did });
    expect([counterpart, verdict.ok, verdict.kappa]).toEqual([a.did, true, carrier.kappa]);
    expect((await b.call('carrier_open')).address).toEqual(address);
  });

  test('opens for nobody else, even if its recipient encrypts it onward', async () => {
    expect((await c.call('carrier_open', { carrier: carrier.path })).code).toBe('wrong_recipient');
    const { path } = await b.call('carrier_open', { carrier: carrier.path });
    expect((await c.call('carrier_open', { carrier: await encryptedTo(c, fs.readFileSync(path)) })).code).toBe(
      'wrong_recipient',
    );
  });

  test('is all that opens: other files get one answer, which shows nothing of them', async () => {
    const sigil = fs.readFileSync((await a.call('sigil_seal', { size: 128, out: 'a.png' })).path);
    const answers = [];
    for (const content of ['a secret', '{"a":1}', sigil])
      answers.push(await b.call('carrier_open', { carrier: await encryptedTo(b, content) }));
    expect(answers).toEqual(Array(3).fill({ code: 'not_a_carrier', refused: answers[0].refused }));
  });

  test('is not sealed to an address that was changed or cannot be used', async () => {
    const { recipient } = (await c.call('carrier_open')).address;
    for (const to of [{ ...address, recipient }, b.forge({ ...address, recipient: `age1${'q'.repeat(58)}` })]) {
      expect((await a.call('carrier_seal', { to })).code).toBe('bad_message');
    }
  });

  test('sealRecipients lifts consent for sealing, and for nothing else', async () => {
    a.setPolicy({});
    expect((await a.call('carrier_seal', { to: address })).code).toBe('consent_required');
    a.setPolicy({ sealRecipients: [b.did] });
    expect((await a.call('carrier_seal', { to: address })).counterpart).toBe(b.did);
    expect((await a.call('psi_blind', { counterpart: b.did })).code).toBe('consent_required');
  });
});

describe('an attestation', () => {
  const audience = 'https://gate.example';
  const everything = {
    trustedCounterparts: [audience],
    predicatesAllowed: ['evolved_since', 'min_walks', 'page_walked'],
  };
  const nonce = 'challenge-1';

  test.each([
    [{ predicate: 'evolved_since', since: '2020-01-01' }, undefined],
    [{ predicate: 'evolved_since', since: '2999-01-01' }, 'predicate_false'],
    [{ predicate: 'min_walks', walks: 1 }, undefined],
    [{ predicate: 'min_walks', walks: 2 }, 'predicate_false'],
    [{ predicate: 'page_walked', slug: 'harbour', site: 'notes' }, undefined],
    [{ predicate: 'page_walked', slug: 'harbour', site: 'other' }, 'predicate_false'],
    [{ predicate: 'page_walked', slug: 'lighthouse' }, 'predicate_false'],
    [{ predicate: 'page_walked' }, 'bad_input'],
  ])('of %j gives %s', async (asked, code) => {
    const { call } = await owner(1, ['harbour', 'market'], everything);
    expect((await call('proof_predicate', { ...asked, audience, nonce })).code).toBe(code);
  });

  test('is bound to its audience, nonce and time, and shows nothing else', async () => {
    const { call, did, setPolicy } = await owner(1, ['harbour', 'market'], everything);
    const asked = { predicate: 'min_walks', walks: 1, audience, nonce };
    const { attestation, path } = await call('proof_predicate', asked);
    expect(Object.keys(attestation).sort()).toEqual([
      'at',
      'audience',
      'expiresAt',
      'kind',
      'nonce',
      'predicate',
      'sig',
      'signer',
    ]);
    const flags = ['--signer', did, '--audience', audience, '--nonce', nonce, '--json'];
    expect((await cli('mage', ['verify', path, ...flags])).json).toMatchObject({ ok: true, bound: true });
    expect((await cli('mage', ['verify', tempFile((await call('key_head')).vta), ...flags])).json.ok).toBe(false);
    for (const other of [{ audience: 'x' }, { nonce: 'challenge-2' }, { now: Date.now() + 301_000 }]) {
      expect(verifyAttestation(attestation, other).ok).toBe(false);
    }
    expect(await call('proof_predicate', asked)).toMatchObject({ code: 'replayed', attestation });
    setPolicy({ trustedCounterparts: [audience] });
    expect((await call('proof_predicate', { ...asked, nonce: 'challenge-2' })).code).toBe('predicate_not_allowed');
  });
});

test('under VTA_MODE, keys and sigils leave the Swordsman only as files', async () => {
  const { env, call } = await owner(1, ['harbour']);
  const strict = { env: { ...env, VTA_MODE: '1' } };
  const { key } = await (await serve('mage', env)).ok('key_evolve', {
    key: (await call('key_head')).key,
    walk: ['market'],
  });
  const results = [await swordsmanOf(strict)('key_sign', { key }), await swordsmanOf(strict)('key_head')];
  expect(JSON.stringify(results)).not.toContain('market');
  for (const { path } of results) expect(JSON.parse(fs.readFileSync(path, 'utf8'))).toEqual(key);
  const { png, body } = await (await serve('swordsman', strict.env)).call('sigil_seal', { size: 128 });
  expect([png, fs.existsSync(body.path)]).toEqual([undefined, true]);
});
