import { expect, test } from 'vitest';
import { starAt, trailsOf } from '../../shared/formats/city/rose.ts';

test('pages that share a vertex are drawn apart, and a page alone stands on its star', () => {
  const walk = [...['a', 'b', 'c', 'a'].map((slug) => ({ slug, vertex: 4 })), { slug: 'd', vertex: 9 }];
  const { trails, moons } = trailsOf([walk]);
  expect(new Set(moons.map(String)).size).toBe(3);
  expect(trails).toHaveLength(4);
  for (const axis of [0, 1]) expect(trails[3].at(-1)[axis]).toBeCloseTo(starAt(9)[axis]);
});
