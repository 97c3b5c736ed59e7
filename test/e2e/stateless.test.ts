// MCP 2026-07-28, which has no `initialize`.
import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { DID, keystore } from '../support/keystore.ts';
import { serve } from '../support/world.ts';

async function pinned(env, args, name = 'test') {
  const client = new Client({ name, version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const call = async (tool, input) =>
    JSON.parse((await client.callTool({ name: tool, arguments: input })).content[0].text);
  return { client, call };
}

test('the official 2.x client, pinned to it, completes the signed walk, with the Mage behind the proxy', async () => {
  const { env } = await keystore();
  const mage = await pinned(env, [commandPath('sovereign'), 'proxy', '--', process.execPath, commandPath('mage')]);
  const swordsman = await pinned(env, [commandPath('swordsman')]);
  expect((await swordsman.client.listTools()).tools.map(({ name }) => name)).toContain('key_sign');
  const walk = await mage.call('guide_search', { query: 'boats' });
  const { vta } = await swordsman.call('key_sign', { walk });
  const { path } = await swordsman.call('sigil_seal', { brief: true });
  const verdict = await mage.call('record_verify', { record: path, signer: DID });
  expect(verdict).toMatchObject({ standing: 'verified', kappa: vta.kappa });

  const [{ uri }] = (await mage.client.listResources()).resources;
  expect((await mage.client.readResource({ uri })).contents).toHaveLength(1);
  expect((await mage.client.listPrompts()).prompts.length).toBeGreaterThan(0);
});

test("the client's name in a request does not choose the channel", async () => {
  const { call } = await pinned((await keystore()).env, [commandPath('swordsman')], 'sovereign-hook');
  expect((await call('issue_evidence', { tool: 'read', caller: { agent_id: 'a' } })).channel).toBe('agent');
});

test('errors have the codes of that revision, and older requests keep theirs', async () => {
  const mage = await serve('mage');
  const meta = (version, capabilities = {}) => ({
    _meta: {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
    },
  });
  const errorOf = async (method, params) => (await mage.request(method, params)).error;
  expect(await errorOf('tools/list', meta('2099-01-01'))).toMatchObject({
    code: -32022,
    data: { requested: '2099-01-01', supported: expect.arrayContaining(['2026-07-28', '2025-11-25']) },
  });
  expect((await errorOf('tools/list', meta('2026-07-28', null))).code).toBe(-32602);
  expect((await errorOf('ping', meta('2026-07-28'))).code).toBe(-32601);
  expect((await errorOf('resources/read', { uri: 'mcp://none', ...meta('2026-07-28') })).code).toBe(-32602);
  expect((await errorOf('resources/read', { uri: 'mcp://none' })).code).toBe(-32002);
  expect((await mage.request('tools/list')).result).not.toHaveProperty('resultType');
  await mage.request('subscriptions/listen', { notifications: { toolsListChanged: true }, ...meta('2026-07-28') });
  expect(await mage.close()).toBe(0);
});

test('brief leaves out the key and the image, and only the last few copies of a key are kept', async () => {
  const { env, home } = await keystore();
  const [mage, swordsman] = [await serve('mage', env), await serve('swordsman', env)];
  let path: string | undefined;
  for (let walks = 0; walks < 7; walks++) {
    const { key } = await mage.ok('key_evolve', { key: path, walk: ['harbour'] });
    const signed = await swordsman.ok('key_sign', { key, brief: true });
    expect(signed.key).toBeUndefined();
    path = signed.path;
  }
  expect(fs.readdirSync(`${home}/exports`)).toHaveLength(4);
  expect(await mage.ok('key_evolve', { key: path, walk: ['market'], brief: true })).not.toHaveProperty('key');
  expect((await mage.call('sigil_render', { key: path, brief: true })).png).toBeUndefined();
  expect((await swordsman.call('sigil_seal', { brief: true, out: 'a.png' })).png).toBeUndefined();
});
