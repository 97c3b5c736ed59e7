// Gives a command or call to the guard as Claude Code would, in a project. None is run or opened.
import { createMage } from '../../mage/index.ts';

const mage = createMage({ env: { AGENTPRIVACY_HOME: '/home/dev/.agentprivacy' } });
const TOOLS = { bash: 'Bash', powershell: 'PowerShell', cmd: 'cmd' };

export async function isStopped(
  { shell = 'bash', command, tool = TOOLS[shell], arguments: args = { command }, cwd },
  onWindows = shell !== 'bash',
) {
  const [home, project] = onWindows ? ['C:\\Users\\dev', 'C:\\Users\\dev\\shop'] : ['/home/dev', '/home/dev/shop'];
  const where = { home, working_dir: cwd ?? project, project_dir: cwd ?? project, caller: { agent_id: 'claude-code' } };
  const { body } = await mage.call('verify_tool_call', { tool, arguments: args, ...where });
  if (!body.verdict) throw new Error(`No verdict: ${JSON.stringify(body)}`);
  return body.verdict !== 'allowed';
}

export const printShare = (name, count, total) =>
  console.log(`${name}: ${((100 * count) / total).toFixed(1)}% (${count} of ${total})`);
