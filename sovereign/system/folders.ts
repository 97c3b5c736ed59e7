// One person's folder under /var/lib, and who can read each part of it.

import fs from 'node:fs';
import path from 'node:path';
import { type Ids, ROOT } from '../../shared/host/as-user.ts';
import { copyTree, FOR_EVERYONE, type Place } from '../../shared/host/copy-tree.ts';
import { removeTree } from '../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../shared/host/files.ts';
import { type Service, SYSTEM_STATE } from '../../shared/host/system.ts';
import { removeEmptyFolders } from './edits.ts';
import type { Step } from './steps.ts';

/** What the service writes and the person's Mage reads. */
export const SHARED_FOLDERS = ['exports', 'public'];

/** The key holder could have put a link here, so the folder is opened without following one, and changed while open. */
function setFolder(folder: string, { uid, gid }: Ids, mode: number): void {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })) fs.mkdirSync(folder, { mode: 0o700 });
  withFile(folder, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW, (fd) => {
    fs.fchownSync(fd, uid, gid);
    fs.fchmodSync(fd, mode);
  });
}

/** It is renamed first, because a second run would refuse a half-deleted keystore as a history that has lost its key. */
export function removeFolder({ folder }: Service): void {
  const former = `${folder}.old`;
  removeTree(former);
  ifPresent(() => fs.renameSync(folder, former));
  removeTree(former);
  removeEmptyFolders(SYSTEM_STATE);
}

/** `readers` gives the key holder's user id, with the group through which the person reads. */
export function makeFolders(service: Service, readers: () => Ids): Step {
  const isNew = !fs.existsSync(service.folder);
  return {
    description: `Set up ${service.folder}, in which ${service.person.name} can read the exports and the public store, but not the keystore.`,
    run() {
      fs.mkdirSync(path.dirname(SYSTEM_STATE), { recursive: true });
      for (const folder of [SYSTEM_STATE, service.folder]) setFolder(folder, ROOT, 0o755);
      setFolder(service.home, readers(), 0o750);
      // With the setgid bit, each new file gets the folder's group.
      for (const name of SHARED_FOLDERS) setFolder(path.join(service.home, name), readers(), 0o2750);
      if (fs.existsSync(service.bake)) setFolder(service.bake, readers(), 0o550);
    },
    undo: () => isNew && removeFolder(service),
  };
}

/**
 * The files are root's. A folder can admit only one user and one group, so the one at the top is the key holder's, and
 * its group is the person's.
 */
export function copyBake({ bake }: Service, source: Place, readers: () => Ids): { step: Step; last: Step[] } {
  const [staged, former] = [`${bake}.new`, `${bake}.old`];
  let isSwitched = false;
  const step: Step = {
    description: `Copy the bake ${source.path} to ${bake}.`,
    run() {
      [staged, former].forEach(removeTree);
      setFolder(staged, ROOT, 0o700);
      copyTree(source, { path: staged, user: ROOT }, FOR_EVERYONE);
      setFolder(staged, readers(), 0o550);
      ifPresent(() => fs.renameSync(bake, former));
      fs.renameSync(staged, bake);
      isSwitched = true;
    },
    undo() {
      removeTree(isSwitched ? bake : staged);
      ifPresent(() => fs.renameSync(former, bake));
    },
  };
  const last = { description: 'Delete the earlier copy of the bake.', run: () => removeTree(former) };
  return { step, last: fs.existsSync(bake) ? [last] : [] };
}
