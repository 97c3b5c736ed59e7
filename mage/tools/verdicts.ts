// A verdict as a tool returns it. A model must never be made to carry a whole ledger, or a stranger's endless names.
import type { Verdict } from '../../shared/formats/verdict.ts';
import { REPLY_BYTES } from '../../shared/limits.ts';
import { shortened, someLines } from '../../shared/text.ts';

const MAX_LINE = 500;

const fits = (value: unknown): boolean => Buffer.byteLength(JSON.stringify(value)) <= REPLY_BYTES;
const brief = (lines: string[] | undefined): string[] | undefined =>
  lines && someLines(lines).map((line) => shortened(line, MAX_LINE));

export function verdictReply<Given extends Verdict>(verdict: Given): Given {
  if (!verdict.ok || fits(verdict)) return verdict;
  const notice =
    'The payload is too long for a reply, and lists are cut short. "mage verify FILE --json" prints it all.';
  return {
    ...verdict,
    summary: verdict.summary && shortened(verdict.summary, MAX_LINE),
    says: brief(verdict.says),
    notices: [...(verdict.notices ?? []), notice],
    unsigned: brief(verdict.unsigned),
    payload: undefined,
  };
}
