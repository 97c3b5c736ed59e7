// The stored search index. It is flat arrays, so that opening it is one read and a checksum.
//
// Little-endian 32-bit words: magic, version, the CRC-32 of all that follows, and each section's length in bytes.
// Then the sections, each padded to four bytes.
import { crc32 } from 'node:zlib';
import { digest } from '../../shared/crypto.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { isString } from '../story.ts';

const MAGIC = 0x58444953; // "SIDX"
const VERSION = 3;

/** How many of its most distinctive stems are kept for each page. */
export const TOPICS = 20;
/** Stands for no term, stem or heading. */
export const NONE = 0xffffffff;
/** A weight of 1 is stored as this. */
export const WEIGHT_UNIT = 10_000;

/** BM25's inverse document frequency. */
export const rarity = (holding: number, pages: number): number =>
  Math.log(1 + (pages - holding + 0.5) / (holding + 0.5));

/**
 * All the words of all pages are numbered in one sequence, each title before its text. That number is a word's
 * position. Most arrays of starts have one extra item at the end, which marks where the last stretch ends.
 */
export interface Index {
  /** Ties the index to one list of pages. */
  fingerprint: string;
  /** Words as they are written, sorted by UTF-16 code unit. A term's id is its place here. Phrases are made of these. */
  terms: string[];
  /** The terms' stems, sorted and numbered in the same way. Pages are scored by these. */
  stems: string[];
  /** For each stem, where its terms start in `forms`. */
  formStarts: Uint32Array;
  forms: Uint32Array;
  /** Titles, slugs and aliases, as `nameOf` gives them, and the page of each. */
  names: string[];
  namePages: Uint32Array;
  /** For each stem, where its stretch of `postings` and `weights` starts. */
  postingStarts: Uint32Array;
  /** The pages that hold each stem, ascending. */
  postings: Uint32Array;
  /** BM25's term-frequency factor for each posting. */
  weights: Uint16Array;
  /** `TOPICS` stems for each page, and the share of the page that each stands for. */
  topics: Uint32Array;
  topicShares: Uint32Array;
  /** For each term, where its stretch of `positions` starts. */
  positionStarts: Uint32Array;
  positions: Uint32Array;
  /** For each page, the position of its title. */
  titleStarts: Uint32Array;
  /** For each page: the position of its text. */
  bodyStarts: Uint32Array;
  /** For each page, the number of its first passage. */
  firstPassages: Uint32Array;
  /** For each passage: its position, where it starts in `text`, and the passage that is its heading. */
  passagePositions: Uint32Array;
  passageStarts: Uint32Array;
  passageHeadings: Uint32Array;
  text: Buffer;
}

const WORD_SECTIONS = [
  'namePages',
  'postingStarts',
  'postings',
  'positionStarts',
  'positions',
  'titleStarts',
  'bodyStarts',
  'formStarts',
  'forms',
  'topics',
  'topicShares',
  'firstPassages',
  'passagePositions',
  'passageStarts',
  'passageHeadings',
] as const;
const SECTIONS = 3 + WORD_SECTIONS.length;
const CHECKED_FROM = 12;
const HEADER_BYTES = CHECKED_FROM + 4 * SECTIONS;

export interface Indexed {
  site: string;
  slug: string;
  title: string;
  date: number;
}

export function fingerprintOf(pages: Indexed[]): string {
  return digest(pages.map(({ site, slug, title, date }) => `${site}/${slug}/${date}/${title}`).join('\n'));
}

const padded = (length: number): number => Math.ceil(length / 4) * 4;

export function encodeIndex(index: Index): Buffer {
  const { fingerprint, terms, stems, names, text, weights } = index;
  const strings = Buffer.from(JSON.stringify({ fingerprint, terms, stems, names }));
  const sections = [strings, text, weights, ...WORD_SECTIONS.map((name) => index[name])];
  const bytes = Buffer.alloc(sections.reduce((sum, { byteLength }) => sum + padded(byteLength), HEADER_BYTES));
  let at = HEADER_BYTES;
  for (const [i, { buffer, byteOffset, byteLength }] of sections.entries()) {
    bytes.writeUInt32LE(byteLength, CHECKED_FROM + 4 * i);
    bytes.set(new Uint8Array(buffer, byteOffset, byteLength), at);
    at += padded(byteLength);
  }
  bytes.writeUInt32LE(MAGIC, 0);
  bytes.writeUInt32LE(VERSION, 4);
  bytes.writeUInt32LE(crc32(bytes.subarray(CHECKED_FROM)), 8);
  return bytes;
}

const isStrings = (value: unknown): value is string[] => Array.isArray(value) && value.every(isString);

/** Undefined if the bytes are damaged, of another version, or the index of other pages. The arrays are views. */
export function decodeIndex(bytes: Buffer, pages: Indexed[]): Index | undefined {
  if (bytes.length < HEADER_BYTES || bytes.readUInt32LE(0) !== MAGIC || bytes.readUInt32LE(4) !== VERSION) return;
  if (bytes.readUInt32LE(8) !== crc32(bytes.subarray(CHECKED_FROM))) return;
  let at = HEADER_BYTES;
  const sections = Array.from({ length: SECTIONS }, (_, i) => {
    const section = bytes.subarray(at, at + bytes.readUInt32LE(CHECKED_FROM + 4 * i));
    at += padded(section.length);
    return section;
  });
  if (at !== bytes.length) return;
  const [strings, text, weights, ...words] = sections as [Buffer, Buffer, Buffer, ...Buffer[]];
  const lists = tryJson(strings.toString());
  const fingerprint = fingerprintOf(pages);
  if (!isObject(lists) || lists.fingerprint !== fingerprint) return;
  if (!isStrings(lists.terms) || !isStrings(lists.stems) || !isStrings(lists.names)) return;
  const arrays = Object.fromEntries(
    words.map(({ buffer, byteOffset, length }, i) => [
      WORD_SECTIONS[i],
      new Uint32Array(buffer, byteOffset, length >>> 2),
    ]),
  ) as Pick<Index, (typeof WORD_SECTIONS)[number]>;
  return {
    ...arrays,
    fingerprint,
    terms: lists.terms,
    stems: lists.stems,
    names: lists.names,
    text,
    weights: new Uint16Array(weights.buffer, weights.byteOffset, weights.length >>> 1),
  };
}
