// PNG text chunks (https://www.w3.org/TR/png-3/, sections 5.3 and 11.3.3). Pixels are never decoded.
import CRC32 from 'crc-32';
import { Inflate } from 'pako';
import { CodedError } from './errors.ts';
import { checkSize } from './limits.ts';
import { bytesToText, textToBytes } from './text.ts';

const SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
/** A chunk's length, type and CRC take four bytes each. */
const FRAME_BYTES = 12;
const MAX_KEYWORD_BYTES = 79;

interface Chunk {
  type: string;
  data: Uint8Array;
  /** Where the chunk starts and ends in the file. */
  start: number;
  end: number;
}

export const badPng = (fault: string): CodedError =>
  new CodedError('bad_png', `The PNG is broken: ${fault}. Use the original file, or ask its sender for it again.`);

export function isPng(bytes: Uint8Array): boolean {
  return SIGNATURE.every((byte, i) => bytes[i] === byte);
}

/** Each chunk up to and including IEND, with its CRC checked. */
function* chunksOf(png: Uint8Array): Generator<Chunk> {
  if (!isPng(png)) throw badPng('it does not start as a PNG does');
  const view = new DataView(png.buffer, png.byteOffset, png.length);
  for (let start = SIGNATURE.length; start + FRAME_BYTES <= png.length; ) {
    const end = start + FRAME_BYTES + view.getUint32(start);
    if (end > png.length) break;
    if (CRC32.buf(png.subarray(start + 4, end - 4)) !== view.getInt32(end - 4)) {
      throw badPng(`the chunk at byte ${start} fails its checksum`);
    }
    const type = String.fromCharCode(...png.subarray(start + 4, start + 8));
    if (start === SIGNATURE.length && type !== 'IHDR') throw badPng('it has no header chunk');
    yield { type, data: png.subarray(start + 8, end - 4), start, end };
    if (type === 'IEND') return;
    start = end;
  }
  throw badPng('it is cut short');
}

/** `tEXt:Title`, for example, or undefined for a chunk that holds no text. */
function labelOf({ type, data }: Chunk): string | undefined {
  if (type !== 'tEXt' && type !== 'iTXt') return undefined;
  const length = data.subarray(0, MAX_KEYWORD_BYTES + 1).indexOf(0);
  return length > 0 ? `${type}:${String.fromCharCode(...data.subarray(0, length))}` : undefined;
}

function inflate(compressed: Uint8Array): Uint8Array {
  const stream = new Inflate();
  const keep = stream.onData.bind(stream);
  let size = 0;
  // Check the size while inflating, because a small chunk can expand a thousandfold.
  stream.onData = (part) => {
    size += part.length;
    checkSize(size, 'An inflated PNG chunk');
    keep(part);
  };
  stream.push(compressed, true);
  if (stream.err || !stream.ended) throw badPng('a compressed text chunk does not inflate');
  return stream.result;
}

function textOf({ type, data }: Chunk): string {
  const body = data.subarray(data.indexOf(0) + 1);
  if (type === 'tEXt') return bytesToText(body);
  // iTXt: a compression flag and method, a language tag and a translated keyword, then the text.
  const language = body.indexOf(0, 2);
  const translated = language < 0 ? -1 : body.indexOf(0, language + 1);
  if (translated < 0) throw badPng('an iTXt chunk is malformed');
  const text = body.subarray(translated + 1);
  return bytesToText(body[0] ? inflate(text) : text);
}

/**
 * Returns the text of each labelled chunk. A repeated label is refused, since two readers might pick different chunks.
 */
export function readTexts(png: Uint8Array, labels: string[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const chunk of chunksOf(png)) {
    const label = labelOf(chunk);
    if (!label || !labels.includes(label)) continue;
    if (texts.has(label)) throw badPng(`it has two ${label} chunks`);
    texts.set(label, textOf(chunk));
  }
  return texts;
}

function textChunk(keyword: string, text: string): Uint8Array {
  const body = textToBytes(`tEXt${keyword}\0${text}`);
  const chunk = new Uint8Array(body.length + 8);
  const view = new DataView(chunk.buffer);
  view.setUint32(0, body.length - 4);
  chunk.set(body, 4);
  view.setInt32(body.length + 4, CRC32.buf(body));
  return chunk;
}

/** The image with a tEXt chunk of ASCII `text` just before IEND, in place of any that had that keyword. */
export function writeText(png: Uint8Array, keyword: string, text: string): Uint8Array {
  const added = textChunk(keyword, text);
  const result = new Uint8Array(png.length + added.length);
  let size = 0;
  const put = (bytes: Uint8Array): void => {
    result.set(bytes, size);
    size += bytes.length;
  };
  put(SIGNATURE);
  for (const chunk of chunksOf(png)) {
    if (chunk.type === 'IEND') put(added);
    if (labelOf(chunk) !== `tEXt:${keyword}`) put(png.subarray(chunk.start, chunk.end));
  }
  return result.subarray(0, size);
}
