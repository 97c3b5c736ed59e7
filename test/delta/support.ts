import fs from 'node:fs';
import path from 'node:path';
import { createMage } from '../../mage/index.ts';
import { keystore, PUBLIC_KEY } from '../support/keystore.ts';
import { serve, tempDir } from '../support/world.ts';

export const DAY = 86_400_000;
export const AS_OF = '2026-06-05T00:00:00.000Z';
export const PUBLIC_KEY_BASE64 = Buffer.from(PUBLIC_KEY, 'hex').toString('base64');
export const OTHER_SEED = '07'.repeat(32);

export const source = (name, more = {}) => ({ url: `https://${name}.example.com`, title: name, snippet: '', ...more });

const twoDaysAgo = new Date(Date.now() - 2 * DAY).toISOString();

/** Two sources. If they give the same number the claim scores 99, and otherwise 81.5. */
export const claim = (first, second = first, more = {}) => ({
  claim: 'The wall is rebuilt',
  claimId: 'wall',
  sources: [
    source('council', { evidenceScore: first }),
    source('builder', { evidenceScore: second, publishedAt: twoDaysAgo }),
  ],
  ...more,
});

/** Calls a Mage in this process, for arguments that JSON cannot carry and for options of the factory. */
export function localMage({ env, ...options } = {}) {
  const mage = createMage({ env: { AGENTPRIVACY_HOME: tempDir(), LOG_LEVEL: 'error', ...env }, ...options });
  return async (tool, input) => (await mage.call(tool, input)).body;
}

/** A keystore with both servers running. */
export async function owner(policy = {}, seed = undefined, env = {}) {
  const store = await keystore(policy, seed);
  const [mage, swordsman] = await Promise.all(
    ['mage', 'swordsman'].map((name) => serve(name, { ...store.env, ...env })),
  );
  const folder = path.join(store.home, 'public');
  const sign = (input) => swordsman.ok('receipt_sign', input);
  async function canonize() {
    for (const score of [70, 71, 72]) await sign(claim(score));
    return swordsman.ok('canon_commit', { claimId: 'wall' });
  }
  async function resource(uri) {
    const { result, error } = await mage.request('resources/read', { uri: `mcp://delta-engine/${uri}` });
    return error ?? JSON.parse(result.contents[0].text);
  }
  return { ...store, mage, swordsman, folder, sign, canonize, resource };
}

export const contentsOf = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => fs.statSync(path.join(folder, name)).isFile())
      .map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]),
  );
