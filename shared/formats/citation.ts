// A citation is an agent's answer, with quotes that the signer found in its own pages. The signature covers a salted
// hash of it, and only that hash enters the ledger. So the ledger reveals nothing about the answer, but can still prove
// it was signed.
import * as z from 'zod';
import { digest } from '../crypto.ts';
import { canonical, type JsonObject, listIn, objectIn, textIn, without } from '../json.ts';
import { counted, quoted } from '../text.ts';
import { type Format, fault, hasKind } from './format.ts';
import { digestField, hexField, objectField, shapeFault, shapeOf } from './shape.ts';
import { statementFormat } from './statement.ts';

export const CITATION = 'sovereign-suite.citation/1';

/** `quotes` limits the number of quotes. The others are lengths in UTF-16 units. */
export const CITATION_LIMITS = {
  question: 1000,
  answer: 4000,
  quotes: 12,
  quote: 1500,
  context: 200,
  name: 200,
  place: 2000,
};

const upTo = (limit: keyof typeof CITATION_LIMITS): z.ZodString => z.string().max(CITATION_LIMITS[limit]);

const quoteShape = z.strictObject({
  site: upTo('name'),
  slug: upTo('name'),
  title: upTo('name'),
  /** Where the page is published, or else a note's path within its vault. */
  url: upTo('place').optional(),
  source: upTo('place').optional(),
  heading: upTo('name').optional(),
  /** The hash of the page's whole text, as guide_page gives it. */
  contentHash: digestField,
  before: upTo('context'),
  quote: upTo('quote').min(1),
  after: upTo('context'),
});

export type Quote = z.output<typeof quoteShape>;

const CONTENT = {
  question: upTo('question').optional(),
  answer: upTo('answer').min(1),
  quotes: z.array(quoteShape).min(1).max(CITATION_LIMITS.quotes),
};
const SHAPE = shapeOf({
  kind: z.string(),
  ...CONTENT,
  salt: hexField(32),
  commitment: objectField,
  keys: z.unknown().optional(),
});

export type CitationContent = z.output<z.ZodObject<typeof CONTENT>>;

/** `salt` is random, so that nobody can test a guess at the answer against the ledger. */
export const hashOfCitation = (content: CitationContent, salt: string): string =>
  digest(`${CITATION}\n${canonical({ ...content, salt })}`);

export const commitmentFormat = statementFormat({
  kind: 'citation-commitment',
  id: 'sovereign-suite.citation-commitment/1',
  members: { hash: digestField },
  shows: 'The signer signed a citation with this salted hash.',
  doesNotShow: 'It shows nothing of what the citation says.',
  discloses: 'only that an answer was signed, and when',
  summary: ({ hash }) => `${String(hash).slice(0, 23)}…`,
});

const OWN_WORDS = "The answer is the agent's own words, which nobody checked. Only the quotes were checked.";

/** Where a quote is from, in one line. */
export function placeOf({ title, heading, url, source, site, slug }: JsonObject): string {
  const names = new Set([title, heading].map(textIn).filter(Boolean));
  return `${[...names].join(' › ')} (${textIn(url ?? source) || `${textIn(site)}/${textIn(slug)}`})`;
}

export const citationFormat: Format<Partial<CitationContent>, object, 'citation'> = {
  kind: 'citation',
  fits: ({ value }) => hasKind(value, CITATION),
  carriedKeys: ({ value }) => objectIn(value).keys,
  check({ value }, context) {
    if (!hasKind(value, CITATION)) return { fault: fault('wrong_kind', 'It is not a citation.'), facts: {} };
    const malformed = shapeFault(value, SHAPE);
    if (malformed) return { fault: malformed, facts: {} };
    const signed = { ...commitmentFormat.check({ value: value.commitment }, context), facts: {} };
    if (signed.fault) return signed;
    const content = without(value, 'kind', 'salt', 'commitment', 'keys') as CitationContent;
    const { hash, signer, at } = objectIn(value.commitment);
    if (hashOfCitation(content, value.salt as string) !== hash) {
      return { ...signed, fault: fault('changed', 'Its answer or quotes are not the ones that were signed.') };
    }
    return { ...signed, goodFacts: content, payload: { ...content, signer, at }, notices: [OWN_WORDS] };
  },
  shows: 'The signer found each quote, with this text on either side, in its own copy of that page at that time.',
  doesNotShow:
    "The question and answer are the agent's own words. It does not show that the quotes bear them out, that the pages " +
    'are true, or that no other passage says otherwise.',
  discloses: 'the question, the answer, and each quote with its page and the text on either side',
  summary: ({ question, answer, quotes }) =>
    `${quoted(textIn(question ?? answer))}, with ${counted(listIn(quotes).length, 'quote')}`,
};
