import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ASSUMPTIONS, skippedOn } from '../systems.ts';

test('each test that a system skips is still there by that name', () => {
  const gone = ASSUMPTIONS.flatMap(({ files = [], tests = {} }) => [
    ...files.filter((file) => !fs.existsSync(`test/${file}.test.ts`)),
    ...Object.entries(tests).flatMap(([file, names]) =>
      names.filter((name) => !fs.readFileSync(`test/${file}.test.ts`, 'utf8').includes(name)),
    ),
  ]);
  expect(gone).toEqual([]);
});

test('Linux skips nothing, and another system only what is named', () => {
  expect(skippedOn('linux')).toEqual({ files: [], allOtherNames: undefined });
  const { allOtherNames } = skippedOn('win32');
  expect('a group a link and a mode are kept, and a byte order mark is not').not.toMatch(allOtherNames);
  expect('any other name').toMatch(allOtherNames);
});
