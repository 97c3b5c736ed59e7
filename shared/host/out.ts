// `--out FILE`, for what a verifier will read. A shell's `>` may change the bytes, as Windows PowerShell's does.

import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { type JsonFlag, report } from './command.ts';
import { checkNewFile } from './disk.ts';
import { absolutePath } from './home.ts';
import { asCaller } from './sudo.ts';
import { sayOutcome } from './terminal.ts';

export interface OutFlag {
  out?: string;
}

export const OUT_FLAG = ['--out <FILE>', 'write it to this new file'] as const;

/** Writes a new file. It never replaces one, which might be an earlier checkpoint that is needed as evidence. */
export function saveText(flags: JsonFlag, out: string, text: string): void {
  if (out === '') throw new CodedError('bad_usage', "--out must not be empty. Give a new file's path.");
  const file = absolutePath(out);
  asCaller(() => {
    checkNewFile(file);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { flag: 'wx' });
  });
  report(flags, { ok: true, file }, () => sayOutcome(true, `Wrote ${file}`));
}

export function saveJson(flags: JsonFlag, out: string, value: object): void {
  saveText(flags, out, `${JSON.stringify(value, null, 2)}\n`);
}
