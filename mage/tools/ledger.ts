import * as z from 'zod';
import { documentArgument, readDocument, signerArgument } from '../../shared/arguments/document.ts';
import { soleValue } from '../../shared/formats/document.ts';
import { trustFrom } from '../../shared/formats/trust-file.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { localKeys } from '../../shared/host/store-history.ts';
import { READ_ONLY, type Toolset, tool } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';
import { verdictReply } from './verdicts.ts';

const recordVerify = tool({
  name: 'record_verify',
  description:
    'Verify anything that a Swordsman signs: a record, receipt, sealed sigil, checkpoint, proof or report. Rely on it ' +
    'only if standing is "verified", and then only on payload, which is what was signed.',
  input: z.strictObject({
    record: documentArgument('What to verify'),
    signer: signerArgument,
    keys: documentArgument("The signer's key history").optional(),
    kind: z.string().optional().describe('The kind to insist on, such as evidence-record'),
    proof: documentArgument(
      'A ledger proof of this very record or checkpoint; for a report, a kept checkpoint',
    ).optional(),
    trust: z.string().optional().describe("Instead of signer, the path of a team's trust file"),
    witnesses: z.string().optional().describe('The path of a C2SP witness policy to meet'),
    audience: z.string().optional().describe('For an attestation: who you are'),
    nonce: z.string().optional().describe('For an attestation: your challenge'),
  }),
  annotations: READ_ONLY,
  run({ record, proof, keys, trust, witnesses, ...expected }, { settings, now }: MageContext) {
    const read = (argument: unknown, field: string): unknown =>
      argument === undefined ? undefined : soleValue(readDocument(argument, field, settings), field);
    const verdict = verifyDocument(readDocument(record, 'record', settings), {
      ...expected,
      ...localKeys(settings),
      now: now(),
      keyHistory: read(keys, 'keys'),
      proof: read(proof, 'proof'),
      trust: trustFrom({ team: read(trust, 'trust'), witnesses: read(witnesses, 'witnesses') }),
    });
    return verdictReply(verdict);
  },
});

export const ledgerToolset = {
  name: 'ledger',
  purpose: 'Verify anything that a Swordsman signs.',
  tools: [recordVerify],
} satisfies Toolset<MageContext>;
