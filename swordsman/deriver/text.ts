// Turns a file into one number for each line. Lines that differ only in layout get the same number, which is their key.

export interface Vocabulary {
  keyOf(line: string): number;
  /** Undefined for a binary file. It is quickest when each file is much like the one before. */
  keysOf(content: Uint8Array): Int32Array | undefined;
  /** A line's text without its layout. */
  textOf(key: number): string;
  /** How many letters and digits it has. A line such as `}` has none, and says nothing of where it came from. */
  weightOf(key: number): number;
  size(): number;
}

/** What formatters change: space, the kind of quote, and a comma or semicolon at the end of a line or a list. */
const withoutLayout = (line: string): string =>
  line
    .replace(/\s+/g, '')
    .replaceAll("'", '"')
    .replace(/[,;](?=$|[)\]}])/g, '');

/** A binary search for the greatest length, up to `most`, for which `isSame` holds. */
function longest(most: number, isSame: (from: number, to: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (isSame(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A file, the offset at which each of its lines ends, and their keys. */
interface Read {
  bytes: Buffer;
  ends: Int32Array;
  keys: Int32Array;
}

/** How many whole lines of `old` stand unchanged at the start of `bytes`, and how many more at its end. */
function sharedLines(old: Read, bytes: Buffer): [before: number, after: number] {
  const [count, shift] = [old.ends.length, bytes.length - old.bytes.length];
  const startOf = (line: number): number => old.ends[line - 1] ?? 0;
  const isSame = (from: number, to: number, by: number): boolean =>
    to + by <= bytes.length && old.bytes.compare(bytes, from + by, to + by, from, to) === 0;
  const before = longest(count, (from, to) => isSame(startOf(from), startOf(to), 0));
  // A line at the end is compared with the line break before it, and must not overlap those at the start.
  const after = longest(count - before, (from, to) => {
    const first = startOf(count - to) - 1;
    return first >= 0 && first + shift >= startOf(before) && isSame(first, startOf(count - from), shift);
  });
  return [before, after];
}

export function newVocabulary(): Vocabulary {
  const keys = new Map<string, number>();
  const [texts, weights] = [[] as string[], [] as number[]];
  let last: Read = { bytes: Buffer.alloc(0), ends: new Int32Array(), keys: new Int32Array() };

  function keyOf(line: string): number {
    const text = withoutLayout(line);
    if (!keys.has(text)) keys.set(text, texts.push(text) - 1);
    return keys.get(text) as number;
  }

  function keysOf(content: Uint8Array): Int32Array | undefined {
    const given = Buffer.from(content.buffer, content.byteOffset, content.length);
    // This is how git detects a binary file.
    if (given.subarray(0, 8000).includes(0)) return undefined;
    const bytes = given.length === 0 || given.at(-1) === 0x0a ? given : Buffer.concat([given, Buffer.from('\n')]);
    // Only the lines that differ from the last file's are decoded.
    const [before, after] = sharedLines(last, bytes);
    const [rest, shift] = [last.ends.length - after, bytes.length - last.bytes.length];
    const [start, end] = [last.ends[before - 1] ?? 0, (last.ends[rest - 1] ?? 0) + shift];
    const middle = bytes.toString('utf8', start, end).split('\n').slice(0, -1).map(keyOf);
    const count = before + middle.length + after;
    const [ends, found] = [new Int32Array(count), new Int32Array(count)];
    found.set(last.keys.subarray(0, before));
    found.set(middle, before);
    found.set(last.keys.subarray(rest), count - after);
    ends.set(last.ends.subarray(0, before));
    for (let i = before; i < count - after; i++) ends[i] = bytes.indexOf(0x0a, ends[i - 1] ?? 0) + 1;
    for (let i = 0; i < after; i++) ends[count - after + i] = (last.ends[rest + i] as number) + shift;
    last = { bytes, ends, keys: found };
    return found;
  }

  const textOf = (key: number): string => texts[key] ?? '';
  function weightOf(key: number): number {
    weights[key] ??= textOf(key).replace(/[^\p{L}\p{N}]+/gu, '').length;
    return weights[key];
  }
  return { keyOf, keysOf, textOf, weightOf, size: () => texts.length };
}
