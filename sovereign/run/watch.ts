// A mount protects only what exists. So an empty folder stands in for each guarded one that is missing, and a guarded
// file that appears is set aside. An empty file could not stand in: clients and git would read it.
import fs from 'node:fs';
import path from 'node:path';
import { allow } from './mounts.ts';
import type { Profile } from './profile.ts';

const EVERY_MS = 250;

const statsOf = (file: string): fs.Stats | undefined => fs.lstatSync(file, { throwIfNoEntry: false });

/** Returns the folders that it made, deepest first. */
function makeStandIns({ guarded, mounts }: Profile): string[] {
  const made: string[] = [];
  function make(folder: string): void {
    if (statsOf(folder)) return;
    make(path.dirname(folder));
    fs.mkdirSync(folder);
    made.unshift(folder);
  }
  for (const { path: folder } of guarded.filter(({ isFolder }) => isFolder)) {
    make(folder);
    if (made.includes(folder) && !mounts.rules.has(folder)) allow(mounts, 'read', folder);
  }
  return made;
}

export interface Watch {
  /** Call once nothing runs inside. Returns what the owner must be told. */
  end(): string[];
}

/** Adds the stand-ins to the profile's mounts. */
export function watchGuarded(profile: Profile): Watch {
  const standIns = makeStandIns(profile);
  const before = new Map(
    profile.guarded.map(({ path: file }) => {
      const stats = statsOf(file);
      return [file, { stats, link: stats?.isSymbolicLink() ? fs.readlinkSync(file) : undefined }];
    }),
  );
  const notices = new Set<string>();

  function look(file: string, { stats: then, link }: { stats?: fs.Stats; link?: string }): void {
    const now = statsOf(file);
    if (link === undefined && then) {
      // Replacing a file from outside takes the mount off it.
      if (now?.ino !== then.ino)
        notices.add(`${file} was replaced from outside, and could then be changed inside. Look it over.`);
      return;
    }
    if (link === undefined ? !now : now?.isSymbolicLink() && fs.readlinkSync(file) === link) return;
    const aside = `${file}.set-aside-${Date.now()}`;
    if (now) fs.renameSync(file, aside);
    if (link !== undefined) fs.symlinkSync(link, file);
    notices.add(
      `${file} was ${now ? `written during the run. That is now ${aside}: read it before you put it back` : 'removed, and is put back'}.`,
    );
  }

  function lookAtAll(): void {
    for (const [file, state] of before) {
      try {
        look(file, state);
      } catch {
        notices.add(`${file} could not be checked. Look it over before you run git or a client here.`);
      }
    }
  }

  const timer = setInterval(lookAtAll, EVERY_MS).unref();
  return {
    end() {
      clearInterval(timer);
      lookAtAll();
      // One that is no longer empty is in use.
      for (const folder of standIns)
        if (statsOf(folder)?.isDirectory() && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
      return [...notices];
    },
  };
}
