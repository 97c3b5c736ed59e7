import { expect, test } from 'vitest';
import { applyOp, moveBetween, vertexFrom } from '../../shared/formats/city/lattice.ts';

test.each([
  36,
  '36',
  'V36',
  ' v36 ',
  '100100',
  'protection connection',
  'D1+d4',
  'protect·connect',
  'd1, d4',
  'd1|d4|d1',
])('%j is vertex 36', (written) => expect(vertexFrom(written)).toBe(36));

test.each([64, -1, 1.5, '', '64', '10010', 'd7', 'constructor', null, [1]])('%j is no vertex', (written) => {
  expect(vertexFrom(written)).toBeUndefined();
});

test.each([
  [0, 0, 'stay'],
  [63, 0, 'succ'],
  [31, 32, 'succ'],
  [16, 48, 'neg'],
  [0, 63, 'bnot'],
  [3, 1, 'flip computation'],
  [36, 3, 'jump ×4 (protection connection computation value)'],
])('from %i to %i is %s', (from, to, move) => expect(moveBetween(from, to).move).toBe(move));

test('every named move leads where it says, and neg after bnot is succ', () => {
  for (let from = 0; from < 64; from++) {
    expect(applyOp(applyOp(from, 'bnot'), 'neg')).toBe(applyOp(from, 'succ'));
    for (let to = 0; to < 64; to++) {
      const { move } = moveBetween(from, to);
      expect(applyOp(from, move.startsWith('jump') ? `to ${to}` : move)).toBe(to);
    }
  }
});
