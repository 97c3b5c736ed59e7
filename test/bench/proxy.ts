// What the proxy adds to a call to the real filesystem server, against one issue_evidence for the same call.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { commandPath } from '../../shared/host/settings.ts';
import { FILESYSTEM, userWithKey } from '../sovereign/support.ts';
import { cleanUp } from '../support/world.ts';
import { compare, inTurns, timed } from './measure.ts';

const { env, project, home, at } = await userWithKey();
const children = [];

/** One request at a time, through the same few lines for every rival. */
async function connect(args) {
  const child = spawn(process.execPath, args, { env, cwd: project, stdio: ['pipe', 'pipe', 'ignore'] });
  children.push(child);
  const lines = readline.createInterface({ input: child.stdout });
  async function ask(method, params) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
    const [line] = await once(lines, 'line');
    const { result } = JSON.parse(line);
    if (!result || result.isError) throw new Error(line);
    return result;
  }
  await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'b', version: '1' } });
  return ask;
}

const direct = await connect([FILESYSTEM, project]);
const proxied = await connect([commandPath('sovereign'), 'proxy', '--', process.execPath, FILESYSTEM, project]);
// A keystore of its own, so that neither Swordsman has to catch up with the other's entries.
env.HOME = (await userWithKey()).home;
const swordsman = await connect([commandPath('swordsman')]);

const call = { name: 'read_text_file', arguments: { path: at('project/README.md') } };
const schema = (await direct('tools/list')).tools.find(({ name }) => name === call.name).inputSchema;
const input = {
  tool: call.name,
  arguments: call.arguments,
  schema,
  caller: { agent_id: 'b' },
  working_dir: project,
  home,
};
const [without, through, evidence] = await inTurns(1000, [
  () => timed(() => direct('tools/call', call)),
  () => timed(() => proxied('tools/call', call)),
  () => timed(() => swordsman('tools/call', { name: 'issue_evidence', arguments: input })),
]);
compare('What the proxy adds, against one issue_evidence', through - without, evidence);

await Promise.all(children.map((child) => child.stdin.end() && once(child, 'exit')));
cleanUp();
