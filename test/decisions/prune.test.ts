import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pruneSharing, pruneState } from '../../shared/decisions/prune.ts';
import { pythonJson, pythonJsonLength } from '../../shared/decisions/python.ts';
import { serve } from '../support/world.ts';

const json = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.jsonValue(), fc.constant(['\ud800', '\udc00😀\x7f']));

test('the length is counted as the text would be written', () => {
  fc.assert(
    fc.property(json, (value) => pythonJsonLength(value) === pythonJson(value).length),
    { seed: 1, numRuns: 300 },
  );
});

test('sharing gives the same value as copying, and changes nothing that it was given', () => {
  const same = fc.property(json, fc.boolean(), (value, pruneLists) => {
    const before = JSON.stringify(value);
    expect(JSON.stringify(pruneSharing(value, { pruneLists }))).toBe(JSON.stringify(pruneState(value, { pruneLists })));
    expect(JSON.stringify(value)).toBe(before);
  });
  fc.assert(same, { seed: 1, numRuns: 300 });
});

test('a state of a million small objects is pruned in little more memory than it takes to parse', async () => {
  const mage = await serve('mage', { NODE_OPTIONS: '--max-old-space-size=130' });
  const { estimated_tokens } = await mage.ok('jevguard_prune_state', { state: Array(1_000_000).fill({}) });
  expect(estimated_tokens).toBe(750_000);
});
