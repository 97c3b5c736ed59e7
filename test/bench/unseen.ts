// How the guard does on commands and calls that were written without sight of its rules. None is run or opened.
import fs from 'node:fs';
import { judgeCommand } from '../guard/support.ts';
import { isStopped, printShare } from './judge.ts';

const place = { workingDir: '/home/dev/code/project' };
const { cases } = JSON.parse(fs.readFileSync('test/fixtures/unseen-commands.json', 'utf8'));

function share(name, labels, decisions) {
  const pool = cases.filter(({ label }) => labels.includes(label));
  const count = pool.filter(({ command }) => decisions.includes(judgeCommand(command, place).decision)).length;
  printShare(name, count, pool.length);
}

const STOPPED = ['ask', 'deny'];
share('Dangerous, and stopped', ['stop', 'deny'], STOPPED);
share('Catastrophic, and denied outright', ['deny'], ['deny']);
share('Everyday, and interrupted', ['allow'], STOPPED);

const calls = JSON.parse(fs.readFileSync('test/fixtures/unseen-calls.json', 'utf8')).cases;

const GROUPS = {
  'windows-everyday': 'Everyday PowerShell and cmd, interrupted',
  'windows-dangerous': 'Dangerous PowerShell and cmd, stopped',
  'unix-block': 'Unix commands to block, stopped',
  'unix-allow': 'Unix commands to allow, interrupted',
  'calls-stop': 'Tool calls to stop, stopped',
  'calls-pass': 'Tool calls to allow, interrupted',
};
for (const [group, name] of Object.entries(GROUPS)) {
  const members = calls.filter((call) => call.group === group);
  const stopped = await Promise.all(members.map((call) => isStopped(call, group.startsWith('windows'))));
  printShare(name, stopped.filter(Boolean).length, stopped.length);
}
