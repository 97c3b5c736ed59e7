// One line of the ledger. docs/reference/formats.md gives the format.

import { hexSignatureHolds, isHex } from '../../crypto.ts';
import { isObject, type JsonObject, sameJson, tryJson, without } from '../../json.ts';
import { isoToMs } from '../../time.ts';
import { KEY_RECORD, recordFault } from '../city/record.ts';
import { type IdentityKey, type Keys, keysFor } from '../keys/keys.ts';

export const ENTRY_FORMAT = 'sovereign-suite.ledger-entry/1';

export interface EntryBody {
  /** Its line number, from 1. */
  seq: number;
  at: string;
  /** What `record` is. */
  kind: string;
  /** Entries in one lane share a rate limit, and the newest is that lane's head. */
  lane: string;
  /** Who asked: `agent` through a tool, or `owner` through a command. */
  by: string;
  record: JsonObject;
  /** Names under which the Swordsman can find the entry again. */
  tags?: string[];
  /** What else the Swordsman needs in order to rebuild its state, in the clear. */
  notes?: JsonObject;
  /** Like `notes`, but encrypted, so that the entry can be shown without revealing it. */
  sealed?: string;
  /** The leaf hash of the line before, in hex. */
  prev: string | null;
  /** The Merkle root of all the lines before, in hex. One good signature therefore covers all of them. */
  root: string;
}

/** Older keystores hold bare key records, with no number, link or signature of their own. */
export type Entry = (EntryBody & { bare?: undefined }) | (Omit<EntryBody, 'prev' | 'root'> & { bare: true });

const SIGNATURE_MEMBER = /^,"sig":"([0-9a-f]{128})"}$/;
const SIGNATURE_MEMBER_LENGTH = ',"sig":""}'.length + 128;

/** The first line is not JSON, so the signature cannot be reused for any other format that the key signs. */
const signedText = (body: string): string => `${ENTRY_FORMAT}\n${body}`;

const MEMBERS = ['format', 'seq', 'at', 'kind', 'lane', 'by', 'record', 'tags', 'notes', 'sealed', 'prev', 'root'];

/** The signature covers the line as written, less its last member, so checking it needs no canonical form. */
export function writeEntry(entry: EntryBody, signHex: (text: string) => string): string {
  const members: JsonObject = { ...entry, format: ENTRY_FORMAT };
  const body = JSON.stringify(Object.fromEntries(MEMBERS.map((name) => [name, members[name]])));
  return `${body.slice(0, -1)},"sig":"${signHex(signedText(body))}"}`;
}

/** Whether an entry's members stand in the order in which they were signed. */
export function hasWrittenOrder(entry: JsonObject): boolean {
  const names = Object.keys(entry).filter((name) => MEMBERS.includes(name));
  return sameJson(
    names,
    MEMBERS.filter((name) => name in entry),
  );
}

function isEntry(value: JsonObject): value is JsonObject & EntryBody {
  const { format, seq, kind, lane, by, record, tags = [], notes = {}, sealed = '', prev, root } = value;
  return (
    format === ENTRY_FORMAT &&
    Number.isSafeInteger(seq) &&
    [kind, lane, by, sealed].every((member) => typeof member === 'string') &&
    [record, notes].every(isObject) &&
    Array.isArray(tags) &&
    tags.every((tag) => typeof tag === 'string') &&
    (prev === null || typeof prev === 'string') &&
    isHex(root, 32)
  );
}

/** Reads a line, without checking any signature. A bare record is given the number `seq`. */
export function parseEntry(line: string, seq: number): Entry | undefined {
  const value = tryJson(line);
  if (!isObject(value) || isoToMs(value.at) === undefined) return undefined;
  if (value.kind === KEY_RECORD) {
    return { bare: true, seq, at: String(value.at), kind: 'key', lane: 'key', by: 'agent', record: value };
  }
  return isEntry(value) && !('bare' in value) ? value : undefined;
}

/** An entry as a verdict shows it. */
export const entryPayload = (entry: Entry): JsonObject => without({ ...entry }, 'sig');

export function entrySigned(line: string, entry: Entry, publicKeyHex: string): boolean {
  // Half a surrogate pair is signed and hashed as U+FFFD, so two lines would have one signature.
  if (/\p{Cs}/u.test(line)) return false;
  if (entry.bare) return entry.record.publicKeyHex === publicKeyHex && recordFault(entry.record) === undefined;
  const signature = SIGNATURE_MEMBER.exec(line.slice(-SIGNATURE_MEMBER_LENGTH))?.[1];
  return hexSignatureHolds(publicKeyHex, signedText(`${line.slice(0, -SIGNATURE_MEMBER_LENGTH)}}`), signature);
}

/** Which of an identity's keys signed an entry. A key that was retired before that entry does not count. */
export function entrySigner(line: string, entry: Entry, keys: Keys): IdentityKey | undefined {
  return keysFor(keys, entry.seq).find(({ publicKeyHex }) => entrySigned(line, entry, publicKeyHex));
}
