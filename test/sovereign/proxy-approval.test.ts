import { expect, test } from 'vitest';
import { serve } from '../support/world.ts';
import { FILESYSTEM, userWithKey } from './support.ts';

test('an approval for one server does not pass the same call to another', async () => {
  const owner = await userWithKey();
  const open = (...folders) => serve('sovereign', owner.env, ['proxy', '--', process.execPath, FILESYSTEM, ...folders]);
  const [meant, other] = [await open(owner.home), await open(owner.home, owner.project)];
  const input = { path: owner.at('.bashrc'), content: 'x' };
  await meant.fails('write_file', input);
  const [{ id }] = (await owner.swordsman('approve', '--json')).json.requests;
  await owner.swordsman('approve', id, '--yes');

  expect((await other.fails('write_file', input)).code).toBe('approval_required');
  await meant.request('tools/call', { name: 'write_file', arguments: input });
  expect(owner.read('.bashrc')).toBe('x');
});
