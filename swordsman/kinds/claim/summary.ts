import { isObject, type JsonObject } from '../../../shared/json.ts';
import { quoted } from '../../../shared/text.ts';

/** One line about a network or canon receipt, for a log that has checked nothing about it. */
export function receiptSummary({ claim, tags, receiptHash, canon_id, claim_id }: JsonObject): string {
  if (!isObject(claim)) return `${canon_id}, ${quoted(String(claim_id))}`;
  const score = Array.isArray(tags) ? tags.map(String).find((tag) => /^vscore:[\d.]{1,5}$/.test(tag)) : undefined;
  return `${String(receiptHash).slice(0, 23)}…, ${score ?? 'no score'}, ${quoted(String(claim.text))}`;
}
