// What every kind of source is turned into.
import fs from 'node:fs';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { MAX_BYTES, MIB, tooLarge } from '../../shared/limits.ts';
import { someLines } from '../../shared/text.ts';
import { clipped, MAX_PAGES, MAX_TITLE, readRegular } from '../layout.ts';
import type { PdfMemory } from '../pdf/protocol.ts';
import { composed } from '../spelling.ts';
import type { Story } from '../story.ts';
import { withSecretsMasked } from './secrets.ts';

const MAX_SOURCE_BYTES = 256 * MIB;

export interface Draft extends Story {
  slug: string;
  title: string;
  date: number;
  /** Distinct, and sorted by UTF-16 code unit. */
  links: string[];
  posture?: number;
  by?: string;
  forkedFrom?: string;
}

export interface SiteSpec {
  id: string;
  sub: string;
  strand: string;
}

export interface Site extends SiteSpec {
  drafts: Draft[];
}

export interface Source {
  baseUrl?: string;
  sites: Site[];
}

export interface FileNotice {
  /** From the source's top, with forward slashes. */
  file: string;
  reason: string;
  /** The part of the file that is meant, such as `lines 3, 8-12`. */
  where?: string;
}

/** How the reader of one file reports warnings and omissions. */
export interface Remarks {
  warn(reason: string): void;
  /** Says that these lines or pages were left out, if there are any. */
  omit(reason: string, unit: 'line' | 'page', places: (number | string)[]): void;
}

export const titleFrom = (text: string): string => clipped(composed(text).replace(/\s+/g, ' ').trim(), MAX_TITLE);

/** A name as a slug: each white space becomes a dash, and unwanted characters and outer dashes go. */
export function slugBy(unwanted: RegExp, name: string): string {
  return name
    .replace(/\s/g, '-')
    .replace(unwanted, '')
    .replace(/^-+|(?<!-)-+$/g, '')
    .toLowerCase();
}

export const notText = (): CodedError => new CodedError('bad_text', 'It is not UTF-8 text. Save it as UTF-8.');

/** Notepad and PowerShell save UTF-16, and say so in the first two bytes. */
const ENCODINGS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

export function readText(file: string, limit = MAX_BYTES): string {
  const bytes = readRegular(file, limit);
  try {
    return new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)] ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText();
  }
}

/** Returns why a file or folder could not be used. Any other error is a bug in this code, and is rethrown. */
export function reasonOf(error: unknown): string {
  if (error instanceof CodedError) return error.message;
  if (errnoOf(error)) return `It cannot be read (${errnoOf(error)}).`;
  throw error;
}

/** Records what one bake left out, what it warned about, and how much it has read. */
export class ReadLog {
  readonly skipped: FileNotice[] = [];
  readonly omitted: FileNotice[] = [];
  readonly warnings: FileNotice[] = [];
  readonly pdfs: PdfMemory;
  readonly #progress: (line: string) => void;
  #pages = 0;
  #size = 0;

  constructor(progress: (line: string) => void = () => {}, pdfs: PdfMemory = new Map()) {
    this.pdfs = pdfs;
    this.#progress = progress;
  }

  skip(file: string, reason: string): void {
    this.skipped.push({ file, reason });
  }

  warn(file: string, reason: string): void {
    this.warnings.push({ file, reason });
  }

  remarksOn(file: string): Remarks {
    return {
      warn: (reason) => this.warn(file, reason),
      omit: (reason, unit, places) => {
        const list = someLines([...new Set(places.map(String))]).join(', ');
        if (list) this.omitted.push({ file, reason, where: `${unit}${/\D/.test(list) ? 's' : ''} ${list}` });
      },
    };
  }

  /** Refuses too many notes by the sizes of their files, before any is read. */
  expectNotes(files: string[]): void {
    const sizes = files.map((file) => fs.lstatSync(file, { throwIfNoEntry: false })?.size ?? 0);
    if (this.#pages + files.length > MAX_PAGES) throw tooLarge('SOURCE', `${MAX_PAGES} pages`);
    this.addBytes(sizes.reduce((sum, size) => sum + (size > MAX_BYTES ? 0 : size), 0));
  }

  addBytes(bytes: number): void {
    this.#size += bytes;
    if (this.#size <= MAX_SOURCE_BYTES) return;
    const measure = `with ${(Math.ceil((10 * this.#size) / MIB) / 10).toFixed(1)} MiB of pages counted`;
    throw tooLarge(`SOURCE, ${measure},`, `${MAX_SOURCE_BYTES / MIB} MiB`);
  }

  /** Reads one page, and masks its secrets. If that fails the page is skipped, but a source past the limits stops the bake. */
  take<Page extends Story>(file: string, read: () => Page): Page | undefined {
    let page: Page;
    try {
      page = read();
    } catch (error) {
      this.skip(file, reasonOf(error));
      return undefined;
    }
    if (++this.#pages > MAX_PAGES) throw tooLarge('SOURCE', `${MAX_PAGES} pages`);
    this.#progress(`Reading page ${this.#pages}`);
    const masked = withSecretsMasked(page);
    if (masked) this.omitted.push({ file, reason: 'A token, private key or password is baked as [secret].' });
    return masked ?? page;
  }
}
