// Runs the benchmarks one after another, each in its own process. docs/reference/benchmarks.md has the figures and methods.
// Usage: npm run bench -- [WIKI] [--only NAME,NAME] [--commands FILE] [--questions FILE]
import path from 'node:path';
import { parseArgs } from 'node:util';
import { execaNode } from 'execa';
import { cleanUp } from '../support/world.ts';
import { generatedWiki } from './wiki.ts';

process.on('exit', cleanUp);

const NAMES = [
  'servers',
  'search',
  'questions',
  'commands',
  'powershell',
  'outside',
  'unseen',
  'guard',
  'delta',
  'hook',
  'turns',
  'changes',
  'commits',
  'proxy',
  'ledger',
  'account',
  'sandbox',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string' }, commands: { type: 'string' }, questions: { type: 'string' } },
});
const chosen = values.only?.split(',') ?? NAMES;
if (chosen.some((name) => !NAMES.includes(name))) throw new Error(`--only takes some of: ${NAMES.join(', ')}`);

// npm runs a script from the package's folder, and keeps the caller's in INIT_CWD.
const given = (file) => file && path.resolve(process.env.INIT_CWD ?? '.', file);
const wiki = () => given(positionals[0]) ?? generatedWiki();
const ARGUMENTS = {
  search: () => [wiki()],
  questions: () => (values.questions ? [given(values.questions), wiki()] : []),
  outside: () => (values.commands ? [given(values.commands)] : []),
};

for (const name of chosen) {
  console.log(`\n== ${name}`);
  const options = { nodeOptions: ['--import=tsx', '--expose-gc'], stdio: 'inherit', reject: false };
  const { failed } = await execaNode(`test/bench/${name}.ts`, ARGUMENTS[name]?.() ?? [], options);
  if (failed) process.exitCode = 1;
}
