// A citation's part in `mage verify`: its quotes for people, and what has become of them.
import type { Today } from '../../bake/today.ts';
import { CodedError } from '../../shared/errors.ts';
import { type CitationContent, placeOf, type Quote } from '../../shared/formats/citation.ts';
import type { DocumentVerdict } from '../../shared/formats/verify.ts';
import { absolutePath } from '../../shared/host/settings.ts';
import { say, sayCaution, styled } from '../../shared/host/terminal.ts';

type Checked = Quote & Partial<Today>;
export type CitationVerdict = DocumentVerdict & Omit<CitationContent, 'quotes'> & { quotes: Checked[] };

export const isCitation = (verdict: DocumentVerdict): verdict is CitationVerdict =>
  verdict.ok && verdict.kind === 'citation';

export async function withToday(verdict: DocumentVerdict, folder: string): Promise<DocumentVerdict | CitationVerdict> {
  if (!verdict.ok) return verdict;
  if (!folder || !isCitation(verdict))
    throw new CodedError('bad_usage', "--bake takes a bake's folder, and goes only with a citation.");
  const [{ guideAt }, { quoteToday }] = await Promise.all([
    import('../../bake/guide.ts'),
    import('../../bake/today.ts'),
  ]);
  const guide = guideAt(absolutePath(folder))();
  return { ...verdict, quotes: verdict.quotes.map((quote) => ({ ...quote, ...quoteToday(guide, quote) })) };
}

/** Only the quote's own lines get the arrow, so that no page's text can pass for part of it. */
function sayInContext({ before = '', quote = '', after = '' }: Partial<Quote>): void {
  const flat = (text: string): string => text.trim().replaceAll('\n', ' ¶ ');
  if (before.trim()) console.log(`      ${styled('dim', flat(before))}`);
  console.log(`    > ${styled('bold', flat(quote))}`);
  if (after.trim()) console.log(`      ${styled('dim', flat(after))}`);
}

function sayToday({ today, now, site, slug }: Checked): void {
  const moved = now && (now.site !== site || now.slug !== slug) ? ` The page is now ${now.site}/${now.slug}.` : '';
  if (today === 'unchanged') say(`    Today: unchanged.${moved}`);
  if (today === 'gone')
    sayCaution(`  Today: gone. ${now ? 'The page no longer has these words.' : 'The page was not found.'}${moved}`);
  if (today === 'changed' && now) {
    sayCaution(`  Today: changed. The page was edited, and still has these words.${moved}`);
    sayInContext(now);
  }
}

export function sayCitation({ question, answer, quotes }: CitationVerdict): void {
  for (const [label, text] of [
    ['Question', question],
    ["Answer, in the agent's own words", answer],
  ]) {
    if (!text) continue;
    say(`  ${label}:`);
    for (const line of text.split(/\r?\n/)) say(`    │ ${line}`);
  }
  for (const [i, quote] of quotes.entries()) {
    say(`  Quote ${i + 1}, from ${placeOf(quote)}:`);
    sayInContext(quote);
    sayToday(quote);
  }
}
