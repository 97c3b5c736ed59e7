// What every kind of source is turned into.
import fs from 'node:fs';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { MAX_BYTES, MIB, tooLarge } from '../../shared/limits.ts';
import { clipped, MAX_PAGES, MAX_TITLE, readRegular } from '../layout.ts';
import { composed } from '../spelling.ts';
import type { Story } from '../story.ts';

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

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function readText(file: string, limit = MAX_BYTES): string {
  const bytes = readRegular(file, limit);
  try {
    return utf8.decode(bytes);
  } catch {
    throw new CodedError('bad_text', 'It is not UTF-8 text. Save it as UTF-8.');
  }
}

/** Why a file or folder could not be used. Any other fault is ours, and is thrown on. */
export function reasonOf(error: unknown): string {
  if (error instanceof CodedError) return error.message;
  if (errnoOf(error)) return `It cannot be read (${errnoOf(error)}).`;
  throw error;
}

/** The account of one bake's reading: what was left out, what was doubtful, and how much was taken. */
export class ReadLog {
  readonly skipped: FileNotice[] = [];
  readonly warnings: FileNotice[] = [];
  readonly #progress: (line: string) => void;
  #pages = 0;
  #size = 0;

  constructor(progress: (line: string) => void = () => {}) {
    this.#progress = progress;
  }

  skip(file: string, reason: string): void {
    this.skipped.push({ file, reason });
  }

  warn(file: string, reason: string): void {
    this.warnings.push({ file, reason });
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

  /** Reads one page. If that fails the page is skipped, but a source past the limits stops the bake. */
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
    return page;
  }
}
