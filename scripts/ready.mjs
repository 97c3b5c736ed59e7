// Installs and builds if needed, so that `npm test` and `npm run demo` work on a fresh clone. It needs only Node.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const SOURCES = ['bin', 'mage', 'swordsman', 'sovereign', 'guard', 'bake', 'shared', 'page', 'docs', 'scripts'];
const changed = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(command) {
  // Their output goes to stderr, which leaves stdout to what was asked for. On Windows only a shell can start npm.
  const { status } = spawnSync(`npm ${command}`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changed('package-lock.json') > changed('node_modules/.package-lock.json')) npm('ci --include=dev');

const files = SOURCES.flatMap((folder) => [
  folder,
  ...fs.readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`),
]);
const built = changed('dist/THIRD-PARTY.txt');
if (['package.json', ...files].some((file) => changed(file) > built)) npm('run build');
