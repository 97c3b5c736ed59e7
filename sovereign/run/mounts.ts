// What a sandbox sees of the disk, as rules on real paths, and those rules as bubblewrap's arguments.
import fs from 'node:fs';
import path from 'node:path';

/**
 * - `read`, `write`: the host's own file or folder.
 * - `private`: a new, empty folder that goes when the sandbox does.
 * - `copy`: a private copy of the host's file.
 * - `hidden`: nothing, though a folder above it is shown.
 */
export type Access = 'read' | 'write' | 'private' | 'copy' | 'hidden';

export interface Mounts {
  /** The rule on the nearest path above a file applies to it. With none, it is not there. */
  rules: Map<string, Access>;
  /** Symbolic links that lead to those paths. */
  links: Map<string, string>;
}

export const contains = (folder: string, file: string): boolean =>
  `${file}/`.startsWith(folder === '/' ? '/' : `${folder}/`);

/** A path and the folders above it, as far as `top`. */
export function foldersUpTo(top: string, file: string): string[] {
  return file === top || file === '/' ? [file] : [file, ...foldersUpTo(top, path.dirname(file))];
}

/** Undefined for what is not there, or cannot be reached by this user. */
export function realPath(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

export function isLink(file: string): boolean {
  try {
    return fs.lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

/** Where a file is or would be, with the links above it followed. It may itself be a link. */
export function placeOf(file: string): string {
  const parent = path.dirname(file);
  return parent === file ? file : path.join(realPath(parent) ?? placeOf(parent), path.basename(file));
}

function ruleAt({ rules }: Mounts, file: string): { at: string; access: Access } {
  for (let at = file; at !== '/'; at = path.dirname(at)) {
    const access = rules.get(at);
    if (access) return { at, access };
  }
  return { at: '/', access: 'private' };
}

export const accessAt = (mounts: Mounts, file: string): Access => ruleAt(mounts, file).access;
const isHosts = (access: Access): boolean => access === 'read' || access === 'write';
export const isShown = (mounts: Mounts, file: string): boolean => isHosts(accessAt(mounts, file));

/** Notes each link on the way to a file, so that it can be reached inside by the same name. */
export function keepLinks(mounts: Mounts, file: string): void {
  for (let at = file; at !== '/'; at = path.dirname(at)) {
    const [place, real] = [placeOf(at), realPath(at)];
    if (real && real !== place) mounts.links.set(place, real);
  }
}

/** A later rule on the same path replaces an earlier one. A path that does not exist is passed over. */
export function allow(mounts: Mounts, access: Access, file: string): void {
  const real = realPath(file);
  if (!real) return;
  mounts.rules.set(real, access);
  if (access !== 'hidden' && real !== file) keepLinks(mounts, file);
}

/**
 * A mount can be carried off by renaming a folder above it, and another file put in its place. So each such folder in a
 * writable area becomes a mount too, which cannot be renamed.
 */
function withFixedFolders(mounts: Mounts): Map<string, Access> {
  const rules = new Map(mounts.rules);
  for (const file of mounts.rules.keys()) {
    const above = ruleAt(mounts, path.dirname(file));
    if (above.access !== 'write') continue;
    for (let at = path.dirname(file); at !== above.at; at = path.dirname(at)) rules.set(at, 'write');
  }
  return rules;
}

/** `open` returns the number that a file will have as a descriptor of bubblewrap's. */
export function mountArguments(mounts: Mounts, open: (file: string) => number): string[] {
  const isInHosts = (file: string): boolean => isShown(mounts, path.dirname(file));
  function argumentsFor([file, access]: [string, Access]): string[] {
    if (access === 'read') return ['--ro-bind', file, file];
    if (access === 'write') return ['--bind', file, file];
    if (access === 'private') return ['--tmpfs', file];
    if (access === 'copy') return ['--perms', '0600', '--file', String(open(file)), file];
    if (!isInHosts(file)) return [];
    return fs.statSync(file).isDirectory() ? ['--tmpfs', file] : ['--ro-bind', '/dev/null', file];
  }
  // A folder sorts before all that is in it.
  const rules = [...withFixedFolders(mounts)].sort(([a], [b]) => (a < b ? -1 : 1));
  const links = [...mounts.links].filter(([link]) => !isInHosts(link));
  return [...rules.flatMap(argumentsFor), ...links.flatMap(([link, real]) => ['--symlink', real, link])];
}
