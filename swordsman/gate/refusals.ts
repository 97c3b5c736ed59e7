// Recent refusals. They stay out of the ledger, because an agent can cause any number of them.
import fs from 'node:fs';
import type { Refusal } from '../../shared/errors.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { msToIso } from '../../shared/time.ts';
import { type KeystoreFiles, readText } from '../keystore/keystore.ts';

const FORMAT = 'sovereign-suite.refusal/1';
/** There are at most two files of this size: the present one and the one before. */
const FILE_BYTES = 128 * 1024;
const MAX_MESSAGE = 400;

export interface LoggedRefusal {
  at: string;
  tool: string;
  code: string;
  message: string;
}

const older = ({ refusals }: KeystoreFiles): string => `${refusals}.1`;

export function logRefusal(files: KeystoreFiles, tool: string, { code, message }: Refusal, now: number): void {
  const line = JSON.stringify({ format: FORMAT, at: msToIso(now), tool, code, message: message.slice(0, MAX_MESSAGE) });
  try {
    fs.appendFileSync(files.refusals, `${line}\n`, { mode: 0o600 });
    if (fs.statSync(files.refusals).size > FILE_BYTES) fs.renameSync(files.refusals, older(files));
  } catch {
    // With no keystore or no disk there is nowhere to note it, and the refusal stands all the same.
  }
}

/** Oldest first. */
export function readRefusals(files: KeystoreFiles): LoggedRefusal[] {
  return [older(files), files.refusals]
    .flatMap((file) => readText(file)?.split('\n') ?? [])
    .map(tryJson)
    .filter(isObject)
    .filter(({ format }) => format === FORMAT)
    .map(({ at, tool, code, message }) => ({ at: `${at}`, tool: `${tool}`, code: `${code}`, message: `${message}` }));
}
