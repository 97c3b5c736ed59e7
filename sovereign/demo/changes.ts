// The scripted agent's project, and what its owner can do about the edit that was made there.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { commandPath } from '../../shared/host/settings.ts';
import { expect, type Narrator, type Owner } from './owner.ts';

export const TOTAL = 'src/total.ts';

const SOURCE = `export function total(prices: number[]): number {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum;
}
`;
const OWN_LINE = '// Prices include tax.\n';

/** It is in the owner's throwaway home, and goes with it. */
export function makeShop({ env }: Owner): string {
  const shop = path.join(fs.realpathSync(String(env.AGENTPRIVACY_HOME)), 'shop');
  fs.mkdirSync(path.join(shop, path.dirname(TOTAL)), { recursive: true });
  fs.writeFileSync(path.join(shop, TOTAL), SOURCE);
  return shop;
}

export async function showAndUndo({ env }: Owner, tell: Narrator, shop: string): Promise<void> {
  const sovereign = (...args: string[]) =>
    execa(process.execPath, [commandPath('sovereign'), ...args], {
      env,
      extendEnv: false,
      cwd: shop,
      input: '',
      reject: false,
    });
  const file = path.join(shop, TOTAL);
  tell.act("The owner adds a line of their own to the file, reads the agent's change, and takes it back.");
  fs.writeFileSync(file, OWN_LINE + fs.readFileSync(file, 'utf8'));

  const changed = (await sovereign('diff')).stdout.split('\n').filter((line) => /^[-+] /.test(line));
  expect(changed.length === 2, "the diff would show the agent's line alone");
  for (const line of changed) tell.step('sovereign diff', `${TOTAL}: ${line}`);

  await sovereign('undo', '--yes');
  expect(fs.readFileSync(file, 'utf8') === OWN_LINE + SOURCE, "undo would keep the owner's line");
  tell.step('sovereign undo', "the agent's edit is gone, and the owner's line stays");
}
