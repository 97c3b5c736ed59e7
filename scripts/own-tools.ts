import { execaNode } from 'execa';

async function toolsOf(server: string): Promise<string[]> {
  const { stdout } = await execaNode(`dist/${server}/main.js`, ['--list', '--json']);
  return JSON.parse(stdout).tools.map(({ name }: { name: string }) => name);
}

/** The tools of each built server, so that the hook can know them without starting one. */
export async function ownTools(): Promise<Record<string, string[]>> {
  const [mage, swordsman] = await Promise.all([toolsOf('mage'), toolsOf('swordsman')]);
  return { mage, swordsman };
}
