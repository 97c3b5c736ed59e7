// The package as others get it: installed outside the checkout, from a tarball and from git.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tempDir, tempTree } from '../support/world.ts';

/** The manual's examples. Each ends with a comment that gives its output. */
const EXAMPLES = [...fs.readFileSync('docs/reference/library.md', 'utf8').matchAll(/^```ts\n(.*?)^```/gms)].map(
  ([, code]) => code,
);
const PROGRAMS = [fs.readFileSync('test/ci/consumer.ts', 'utf8'), ...EXAMPLES];

async function installed(spec) {
  const cwd = tempTree({
    'package.json': { type: 'module' },
    'notes/tea.md': '# Tea\n\nSteep green tea for two minutes.\n',
    ...Object.fromEntries(PROGRAMS.map((code, index) => [`${index}.ts`, code])),
  });
  await execa('npm', ['install', '--prefer-offline', spec], { cwd });
  const run = (command, ...args) =>
    execa(path.join(cwd, 'node_modules/.bin', command), args, { cwd, env: { HOME: cwd } });
  await run('sovereign', 'demo', '--out', '.');
  expect((await run('mage', 'verify', 'sigil.png')).stdout).toContain('verifies');
  expect((await run('sovereign', 'setup', '--client', 'cursor', '--print')).stdout).toContain('dist/swordsman/main.js');
  await run('swordsman', 'init');
  await run('sovereign', 'report', '--out', 'report.html');
  expect(fs.readFileSync(path.join(cwd, 'report.html'), 'utf8')).toContain('did:key:');
  expect(fs.existsSync(path.join(cwd, 'node_modules/sovereign-suite/plugin-manifest.json'))).toBe(true);
  return { cwd, run };
}

test('from a tarball, the demo, setup and report run, and the library works and is typed', {
  timeout: 600_000,
}, async () => {
  const folder = tempDir();
  // From a clone, because packing builds afresh, and other tests are running this checkout's build.
  await execa('git', ['clone', '--quiet', '.', folder]);
  fs.symlinkSync(path.resolve('node_modules'), path.join(folder, 'node_modules'));
  await execa('npm', ['pack'], { cwd: folder });
  const { cwd } = await installed(
    path.join(
      folder,
      fs.readdirSync(folder).find((name) => name.endsWith('.tgz')),
    ),
  );

  const types = ['--typeRoots', path.resolve('node_modules/@types'), '--types', 'node'];
  await execa(
    path.resolve('node_modules/.bin/tsc'),
    ['--strict', '--module', 'nodenext', ...types, ...PROGRAMS.map((_, index) => `${index}.ts`)],
    {
      cwd,
    },
  );
  expect(EXAMPLES.length).toBeGreaterThan(3);
  for (const [index, code] of PROGRAMS.entries()) {
    const { stdout } = await execa(process.execPath, [`${index}.js`], { cwd, env: { HOME: cwd } });
    expect(stdout).toBe(/\/\/ (.*)\n$/.exec(code)[1]);
  }
});

test('from a git URL, the demo runs', { timeout: 600_000 }, async () => {
  await installed(`git+file://${process.cwd()}`);
});
