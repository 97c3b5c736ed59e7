// Finds the witnesses that have not seen the ledger's newest entries. The hook asks after every call, so for speed this
// only compares times, and does not load the library that validates a witness's file.
import fs from 'node:fs';
import path from 'node:path';
import { type JsonObject, listIn, objectIn, textIn, tryJson } from '../../shared/json.ts';
import { keystoreIn } from '../swordsman/locate.ts';

export interface WitnessBehind {
  name: string;
  /** When it last took a checkpoint, if it ever did. */
  at?: string | undefined;
}

/** A witness is always a little behind while an agent works, or while heartbeats are being signed. */
const GRACE_MS = 60 * 60_000;

export const isLongBehind = ({ at }: WitnessBehind): boolean => !at || Date.now() - Date.parse(at) >= GRACE_MS;

/** The witnesses that the Swordsman's status says are behind. */
export const behindIn = ({ witnesses }: JsonObject): WitnessBehind[] =>
  (listIn(witnesses) as (WitnessBehind & { behind: boolean })[]).flatMap(({ name, at, behind }) =>
    behind ? { name, at } : [],
  );

/** In milliseconds. It is zero for a file that is not there. */
export const changedAt = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export const ledgerChangedAt = (home: string): number => changedAt(path.join(keystoreIn(home), 'ledger.jsonl'));

export function witnessesBehind(home: string): WitnessBehind[] {
  const folder = path.join(keystoreIn(home), 'witnesses');
  if (!fs.existsSync(folder)) return [];
  try {
    const newest = ledgerChangedAt(home);
    const files = fs.readdirSync(folder).filter((file) => file.endsWith('.json'));
    return files.sort().flatMap((file) => {
      const { last } = objectIn(tryJson(fs.readFileSync(path.join(folder, file), 'utf8')));
      const at = textIn(objectIn(last).at) || undefined;
      return at && Date.parse(at) > newest ? [] : [{ name: path.basename(file, '.json'), at }];
    });
  } catch {
    // The Swordsman's own status says why these files cannot be read.
    return [];
  }
}
