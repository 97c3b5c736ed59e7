// The names under which other programs leave deleted, stale or conflicting copies among notes.
import { fileKey } from '../layout.ts';

const CONFLICT = "It is a sync tool's conflict copy. Merge it into the note, or rename it.";

/** Names that only a sync tool gives. */
const CONFLICT_NAMES = [
  /\.sync-conflict-/, // Syncthing
  /[([][^()[\]]*conflict(?:ed|ing) copy[^()[\]]*[()[\]]/, // Dropbox, Nextcloud, ownCloud, Obsidian Sync
  /\([^()]*(?:in konflikt stehende kopie|copie en conflit|copia en conflicto|copia in conflitto|cópia em conflito|競合コピー|冲突副本)/,
  /\((?:case|selective sync|unicode encoding|white ?space) conflict[ \d()]*\)/, // Dropbox
  /[_-]conflict-\d{4}-?\d\d-?\d\d/, // Cozy, and older Nextcloud and ownCloud
  /\(sfconflict /, // Seafile
  /_[a-z]{3}-\d\d-\d{4,6}-\d{4}_[a-z]*conflict/, // Synology Drive
  /\(# (?:edit conflict|name clash) /, // Proton Drive
  /\(conflict[_ ][^/]*\d{4}-\d\d-\d\d/, // FileCloud, Unison
];

/** Endings that a person might also choose. They mark a copy only if the original is in the same folder. */
const CONFLICT_ENDINGS = [
  /(?:\.conflict ?\d*)+$/, // Resilio Sync, rclone
  / ?[([]conflict(?:ed)?(?: \d+)?[)\]]$/, // Google Drive, pCloud
  /-(?:desktop|laptop)-[a-z\d]{7,8}(?:-\d+)?$/, // OneDrive adds the computer's name.
  /-(?:[^-]+['’]s[ -])?(?:macbook[ -](?:air|pro))(?: \(\d+\)|-\d+)?$/,
  /[._](?:backup|base|local|remote)[._]\d{3,7}$/, // git mergetool
];

/** Trash folders. Those whose names begin with a dot are not listed, because hidden folders are already left out. */
const BINS = new Set([
  '$recycle.bin',
  '#recycle',
  '@recycle',
  'network trash folder',
  'vx_recycle_bin',
  '_v_recycle_bin',
]);
const BACKUPS = new Set(['#snapshot', '~snapshot', '@recently-snapshot', '_gsdata_', 'lost+found']);
const METADATA = new Set(['__macosx', '@eadir', 'system volume information']);
/** These names count as trash only at the top. Deeper in a vault, they could be ordinary folders of notes. */
const BINS_AT_TOP = /^_?(?:trash|trashed|recycle bin|recently deleted|deleted items)$/;

export interface Entry {
  name: string;
  isFolder: boolean;
  /** The name of the folder that holds it. */
  parent: string;
  /** Whether that folder is the top of the source or of a vault. */
  isAtTop: boolean;
  /** What else that folder holds, by `fileKey`. */
  siblings: Set<string>;
}

function reasonForFolder(key: string, { parent, isAtTop }: Entry): string | undefined {
  if (BINS.has(key) || (isAtTop && BINS_AT_TOP.test(key))) return 'It is a trash folder.';
  if (fileKey(parent) === 'logseq' && (key === 'bak' || key === 'version-files')) return "It holds Logseq's backups.";
  if (BACKUPS.has(key)) return 'It holds backups.';
  return METADATA.has(key) ? "It holds a system's own files." : undefined;
}

/** Returns the reason if a name shows that the entry is a leftover, such as a conflict copy or a trash folder. */
export function leftoverReason(entry: Entry): string | undefined {
  const key = fileKey(entry.name);
  if (CONFLICT_NAMES.some((pattern) => pattern.test(key))) return CONFLICT;
  const extension = entry.isFolder ? '' : (/\.[^.]*$/.exec(key)?.[0] ?? '');
  const stem = key.slice(0, key.length - extension.length);
  const isCopy = (ending: RegExp): boolean =>
    ending.test(stem) && entry.siblings.has(stem.replace(ending, '') + extension);
  if (CONFLICT_ENDINGS.some(isCopy)) return CONFLICT;
  if (entry.isFolder) return reasonForFolder(key, entry);
  return key.startsWith('~$') ? "It is an editor's lock file." : undefined;
}
