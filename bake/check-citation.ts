// `verify --bake`: adds to a citation's verdict what has become of its quotes.
import { CodedError } from '../shared/errors.ts';
import type { CitationContent, Quote } from '../shared/formats/citation.ts';
import type { DocumentVerdict } from '../shared/formats/verify.ts';
import { absolutePath } from '../shared/host/settings.ts';
import { guideAt } from './guide.ts';
import { quoteToday, type Today } from './today.ts';

export type CheckedQuote = Quote & Partial<Today>;
export type CitationVerdict = DocumentVerdict & Omit<CitationContent, 'quotes'> & { quotes: CheckedQuote[] };

export const isCitation = (verdict: DocumentVerdict): verdict is CitationVerdict =>
  verdict.ok && verdict.kind === 'citation';

/** Adds to each quote whether the bake in `folder` still has it. */
export function withToday(verdict: DocumentVerdict, folder: string): DocumentVerdict | CitationVerdict {
  if (!verdict.ok) return verdict;
  if (!folder || !isCitation(verdict))
    throw new CodedError('bad_usage', "--bake takes a bake's folder, and goes only with a citation.");
  const guide = guideAt(absolutePath(folder))();
  return { ...verdict, quotes: verdict.quotes.map((quote) => ({ ...quote, ...quoteToday(guide, quote) })) };
}
