import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { pendingChanges } from '../../bake/bake.ts';
import { baked, filesIn, hitsIn, quoteIn, wikiPage } from './support.ts';

const TAIL = 'q7Lm2Xc9Vb4Nz8Kd1Rt6Yw3Hs5Jf0Gp7Ae2U';
const TOKEN = ['ghp', TAIL].join('_');
const KEY = String(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
const PASSWORD = 'kettle41harbour';
const ORDINARY = 'Commit 3f786850e387550fdab836ed7e6dc881de23001b uses postgres://app:app@localhost/dev today.';

function expectNoSecret({ out }) {
  const everything = Object.values(filesIn(out)).join('\n').toLowerCase();
  for (const secret of [TAIL, PASSWORD, KEY.split('\n')[1]]) expect(everything).not.toContain(secret.toLowerCase());
}

test('secrets of known forms are in no file of a bake, and the words round them can be searched and quoted', () => {
  const bake = baked({
    'Deploy.md': `---\ndescription: Uses ${TOKEN}\naliases: [${TOKEN}]\n---\nExport ${TOKEN} before each release of the shop.\n`,
    'Server.txt': `${KEY}\nThe database is at postgres://app:${PASSWORD}@db.example.org/shop for now.\n`,
    'Plain.md': ORDINARY,
  });
  expectNoSecret(bake);
  expect(bake.omitted.map(({ file }) => file)).toEqual(['Deploy.md', 'Server.txt']);
  expect(hitsIn(bake, 'release')).toMatchObject([{ slug: 'deploy' }]);
  expect(quoteIn(bake, 'plain', ORDINARY)).toHaveProperty('quote', ORDINARY);
  expect(quoteIn(bake, 'deploy', 'Export [secret] before each release')).toHaveProperty('quote');
  expect(quoteIn(bake, 'deploy', `Export ${TOKEN} before each release`)).toBe('absent');
  expect(pendingChanges({ ...bake, privateFolders: [] })).toEqual({ added: [], changed: [], removed: [] });
});

test("a wiki page's title and items are masked too", () => {
  const story = [{ type: 'reference', text: 'See this.', site: `https://app:${PASSWORD}@wiki.example.org` }];
  expectNoSecret(baked({ 'deploy.json': JSON.stringify(wikiPage(`Use ${TOKEN}`, '', { story })) }));
});
