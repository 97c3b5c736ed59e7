// Attestations of commits in the ledger, and the tags by which the records behind them are found.
import type { Changes } from '../../../shared/formats/account/changes.ts';
import { commitSigning } from '../../../shared/formats/commits/envelope.ts';
import { kind } from '../../gate/kind.ts';
import type { DataKey } from '../../keystore/data-key.ts';

const keyed = (key: DataKey, name: string, text: string): string =>
  `${name}/${key.hash(`${name}\n${text}`).slice(0, 16)}`;

/** This kind declares no rate limit, which means that only the owner's commands can sign it. */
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

/** The tags of a call's outcome. They let an attestation find the relevant calls without reading the whole ledger. */
export function outcomeTags(key: DataKey, changes: Changes | undefined, project: string | undefined): string[] {
  const folders = changes?.files.length ? new Set([changes.root, project ?? changes.root]) : [];
  const tags = Array.from(folders, (folder) => commitKind.tags.changed(key, folder));
  return changes?.tree ? [...tags, commitKind.tags.checked(key, changes.tree)] : tags;
}
