import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { checkKeyless } from '../../scripts/keyless.ts';
import { tempDir, tempTree } from '../support/world.ts';

async function bundle(contents) {
  const stdin = { contents, resolveDir: process.cwd() };
  return (await build({ stdin, bundle: true, platform: 'node', format: 'esm', metafile: true, outdir: tempDir() }))
    .metafile;
}

test.each([
  "export * from './swordsman/keystore/keystore.ts'",
  "export { createPrivateKey } from 'node:crypto'",
  "export { sign } from '@noble/ed25519'",
])('the build refuses a Mage with: %s', async (contents) => {
  const metafile = await bundle(contents);
  expect(() => checkKeyless('mage', metafile)).toThrow(/must not/);
});

test('the lint names each import that runs the wrong way', async () => {
  const cwd = tempTree({
    'swordsman/key.js': "import '../mage/tool.js';",
    'mage/index.js': "import '../bake/page.js';",
    'mage/tool.js': '',
    'bake/page.js': "import '../swordsman/key.js';",
    'bin/swordsman.js': "import 'node:fs'; import '../swordsman/gate/gate.js';",
    'swordsman/gate/gate.js': '',
    'shared/pure.js': "import 'node:fs';",
    '.dependency-cruiser.cjs': fs.readFileSync('.dependency-cruiser.cjs'),
  });
  const script = path.resolve('node_modules/dependency-cruiser/bin/dependency-cruise.mjs');
  const { stdout, failed } = await execaNode(script, ['bin', 'mage', 'swordsman', 'shared'], { cwd, reject: false });
  expect(failed).toBe(true);
  for (const rule of [
    'mage-reaches-no-other-program',
    'swordsman-reaches-no-other-program',
    'bake-is-below-the-programs',
    'pure-code-needs-no-node',
    'bin-opens-no-file-socket-or-process',
    'bin-leaves-the-keystore-to-its-program',
  ]) {
    expect(stdout).toContain(rule);
  }
});
