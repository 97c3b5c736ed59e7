// What the Swordsman asks of a scored claim before it signs. docs/reference/claims.md lists each refusal.
import { Refusal } from '../../../shared/errors.ts';
import { streakAfter } from '../../../shared/formats/delta/canon.ts';
import type { ClaimArguments, ClaimRequest, ScoredClaim } from '../../../shared/formats/delta/claim.ts';
import { MOCK_SCHEME } from '../../../shared/formats/delta/evidence.ts';
import { MAX_RECORD_BYTES, type RunEntry, type RunNotes } from '../../../shared/formats/delta/layout.ts';
import { invalid } from '../../../shared/formats/delta/primitives.ts';
import type { Source } from '../../../shared/formats/delta/sources.ts';
import { MIB, tooLarge } from '../../../shared/limits.ts';
import { counted, countedEntries } from '../../../shared/text.ts';
import { msToIso } from '../../../shared/time.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { PUBLIC, receiptKind } from './kind.ts';

const FRESH_MS = 5 * 60_000;

const MAX_SOURCES = 1000;
const MAX_LENGTHS = { claim: 4000, claimId: 500, topic: 500, title: 1000, url: 4000 };

function checkLength(text: string | undefined, kind: keyof typeof MAX_LENGTHS, field: string = kind): void {
  if (text && text.length > MAX_LENGTHS[kind]) throw tooLarge(field, counted(MAX_LENGTHS[kind], 'character'));
}

/**
 * Checks the length of each text that will be signed, and returns the sources. Snippets are only hashed, so they have
 * no limit.
 */
export function checkSignable(given: ClaimArguments, { sources = [] }: ClaimRequest): Source[] {
  for (const field of ['claim', 'claimId', 'topic'] as const) checkLength(given[field], field);
  if (sources.length > MAX_SOURCES) throw tooLarge('sources', countedEntries(MAX_SOURCES));
  for (const [i, source] of sources.entries()) {
    for (const field of ['title', 'url'] as const) checkLength(source[field], field, `sources[${i}].${field}`);
  }
  if (sources.length === 0 || sources.some(({ url }) => url.toLowerCase().startsWith(MOCK_SCHEME))) {
    throw invalid('Mock evidence is never signed. Give 2 or more real sources.');
  }
  return sources;
}

export function checkRecordSize(value: unknown, what: string): void {
  if (Buffer.byteLength(JSON.stringify(value)) > MAX_RECORD_BYTES)
    throw tooLarge(what, `${MAX_RECORD_BYTES / MIB} MiB`);
}

export const latestRun = (view: View, claimId: string): RunEntry | undefined =>
  view.history.newest(receiptKind.tags.claim(claimId));

const isFresh = (time: string, now: number): boolean => Math.abs(Date.parse(time) - now) <= FRESH_MS;

/**
 * Signs the receipt, or returns the earlier entry if this request repeats one. A request without `asOf` means "now", so
 * it counts as a repeat only within five minutes of the earlier one.
 */
export function signReceipt(tx: Transaction, scored: ScoredClaim, sources: Source[], hasAsOf: boolean): RunEntry {
  const { receipt, bundle, components, vScore, finding } = scored;
  const { claim, occurredAt } = receipt;
  const anyTime = receiptKind.tags.request(scored);
  const thisTime = receiptKind.tags.datedRequest(scored);
  const recent = hasAsOf ? undefined : tx.history.newest(anyTime);
  const stored = recent && isFresh(recent.record.occurredAt, tx.now) ? recent : tx.history.newest(thisTime);
  if (stored) return stored;

  const signedAt = msToIso(tx.now);
  if (!isFresh(occurredAt, tx.now)) {
    const message = `asOf is more than five minutes from the Swordsman's clock, which reads ${signedAt}. Leave asOf out.`;
    throw new Refusal('stale_request', message);
  }
  const last = latestRun(tx, claim.id);
  const streak = streakAfter(last?.record.claim.text === claim.text ? last.notes.streak : [], vScore, finding, sources);
  return tx.sign(receiptKind, {
    body: { ...receipt, signature: { alg: 'ed25519', publicKeyRef: tx.identity.did, signedAt } },
    subject: { ...scored, sources },
    tags: [PUBLIC, receiptKind.tags.claim(claim.id), anyTime, thisTime],
    notes: { bundle, components, streak } satisfies RunNotes,
  }) as RunEntry;
}
