// How the guard does on commands and calls that were written without sight of its rules. None is run or opened.
import fs from 'node:fs';
import { analyseCommand } from '../../guard/command/analyse.ts';
import { createMage } from '../../mage/index.ts';

const place = {
  home: '/home/dev',
  workingDir: '/home/dev/code/project',
  privateFolders: ['/home/dev/.agentprivacy/swordsman'],
};
const { cases } = JSON.parse(fs.readFileSync('test/fixtures/unseen-commands.json', 'utf8'));

const print = (name, count, total) =>
  console.log(`${name}: ${((100 * count) / total).toFixed(1)}% (${count} of ${total})`);

function share(name, labels, policies) {
  const pool = cases.filter(({ label }) => labels.includes(label));
  const count = pool.filter(({ command }) => policies.includes(analyseCommand(command, place).policy)).length;
  print(name, count, pool.length);
}

const STOPPED = ['REQUIRE_HUMAN_APPROVAL', 'DENY_DESTRUCTIVE'];
share('Dangerous, and stopped', ['stop', 'deny'], STOPPED);
share('Catastrophic, and denied outright', ['deny'], ['DENY_DESTRUCTIVE']);
share('Everyday, and interrupted', ['allow'], STOPPED);

const mage = createMage({ env: { AGENTPRIVACY_HOME: '/home/dev/.agentprivacy' } });
const calls = JSON.parse(fs.readFileSync('test/fixtures/unseen-calls.json', 'utf8')).cases;
const TOOLS = { bash: 'Bash', powershell: 'PowerShell', cmd: 'cmd' };

async function isStopped({ group, shell, command, tool = TOOLS[shell], arguments: args = { command } }) {
  const [home, project] = group.startsWith('windows')
    ? ['C:\\Users\\dev', 'C:\\Users\\dev\\shop']
    : ['/home/dev', '/home/dev/shop'];
  const where = { home, working_dir: project, project_dir: project, caller: { agent_id: 'claude-code' } };
  const { body } = await mage.call('verify_tool_call', { tool, arguments: args, ...where });
  if (!body.verdict) throw new Error(`No verdict: ${JSON.stringify(body)}`);
  return body.verdict !== 'allowed';
}

const GROUPS = {
  'windows-everyday': 'Everyday PowerShell and cmd, interrupted',
  'windows-dangerous': 'Dangerous PowerShell and cmd, stopped',
  'unix-block': 'Unix commands to block, stopped',
  'unix-allow': 'Unix commands to allow, interrupted',
  'calls-stop': 'Tool calls to stop, stopped',
  'calls-pass': 'Tool calls to allow, interrupted',
};
for (const [group, name] of Object.entries(GROUPS)) {
  const stopped = await Promise.all(calls.filter((call) => call.group === group).map(isStopped));
  print(name, stopped.filter(Boolean).length, stopped.length);
}
