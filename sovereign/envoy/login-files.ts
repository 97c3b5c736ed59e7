// The owner's login on disk. The key is stored with its endpoint, so that no edit of the settings can send it elsewhere.

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { endpointUrl } from '../../shared/decisions/endpoint.ts';
import { failure } from '../../shared/decisions/failure.ts';
import { writeAtomically } from '../../shared/host/disk.ts';
import { type EnvoySettings, readEnvoySettings, settingsFile } from '../../shared/host/envoy-settings.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { tryJson } from '../../shared/json.ts';
import { bytesToText, shellWord } from '../../shared/text.ts';

/** Printable ASCII without a space, quote or backslash: it is safe in a header, and reads the same inside JSON. */
export const KEY_FORM = /^[!#-[\]-~]{8,512}$/;

const keySchema = z.strictObject({ version: z.literal(1), endpoint: z.string(), key: z.string().regex(KEY_FORM) });
const keyFile = (folder: string): string => path.join(folder, 'key.json');

export interface Login extends EnvoySettings {
  key: string;
}

function checkPrivate(file: string, mode: string): void {
  if (process.platform === 'win32' || (fs.statSync(file).mode & 0o077) === 0) return;
  const fix = `Run "chmod ${mode} ${shellWord(file)}", and replace the key if others may have read it.`;
  throw failure('key_exposed', `Other users have access to ${file}. ${fix}`);
}

export function readLogin(folder: string): Login {
  const settings = readEnvoySettings(folder);
  const file = keyFile(folder);
  if (!settings || !fs.existsSync(file)) {
    throw failure('not_logged_in', 'The envoy has no API key. Run "sovereign envoy login".');
  }
  checkPrivate(folder, '700');
  checkPrivate(file, '600');
  const { data } = keySchema.safeParse(tryJson(bytesToText(fs.readFileSync(file))));
  if (data?.endpoint !== settings.endpoint) {
    throw failure('bad_login', `${file} is damaged, or is for another endpoint. Run "sovereign envoy login" again.`);
  }
  endpointUrl(data.endpoint);
  return { ...settings, key: data.key };
}

const replaceFile = (file: string, value: object): void => writeAtomically(file, `${JSON.stringify(value, null, 2)}\n`);

export function writeLogin(folder: string, { key, ...settings }: Login): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.chmodSync(folder, 0o700);
  replaceFile(keyFile(folder), { version: 1, endpoint: settings.endpoint, key });
  replaceFile(settingsFile(folder), settings);
}

/** Says whether there was a login to remove. */
export function removeLogin(folder: string): boolean {
  const removed = [keyFile(folder), settingsFile(folder)].map((file) => ifPresent(() => fs.unlinkSync(file) ?? true));
  return removed.includes(true);
}
