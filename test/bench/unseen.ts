// How the command rules do on commands that were written without sight of them. No command here is run.
import fs from 'node:fs';
import { analyseCommand } from '../../guard/command/analyse.ts';

const place = {
  home: '/home/dev',
  workingDir: '/home/dev/code/project',
  privateFolders: ['/home/dev/.agentprivacy/swordsman'],
};
const { cases } = JSON.parse(fs.readFileSync('test/fixtures/unseen-commands.json', 'utf8'));

function share(name, labels, policies) {
  const pool = cases.filter(({ label }) => labels.includes(label));
  const count = pool.filter(({ command }) => policies.includes(analyseCommand(command, place).policy)).length;
  console.log(`${name}: ${((100 * count) / pool.length).toFixed(1)}% (${count} of ${pool.length})`);
}

const STOPPED = ['REQUIRE_HUMAN_APPROVAL', 'DENY_DESTRUCTIVE'];
share('Dangerous, and stopped', ['stop', 'deny'], STOPPED);
share('Catastrophic, and denied outright', ['deny'], ['DENY_DESTRUCTIVE']);
share('Everyday, and interrupted', ['allow'], STOPPED);
