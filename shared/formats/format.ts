// The interface of a document format. A format checks its own documents and reports what it found. Whether the signer
// is trusted is decided in verdict.ts, in the same way for every format.

import { isObject, type JsonObject, sameJson } from '../json.ts';
import type { Document } from './document.ts';
import type { TreeHead } from './ledger/merkle.ts';
import type { Pins } from './trust.ts';

/** Why a document does not verify. docs/reference/verify.md explains each. */
export type FailureCode =
  | 'unknown_format'
  | 'ambiguous'
  | 'wrong_kind'
  | 'malformed'
  | 'bad_signature'
  | 'changed'
  | 'unsigned'
  | 'wrong_signer'
  | 'retired_key'
  | 'stolen_key'
  | 'signer_ended'
  | 'keys_differ'
  | 'incomplete'
  | 'encrypted'
  | 'expired'
  | 'wrong_audience'
  | 'broken_chain'
  | 'ledger_damaged'
  | 'wrong_proof'
  | 'not_witnessed'
  | 'report_older'
  | 'history_differs';

export interface Fault {
  code: FailureCode;
  why: string;
}

export const fault = (code: FailureCode, why: string): Fault => ({ code, why });

export const BAD_SIGNATURE = fault('bad_signature', 'Its signature does not hold: it was changed after signing.');

/** What a format found in a document. With a `fault`, only `signers` and `facts` reach the verdict. */
export interface Reading<Facts extends object = object> {
  fault?: Fault | undefined;
  /**
   * The public keys, in hex, that the document names as signers. If there is no fault, each did sign. Empty means
   * unsigned.
   */
  signers?: string[];
  /** Members of the verdict that are particular to this format. */
  facts: Facts;
  /** Further members, which are included only if the verdict is good. */
  goodFacts?: Partial<Facts>;
  /** Exactly what the signatures cover. Nobody without a key can make a document whose payload differs. */
  payload?: unknown;
  /** The names of the members that nothing covers. A nested one is written `outer.inner`. */
  unsigned?: string[];
  /** What was signed, in plain words, beyond the summary. */
  says?: string[];
  /** What could be missing without anyone being able to tell. Any gap makes the standing `partial`. */
  gaps?: string[];
  /** Whatever else a reader must know. */
  notices?: string[];
  /** The record as a ledger entry would hold it, for an inclusion proof to be compared with. */
  record?: unknown;
  /** The ledger's line, if that one line commits to the whole payload. */
  line?: string;
  /** The checkpoint that covers its payload, with any cosignatures. */
  checkpoint?: string | undefined;
  /** If the payload is part of a ledger, the size and root of that ledger as the signer signed them. */
  tree?: TreeHead;
}

/** What every format is given beside its own options. */
export interface CheckContext {
  pins: Pins;
  /** One line about a record of any format. */
  summarise(record: JsonObject): string;
}

export interface Format<Facts extends object = object, Options extends object = object, Kind extends string = string> {
  /** Its name in a verdict and after `--kind`. */
  kind: Kind;
  /** Whether a document looks like this format, valid or not. A document that fits two formats fails as ambiguous. */
  fits(document: Document): boolean;
  /** The key history that a document brings with it, unchecked. */
  carriedKeys?(document: Document): unknown;
  /** Takes any document at all, and never throws for what is in it. */
  check(document: Document, options: Options & CheckContext): Reading<Facts>;
  /** The options that `check` enforces itself. */
  answers?: readonly ('proof' | 'audience')[];
  /** What a good verdict shows, and what it does not. */
  shows: string;
  doesNotShow: string;
  /** What its holder learns of the signer. It finishes the sentence "It discloses …". */
  discloses: string;
  /** One line about a record or a payload. Logs call it on records that nothing has checked. */
  summary(record: JsonObject): string;
}

/** A format that the Swordsman signs. The gate takes the bytes from here, so signer and verifier cannot differ. */
export interface Signable<Body, Signed> {
  signedText(body: Body): string;
  withSignature(body: Body, signature: Uint8Array, publicKeyHex: string): Signed;
}

/** A record's one-line summary. It is empty for a record that cannot be turned into text, such as `{"toString": 0}`. */
export function summaryOf({ summary }: Pick<Format, 'summary'>, record: JsonObject): string {
  try {
    return summary(record);
  } catch (error) {
    if (error instanceof TypeError) return '';
    throw error;
  }
}

/** Whether a value is an object with this `kind` member. */
export function hasKind(value: unknown, kind: string): value is JsonObject {
  return isObject(value) && value.kind === kind;
}

export const under = (member: string, names: string[] = []): string[] => names.map((name) => `${member}.${name}`);

/**
 * Extends the reading of a record to the saved tool result that holds it as `member`. A result repeats some of the
 * record's values, and a reader would believe them, so they must equal `copies`. The rest of the result is reported as
 * unsigned.
 */
export function withinResult<Facts extends object>(
  result: JsonObject,
  member: string,
  reading: Reading<Facts>,
  copies: JsonObject,
): Reading<Facts> {
  const others = Object.keys(result).filter((name) => name !== member);
  const isCopy = (name: string): boolean => Object.hasOwn(copies, name) && copies[name] !== undefined;
  const untrue = others.find(
    (name) => isCopy(name) && result[name] !== undefined && !sameJson(result[name], copies[name]),
  );
  return {
    ...reading,
    fault:
      reading.fault ??
      (untrue ? fault('changed', `The result's ${untrue} is not the one that was signed.`) : undefined),
    unsigned: [...under(member, reading.unsigned), ...others.filter((name) => !isCopy(name))],
  };
}
