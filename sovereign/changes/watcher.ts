// Uses inotify so that a long-lived hook need not check every file. Linux reports changes in order. So we create a
// marker file, and once its event arrives, the events of all earlier changes have arrived too. Other systems do not
// promise that order, and get no watcher.
import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../../shared/errors.ts';
import { isUnder } from './entry.ts';
import { textOf } from './git.ts';

const MARK_TIMEOUT_MS = 250;
/**
 * From statfs(2): ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. Network disks do not report other machines'
 * changes.
 */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010];

const limit = (name: string): number => Number(textOf(`/proc/sys/fs/inotify/${name}`));

/**
 * Counted for the whole process, because its watchers share one kernel queue, which silently drops events when it is
 * full.
 */
let eventsSeen = 0;

export interface Watcher {
  /** Call it before reading the folder, so that no change falls in between. */
  watch(folder: string): void;
  /** Stops watching this folder and those below it. Returns whether it was one that is watched. */
  unwatch(folder: string): boolean;
  /** The names that have changed since the last call. Undefined if some may have been missed. */
  changed(): Promise<string[] | undefined>;
  close(): void;
}

/** `ownFolder` is a folder of ours in which the marker files are created. */
export function startWatcher(root: string, ownFolder: string): Watcher | undefined {
  if (process.platform !== 'linux' || !LOCAL_DISKS.includes(fs.statfsSync(root).type)) return undefined;
  // Use only part of the system's limits, since other programs, such as the user's editor, need watches too.
  const [mostFolders, mostEvents] = [limit('max_user_watches') / 4, limit('max_queued_events') / 2];
  const watchers = new Map<string, fs.FSWatcher>();
  const dirty = new Set<string>();
  let [isBroken, eventsBefore, marks] = [false, eventsSeen, 0];

  function unwatch(folder: string): boolean {
    if (!watchers.has(folder)) return false;
    for (const [name, watcher] of watchers) if (isUnder(name, folder) && watchers.delete(name)) watcher.close();
    return true;
  }

  function close(): void {
    isBroken = true;
    unwatch('');
  }

  function watch(folder: string): void {
    if (watchers.size >= mostFolders) close();
    if (isBroken || watchers.has(folder)) return;
    try {
      const watcher = fs.watch(path.join(root, folder), { persistent: false }, (_, name) => {
        if (++eventsSeen - eventsBefore < mostEvents) dirty.add(path.posix.join(folder, name ?? ''));
      });
      watchers.set(folder, watcher.on('error', close));
    } catch (error) {
      if (!['ENOENT', 'EACCES'].includes(errnoOf(error) ?? '')) close();
    }
  }

  /** Creates a marker file and waits for its event. Resolves to false if that does not arrive in time. */
  function drain(): Promise<boolean> {
    const mark = `mark-${process.pid}-${++marks}`;
    return new Promise((resolve) => {
      const watcher = fs.watch(ownFolder, { persistent: false }, (_, name) => name === mark && end(true));
      const timer = setTimeout(end, MARK_TIMEOUT_MS, false);
      function end(came: boolean): void {
        clearTimeout(timer);
        watcher.close();
        resolve(came);
      }
      fs.closeSync(fs.openSync(path.join(ownFolder, mark), 'w'));
      fs.unlinkSync(path.join(ownFolder, mark));
    });
  }

  async function changed(): Promise<string[] | undefined> {
    const isDrained = !isBroken && watchers.has('') && (await drain().catch(() => false));
    const names = isDrained && !isBroken && eventsSeen - eventsBefore < mostEvents ? [...dirty] : undefined;
    dirty.clear();
    eventsBefore = eventsSeen;
    return names;
  }

  return { watch, unwatch, changed, close };
}
