// How a trust file ends a signer. Someone who has left may still hold their key, and can write any date, or sign a
// second ledger that is as short as they like. So only the ledger as it stood on their last day says what came before.
//
// A document that holds that very checkpoint shows this by itself. For any other, the trust file lists a *mark*: a
// short hash of something that the ledger held. The list is believed because the reader's own trust file gives it.
import { base64, hex } from '@scure/base';
import { sha256 } from '../crypto.ts';
import { canonical } from '../json.ts';
import { tryBase64 } from '../signer.ts';
import type { Reading } from './format.ts';
import { sameHash, type TreeHead } from './ledger/merkle.ts';

/** Passing off a later document would take a second preimage. Two that collide must both exist before the list does. */
const MARK_BYTES = 16;

type Mark = Uint8Array;

const markOf = (sort: string, text: string): Mark =>
  sha256(`sovereign-suite.trust-mark/1\n${sort}\n${text}`).subarray(0, MARK_BYTES);

/** The ledger once had this size and root. */
export const treeMark = ({ size, root }: TreeHead): Mark => markOf('tree', `${size} ${hex.encode(root)}`);
/** One of its entries holds this record. */
export const recordMark = (record: unknown): Mark => markOf('record', canonical(record));
/** This is one of its lines. */
export const lineMark = (line: string): Mark => markOf('line', line);

export const writeMarks = (marks: Mark[]): string => base64.encode(Uint8Array.from(marks.flatMap((mark) => [...mark])));

/** Undefined if the text is not a whole list. */
export function readMarks(text: string): Uint8Array | undefined {
  const bytes = text === '' ? new Uint8Array() : tryBase64(text);
  return bytes && bytes.length % MARK_BYTES === 0 ? bytes : undefined;
}

export interface SignerEnd {
  /** The ledger on the signer's last day. */
  tree: TreeHead;
  marks: Uint8Array;
}

function isListed({ marks }: SignerEnd, mark: Mark): boolean {
  for (let at = 0; at < marks.length; at += MARK_BYTES) {
    if (marks[at] === mark[0] && sameHash(marks.subarray(at, at + MARK_BYTES), mark)) return true;
  }
  return false;
}

/** Whether the ledger held all that this document says by the time that its signer ended. */
export function cameBefore(end: SignerEnd, { tree, line, record }: Reading): boolean {
  if (tree && tree.size > end.tree.size) return false;
  if (tree?.size === end.tree.size) return sameHash(tree.root, end.tree.root);
  const marks = [tree && treeMark(tree), line && lineMark(line), record && recordMark(record)];
  return marks.some((mark) => mark instanceof Uint8Array && isListed(end, mark));
}
