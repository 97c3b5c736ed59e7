// `sovereign undo` and `sovereign redo`: plan, show, ask, enter in the ledger, and only then write.
import { CodedError } from '../../shared/errors.ts';
import type { Change, Version } from '../../shared/formats/account/changes.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import type { Choice, Chosen, Writes } from '../../shared/undo.ts';
import { watchable } from './around.ts';
import { doubtsOf, outOfReach } from './caveats.ts';
import type { File } from './merge.ts';
import type { Ask } from './owner.ts';
import { changeOf, OBSTACLES, type Plan, planOf } from './plan.ts';
import { checkUnchanged, writeFiles } from './write.ts';

export interface Preview {
  root: string;
  /** `change` is what the undo does to the file, and `merged` says that later edits to it stay. */
  files: { path: string; change: Change; merged: boolean }[];
  obstacles: { path: string; why: keyof typeof OBSTACLES; reason: string }[];
  notes: string[];
}

export interface Undone extends Preview {
  ok: boolean;
  written: boolean;
  /** Its entry in the ledger. */
  seq: number | null;
}

function previewOf({ root, caveats, of, finishes }: Chosen, { writes, obstacles, left }: Plan): Preview {
  const isOfCalls = of === undefined && finishes === undefined;
  return {
    root,
    files: writes.map((write) => ({ path: write.path, change: changeOf(write), merged: write.isMerged })),
    obstacles: obstacles.map((obstacle) => ({ ...obstacle, reason: OBSTACLES[obstacle.why] })),
    notes: [
      ...(finishes ? [`Entry #${finishes} was cut short. This finishes it, and does nothing else.`] : []),
      ...(of ? [`This takes back entry #${of}.`] : []),
      ...left.map(
        (name) => `${name} stays: it was moved in from a place that is not watched, and may be the only copy.`,
      ),
      ...(isOfCalls ? [...doubtsOf(caveats), ...outOfReach(root, caveats)] : []),
    ],
  };
}

function writesOf({ edits }: Chosen, { writes }: Plan): Writes {
  const contents: Writes['contents'] = {};
  function versionOf(file: File | undefined): Version | undefined {
    if (!file) return undefined;
    const content = sha256Of(file.bytes);
    contents[content] = file.bytes.toString('base64');
    return { mode: file.mode, size: file.bytes.length, content };
  }
  return {
    edits: writes.map(({ path, now, next }) => ({ path, before: versionOf(now), after: versionOf(next), calls: [] })),
    contents,
    undone: edits.flatMap(({ calls, path }) => calls.map((seq): Writes['undone'][number] => [seq, path])),
  };
}

/**
 * Runs an undo or a redo. `review` is shown the plan and says whether to go ahead. If there is an obstacle, nothing is
 * written whatever it says.
 */
export async function takeBack(
  ask: Ask,
  choice: Choice,
  review: (preview: Preview, canWrite: boolean) => Promise<boolean>,
): Promise<Undone> {
  const chosen = await ask<Chosen>(choice);
  const { root, caveats } = chosen;
  // Anyone who can reach the Swordsman's socket can record changes for any folder, so write only in the current
  // project.
  if (root !== choice.project || (chosen.edits.length > 0 && !watchable(root)))
    throw new CodedError('wrong_project', `Those changes were made in ${root}. Run this command in that folder.`);
  const plan = planOf(chosen);
  const preview = previewOf(chosen, plan);
  const isBlocked = plan.obstacles.length > 0;
  const canWrite = !isBlocked && (plan.writes.length > 0 || (chosen.finishes ?? chosen.of) !== undefined);
  // An empty plan is a success only if the record is complete. After a gap or an erasure, there may be changes that we
  // missed.
  const ok = !isBlocked && (canWrite || caveats.gaps.length + caveats.erased.length + plan.left.length === 0);
  if (!((await review(preview, canWrite)) && canWrite)) return { ok, written: false, seq: null, ...preview };

  for (const write of plan.writes) checkUnchanged(root, write, 'Nothing was written. Try again.');
  const { seq } = await ask<{ seq: number }>(writesOf(chosen, plan));
  writeFiles(root, plan.writes, chosen.of || chosen.finishes ? chosen.edits.map(({ path }) => path) : []);
  await ask({ finished: seq });
  return { ok, written: true, seq, ...preview };
}
