import fs from 'node:fs';
import path from 'node:path';

/** The root of the repository that holds a folder, or else the folder itself. */
export function projectOf(folder: string): string {
  if (!path.isAbsolute(folder)) return folder;
  for (let at = path.resolve(folder); ; at = path.dirname(at)) {
    if (fs.existsSync(path.join(at, '.git'))) return at;
    if (at === path.dirname(at)) return path.resolve(folder);
  }
}
