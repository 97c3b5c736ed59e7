// The files that a patch changes, be it a unified diff or in the envelope of an `apply_patch` tool.
import { readDiff } from '../patch/diff.ts';
import { deletePath, moveAway, writeTo } from './files.ts';
import type { Scope } from './scope.ts';

export const isEnveloped = (text: string): boolean => text.trimStart().startsWith('*** Begin Patch');

function readEnvelope(patch: string, scope: Scope): void {
  let updated = '';
  for (const [, act = '', name = '', adds] of patch.matchAll(
    /^[ \t]{0,8}\*\*\* (\w+ File|Move to): (.+)(\r?\n\+)?/gm,
  )) {
    const path = name.trim();
    if (act === 'Delete File') deletePath(scope, path, false);
    else writeTo(scope, path, act === 'Update File' ? 'edit' : 'replace');
    if (act === 'Add File' && !adds) writeTo(scope, path, 'empty');
    if (act === 'Move to' && updated) moveAway(scope, updated);
    updated = path;
  }
}

export function readPatch(patch: string, scope: Scope): void {
  readEnvelope(patch, scope);
  if (isEnveloped(patch)) return;
  for (const { path, oldPath, created, deleted } of readDiff(patch, '').files.filter(({ path }) => path)) {
    if (deleted) deletePath(scope, path, false);
    else writeTo(scope, path, oldPath || created ? 'replace' : 'edit');
    if (oldPath) moveAway(scope, oldPath);
  }
}
