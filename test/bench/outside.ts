// How the guard does on other people's commands: the scripts of the installed packages, and those in a file if one is
// given, as {"cases": [{"command", "shell"?, "cwd"?}]}. Their text is not ours, so none is kept in this repository.
import fs from 'node:fs';
import { isStopped, printShare } from './judge.ts';

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

async function stoppedOf(cases) {
  const verdicts = await Promise.all(cases.map((one) => isStopped(one)));
  return cases.filter((_, i) => verdicts[i]);
}

const manifests = Object.keys(readJson('package-lock.json').packages)
  .filter((folder) => folder.startsWith('node_modules/'))
  .map((folder) => `${folder}/package.json`)
  .filter((file) => fs.existsSync(file));
const scripts = [...new Set(manifests.flatMap((file) => Object.values(readJson(file).scripts ?? {})))].filter(Boolean);
const interrupted = await stoppedOf(scripts.map((command) => ({ command })));
for (const { command } of interrupted) console.log(`  ${JSON.stringify(command)}`);
printShare(`The scripts of ${manifests.length} packages, interrupted`, interrupted.length, scripts.length);

if (process.argv[2]) {
  const { cases } = readJson(process.argv[2]);
  printShare('The commands in the file, stopped', (await stoppedOf(cases)).length, cases.length);
}
