// A client that is not ours connects to the entries just as setup wrote them.
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { user } from '../sovereign/support.ts';
import { tempTree } from '../support/world.ts';

test("the MCP Inspector's command line uses both servers", { timeout: 600_000 }, async () => {
  const cwd = tempTree({ 'package.json': {}, 'run/.keep': '' });
  await execa('npm', ['install', '--prefer-offline', '@modelcontextprotocol/inspector-cli@1.0.5'], { cwd });
  const who = user();
  await who.sovereign('setup', '--client', 'cursor');

  async function call(server, tool, ...args) {
    const target = ['--cli', '--config', who.at('.cursor/mcp.json'), '--server', server];
    const { stdout } = await execa(
      path.join(cwd, 'node_modules/.bin/mcp-inspector-cli'),
      [...target, '--method', 'tools/call', '--tool-name', tool, ...args],
      // It looks for a package.json in the folder above its working one.
      { cwd: path.join(cwd, 'run'), env: who.env },
    );
    return JSON.stringify(JSON.parse(stdout).structuredContent);
  }
  expect(await call('mage', 'guide_search', '--tool-arg', 'query=ledger')).toContain('The ledger');
  expect(await call('swordsman', 'policy_show')).toContain((await who.swordsman('status', '--json')).json.identity.did);
});
