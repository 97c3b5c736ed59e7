// Finds what can be saved from the part of a ledger that lies past its first damage.
import { sha256Hex } from '../../shared/crypto.ts';
import { ENTRY_FORMAT, type Entry, entrySigned, parseEntry } from '../../shared/formats/ledger/entry.ts';
import { isEarlier } from './chain.ts';
import { lineAt, readLines } from './lines.ts';

const ENTRY_START = `{"format":"${ENTRY_FORMAT}"`;
const ENTRY_END = /^.*,"sig":"[0-9a-f]{128}"}/s;

/** A lost newline joins an entry to its neighbour, or to rubbish. */
function piecesOf(line: string): string[] {
  const [first = '', ...rest] = line.split(ENTRY_START);
  const pieces = [first, ...rest.map((piece) => ENTRY_START + piece)].filter(Boolean);
  return pieces.map((piece) => ENTRY_END.exec(piece)?.[0] ?? piece);
}

export interface GoodPart {
  end: number;
  /** The number of its last entry, or 0 if it has only bare records. */
  numberedTo: number;
  lastKey: Entry | undefined;
}

/**
 * The entries that this key signed, in their first order. A copy of an old one is left out, so that it cannot become
 * the head again. They are read twice, so that they need not all be in memory.
 */
export function salvage(
  fd: number,
  good: GoodPart,
  publicKeyHex: string,
): { entries: Iterable<Entry>; dropped: number } {
  const found: { seq: number; start: number; piece: number }[] = [];
  const seen = new Set<string>();
  let { numberedTo: seq, lastKey } = good;
  let dropped = 0;
  for (const { text, start } of readLines(fd, good.end)) {
    const before = found.length;
    piecesOf(text).forEach((line, piece) => {
      const entry = parseEntry(line, seq);
      const signed = entry && entrySigned(line, entry, publicKeyHex);
      const isNew = entry?.bare ? !lastKey || isEarlier(lastKey, entry) : Number(entry?.seq) > good.numberedTo;
      const id = sha256Hex(line);
      if (!entry || !signed || !isNew || seen.has(id)) return;
      seen.add(id);
      seq = entry.seq;
      if (entry.lane === 'key') lastKey = entry;
      found.push({ seq, start, piece });
    });
    if (found.length === before) dropped++;
  }
  function* entries(): Generator<Entry> {
    for (const { start, piece } of found.sort((a, b) => a.seq - b.seq)) {
      yield parseEntry(piecesOf(lineAt(fd, start)?.text ?? '')[piece] ?? '', 0) as Entry;
    }
  }
  return { entries: entries(), dropped };
}
