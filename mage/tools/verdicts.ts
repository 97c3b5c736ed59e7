// Shortens a verdict to fit a tool's reply, so that a whole ledger or a very long name never fills a model's context.
import type { Verdict } from '../../shared/formats/verdict.ts';
import { REPLY_BYTES } from '../../shared/limits.ts';
import { shortened, someLines } from '../../shared/text.ts';

const MAX_LINE = 500;

const fits = (value: unknown): boolean => Buffer.byteLength(JSON.stringify(value)) <= REPLY_BYTES;
const brief = (lines: string[] | undefined): string[] | undefined =>
  lines && someLines(lines).map((line) => shortened(line, MAX_LINE));

/** Shortens long facts. A stranger can make one, such as a card's name, any length, even when verification fails. */
function withShortFacts<Given extends Verdict>(verdict: Given): Given {
  const endless = Object.entries(verdict).filter(([, fact]) => typeof fact === 'string' && !fits(fact));
  return { ...verdict, ...Object.fromEntries(endless.map(([name, fact]) => [name, shortened(fact, MAX_LINE)])) };
}

export function verdictReply<Given extends Verdict>(verdict: Given): Given {
  if (fits(verdict)) return verdict;
  if (!verdict.ok) return withShortFacts(verdict);
  const notice =
    'The payload is too long for a reply, and lists are cut short. "sovereign verify FILE --json" prints it all.';
  return {
    ...withShortFacts(verdict),
    summary: verdict.summary && shortened(verdict.summary, MAX_LINE),
    says: brief(verdict.says),
    notices: [...(verdict.notices ?? []), notice],
    unsigned: brief(verdict.unsigned),
    payload: undefined,
  };
}
