// Where the demo leaves what it made.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { writeNewFile } from '../../shared/host/files.ts';
import { absolutePath } from '../../shared/host/settings.ts';

/** The folder that was asked for, or a new temporary one. */
export function folderFor(out: string | undefined): string {
  if (out === undefined) return fs.mkdtempSync(path.join(os.tmpdir(), 'sovereign-demo-'));
  const folder = absolutePath(out);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** An earlier run's files are kept. */
export function freePath(folder: string, stem: string, ending: string): string {
  let file = path.join(folder, stem + ending);
  for (let n = 2; fs.existsSync(file); n++) file = path.join(folder, `${stem}-${n}${ending}`);
  return file;
}

export function keepSigil(png: Uint8Array, folder: string): string {
  return writeNewFile(folder, freePath(folder, 'sigil', '.png'), '.png', png);
}
