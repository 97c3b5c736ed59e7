// An inclusion proof in the text form that other transparency-log tools read: https://c2sp.org/tlog-proof.
// Its `extra` line holds the entry. That needs no trust, since the entry is the leaf that the hashes lead up from.
import { base64 } from '@scure/base';
import { tryBase64 } from '../../signer.ts';
import { bytesToText, textToBytes } from '../../text.ts';

const FIRST_LINE = 'c2sp.org/tlog-proof@v1';
const TEXT = /^c2sp\.org\/tlog-proof@v1\n(?:extra (\S*)\n)?index (0|[1-9]\d{0,14})\n((?:\S+\n){0,64})\n(.+)$/s;

interface Parts {
  /** The entry's number, from 1. */
  seq: number;
  entry: string;
  hashes: string[];
  checkpoint: string;
}

export const looksLikeTlogProof = (value: unknown): value is string =>
  typeof value === 'string' && value.trimStart().startsWith(FIRST_LINE);

export function writeTlogProof({ seq, entry, hashes, checkpoint }: Parts): string {
  return [FIRST_LINE, `extra ${base64.encode(textToBytes(entry))}`, `index ${seq - 1}`, ...hashes, '', checkpoint].join(
    '\n',
  );
}

/** Undefined if it is malformed, or does not carry its entry. */
export function parseTlogProof(text: string): Parts | undefined {
  const lines = text
    .trim()
    .split('\n')
    .map((line) => line.trim());
  const [, extra, index, hashes = '', checkpoint = ''] = TEXT.exec(lines.join('\n')) ?? [];
  const entry = tryBase64(extra);
  return (
    entry && {
      seq: Number(index) + 1,
      entry: bytesToText(entry),
      hashes: hashes.split('\n').filter(Boolean),
      checkpoint,
    }
  );
}
