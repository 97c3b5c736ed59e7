// Converts a view into bubblewrap's arguments.
import fs from 'node:fs';
import path from 'node:path';
import { type Access, allow, isShown, realPath, ruleAt, type View } from '../view.ts';

/** Every socket that is bound to a path now. */
function boundSockets(): string[] {
  const lines = fs.readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...lines].map(([, file]) => file as string))].flatMap((file) => {
    const real = realPath(file);
    return real && fs.statSync(real, { throwIfNoEntry: false })?.isSocket() ? [real] : [];
  });
}

/**
 * Hides sockets, since a read-only mount does not stop connections. They come and go, so the profile's hash omits them.
 */
export function withSocketsHidden({ rules, links }: View): View {
  const view = { rules: new Map(rules), links };
  for (const socket of boundSockets()) {
    if (!rules.has(socket) && isShown(view, socket)) allow(view, 'hidden', socket);
  }
  return view;
}

/**
 * A program could move a mount away by renaming a folder above it, and then put another file at its path. So each such
 * folder in a writable area is also made a mount, because a mount point cannot be renamed.
 */
function withFixedFolders(view: View): Map<string, Access> {
  const rules = new Map(view.rules);
  for (const file of view.rules.keys()) {
    const above = ruleAt(view, path.dirname(file));
    if (above.access !== 'write') continue;
    for (let at = path.dirname(file); at !== above.at; at = path.dirname(at)) rules.set(at, 'write');
  }
  return rules;
}

/** `open` returns the number that a file will have as a descriptor of bubblewrap's. */
export function mountArguments(view: View, open: (file: string) => number): string[] {
  const isInHosts = (file: string): boolean => isShown(view, path.dirname(file));
  function argumentsFor([file, access]: [string, Access]): string[] {
    if (access === 'read') return ['--ro-bind', file, file];
    if (access === 'write') return ['--bind', file, file];
    if (access === 'private') return ['--tmpfs', file];
    if (access === 'copy') return ['--perms', '0600', '--file', String(open(file)), file];
    if (!isInHosts(file)) return [];
    return fs.statSync(file).isDirectory() ? ['--tmpfs', file] : ['--ro-bind', '/dev/null', file];
  }
  // Sorting puts each folder before its contents, so that inner mounts are made on top of outer ones.
  const rules = [...withFixedFolders(view)].sort(([a], [b]) => (a < b ? -1 : 1));
  const links = [...view.links].filter(([link]) => !isInHosts(link));
  return [...rules.flatMap(argumentsFor), ...links.flatMap(([link, real]) => ['--symlink', real, link])];
}
