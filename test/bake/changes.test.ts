import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { expect, test } from 'vitest';
import { cli, start, tempDir, tempTree } from '../support/world.ts';
import { baked, newFolder } from './support.ts';

test('a bake says what changed since the last', () => {
  const { out, changes } = baked({ 'a.md': 'one', 'b.md': 'two', 'c.md': 'three' });
  expect(changes).toBeNull();
  const next = baked({ 'a.md': 'one', 'b.md': 'too', 'd.md': 'four' }, out);
  expect(next.changes).toEqual({ added: ['notes/d'], changed: ['notes/b'], removed: ['notes/c'] });
});

test('--watch bakes after each change, and outlives a bake that fails', async () => {
  const source = tempTree({ 'a.md': 'one' });
  const { child } = start('sovereign', ['bake', source, '--out', path.join(source, 'site'), '--watch', '--json']);
  const lines = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  expect((await next()).pages).toBe(1);
  fs.rmSync(path.join(source, 'a.md'));
  expect((await next()).code).toBe('no_pages');
  fs.renameSync(path.join(tempTree({ 'a.md': 'two' }), 'a.md'), path.join(source, 'a.md'));
  expect((await next()).changes.changed).toEqual(['notes/a']);
});

test('doctor notices a stale bake', async () => {
  const source = tempTree({ 'a.md': 'one' });
  const env = { HOME: tempDir(), AGENTPRIVACY_GUIDE_SITE: newFolder() };
  const check = async () =>
    (await cli('sovereign', ['doctor', '--json'], env)).json.checks.find(({ subject }) => subject === 'Bake');
  await cli('sovereign', ['bake', source, '--out', env.AGENTPRIVACY_GUIDE_SITE], env);
  expect((await check()).status).toBe('ok');
  fs.writeFileSync(path.join(source, 'a.md'), 'two');
  expect(await check()).toMatchObject({ status: 'warning', detail: expect.stringMatching(/stale.*1 changed/) });
});
