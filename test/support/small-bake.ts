// A bake of three pages: harbour (V36), lighthouse (V44) and market (V3). Tests only read it, so a run makes one.
import path from 'node:path';
import { cli, tempDir, tempTree } from './world.ts';

export { cleanUp as teardown } from './world.ts';

const NOTES = {
  'notes/harbour.md': '---\nposture: 100100\n---\n# Harbour\nBoats wait by the [[Lighthouse]].',
  'notes/lighthouse.md': '---\nposture: 101100\n---\n# Lighthouse\nIt shines on the [[Harbour]] and the [[Market]].',
  'notes/market.md': '---\nposture: 000011\n---\n# Market\nFish from the [[Harbour]].',
};

/** Vitest calls this before it starts its workers, which inherit the variable. A benchmark calls it at first use. */
export async function setup() {
  const out = path.join(tempDir(), 'bake');
  const { exitCode, stderr } = await cli('sovereign', ['bake', path.join(tempTree(NOTES), 'notes'), '--out', out]);
  if (exitCode !== 0) throw new Error(stderr);
  process.env.SMALL_BAKE = out;
}

export async function smallBake() {
  if (!process.env.SMALL_BAKE) await setup();
  return process.env.SMALL_BAKE;
}
