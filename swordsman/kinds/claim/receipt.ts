// What the Swordsman asks of a scored claim before it signs. docs/claims.md lists each refusal.
import { digestOf } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { streakAfter } from '../../../shared/formats/delta/canon.ts';
import {
  type ClaimArguments,
  type ClaimRequest,
  type ScoredClaim,
  verdictOf,
} from '../../../shared/formats/delta/claim.ts';
import { MOCK_SCHEME } from '../../../shared/formats/delta/evidence.ts';
import { MAX_RECORD_BYTES, RECEIPT, type RunEntry, type RunNotes } from '../../../shared/formats/delta/layout.ts';
import { signedText } from '../../../shared/formats/delta/network.ts';
import { invalid } from '../../../shared/formats/delta/primitives.ts';
import type { Source } from '../../../shared/formats/delta/sources.ts';
import { MIB, tooLarge } from '../../../shared/limits.ts';
import { counted } from '../../../shared/text.ts';
import { msToIso } from '../../../shared/time.ts';
import { someOf } from '../../gate/consent.ts';
import type { Desk, View } from '../../gate/gate.ts';
import { PUBLIC } from './publish.ts';

const FRESH_MS = 5 * 60_000;

const MAX_SOURCES = 1000;
const MAX_LENGTHS = { claim: 4000, claimId: 500, topic: 500, title: 1000, url: 4000 };

function checkLength(text: string | undefined, kind: keyof typeof MAX_LENGTHS, field: string = kind): void {
  if (text && text.length > MAX_LENGTHS[kind]) throw tooLarge(field, counted(MAX_LENGTHS[kind], 'character'));
}

/** Bounds all of a caller's text that is signed, and returns the sources. Snippets are only hashed. */
export function checkSignable(given: ClaimArguments, { sources = [] }: ClaimRequest): Source[] {
  for (const field of ['claim', 'claimId', 'topic'] as const) checkLength(given[field], field);
  if (sources.length > MAX_SOURCES) throw tooLarge('sources', counted(MAX_SOURCES, 'entry', 'entries'));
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

/** A tag holds a hash, and never a caller's text. */
export const tagOf = (name: string, ...parts: unknown[]): string => `${name}:${digestOf(parts)}`;

export const latestRun = (view: View, claimId: string): RunEntry | undefined =>
  view.history.newest(tagOf('claim', claimId));

const isFresh = (time: string, now: number): boolean => Math.abs(Date.parse(time) - now) <= FRESH_MS;

/**
 * Signs the receipt, or finds the entry of the request that this one repeats. Without `asOf` a request means "now",
 * so it repeats an earlier one only for as long as that one's time would still pass for now.
 */
export function enterReceipt(desk: Desk, scored: ScoredClaim, sources: Source[], hasAsOf: boolean): RunEntry {
  const { receipt, bundle, components, vScore, inputs } = scored;
  const { claim, topic, occurredAt } = receipt;
  const anyTime = tagOf('request', claim.id, topic, inputs);
  const thisTime = tagOf('request', claim.id, topic, inputs, occurredAt);
  const recent = hasAsOf ? undefined : desk.history.newest<RunEntry>(anyTime);
  const stored =
    recent && isFresh(recent.record.occurredAt, desk.now) ? recent : desk.history.newest<RunEntry>(thisTime);
  if (stored) return stored;

  const signedAt = msToIso(desk.now);
  if (!isFresh(occurredAt, desk.now)) {
    const message = `asOf is more than five minutes from the Swordsman's clock, which reads ${signedAt}. Leave asOf out.`;
    throw new Refusal('stale_request', message);
  }
  const last = latestRun(desk, claim.id);
  const streak = streakAfter(last?.record.claim.text === claim.text ? last.notes.streak : [], vScore, inputs);
  const signing = { alg: 'ed25519', publicKeyRef: desk.bearer.did, signedAt };
  desk.sign({
    kind: RECEIPT,
    lane: RECEIPT,
    by: 'agent',
    perMinute: desk.policy.maxReceiptsPerMinute,
    // Without the time, so that the request can wait for its answer.
    operation: () => ({
      action: 'Sign and publish a scored claim',
      facts: {
        claim: claim.text,
        id: claim.id,
        topic,
        finding: verdictOf(receipt.payload).label,
        'source titles': someOf(sources.map(({ title }) => title)),
        'source URLs': someOf(sources.map(({ url }) => url)),
        inputs,
      },
    }),
    tags: [PUBLIC, tagOf('claim', claim.id), anyTime, thisTime],
    notes: { bundle, components, streak } satisfies RunNotes,
    text: signedText(receipt, signing),
    record: (signature) => ({ ...receipt, signature: { ...signing, sig: signature.toString('base64') } }),
  });
  return desk.history.head(RECEIPT) as RunEntry;
}
