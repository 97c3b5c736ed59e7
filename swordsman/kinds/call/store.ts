// The details of steps, beside the ledger: a file for each session, of one ciphertext after another. The ledger says
// where each one is, so whatever a crash leaves between them is never read.
import fs from 'node:fs';
import path from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import {
  commitmentTo,
  type EnteredStep,
  publicStep,
  STEP_DETAILS,
  type Step,
} from '../../../shared/formats/account/step.ts';
import { makeFolder, syncFolder, writeAll } from '../../../shared/host/disk.ts';
import { ifPresent, withFile } from '../../../shared/host/files.ts';
import { canonical } from '../../../shared/json.ts';
import { MIB } from '../../../shared/limits.ts';
import type { DataKey } from '../../keystore/data-key.ts';
import type { KeystoreFiles } from '../../keystore/keystore.ts';

export type Place = NonNullable<EnteredStep['place']>;

export const detailsFolder = ({ folder }: KeystoreFiles): string => path.join(folder, 'calls');

export const detailsFile = (files: KeystoreFiles, session: string): string => path.join(detailsFolder(files), session);

/** Details open only as the step that they were written for. */
const associatedWith = (step: Step): string => `${STEP_DETAILS}\n${canonical(publicStep(step))}`;

/** Most details are under a kilobyte, and zlib would allocate sixteen for each. */
const SMALL_BUFFERS = { chunkSize: 2048 };

const PADDING_BYTES = 256;

/** The ledger keeps each place's length for ever, and an exact one would help to test a guess. Inflating ignores the zeros. */
const padded = (packed: Buffer): Buffer =>
  Buffer.concat([packed], Math.ceil(packed.length / PADDING_BYTES) * PADDING_BYTES);

/** Returns only once they are on the disk. `notBefore` keeps them clear of earlier places, should the file be short. */
export function writeDetails(files: KeystoreFiles, key: DataKey, step: Step, text: string, notBefore: number): Place {
  const bytes = key.encrypt(padded(deflateRawSync(text, SMALL_BUFFERS)), associatedWith(step));
  makeFolder(detailsFolder(files));
  return withFile(detailsFile(files, step.session), fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => {
    const { size } = fs.fstatSync(fd);
    const start = Math.max(size, notBefore);
    // The name is made durable first, so that a file with content always has a durable name.
    if (size === 0) syncFolder(detailsFolder(files));
    writeAll(fd, bytes, start);
    fs.fdatasyncSync(fd);
    return [start, bytes.length];
  });
}

/** The text that a step commits to, or else why there is none. */
export type Stored = { text: string; fault?: undefined } | { text?: undefined; fault: 'missing' | 'altered' };

export function readDetails(files: KeystoreFiles, key: DataKey, step: EnteredStep): Stored {
  const [start, length] = step.place ?? [0, 0];
  if (length > MIB) return { fault: 'altered' };
  const bytes = Buffer.allocUnsafe(length).fill(0);
  ifPresent(() => withFile(detailsFile(files, step.session), 'r', (fd) => fs.readSync(fd, bytes, 0, length, start)));
  if (bytes.every((byte) => byte === 0)) return { fault: 'missing' };
  const packed = key.decrypt(bytes, associatedWith(step));
  const text = packed && inflateRawSync(packed, SMALL_BUFFERS).toString();
  return text !== undefined && commitmentTo(text) === step.commitment ? { text } : { fault: 'altered' };
}

/** The sessions that have a file. */
export function storedSessions(files: KeystoreFiles): string[] {
  return (ifPresent(() => fs.readdirSync(detailsFolder(files))) ?? []).filter((name) => /^[0-9a-f]{24}$/.test(name));
}

export const writtenAt = (files: KeystoreFiles, session: string): string =>
  fs.statSync(detailsFile(files, session)).mtime.toISOString();
