import * as z from 'zod';
import { documentArgument, readDocument, signerArgument } from '../../shared/arguments/document.ts';
import { verifyDocument } from '../../shared/formats/verify.ts';
import { READ_ONLY, type Toolset, tool } from '../../shared/mcp/tool.ts';
import type { MageContext } from '../context.ts';

const recordVerify = tool({
  name: 'record_verify',
  description:
    'Verify anything that a Swordsman signs: a record, receipt, sealed sigil, checkpoint or ledger proof. Says who signed, ' +
    'whether you pinned that signer, and what it proves.',
  input: z.strictObject({
    record: documentArgument('What to verify'),
    signer: signerArgument,
    proof: documentArgument('A ledger proof that must be about this very record or checkpoint').optional(),
    audience: z.string().optional().describe('For an attestation: who you are'),
    nonce: z.string().optional().describe('For an attestation: your challenge'),
  }),
  annotations: READ_ONLY,
  run: ({ record, proof, ...expected }, { settings, now }: MageContext) =>
    verifyDocument(readDocument(record, 'record', settings), {
      ...expected,
      now: now(),
      proof: proof === undefined ? undefined : (readDocument(proof, 'proof', settings).value ?? null),
    }),
});

export const ledgerToolset: Toolset<MageContext> = {
  name: 'ledger',
  purpose: 'Verify anything that a Swordsman signs.',
  tools: [recordVerify],
};
