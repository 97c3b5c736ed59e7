// What a sandbox sees of the disk, as rules on real paths. Each kind of sandbox enforces them in its own way.
import fs from 'node:fs';
import path from 'node:path';

/**
 * - `read`, `write`: the host's own file or folder.
 * - `private`: a new, empty folder that goes when the sandbox does.
 * - `copy`: a private copy of the host's file.
 * - `hidden`: nothing, though a folder above it is shown.
 */
export type Access = 'read' | 'write' | 'private' | 'copy' | 'hidden';

export interface View {
  /** A file follows the rule on its own path or its nearest parent. If there is none, the sandbox cannot see it. */
  rules: Map<string, Access>;
  /** Symbolic links that lead to those paths. */
  links: Map<string, string>;
}

/**
 * Where to look for system programs. The PATH is not used, as it may include a folder that an earlier sandbox could
 * write.
 */
export const SYSTEM_PROGRAMS = ['/usr/bin', '/bin', '/usr/local/bin', '/run/current-system/sw/bin'];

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

export function ruleAt({ rules }: View, file: string): { at: string; access: Access } {
  for (let at = file; at !== '/'; at = path.dirname(at)) {
    const access = rules.get(at);
    if (access) return { at, access };
  }
  return { at: '/', access: 'private' };
}

export const accessAt = (view: View, file: string): Access => ruleAt(view, file).access;
const isHosts = (access: Access): boolean => access === 'read' || access === 'write';
export const isShown = (view: View, file: string): boolean => isHosts(accessAt(view, file));

/** Notes each link on the way to a file, so that it can be reached inside by the same name. */
export function keepLinks(view: View, file: string): void {
  for (let at = file; at !== '/'; at = path.dirname(at)) {
    const [place, real] = [placeOf(at), realPath(at)];
    if (real && real !== place) view.links.set(place, real);
  }
}

/** A later rule on the same path replaces an earlier one. A path that does not exist is passed over. */
export function allow(view: View, access: Access, file: string): void {
  const real = realPath(file);
  if (!real) return;
  view.rules.set(real, access);
  if (access !== 'hidden' && real !== file) keepLinks(view, file);
}
