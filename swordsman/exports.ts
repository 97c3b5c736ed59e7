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
  const name = `${prefix}-${sha256Hex(bytes).slice(0, 16)}${extension}`;
  const file = path.join(settings.exports, name);
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(file).equals(bytes)) return file;
  return writeNewFile(settings.exports, name, extension, bytes);
}

export function exportJson(settings: Settings, prefix: string, value: unknown): string {
  return exportFile(settings, prefix, '.json', `${JSON.stringify(value)}\n`);
}

/** A model copies long JSON badly, so what is too long for a reply travels as a file. */
export function fitsReply(value: unknown): boolean {
  return Buffer.byteLength(JSON.stringify(value)) <= REPLY_BYTES;
}
