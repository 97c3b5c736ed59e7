// Finds out whether anyone but root could change a file. Whoever can write a folder above it can replace it too.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { ifPresent } from './files.ts';

function faultOf(file: string): string | undefined {
  const stats = ifPresent(() => fs.lstatSync(file));
  if (!stats) return undefined;
  if (stats.uid !== 0) return `${file} belongs to user ${stats.uid}`;
  if (stats.isSymbolicLink())
    return otherWriterOf(path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)));
  if (stats.mode & fs.constants.S_IWOTH) return `everyone can write ${file}`;
  if (stats.mode & fs.constants.S_IWGRP && stats.gid !== 0) return `group ${stats.gid} can write ${file}`;
  return undefined;
}

/** Says how someone other than root could change this file, or could create it. Undefined if nobody can. */
export function otherWriterOf(file: string): string | undefined {
  const folder = path.dirname(file);
  return (folder === file ? undefined : otherWriterOf(folder)) ?? faultOf(file);
}

/** The same for a folder and everything in it. */
export function otherWriterIn(folder: string): string | undefined {
  let fault = otherWriterOf(folder);
  for (const name of ifPresent(() => fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? []) {
    fault ??= faultOf(path.join(folder, name));
  }
  return fault;
}

export function checkOnlyRootWrites(file: string): void {
  const fault = otherWriterOf(file);
  if (fault)
    throw new CodedError('bad_path', `Only root may be able to change ${file}, but ${fault}. Correct that first.`);
}
