// `sovereign verify`: reads a document and the files that say whom to trust, and gives the verdict.

import { guideAt } from '../../bake/guide.ts';
import { quoteToday, type Today } from '../../bake/today.ts';
import { CodedError } from '../../shared/errors.ts';
import type { CitationContent, Quote } from '../../shared/formats/citation.ts';
import { soleValue } from '../../shared/formats/document.ts';
import { trustFrom } from '../../shared/formats/trust-file.ts';
import { type DocumentVerdict, verifyDocument } from '../../shared/formats/verify.ts';
import { readInputDocument } from '../../shared/host/input.ts';
import { absolutePath, readSettings } from '../../shared/host/settings.ts';
import { localKeys } from '../../shared/host/store-history.ts';

/** `keys`, `proof`, `trust` and `witnesses` name files, and `bake` names a folder. */
export type VerifyOptions = Partial<
  Record<'signer' | 'keys' | 'kind' | 'audience' | 'nonce' | 'proof' | 'bake' | 'trust' | 'witnesses', string>
>;

export type CheckedQuote = Quote & Partial<Today>;
export type CitationVerdict = DocumentVerdict & Omit<CitationContent, 'quotes'> & { quotes: CheckedQuote[] };

export const isCitation = (verdict: DocumentVerdict): verdict is CitationVerdict =>
  verdict.ok && verdict.kind === 'citation';

/** Adds to each quote whether the bake in `folder` still has it. */
function withToday(verdict: DocumentVerdict, folder: string): DocumentVerdict | CitationVerdict {
  if (!verdict.ok) return verdict;
  if (!folder || !isCitation(verdict))
    throw new CodedError('bad_usage', "--bake takes a bake's folder, and goes only with a citation.");
  const guide = guideAt(absolutePath(folder))();
  return { ...verdict, quotes: verdict.quotes.map((quote) => ({ ...quote, ...quoteToday(guide, quote) })) };
}

const ONLY_THE_DATA =
  "This checks the signed data in the page, and cannot vouch for what its sender's page draws. " +
  '"sovereign report --from FILE" draws the same data with your own verifier.';

/** Whether it is a session's report from which something may be missing. */
export const isPartialSession = (verdict: DocumentVerdict): boolean =>
  verdict.kind === 'session-report' && (verdict.standing === 'partial' || ('whole' in verdict && !verdict.whole));

export async function verifyFile(file: string, options: VerifyOptions): Promise<DocumentVerdict> {
  const { privateFolders } = readSettings();
  const document = await readInputDocument(file, privateFolders);
  const read = async (named: string | undefined): Promise<unknown> =>
    named === undefined ? undefined : soleValue(await readInputDocument(named, privateFolders), named);
  const trust = trustFrom({ team: await read(options.trust), witnesses: await read(options.witnesses) });
  const { keys, ...demands } = options;
  const verdict = verifyDocument(document, {
    ...demands,
    trust,
    ...localKeys(readSettings()),
    keyHistory: await read(keys),
    proof: await read(options.proof),
  });
  if (verdict.ok && document.page) verdict.notices = [...(verdict.notices ?? []), ONLY_THE_DATA];
  return options.bake === undefined ? verdict : withToday(verdict, options.bake);
}
