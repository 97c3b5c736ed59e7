import * as z from 'zod';
import { claimArguments, deltaFailure } from '../../../shared/arguments/claim.ts';
import { parseClaim, type ScoredClaim, scoreClaim } from '../../../shared/formats/delta/claim.ts';
import { hostEvidence } from '../../../shared/formats/delta/evidence.ts';
import { findingIn } from '../../../shared/formats/delta/finding.ts';
import type { PublicEntry } from '../../../shared/formats/delta/layout.ts';
import { claimResult } from '../../../shared/formats/delta/result.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { pinnedKey } from '../../../shared/signer.ts';
import type { SwordsmanContext } from '../../context.ts';
import { signCanon } from './canon.ts';
import { type Published, publishing } from './publish.ts';
import { checkRecordSize, checkSignable, latestRun, signReceipt } from './receipt.ts';

/** The verifiers accept `path`, so a model need not copy the receipt. */
const whereKept = ({ entry, file, keyHistory }: Published<PublicEntry>): object => ({
  ledgerLength: entry.seq,
  published: file !== undefined,
  path: file,
  ...(keyHistory && { keyHistory }),
});

export const receiptSign = tool({
  name: 'receipt_sign',
  description:
    'Score a claim from its sources, then sign and publish the receipt. Takes the arguments of delta_score_claim. ' +
    'Needs real sources, and an asOf within five minutes of now. A retry returns the same receipt.',
  input: claimArguments,
  annotations: { ...APPENDS, idempotentHint: true },
  signs: true,
  onError: deltaFailure,
  async run(input, context: SwordsmanContext) {
    context.gate.checkReady();
    const request = parseClaim(input);
    const sources = checkSignable(input, request);
    const scoreAt = (time: number): ScoredClaim => scoreClaim(request, hostEvidence(sources, time), time);
    // Scoring needs no lock, so other signers do not wait for it.
    const scored = scoreAt(request.asOf ?? Date.now());
    checkRecordSize([scored.receipt, scored.bundle], 'The receipt with its bundle');
    const published = await context.gate.transact((tx) =>
      publishing(tx, context, () => signReceipt(tx, scored, sources, request.asOf !== undefined)),
    );
    const receipt = published.entry.record;
    const asSigned =
      receipt.occurredAt === scored.receipt.occurredAt ? scored : scoreAt(Date.parse(receipt.occurredAt));
    // A stored receipt may be from before a rotation.
    const { publicKeyRef } = (receipt as Required<typeof receipt>).signature;
    const signerPublicKey = Buffer.from(pinnedKey(publicKeyRef), 'hex').toString('base64');
    return { ...claimResult({ ...asSigned, receipt }), signerPublicKey, ...whereKept(published) };
  },
});

export const canonCommit = tool({
  name: 'canon_commit',
  description:
    "Make a claim's latest signed receipt canon. It needs 3 signed runs in a row that scored 85 or more, with the " +
    'same text, different sources and none against it.',
  input: z.object({ claimId: z.string().min(1).describe('As receipt_sign returned it') }),
  annotations: { ...APPENDS, idempotentHint: true },
  signs: true,
  onError: deltaFailure,
  async run({ claimId }, context: SwordsmanContext) {
    const { run, ...published } = await context.gate.transact((tx) => ({
      ...publishing(tx, context, () => signCanon(tx, claimId)),
      run: latestRun(tx, claimId)?.record,
    }));
    return {
      finding: findingIn(run?.payload),
      claim: run?.claim.text,
      receipt: published.entry.record,
      ...whereKept(published),
    };
  },
});
