// A keystore and a small bake to sign against, and checks that share no code with the product.
import { createHash, createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { openGate } from '../../swordsman/gate/gate.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { initKeystore } from '../../swordsman/keystore/init.ts';
import { keystoreFiles } from '../../swordsman/keystore/keystore.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import { verifyLedger } from '../../swordsman/owner/verify.ts';
import { smallBake } from './small-bake.ts';
import { cli, tempDir } from './world.ts';

/** The first test key of RFC 8032, section 7.1. */
export const SEED = '9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60';
export const PUBLIC_KEY = 'd75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a';
export const DID = 'did:key:z6MktwupdmLXVVqTzCw4i46r4uGyosGXRnR3XjN4Zq7oMMsw';

/** A home with no keystore in it yet. */
export async function emptyHome() {
  const home = tempDir();
  const env = { AGENTPRIVACY_HOME: home, AGENTPRIVACY_GUIDE_SITE: await smallBake() };
  const files = keystoreFiles(path.join(home, 'swordsman'));
  return {
    home,
    env,
    files,
    /** Runs one of the owner's commands. */
    owner: (...args) => cli('swordsman', args, env),
    lines: () => fs.readFileSync(files.ledger, 'utf8').split('\n').filter(Boolean),
    setLines: (lines) => fs.writeFileSync(files.ledger, lines.map((line) => `${line}\n`).join('')),
    setPolicy: (policy) => fs.writeFileSync(files.policy, JSON.stringify(policy)),
  };
}

/** A keystore for the test seed. Unless `policy` says otherwise, key signatures have no practical rate limit. */
export async function keystore(policy = {}, seed = SEED) {
  const store = await emptyHome();
  await initKeystore(store.files, KINDS, { seed });
  store.setPolicy({ maxSignaturesPerMinute: 1_000_000, ...policy });
  return store;
}

export function jcs(value) {
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(jcs)}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${jcs(value[name])}`)}}`;
}

export const hashOf = (value) => `sha256:${createHash('sha256').update(jcs(value)).digest('hex')}`;

export const stamped = ({ kappa: _, ...content }) => ({ ...content, kappa: hashOf(content) });

export function signedByTestKey(text, signature) {
  const x = Buffer.from(PUBLIC_KEY, 'hex').toString('base64url');
  return verify(
    null,
    Buffer.from(text),
    createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' }),
    signature,
  );
}

/** The Swordsman inside this process, for tests that make many calls. Each is as a newly started server. */
export function swordsmanOf({ env }) {
  const server = createSwordsman({ env: { ...env, LOG_LEVEL: 'error' } });
  return async (tool, input = {}) => (await server.call(tool, input)).body;
}

/** A keystore that has signed `count` walks. */
export async function signedStore(count, policy = {}) {
  const store = await keystore(policy);
  const call = swordsmanOf(store);
  const records = [];
  for (let i = 0; i < count; i++) records.push((await call('key_sign', { walk: ['harbour'] })).vta);
  return { ...store, records };
}

export const gateOf = ({ files }, clock = undefined) => openGate(files.folder, KINDS, () => {}, clock);

/** A kind that records anything, and lets an agent do so twice a minute. */
export const TEST_KIND = { name: 'test', lane: 'test', perMinute: () => 2 };

/** Fills a ledger through the gate with small entries, each tagged `n:<its number>` and `odd` or `even`. */
export async function fill(store, count) {
  await gateOf(store).transactAsOwner((tx) => {
    for (let i = 0; i < count; i++) {
      const n = tx.history.size() + 1;
      const tags = [`n:${n}`, n % 2 ? 'odd' : 'even'];
      tx.append(TEST_KIND, { tags, record: { n } });
    }
  });
}

/** What `swordsman verify` finds. */
export const verified = (store, checkpoint = undefined) => verifyLedger(gateOf(store).keystore, checkpoint, undefined);

/** The environment of a Swordsman with one file operation spoilt. See faults.mjs. */
export const withFault = ({ env }, fault) => ({
  ...env,
  NODE_OPTIONS: `--import=${new URL('faults.mjs', import.meta.url)}`,
  FAULT: JSON.stringify(fault),
});

export function signAsTestKey(text) {
  const der = Buffer.from(`302e020100300506032b657004220420${SEED}`, 'hex');
  return sign(null, Buffer.from(text), createPrivateKey({ key: der, format: 'der', type: 'pkcs8' }));
}

/** A key's record as older signers wrote it into their ledgers. */
export function bareRecord(key, at = '2026-01-01T00:00:00.000Z') {
  const facts = { kappa: key.kappa, prior: key.prior ?? null, at, walks: key.walks?.length ?? 0, vrcs: [] };
  const signed = { kind: 'agentprivacy.vta/1', publicKeyHex: PUBLIC_KEY, ...facts };
  return { ...signed, participantId: 'ap-d75a980182b10ab7', did: DID, sig: signAsTestKey(jcs(signed)).toString('hex') };
}

export function testCard() {
  const participantId = 'ap-d75a980182b10ab7';
  const card = {
    participantId,
    displayName: 'Test ⚔',
    publicKeyHex: PUBLIC_KEY,
    grimoires: [],
    privacy: {},
    trustTier: 'blade',
  };
  return { ...card, signature: signAsTestKey(JSON.stringify(card)).toString('hex') };
}
