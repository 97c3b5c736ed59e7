import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { splitLines } from '../../shared/mcp/lines.ts';
import { keystore } from '../support/keystore.ts';
import { cli, serve } from '../support/world.ts';

describe.each(['mage', 'swordsman'])('%s', (name) => {
  test('lists small, plain, fully typed schemas, as --list does', async () => {
    const server = await serve(name);
    const { tools } = (await server.request('tools/list')).result;
    expect(JSON.stringify(tools)).not.toMatch(/"\$(ref|schema)"/);
    expect(Buffer.byteLength(JSON.stringify(tools)) / tools.length).toBeLessThan(1000);
    expect(server.greeting.instructions.length).toBeLessThan(2000);
    for (const { name: tool, inputSchema, annotations } of tools) {
      expect(`mcp__${name}__${tool}`).toMatch(/^[a-z0-9_]{1,59}$/);
      for (const [field, schema] of Object.entries(inputSchema.properties))
        for (const { type, items } of schema.anyOf ?? [schema]) {
          expect(type, `${tool}.${field}`).toBeTypeOf('string');
          expect(items !== undefined, `${tool}.${field}`).toBe(type === 'array');
        }
      if (name === 'mage') expect(annotations.readOnlyHint).toBe(true);
    }
    expect((await cli(name, ['--list', '--json'])).json.tools).toEqual(tools);
  });

  test('offers only the toolsets that were asked for', async () => {
    const { tools } = (await cli(name, ['--toolsets', 'ledger', '--list', '--json'])).json;
    expect(tools.map((tool) => tool.name)).toEqual([name === 'mage' ? 'record_verify' : 'ledger_checkpoint']);
  });

  test('answers bad messages and stays up', async () => {
    const server = await serve(name);
    const params = JSON.stringify({ name: 'x', arguments: { id: 5, text: 'x'.repeat(11 << 20) } });
    for (const [id, text] of [
      [70, `{"jsonrpc":"2.0","id":70,"method":"tools/call","params":${params}}`],
      ['late', `{"method":"tools/call","params":${params},"jsonrpc":"2.0","id":"late"}`],
    ]) {
      const { result } = await server.raw(text, id);
      expect([result.isError, JSON.parse(result.content[0].text).code]).toEqual([true, 'too_large']);
    }
    expect((await server.raw('{oops', null)).error.code).toBe(-32700);
    expect((await server.raw('{"id":71}', 71)).error.code).toBe(-32600);
    expect((await server.request('server/discover')).error.code).toBe(-32601);
    expect((await server.request('tools/call', { name: 'x', arguments: [] })).error.code).toBe(-32602);
    expect((await server.fails('no_such_tool')).code).toBe('unknown_tool');
    expect(await server.close()).toBe(0);
  });

  test('stops at a bad LOG_LEVEL', async () => {
    expect(await cli(name, [], { LOG_LEVEL: 'loud' })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('LOG_LEVEL'),
    });
  });
});

test('a result comes as text and as structure, and an error as text only', async () => {
  const mage = await serve('mage');
  const good = await mage.call('lattice_move', { vertex: 1, op: 'succ' });
  expect(good.result.structuredContent).toEqual(good.body);
  expect((await mage.call('lattice_move', { vertex: 1 })).result.structuredContent).toBeUndefined();
});

test('a request that was sent just before the client left is still answered', async () => {
  const swordsman = await serve('swordsman', (await keystore()).env);
  const signed = swordsman.ok('key_sign', { walk: ['harbour'] });
  expect(await swordsman.close()).toBe(0);
  expect((await signed).ledgerLength).toBe(1);
});

test('lines come out the same however the bytes arrive', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'grapheme' })), fc.integer({ min: 1, max: 9 }), (lines, size) => {
      const seen = [];
      const feed = splitLines({ line: (bytes) => seen.push(bytes.toString()), overflow: () => seen.push(null) });
      const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''));
      for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
      expect(seen).toEqual(lines);
    }),
  );
});
