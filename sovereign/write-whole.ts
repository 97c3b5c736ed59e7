import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { withFile } from '../shared/host/files.ts';

/**
 * Writes the text whole beside `file`, and has `install` give it its name, so that no reader sees a part of it. It is
 * for its owner alone, unless it is to be `like` another file.
 */
export function writeWhole(file: string, text: string, install = fs.renameSync, like?: fs.Stats): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${randomUUID()}.draft`;
  try {
    withFile(draft, 'wx', (fd) => {
      fs.writeFileSync(fd, text);
      if (like) {
        const { uid, gid } = fs.fstatSync(fd);
        if (uid !== like.uid || gid !== like.gid) fs.fchownSync(fd, like.uid, like.gid);
        fs.fchmodSync(fd, like.mode & 0o777);
      }
      fs.fsyncSync(fd);
    });
    install(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
