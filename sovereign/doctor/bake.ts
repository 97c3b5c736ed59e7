// Checks whether each bake is up to date with its source folder.
import { originOf } from '../../bake/origin.ts';
import { asCodedError } from '../../shared/host/failure.ts';
import { type Environment, readSettings } from '../../shared/host/settings.ts';
import { shellWord } from '../../shared/text.ts';
import { type Check, fine, warning } from './check.ts';

const SUBJECT = 'Bake';

/** A bake that was made on another machine is skipped, because its source is unknown. */
async function checkBake(bake: string, homes: string[], privateFolders: string[]): Promise<Check[]> {
  const source = homes.map((home) => originOf(home, bake)).find(Boolean);
  if (!source) return [];
  const [{ pendingChanges }, { countChanges }] = await Promise.all([
    import('../../bake/bake.ts'),
    import('../../bake/changes.ts'),
  ]);
  const again = `sovereign bake ${shellWord(source)} --out ${shellWord(bake)}`;
  try {
    const changes = pendingChanges({ source, out: bake, privateFolders });
    // `sovereign bake` never replaces a folder that does not look like a bake, so the owner must move it first.
    if (!changes)
      return [warning(SUBJECT, `${bake} cannot be read whole.`, `Move it away if it is there, and run: ${again}`)];
    const count = countChanges(changes);
    if (count)
      return [warning(SUBJECT, `${bake} is stale. Pages of ${source} since it was made: ${count}.`, `Run: ${again}`)];
    return [fine(SUBJECT, `${bake} is up to date with ${source}.`)];
  } catch (error) {
    const detail = `${bake} cannot be compared with ${source}. ${asCodedError(error).message}`;
    return [warning(SUBJECT, detail, 'If the source has moved, bake it again from its new place.')];
  }
}

/** Checks the bakes that these servers use, and the one that this shell's variables select. */
export async function checkBakes(servers: Environment[]): Promise<Check[]> {
  const all = [process.env, ...servers].map((env) => readSettings(env));
  const [homes, closed] = [all.map(({ home }) => home), all.flatMap(({ privateFolders }) => privateFolders)];
  const checks: Check[] = [];
  for (const bake of new Set(all.map(({ bake }) => bake))) checks.push(...(await checkBake(bake, homes, closed)));
  return checks;
}
