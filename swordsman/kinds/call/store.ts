// Stores the details of steps beside the ledger. Each session has one file, to which encrypted details are appended.
// The ledger records the offset and length (the "place") of each, so bytes that a crash leaves between them are never
// read.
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

/** The associated data for encryption. It stops one step's details from being decrypted as another's. */
const associatedWith = (step: Step): string => `${STEP_DETAILS}\n${canonical(publicStep(step))}`;

/** Most details are under 1 KiB, and by default zlib would allocate 16 KiB for each. */
const SMALL_BUFFERS = { chunkSize: 2048 };

const PADDING_BYTES = 256;

/**
 * The ledger keeps the length of the details for ever, and an exact length would help someone to test a guess at them.
 * Inflating ignores the zeros that are added.
 */
const padded = (packed: Buffer): Buffer =>
  Buffer.concat([packed], Math.ceil(packed.length / PADDING_BYTES) * PADDING_BYTES);

/**
 * Returns once the details are on the disk. They start no earlier than `notBefore`, so that they do not reuse an
 * earlier step's place if the file has been truncated.
 */
export function writeDetails(files: KeystoreFiles, key: DataKey, step: Step, text: string, notBefore: number): Place {
  const bytes = key.encrypt(padded(deflateRawSync(text, SMALL_BUFFERS)), associatedWith(step));
  makeFolder(detailsFolder(files));
  return withFile(detailsFile(files, step.session), fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => {
    const { size } = fs.fstatSync(fd);
    const start = Math.max(size, notBefore);
    // Sync the folder before the first write, so that a crash cannot lose the name of a file that has content.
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
