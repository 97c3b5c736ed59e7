// The three programs, read as one tool.
import { expect, test } from 'vitest';
import { cli } from '../support/world.ts';

test.each([
  ['swordsman', ['statu'], 'status'],
  ['swordsman', ['--json', 'exprt', '--unheard-of'], 'export'],
  ['mage', ['verfy', 'file.json'], 'verify'],
  ['sovereign', ['docter'], 'doctor'],
])('%s %j is named, with the nearest command', async (program, args, nearest) => {
  const { exitCode, stderr } = await cli(program, args);
  expect(exitCode).toBe(2);
  expect(stderr).toContain(`unknown command '${args.find((word) => !word.startsWith('-'))}'`);
  expect(stderr).toMatch(new RegExp(`Did you mean.* ${nearest}`));
});
