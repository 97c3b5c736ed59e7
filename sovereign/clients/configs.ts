// A client's file of settings, as it is.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { parseJsonc, parseToml } from '../../guard/syntax.ts';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { readNamedFile } from '../../shared/host/files.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';

export interface Config {
  file: string;
  /** Undefined if there is no such file. */
  bytes: Buffer | undefined;
  text: string;
  value: JsonObject;
}

export const isToml = (file: string): boolean => file.endsWith('.toml');

export async function parseAs(file: string, text: string): Promise<JsonObject> {
  const value = text.trim() ? await (isToml(file) ? parseToml : parseJsonc)(text, file) : {};
  if (isObject(value)) return value;
  throw new CodedError('bad_config', `${file} does not hold an object of settings. Correct it.`);
}

export function bytesOf(file: string): Buffer | undefined {
  try {
    fs.statSync(file);
  } catch (error) {
    // A project may have a file with the name of a client's folder.
    if (['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
  return readNamedFile(file, file, []);
}

export const readConfig = async (file: string): Promise<Config> => configOf(file, bytesOf(file));

/** A file that is absent or blank has no settings. */
export async function configOf(file: string, bytes: Buffer | undefined): Promise<Config> {
  // Decoding would spoil the other bytes, and an edit would then write them back spoilt.
  if (bytes && !isUtf8(bytes)) throw new CodedError('bad_config', `${file} is not UTF-8. Save it as UTF-8.`);
  const text = bytes ? bytesToText(bytes) : '';
  return { file, bytes, text, value: await parseAs(file, text) };
}

export const hasBom = ({ bytes }: Config): boolean => bytes?.toString('utf8', 0, 3) === '\ufeff';
