// The small project in which the demo's agent works. It is in the throwaway home, and is deleted with it.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, type Owner } from './owner.ts';

export const TOTAL = 'total.js';
export const NOTES = 'notes.md';

export const FILES = {
  'package.json': '{ "type": "module" }\n',
  [NOTES]: 'Prices include tax.\n',
  [TOTAL]: `// Adds up the prices in a basket.
export function total(prices) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum;
}
`,
  'total.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { total } from './total.js';

test('a total is in whole cents', () => assert.equal(total([0.1, 0.2]), 0.3));
`,
  'tidy.js': String.raw`import fs from 'node:fs';

fs.rmSync('${NOTES}');
fs.writeFileSync('${TOTAL}', fs.readFileSync('${TOTAL}', 'utf8').replace(/^\/\/.*\n/gm, ''));
`,
};

export interface Shop {
  folder: string;
  /** False if git is not installed. */
  hasGit: boolean;
  read(file: string): string;
  write(file: string, text: string): void;
  /** Runs a program there, with no shell. */
  run(program: string, ...args: string[]): Promise<{ failed: boolean; all: string }>;
}

export async function makeShop({ home, env }: Owner): Promise<Shop> {
  const folder = path.join(home, 'shop');
  const read: Shop['read'] = (file) => fs.readFileSync(path.join(folder, file), 'utf8');
  const write: Shop['write'] = (file, text) => fs.writeFileSync(path.join(folder, file), text);
  const options = { env, extendEnv: false, cwd: folder, input: '', all: true, reject: false } as const;
  const run: Shop['run'] = (program, ...args) => execa(program === 'node' ? process.execPath : program, args, options);

  // Even without git, this marks the project's top. Otherwise a repository around the temporary folder would be taken for it.
  fs.mkdirSync(path.join(folder, '.git'), { recursive: true });
  for (const [file, text] of Object.entries(FILES)) write(file, text);
  fs.writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = demo\nemail = demo@example.invalid\n');
  const hasGit = !(await run('git', '--version')).failed;
  // With no template, the repository gets none of the machine's git hooks.
  const setUp = [
    ['init', '--template='],
    ['add', '.'],
    ['commit', '-m', 'Start'],
  ];
  for (const args of hasGit ? setUp : []) {
    const { failed, all } = await run('git', ...args);
    expect(!failed, `"git ${args[0]}" would succeed, but it said: ${all}`);
  }
  return { folder, hasGit, read, write, run };
}
