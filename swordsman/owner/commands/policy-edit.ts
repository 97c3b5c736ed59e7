// The commands that change the policy's file, and list its past changes.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import * as z from 'zod';
import type { Permission } from '../../../guard/permissions/schema.ts';
import { CodedError } from '../../../shared/errors.ts';
import { readInput } from '../../../shared/host/input.ts';
import { readSettings } from '../../../shared/host/settings.ts';
import { editorsRights } from '../../../shared/host/sudo.ts';
import { serviceAt } from '../../../shared/host/system.ts';
import { canonical, isObject } from '../../../shared/json.ts';
import { bytesToText, shellWord } from '../../../shared/text.ts';
import { readText } from '../../keystore/keystore.ts';
import type { Difference } from '../../keystore/policy.ts';
import { type PassphraseFlag, unlockedGate } from '../open.ts';
import { operation } from '../operation.ts';
import { distrustTeamFile, editPermissions, trustTeamFile } from '../permissions.ts';
import { type Edited, editPolicy, pastChanges, rewritePolicy, withMember } from '../policy.ts';

const worktrees = z.object({ project: z.string(), folders: z.array(z.string()) });

/** The parts of a change are checked only loosely here, because the whole policy is checked after the change. */
const policyChange = z.union([
  // With no `value`, the member gets its default again.
  z.strictObject({ member: z.string(), value: z.unknown().optional() }),
  z.strictObject({ text: z.string() }),
  z.strictObject({ add: z.custom<Permission>(isObject) }),
  z.strictObject({ remove: z.int().positive() }),
  z.strictObject({ trust: worktrees, hash: z.string() }),
  z.strictObject({ distrust: worktrees }),
]);

export const changePolicy = operation('change-policy', policyChange, async (change, { unlocked, isLimited }) => {
  const gate = { ...(await unlocked()), onlyStricter: isLimited };
  if ('member' in change) return editPolicy(gate, (written) => withMember(written, change.member, change.value));
  if ('text' in change) return rewritePolicy(gate, () => change.text);
  if ('trust' in change) return trustTeamFile(gate, change.trust, change.hash);
  return 'distrust' in change ? distrustTeamFile(gate, change.distrust) : editPermissions(gate, change);
});

/** As in git, `VISUAL` or `EDITOR` is run as a shell command, so it may have arguments, as in `code --wait`. */
function runEditor(file: string): void {
  const isWindows = process.platform === 'win32';
  const editor = process.env.VISUAL || process.env.EDITOR || (isWindows ? 'notepad' : 'vi');
  const { status } = spawnSync(`${editor} ${isWindows ? `"${file}"` : shellWord(file)}`, {
    shell: true,
    stdio: 'inherit',
    ...editorsRights(),
  });
  if (status !== 0) throw new CodedError('editor_failed', 'The editor failed, so nothing changed. Check EDITOR.');
}

/** Under sudo a file is read with the person's rights, which cannot reach a system keystore, so pipe it from `cat`. */
const commandToApply = (copy: string): string =>
  serviceAt(readSettings().home)
    ? `sudo cat ${shellWord(copy)} | sudo sovereign policy apply -`
    : `sovereign policy apply ${shellWord(copy)}`;

/** The copy is made in the keystore, where no agent can change it while it is open. */
export async function editInEditor(options: PassphraseFlag): Promise<Edited> {
  const gate = await unlockedGate(options);
  const { policy: file } = gate.keystore.files;
  const [copy, before] = [file.replace(/json$/, `${process.pid}.json`), readText(file)];
  fs.writeFileSync(copy, before ?? '{}\n', { mode: 0o600 });
  try {
    runEditor(copy);
    const edited = await rewritePolicy(gate, (text) => {
      if (text === before) return readText(copy) ?? '';
      throw new CodedError('busy', 'The policy was changed while your editor was open.');
    });
    fs.rmSync(copy, { force: true });
    return edited;
  } catch (error) {
    if (error instanceof CodedError && readText(copy) !== before) {
      const next = `Your edit is kept. Once it is right, run: ${commandToApply(copy)}`;
      throw new CodedError(error.code, `${error.message} ${next}`);
    }
    fs.rmSync(copy, { force: true });
    throw error;
  }
}

export async function applyFile(file: string, options: PassphraseFlag): Promise<Edited> {
  return changePolicy({ text: bytesToText(await readInput(file)) }, options);
}

export const listChanges = operation('policy-log', z.object({}), async (_, { unlocked }) =>
  pastChanges(await unlocked()),
);

function lacking(items: unknown[], others: unknown[]): unknown[] {
  const known = new Set(others.map((item) => canonical(item)));
  return items.filter((item) => !known.has(canonical(item)));
}

/** The items that were removed from a list and those that were added. Both are empty if the member is not a list. */
export function changedItems({ before, after }: Difference): { removed: unknown[]; added: unknown[] } {
  const [old, now] = [before ?? [], after ?? []];
  if (!Array.isArray(old) || !Array.isArray(now)) return { removed: [], added: [] };
  return { removed: lacking(old, now), added: lacking(now, old) };
}
