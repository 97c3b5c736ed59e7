// Looks into a client's own records of its sessions. Only the ends of the newest files are read.
import fs from 'node:fs';
import path from 'node:path';
import type { TranscriptForm } from '../../shared/clients/client.ts';

const TAIL_BYTES = 2 * 1024 * 1024;
const MOST_FILES = 20;

/** Returns undefined if a file cannot be read, for example because the client has just deleted it. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function tailOf(file: string): string | undefined {
  return orNothing(() => {
    if (!fs.statSync(file).isFile()) return undefined;
    const fd = fs.openSync(file, 'r');
    try {
      const { size } = fs.fstatSync(fd);
      const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
      return tail.toString('utf8', 0, fs.readSync(fd, tail, 0, tail.length, size - tail.length));
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** Each of `steps` is a name in which one `*` may stand for anything. */
function filesAt(folder: string, [step, ...rest]: string[]): string[] {
  if (step === undefined) return [folder];
  const [start = '', end] = step.split('*');
  if (end === undefined) return filesAt(path.join(folder, step), rest);
  return (orNothing(() => fs.readdirSync(folder)) ?? [])
    .filter((name) => name.startsWith(start) && name.endsWith(end))
    .flatMap((name) => filesAt(path.join(folder, name), rest));
}

export interface Work {
  at: number;
  file: string;
  /** False if the file is in a form that we do not know, so that only its own time tells of work. */
  isCall: boolean;
}

/** The latest sign that the client worked after the time `since`. A call counts for more than a file's time. */
export function workSince(folders: string[], { files, lastCallIn }: TranscriptForm, since: number): Work | undefined {
  const changed = folders
    .flatMap((folder) => files.flatMap((pattern) => filesAt(folder, pattern.split('/'))))
    .map((file) => ({ file, changedAt: orNothing(() => fs.statSync(file).mtimeMs) ?? 0 }))
    .filter(({ changedAt }) => changedAt > since)
    .sort((a, b) => b.changedAt - a.changedAt);
  const signs = changed.slice(0, MOST_FILES).flatMap(({ file, changedAt }): Work[] => {
    const text = tailOf(file);
    const found = text ? lastCallIn(text, changedAt) : 'none';
    if (found === 'unknown') return [{ at: changedAt, file, isCall: false }];
    return found !== 'none' && found > since ? [{ at: found, file, isCall: true }] : [];
  });
  return signs.sort((a, b) => Number(b.isCall) - Number(a.isCall) || b.at - a.at)[0];
}
