// Scored claims: our own receipts, those that became canon, and other signers' that the owner imported.
import { digestOf } from '../../../shared/crypto.ts';
import type { ScoredClaim } from '../../../shared/formats/delta/claim.ts';
import { findingSentence } from '../../../shared/formats/delta/finding.ts';
import {
  CANON,
  type CanonEntry,
  IMPORT,
  type ImportEntry,
  type PublicEntry,
  RECEIPT,
  type RunEntry,
} from '../../../shared/formats/delta/layout.ts';
import { canonFormat, networkFormat } from '../../../shared/formats/delta/receipts.ts';
import type { Source } from '../../../shared/formats/delta/sources.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { someOf } from '../../gate/consent.ts';
import { kind } from '../../gate/kind.ts';
import { type Policy, perMinute, policySection } from '../../keystore/policy.ts';
import type { Tag } from '../../ledger/history.ts';

/** The tag of every entry that belongs in the public store. */
export const PUBLIC: Tag<PublicEntry> = 'public';

/** A tag holds a hash, and never a caller's text. */
const tagOf = (name: string, ...parts: unknown[]): string => `${name}:${digestOf(parts)}`;

/** The default adds nothing to a tag, so that a repeated request still finds an entry that an earlier release made. */
const optionsOf = (independent: boolean): string[] => (independent ? ['independent'] : []);

const claimPolicy = policySection({ maxReceiptsPerMinute: perMinute(60) });

const receiptLane = {
  lane: RECEIPT,
  policy: claimPolicy,
  perMinute: (policy: Policy) => claimPolicy.of(policy).maxReceiptsPerMinute,
};

export const receiptKind = kind({
  name: RECEIPT,
  format: networkFormat,
  ...receiptLane,
  consent: {
    // The time is left out, so that the request is still the same when it is retried after approval.
    wording: ({ receipt, finding, independent, inputs, sources }: ScoredClaim & { sources: Source[] }) => ({
      action: 'Sign and publish a scored claim',
      facts: {
        finding: findingSentence(finding),
        claim: receipt.claim.text,
        id: receipt.claim.id,
        topic: receipt.topic,
        'taken as independent': independent || undefined,
        'source titles': someOf(sources.map(({ title }) => title)),
        'source URLs': someOf(sources.map(({ url }) => url)),
        inputs,
      },
    }),
  },
  tags: {
    claim: (claimId: string): Tag<RunEntry> => tagOf('claim', claimId),
    request: ({ receipt: { claim, topic }, inputs, independent }: ScoredClaim): Tag<RunEntry> =>
      tagOf('request', claim.id, topic, inputs, ...optionsOf(independent)),
    datedRequest: ({ receipt: { claim, topic, occurredAt }, inputs, independent }: ScoredClaim): Tag<RunEntry> =>
      tagOf('request', claim.id, topic, inputs, occurredAt, ...optionsOf(independent)),
  },
});

export const canonKind = kind({
  name: CANON,
  format: canonFormat,
  ...receiptLane,
  consent: { wording: (facts: JsonObject) => ({ action: 'Declare a claim canon', facts }) },
  tags: { claim: (claimId: string): Tag<CanonEntry> => tagOf('canon', claimId) },
});

export const importKind = kind({
  name: IMPORT,
  lane: IMPORT,
  tags: { receipt: (signer: string, name: string): Tag<ImportEntry> => tagOf('import', signer, name) },
});
