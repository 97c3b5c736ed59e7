// Extracts a PDF's text with PDF.js, which does not run the file's scripts. Only the PDF reader's process loads this.
// PDF.js needs the newest JavaScript, so core-js supplies what is missing, as in PDF.js's own build for older engines.
import 'core-js/stable/index.js';
import { getDocumentProxy } from 'unpdf';
import { MAX_PDF_PAGES, MAX_PDF_TEXT_BYTES, type PdfPage, type PdfReply } from './protocol.ts';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

/** Lines further apart than this many times their letters' height are in different paragraphs. */
const PARAGRAPH_GAP = 1.7;
/** PDF.js goes on when it cannot decode a font or a stream, and says so only in a warning. */
const LOST_TEXT = /loadFont|getTextContent|cmap|invalid stream|is not available/i;
/** Control characters, which a font returns for a glyph that it does not map to a letter. */
const NO_LETTER = /[^\P{Cc}\s]/gu;

async function printedText(page: Page): Promise<string> {
  let text = '';
  let last: { y: number; height: number } | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    if (item.str.trim()) {
      const y: number = item.transform[5];
      if (last && Math.abs(last.y - y) > PARAGRAPH_GAP * Math.max(last.height, item.height)) text += '\n\n';
      last = { y, height: item.height };
    }
    text += item.hasEOL ? `${item.str}\n` : item.str;
  }
  return text.replace(/\n{3,}/g, '\n\n');
}

/** Reads a page with its form fields and typed annotations, which a PDF stores separately from the printed text. */
async function readPage(page: Page): Promise<Omit<PdfPage, 'isPartial'>> {
  const texts = [await printedText(page)];
  let hasComments = false;
  for (const { subtype, fieldType, fieldName, fieldValue, contentsObj, ...flags } of await page.getAnnotations()) {
    if (flags.hidden || flags.password) continue;
    const value = fieldType === 'Tx' || fieldType === 'Ch' ? [fieldValue].flat().join(', ') : '';
    if (value) texts.push(`${fieldName}: ${value}`);
    else if (subtype === 'FreeText') texts.push(contentsObj?.str ?? '');
    else if (subtype !== 'Link' && contentsObj?.str) hasComments = true;
  }
  page.cleanup();
  return { text: texts.join('\n\n').replace(/\r\n?/g, '\n').trim(), hasComments };
}

export async function extractPages(bytes: Uint8Array): Promise<PdfReply> {
  let isPartial = false;
  console.warn = (message: unknown): void => {
    isPartial ||= LOST_TEXT.test(String(message));
  };
  let pdf: Awaited<ReturnType<typeof getDocumentProxy>>;
  try {
    pdf = await getDocumentProxy(bytes, { useWasm: false });
  } catch (error) {
    if (error instanceof Error && error.message.startsWith('PDF.js could not be resolved')) throw error;
    return { fault: (error as Error).name === 'PasswordException' ? 'password' : 'damaged' };
  }
  if (pdf.numPages > MAX_PDF_PAGES) return { fault: 'pages' };
  const pages: PdfPage[] = [];
  let size = 0;
  for (let number = 1; number <= pdf.numPages; number++) {
    isPartial = false;
    const page = await pdf
      .getPage(number)
      .then(readPage)
      .catch(() => undefined);
    const text = page?.text.replace(NO_LETTER, '\ufffd') ?? '';
    pages.push({ text, isPartial: isPartial || text !== page?.text, hasComments: page?.hasComments ?? false });
    size += Buffer.byteLength(JSON.stringify(text));
    if (size > MAX_PDF_TEXT_BYTES) return { fault: 'text' };
  }
  return { pages };
}
