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

const SLOW = { timeout: 600_000 };

/** Installs the package in a new project, and runs its demo there. */
async function installAndRunDemo(spec) {
  const cwd = tempTree({
    'package.json': { type: 'module' },
    'notes/tea.md': '# Tea\n\nSteep green tea for two minutes.\n',
    ...Object.fromEntries(PROGRAMS.map((code, index) => [`${index}.ts`, code])),
  });
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', spec], { cwd });
  const run = (command, ...args) =>
    execa(path.join(cwd, 'node_modules/.bin', command), args, { cwd, env: { HOME: cwd } });
  const { did, steps } = JSON.parse((await run('sovereign', 'demo', '--out', '.', '--json')).stdout);
  expect(steps.map(({ command }) => command)).toContain('sovereign attest HEAD');
  expect((await run('mage', 'verify', 'sigil.png', '--signer', did)).stdout).toContain('verifies');
  return { cwd, run, shipped: fs.readdirSync(path.join(cwd, 'node_modules/sovereign-suite')) };
}

/** Packs a copy of this checkout with the build that it has. The install from git is what tests building afresh. */
async function tarball() {
  const folder = tempDir();
  await execa('git', ['clone', '--quiet', '.', folder]);
  for (const built of ['dist', 'plugin-manifest.json']) fs.cpSync(built, path.join(folder, built), { recursive: true });
  await execa('npm', ['pkg', 'delete', 'scripts.prepare'], { cwd: folder });
  const { stdout } = await execa('npm', ['pack', '--json'], { cwd: folder });
  return path.join(folder, JSON.parse(stdout)[0].filename);
}

test('from a tarball, the demo, setup and report run, and the library works and is typed', SLOW, async () => {
  const { cwd, run, shipped } = await installAndRunDemo(await tarball());
  expect.soft(shipped).toEqual(expect.arrayContaining(['SECURITY.md', 'CHANGELOG.md', 'LICENSE', 'docs']));
  expect((await run('sovereign', 'setup', '--client', 'cursor', '--print')).stdout).toContain('dist/swordsman/main.js');
  await run('swordsman', 'init');
  await run('sovereign', 'report', '--out', 'report.html');
  expect(fs.readFileSync(path.join(cwd, 'report.html'), 'utf8')).toContain('did:key:');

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

test('from a git URL, the package builds and the demo runs', SLOW, async () => {
  const { shipped } = await installAndRunDemo(`git+file://${process.cwd()}`);
  expect(shipped).toContain('plugin-manifest.json');
});
