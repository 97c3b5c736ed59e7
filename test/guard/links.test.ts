import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createMage } from '../../mage/index.ts';
import { lookAtDisk } from '../../shared/host/look.ts';

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'links-')));
const project = path.join(home, 'shop');
fs.mkdirSync(project);
fs.symlinkSync('../.agentprivacy/swordsman', path.join(project, 'notes'));
afterAll(() => fs.rmSync(home, { recursive: true }));
const mage = createMage({ env: { AGENTPRIVACY_HOME: '/srv/keys' } });

test.each([
  ['Read', { file_path: 'notes/a.json' }, ['path.keystore']],
  ['Bash', { command: 'cat notes/a.json' }, ['keystore.access']],
  ['Read', { file_path: 'other/a.json' }, []],
  ['mcp__github__delete_repository', {}, ['tool.destructive']],
  ['mcp__github__remove_label', {}, []],
  ['mcp__shop__tidy', {}, ['tool.marked-destructive'], { annotations: { destructiveHint: true } }],
  ['WebFetch', { url: 'http://localhost:3000' }, []],
  ['WebFetch', { url: 'http://localhost:2375' }, ['url.internal']],
])('%s %j, with the links that the host finds', async (tool, args, rules, more = {}) => {
  const { links } = lookAtDisk()({ paths: [path.join(project, 'notes/a.json')] });
  const place = { home, working_dir: project, links, caller: { agent_id: 'codex' } };
  const { body } = await mage.call('verify_tool_call', {
    tool,
    arguments: args,
    ...place,
    annotations: more.annotations,
  });
  expect(body.findings.map(({ rule }) => rule)).toEqual(rules);
});
