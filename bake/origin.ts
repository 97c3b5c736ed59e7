// Remembers which source a bake was made from. This is stored in the owner's home, because a bake may be published and
// must have the same bytes wherever it is made.
import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../shared/crypto.ts';
import { writeAtomically } from '../shared/host/disk.ts';
import { ifPresent } from '../shared/host/files.ts';
import { objectIn, tryJson } from '../shared/json.ts';

const FORMAT = 'sovereign-suite.bake-origin/1';

const fileFor = (home: string, out: string): string => path.join(home, 'bakes', `${sha256Hex(out).slice(0, 32)}.json`);

/** `source` and `out` must be real paths, with symlinks resolved. */
export function rememberOrigin(home: string, source: string, out: string): void {
  const file = fileFor(home, out);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  writeAtomically(file, `${JSON.stringify({ format: FORMAT, source, out })}\n`);
}

export function originOf(home: string, out: string): string | undefined {
  const text = ifPresent(() => fs.readFileSync(fileFor(home, fs.realpathSync.native(out)), 'utf8'));
  const { format, source } = objectIn(tryJson(text ?? ''));
  return format === FORMAT && typeof source === 'string' ? source : undefined;
}
