import fs from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byteReader, filesBelow, pack, unpack } from '../../swordsman/keystore/archive.ts';
import { contentsOf } from '../delta/support.ts';
import { emptyHome, signedStore } from '../support/keystore.ts';
import { tempDir, tempFile, tempTree } from '../support/world.ts';

function inChunks(bytes, size) {
  const count = Math.ceil(bytes.length / size);
  return byteReader(Readable.from(Array.from({ length: count }, (_, i) => bytes.subarray(i * size, (i + 1) * size))));
}

test('files come out as they went in, however the bytes arrive, and a cut archive is refused', async () => {
  const files = fc.dictionary(
    fc.constantFrom('a/one', 'a/two.json', 'a/b/three'),
    fc.stringMatching(/^[\n{}a-c]{1,40}$/),
    { minKeys: 1 },
  );
  await fc.assert(
    fc.asyncProperty(files, fc.integer({ min: 1, max: 99 }), async (tree, size) => {
      const [from, to] = [tempTree({ ...tree, 'a/empty': '' }), tempDir()];
      const bytes = await buffer(
        pack(
          from,
          filesBelow(from, 'a', () => false),
          new Map(),
        ),
      );
      await unpack(inChunks(bytes, size), to);
      expect(contentsOf(to)).toEqual(contentsOf(from));
      await expect(unpack(inChunks(bytes.subarray(0, -1), size), tempDir())).rejects.toMatchObject({
        code: 'bad_backup',
      });
    }),
    { numRuns: 15 },
  );
});

test.each(['../out', '/etc/out', 'a/../../out', 'a\\..\\out'])('the name %s is refused', async (name) => {
  const label = Buffer.from(`${JSON.stringify({ name, bytes: 0 })}\n`);
  await expect(unpack(inChunks(label, 99), tempDir())).rejects.toMatchObject({ code: 'bad_backup' });
});

test("a backup is compressed, carries the calls' details and the pins, and can be held to a checkpoint", async () => {
  const [from, to] = [await signedStore(30), await emptyHome()];
  const carried = ['swordsman/calls/0123456789abcdef01234567', 'proxy/server/tool.json'];
  fs.cpSync(tempTree(Object.fromEntries([...carried, 'envoy/key'].map((name) => [name, name]))), from.home, {
    recursive: true,
  });
  const [backup, flags] = [
    `${tempDir()}/backup.age`,
    ['--json', '--passphrase-file', tempFile('a long enough passphrase')],
  ];
  await from.owner('export', backup, ...flags);
  expect(fs.statSync(backup).size).toBeLessThan(fs.statSync(from.files.ledger).size * 0.75);

  await from.owner('salt');
  const later = tempFile((await from.owner('checkpoint')).stdout);
  expect((await to.owner('restore', backup, '--checkpoint', later, ...flags)).json).toMatchObject({
    ok: false,
    code: 'not_consistent',
  });
  expect((await to.owner('status', '--json')).json.code).toBe('history_alarm');
  const restored = contentsOf(to.home);
  expect([...carried, 'envoy/key'].map((name) => restored[name])).toEqual([...carried, undefined]);
});

test('a file or folder that the owner moved elsewhere and linked is carried', () => {
  const [home, disk] = [tempTree({ 'a/one': '1' }), tempTree({ ledger: '2', 'calls/three': '3' })];
  for (const name of ['ledger', 'calls', 'gone']) fs.symlinkSync(`${disk}/${name}`, `${home}/a/${name}`);
  expect(filesBelow(home, 'a', () => false).sort()).toEqual(['a/calls/three', 'a/ledger', 'a/one']);
});
