// Attestations of commits in the ledger, and the tags by which the records behind them are found.
import type { Changes } from '../../../shared/formats/account/changes.ts';
import { commitSigning } from '../../../shared/formats/commits/envelope.ts';
import { kind } from '../../gate/kind.ts';
import type { DataKey } from '../../keystore/data-key.ts';

const keyed = (key: DataKey, name: string, text: string): string =>
  `${name}/${key.hash(`${name}\n${text}`).slice(0, 16)}`;

/** It has no rate limit, so only the owner can enter one. */
export const commitKind = kind({
  name: 'commit',
  lane: 'commit',
  format: commitSigning,
  tags: {
    /** The outcomes of calls that changed a file in this folder, or in a worktree of this repository. */
    changed: (key: DataKey, folder: string) => keyed(key, 'changed', folder),
    /** The outcomes of checks that ran on this tree. */
    checked: (key: DataKey, tree: string) => keyed(key, 'checked', tree),
    prompts: (session: string) => `prompts/${session}`,
  },
});

/** With these on an outcome, attesting costs the same however much else the ledger holds. */
export function outcomeTags(key: DataKey, changes: Changes | undefined, project: string | undefined): string[] {
  const folders = changes?.files.length ? new Set([changes.root, project ?? changes.root]) : [];
  const tags = Array.from(folders, (folder) => commitKind.tags.changed(key, folder));
  return changes?.tree ? [...tags, commitKind.tags.checked(key, changes.tree)] : tags;
}
