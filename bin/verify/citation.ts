// A citation's part in `sovereign verify`: its quotes for people, and what has become of them.
import type { CheckedQuote, CitationVerdict } from '../../bake/check-citation.ts';
import { placeOf, type Quote } from '../../shared/formats/citation.ts';
import { say, sayCaution, styled } from '../../shared/host/terminal.ts';

/** Only the quote's own lines get the arrow, so that no page's text can pass for part of it. */
function sayInContext({ before = '', quote = '', after = '' }: Partial<Quote>): void {
  const flat = (text: string): string => text.trim().replaceAll('\n', ' ¶ ');
  if (before.trim()) console.log(`      ${styled('dim', flat(before))}`);
  console.log(`    > ${styled('bold', flat(quote))}`);
  if (after.trim()) console.log(`      ${styled('dim', flat(after))}`);
}

function sayToday({ today, now, site, slug }: CheckedQuote): void {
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
