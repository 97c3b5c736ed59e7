// Reads one PDF as a note, with an item for each page. A PDF is untrusted input, so a separate process parses it.
import { spawnSync } from 'node:child_process';
import { digest } from '../../shared/crypto.ts';
import { CodedError, errnoOf } from '../../shared/errors.ts';
import { packagePath } from '../../shared/host/settings.ts';
import { isObject, tryJson } from '../../shared/json.ts';
import { MIB } from '../../shared/limits.ts';
import { readRegular } from '../layout.ts';
import {
  MAX_PDF_BYTES,
  MAX_PDF_PAGES,
  MAX_PDF_TEXT_BYTES,
  PDF_LIMITS,
  type PdfFault,
  type PdfLimits,
  type PdfMemory,
  type PdfPage,
  type PdfReply,
} from '../pdf/protocol.ts';
import { PLAIN_TEXT, type Story } from '../story.ts';
import type { Remarks } from './draft.ts';

/** The reader enforces its own time limit. If it has not exited this many seconds after that, it is killed. */
const GRACE_SECONDS = 10;
const BROKEN_WORD = /(?<!\p{L})(\p{L}+)[-‐]\n(\p{Ll}+)/gu;

const FAULTS: Record<PdfFault, string> = {
  password: 'It is a PDF that needs a password. Save a copy without one.',
  damaged: 'It is damaged, or is not a PDF.',
  pages: `It is a PDF of over ${MAX_PDF_PAGES} pages. Split it.`,
  text: `It is a PDF with over ${MAX_PDF_TEXT_BYTES / MIB} MiB of text. Split it.`,
  time: `It is a PDF that takes over ${PDF_LIMITS.seconds} seconds to read. Split it, or save its text.`,
  memory: `It is a PDF that takes over ${PDF_LIMITS.memory / MIB} MiB of memory to read. Split it, or save its text.`,
};

export function extractApart(pdf: Buffer, limits: PdfLimits = PDF_LIMITS): PdfReply {
  const script = packagePath('dist', 'sovereign', 'pdf-reader.js');
  const { stdout, error, signal } = spawnSync(process.execPath, [script, JSON.stringify(limits)], {
    input: pdf,
    env: {},
    timeout: (limits.seconds + GRACE_SECONDS) * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: 2 * MAX_PDF_TEXT_BYTES,
    windowsHide: true,
  });
  const reply = tryJson(String(stdout));
  if (isObject(reply)) return reply as PdfReply;
  if (errnoOf(error) === 'ETIMEDOUT') return { fault: 'time' };
  throw new CodedError('bad_pdf', `The PDF reader failed on it (${errnoOf(error) ?? signal ?? 'it gave no reply'}).`);
}

/** Rejoins words that were hyphenated at a line break. The rest of the document shows whether to keep the hyphen. */
function joinBrokenWords(pages: PdfPage[]): string[] {
  const whole = pages.map(({ text }) => text.replace(BROKEN_WORD, ' ')).join('\n');
  const words = new Set(whole.toLowerCase().match(/\p{L}+(?:-\p{L}+)?/gu));
  const has = (word: string): boolean => words.has(word.toLowerCase());
  return pages.map(({ text }) =>
    text.replace(BROKEN_WORD, (_, head: string, tail: string) => {
      const isOwn = has(`${head}-${tail}`) || (!has(head + tail) && has(head) && has(tail));
      return isOwn ? `${head}-${tail}` : head + tail;
    }),
  );
}

export function readPdf(file: string, { warn, omit }: Remarks, memory: PdfMemory): Story {
  const bytes = readRegular(file, MAX_PDF_BYTES);
  const sourceHash = digest(bytes);
  const reply = memory.get(sourceHash) ?? extractApart(bytes);
  memory.set(sourceHash, reply);
  if ('fault' in reply) throw new CodedError('bad_pdf', FAULTS[reply.fault]);
  const { pages } = reply;
  const numbersOf = (test: (page: PdfPage) => boolean): number[] =>
    pages.flatMap((page, i) => (test(page) ? i + 1 : []));
  const [empty, partial] = [numbersOf(({ text }) => !text), numbersOf(({ isPartial }) => isPartial)];
  if (empty.length === pages.length) {
    const scan = 'It is a PDF with no text, such as a scan. Run text recognition (OCR) on it.';
    throw new CodedError(
      'bad_pdf',
      partial.length > 0 ? 'It is a PDF whose text cannot be decoded. Save its text.' : scan,
    );
  }
  omit('These pages have no text. They are blank, or are pictures.', 'page', empty);
  omit(
    'Comments on a PDF are not baked.',
    'page',
    numbersOf(({ hasComments }) => hasComments),
  );
  if (partial.length > 0) warn(`Some of its text could not be decoded, first on page ${partial[0]}.`);
  const story = joinBrokenWords(pages).flatMap((text, i) => (text ? { type: PLAIN_TEXT, page: i + 1, text } : []));
  return { story, sourceHash };
}

/**
 * Rebuilds the PDF cache from an earlier bake. It lacks the warnings, so use it only for comparing, and not for baking.
 */
export function pdfsIn(stories: Story[]): PdfMemory {
  const memory: PdfMemory = new Map();
  for (const { sourceHash, story } of stories) {
    if (!sourceHash) continue;
    const texts = new Map(story.filter(isObject).map(({ page, text }) => [Number(page), String(text)]));
    const length = Math.min(Math.max(0, ...texts.keys()) || 0, MAX_PDF_PAGES);
    const pageAt = (_: unknown, i: number): PdfPage => ({
      text: texts.get(i + 1) ?? '',
      isPartial: false,
      hasComments: false,
    });
    memory.set(sourceHash, { pages: Array.from({ length }, pageAt) });
  }
  return memory;
}
