// Finds the lines of a private key. Each may start with its number, a file's name or a diff's sign, so only the runs of
// base64 are looked at, and not what stands between them.
import type { Span } from '../secrets.ts';

const PIECE =
  /-{4,5} ?(BEGIN|END) ([A-Z\d ]{1,40})-{4,5}|Private-(Lines|MAC):|(?<![A-Za-z\d+/])[A-Za-z\d+/]{40,}={0,2}/g;
const isPrivate = (label: string): boolean => /PRIVATE KEY|SECRET KEY/.test(label);
/** Room for a line's prefix, and for fields such as `Proc-Type` below the header. */
const WIDEST_GAP = 300;
const LAST_WORD = /(?<![A-Za-z\d+/=])[A-Za-z\d+/]{2,39}={0,2}(?=["',+ \t\r\v]{0,9}(?:\n|$))/;

/** The short line that ends a key's base64. It is the last word on the line after the last full one. */
function shortLine(text: string, from: number, to: number): Span[] {
  const gap = text.slice(from, to);
  const start = gap.indexOf('\n') + 1;
  const end = gap.indexOf('\n', start);
  const match = (start === 0 || end > 0) && LAST_WORD.exec(gap.slice(start, start === 0 ? undefined : end));
  return match ? [{ start: from + start + match.index, end: from + start + match.index + match[0].length }] : [];
}

/** Finds private keys by either their BEGIN line or their END line, since `head` and `tail` show only one of them. */
export function privateKeys(text: string): Span[] {
  if (!/PRIVATE KEY|SECRET KEY|Private-Lines/.test(text)) return [];
  const keys: Span[][] = [];
  let lines: Span[] = [];
  let [isOpen, last] = [false, 0];
  for (const { 0: piece, 1: edge, 2: label = '', 3: putty, index: start } of text.matchAll(PIECE)) {
    const isMarker = edge !== undefined || putty !== undefined;
    const isNear = start - last <= WIDEST_GAP;
    if (isMarker || !isNear) {
      const isClosed = isNear && (putty === 'MAC' || (edge === 'END' && isPrivate(label)));
      if (isOpen || isClosed) keys.push(lines, isClosed && lines.length > 0 ? shortLine(text, last, start) : []);
      [lines, isOpen] = [[], putty !== undefined || (edge === 'BEGIN' && isPrivate(label))];
    }
    last = start + piece.length;
    if (!isMarker) lines.push({ start, end: last });
  }
  const isDiff = /^[+ -]-----[BE]/m.test(text);
  const withoutSign = ({ start, end }: Span): Span =>
    isDiff && text.startsWith('\n+', start - 1) ? { start: start + 1, end } : { start, end };
  return [...keys.flat(), ...(isOpen ? lines : [])].map(withoutSign);
}
