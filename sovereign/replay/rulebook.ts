// The policies under which past calls are judged: the owner's, if there is one, and each project's as it is today.
import fs from 'node:fs';
import path from 'node:path';
import { type GuardPolicy, guardPolicySchema } from '../../guard/policy.ts';
import { lookAtDisk } from '../../shared/host/look.ts';
import { projectOf } from '../../shared/host/project.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { ownService } from '../../shared/host/system.ts';
import { isObject, objectIn } from '../../shared/json.ts';
import { remembered } from '../../shared/lazy.ts';
import { askSwordsman, errorIn } from '../swordsman/commands.ts';
import type { Rulebook } from './session.ts';

async function ownersPolicy(): Promise<GuardPolicy> {
  const shown = await askSwordsman(['policy', 'show']);
  if (!isObject(shown.policy)) throw errorIn(shown);
  return guardPolicySchema.parse(objectIn(shown.policy.guard));
}

function projectAt(folder: string): ReturnType<Rulebook['projectAt']> {
  // Skip network paths such as `\\host\share`, because even checking that one exists would connect to that host.
  const isHere = path.isAbsolute(folder) && !/^[\\/]{2}/.test(folder) && fs.existsSync(folder);
  if (!isHere) return { root: folder, projects: [] };
  return { root: projectOf(folder).root, projects: lookAtDisk()({ projects: [folder] }).projects };
}

export async function loadRulebook(): Promise<Rulebook & { whose: 'owner' | 'default' }> {
  const settings = readSettings();
  const hasOwner = ownService() !== undefined || fs.existsSync(path.join(settings.keystore, 'policy.json'));
  const policy = hasOwner ? await ownersPolicy() : guardPolicySchema.parse({});
  // Audit mode would call everything allowed, and the point is to see what would be stopped.
  return {
    policy: { ...policy, mode: 'block' },
    settings,
    projectAt: remembered(projectAt),
    whose: hasOwner ? 'owner' : 'default',
  };
}
