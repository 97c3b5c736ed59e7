// A mount can protect only a path that exists. So each missing guarded folder gets an empty stand-in, and a guarded
// file that appears during the run is moved aside. An empty stand-in file would not work, because clients and git would
// read it. Seatbelt can deny a missing path, but this is still needed on a Mac to catch the same name in another letter
// case.
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from './home.ts';
import type { Profile } from './profile.ts';
import type { Sandbox } from './sandbox.ts';
import { allow } from './view.ts';

const EVERY_MS = 250;

const statsOf = (file: string): fs.Stats | undefined => fs.lstatSync(file, { throwIfNoEntry: false });

/** The sticky bit marks a stand-in, so that whichever run ends last can clear it away. */
const STAND_IN = 0o1000;

function isEmptyStandIn(folder: string): boolean {
  const stats = statsOf(folder);
  return Boolean(stats?.isDirectory() && stats.mode & STAND_IN) && fs.readdirSync(folder).length === 0;
}

const guardedFolders = ({ guarded }: Profile): string[] => guarded.flatMap((one) => (one.isFolder ? one.path : []));

function makeStandIns(profile: Profile): void {
  for (const folder of guardedFolders(profile)) {
    if (!statsOf(folder)) fs.mkdirSync(folder, { recursive: true, mode: STAND_IN | 0o777 });
    if (isEmptyStandIn(folder) && !profile.view.rules.has(folder)) allow(profile.view, 'read', folder);
  }
}

/** The mount points of every process that we can see. proc(5) writes white space and backslashes in octal. */
function mountPoints(): Set<string> {
  const lines = entriesOf('/proc')
    .filter((folder) => /\/\d+$/.test(folder))
    .flatMap((folder) => {
      try {
        return fs.readFileSync(`${folder}/mountinfo`, 'utf8').split('\n');
      } catch {
        return []; // It has ended.
      }
    });
  const unescaped = (field = ''): string =>
    field.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  return new Set(lines.map((line) => unescaped(line.split(' ')[4])));
}

/** Removing a folder also unmounts it in every sandbox, so a stand-in that another run still uses is left in place. */
function removeStandIns(profile: Profile): void {
  const inUse = mountPoints();
  for (const folder of guardedFolders(profile)) {
    for (let at = folder; !inUse.has(at) && isEmptyStandIn(at); at = path.dirname(at)) fs.rmdirSync(at);
  }
}

export interface Watch {
  /** Call once nothing runs inside. Returns what the owner must be told. */
  end(): string[];
}

/** Adds the stand-ins to the profile's mounts. */
export function watchGuarded(profile: Profile, { bindsToFiles }: Sandbox): Watch {
  makeStandIns(profile);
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
      // Replacing a file from outside the sandbox removes the mount that protected it.
      if (bindsToFiles && now?.ino !== then.ino)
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
      removeStandIns(profile);
      return [...notices];
    },
  };
}
