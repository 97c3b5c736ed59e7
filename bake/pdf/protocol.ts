// What the baker and the PDF reader's process agree on. The PDF goes to its standard input, and JSON comes back.
import { MIB } from '../../shared/limits.ts';

export interface PdfLimits {
  seconds: number;
  /** Of the whole process, in bytes. */
  memory: number;
}

export const PDF_LIMITS: PdfLimits = { seconds: 60, memory: 1024 * MIB };
export const MAX_PDF_BYTES = 64 * MIB;
export const MAX_PDF_PAGES = 5000;
/** The most text in one PDF, measured as JSON. It keeps a PDF within the size of the largest note. */
export const MAX_PDF_TEXT_BYTES = 8 * MIB;

export interface PdfPage {
  text: string;
  /** A font or a part of the page could not be decoded. */
  isPartial: boolean;
  hasComments: boolean;
}

export type PdfFault = 'password' | 'damaged' | 'pages' | 'text' | 'time' | 'memory';

export type PdfReply = { pages: PdfPage[] } | { fault: PdfFault };

/** A cache of PDF results, keyed by each file's hash. Reading a PDF takes far longer than hashing it. */
export type PdfMemory = Map<string, PdfReply>;
