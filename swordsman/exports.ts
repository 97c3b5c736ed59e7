import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../shared/crypto.ts';
import { writeNewFile } from '../shared/host/files.ts';
import type { Settings } from '../shared/host/settings.ts';
import { REPLY_BYTES } from '../shared/limits.ts';

/** Writes a file to exports/, and returns its path. The name comes from the content, so asking twice adds nothing. */
export function exportFile(
  settings: Settings,
  prefix: string,
  extension: string,
  content: string | Uint8Array,
): string {
  const bytes = Buffer.from(content);
  // A file of that name may have been edited, or torn by a crash. It is left alone, and the next name is tried.
  for (let hash = sha256Hex(bytes); ; hash = sha256Hex(hash)) {
    const name = `${prefix}-${hash.slice(0, 16)}${extension}`;
    const file = path.join(settings.exports, name);
    const found = fs.lstatSync(file, { throwIfNoEntry: false });
    if (!found) return writeNewFile(settings.exports, name, extension, bytes);
    if (found.isFile() && fs.readFileSync(file).equals(bytes)) return file;
  }
}

export function exportJson(settings: Settings, prefix: string, value: unknown): string {
  return exportFile(settings, prefix, '.json', `${JSON.stringify(value)}\n`);
}

const KEY_COPY = /^head-[0-9a-f]{16}\.json$/;
const KEY_COPIES_KEPT = 4;

/** Each copy of a key holds every walk so far, so keeping them all would take space by the square. */
export function exportNewestKey(settings: Settings, key: object): string {
  const file = exportJson(settings, 'head', key);
  const changedAt = (copy: string): number => fs.lstatSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const older = fs
    .readdirSync(settings.exports)
    .filter((name) => KEY_COPY.test(name) && name !== path.basename(file))
    .map((name) => path.join(settings.exports, name))
    .sort((a, b) => changedAt(b) - changedAt(a));
  for (const copy of older.slice(KEY_COPIES_KEPT - 1)) fs.rmSync(copy, { force: true });
  return file;
}

/** A model copies long JSON badly, so what is too long for a reply travels as a file. */
export function fitsReply(value: unknown): boolean {
  return Buffer.byteLength(JSON.stringify(value)) <= REPLY_BYTES;
}
