// Signed answers. The file goes to whoever asked, and the ledger gets only its commitment.

import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import {
  CITATION,
  CITATION_LIMITS,
  type CitationContent,
  commitmentFormat,
  hashOfCitation,
  placeOf,
  type Quote,
} from '../../../shared/formats/citation.ts';
import { canonical } from '../../../shared/json.ts';
import { tooLarge } from '../../../shared/limits.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { counted, shortened } from '../../../shared/text.ts';
import { msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportJson } from '../../exports.ts';
import { someOf } from '../../gate/consent.ts';
import { carriedKeys } from '../../gate/key-changes.ts';
import { kind, type View } from '../../gate/kind.ts';
import { perMinute, policySection } from '../../keystore/policy.ts';
import { maskTexts } from '../../secrets/sharing.ts';

const citationPolicy = policySection({ maxCitationsPerMinute: perMinute(30) });

export const citationKind = kind({
  name: 'citation',
  format: commitmentFormat,
  lane: 'citation',
  policy: citationPolicy,
  perMinute: (policy) => citationPolicy.of(policy).maxCitationsPerMinute,
  consent: {
    wording: (content: CitationContent, { dataKey }: View) => ({
      action: 'Sign an answer, with quotes from your pages',
      facts: {
        question: content.question,
        answer: content.answer,
        pages: someOf(content.quotes.map(placeOf)),
        quotes: someOf(content.quotes.map(({ quote }) => quote)),
        // The hash of an approval goes into the ledger, so this is keyed to stop anyone from testing guesses at the
        // content.
        content: dataKey().hash(`${CITATION}\n${canonical(content)}`),
      },
    }),
  },
});

const input = z.object({
  question: z.string().optional(),
  answer: z.string().trim().min(1).describe('In your own words. It is marked as unchecked'),
  quotes: z.array(z.object({ slug: z.string(), site: z.string().optional(), quote: z.string().trim().min(1) })).min(1),
});

function checkBounds({ question = '', answer, quotes }: z.output<typeof input>): void {
  function check(text: string, limit: keyof typeof CITATION_LIMITS, field: string = limit): void {
    if (text.length > CITATION_LIMITS[limit]) throw tooLarge(field, counted(CITATION_LIMITS[limit], 'character'));
  }
  check(question, 'question');
  check(answer, 'answer');
  if (quotes.length > CITATION_LIMITS.quotes) throw tooLarge('quotes', counted(CITATION_LIMITS.quotes, 'quote'));
  for (const [i, { quote }] of quotes.entries()) check(quote, 'quote', `quotes[${i}].quote`);
}

/**
 * Masks secrets in the text around each quote. Nobody chose to share that text, and a note may have a password there.
 */
async function withMaskedContext(quotes: Quote[]): Promise<Quote[]> {
  const masked = await maskTexts(
    quotes.flatMap(({ before, after }) => [before, after]),
    [],
  );
  const most = CITATION_LIMITS.context;
  return quotes.map((quote, i) => ({
    ...quote,
    before: (masked[2 * i] ?? '').slice(-most),
    after: (masked[2 * i + 1] ?? '').slice(0, most),
  }));
}

export const citationSign = tool({
  name: 'citation_sign',
  description:
    'Sign an answer with the quotes that it rests on, as one file to hand on. Each quote must be in its page word for ' +
    'word, such as a guide_search snippet. Otherwise it is refused, with the nearest passage.',
  input,
  annotations: APPENDS,
  signs: true,
  async run(request, { gate, settings, bake }: SwordsmanContext) {
    gate.checkReady();
    checkBounds(request);
    const { checkQuotes } = await import('./rules.ts');
    const quotes = await withMaskedContext(checkQuotes(bake(), request.quotes));
    const content = { question: request.question || undefined, answer: request.answer, quotes };
    const salt = randomBytes(32).toString('hex');
    const hash = hashOfCitation(content, salt);
    const {
      record: commitment,
      seq,
      keys,
    } = await gate.transact((tx) => {
      const body = { kind: commitmentFormat.id, signer: tx.identity.did, at: msToIso(tx.now), hash };
      return { ...tx.sign(citationKind, { body, subject: content }), ...carriedKeys(tx) };
    });
    return {
      path: exportJson(settings, 'citation', { kind: CITATION, ...content, salt, commitment, keys }),
      signer: commitment.signer,
      ledgerLength: seq,
      quotes: quotes.map(({ site, slug, heading, quote }) => ({ site, slug, heading, quote: shortened(quote, 200) })),
      next: 'Hand on the file. Anyone can check it with "sovereign verify FILE --signer DID", or in the verifier page.',
    };
  },
});
