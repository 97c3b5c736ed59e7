// Cuts a byte stream into messages, one a line, without ever holding more than the limit.
import { MAX_BYTES } from '../limits.ts';

const NEWLINE = 0x0a;
const EDGE_BYTES = 2048;

export interface LineHandlers {
  line(bytes: Buffer): void;
  /** A line was over the limit. Only its two ends were kept. */
  overflow(head: string, tail: string): void;
}

/** Returns the function to feed each chunk to. */
export function splitLines({ line, overflow }: LineHandlers, mostBytes = MAX_BYTES): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  let head: string | undefined;

  function add(part: Buffer): void {
    parts.push(part);
    size += part.length;
    if (size <= mostBytes) return;
    const held = Buffer.concat(parts);
    head ??= held.toString('utf8', 0, EDGE_BYTES);
    parts = [held.subarray(-EDGE_BYTES)];
  }

  function finish(): void {
    const [bytes, start] = [Buffer.concat(parts), head];
    [parts, size, head] = [[], 0, undefined];
    if (start === undefined) line(bytes);
    else overflow(start, bytes.toString());
  }

  return (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      add(chunk.subarray(from, end));
      finish();
      from = end + 1;
    }
    if (from < chunk.length) add(chunk.subarray(from));
  };
}

const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`;
const PLAIN_MEMBER = String.raw`"\w+"\s*:\s*"[^"\\]*"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${PLAIN_MEMBER}\s*,\s*)*${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}(?:\s*,\s*${PLAIN_MEMBER})*\s*\}\s*$`);

/** The JSON of an oversized message's id. Clients write it either before or after the long `params`. */
export function idAtEdges(head: string, tail: string): string | undefined {
  return (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
}
