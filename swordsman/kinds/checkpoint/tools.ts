import * as z from 'zod';
import { readDocument } from '../../../shared/arguments/document.ts';
import { CodedError } from '../../../shared/errors.ts';
import { noteIn } from '../../../shared/formats/ledger/checkpoint.ts';
import { APPENDS, type Toolset, tool, verbatim } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportJson, fitsReply } from '../../exports.ts';
import { proveEntry, proveSince, signCheckpoint } from '../../ledger/prove.ts';

const ledgerCheckpoint = tool({
  name: 'ledger_checkpoint',
  description:
    'A signed checkpoint of the ledger. With seq, also a proof that this one entry is in it; with since, a proof that ' +
    "it extends an earlier checkpoint. The Mage's record_verify checks them.",
  input: z.strictObject({
    seq: z.int().optional().describe("An entry's number: the ledgerLength that its signing returned"),
    since: verbatim(['string', 'object'], 'An earlier checkpoint: its text or a file path').optional(),
  }),
  annotations: { ...APPENDS, idempotentHint: true },
  async run({ seq, since }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    if (seq !== undefined && since !== undefined) throw new CodedError('bad_input', 'Give seq or since, not both.');
    const note = since === undefined ? undefined : noteIn(readDocument(since, 'since', settings).value);
    const { proof, ...checkpoint } = await gate.enter((desk) => {
      const inclusion = seq === undefined ? undefined : proveEntry(desk, seq);
      return { ...signCheckpoint(desk), proof: since === undefined ? inclusion : proveSince(desk, note) };
    });
    if (!proof || fitsReply(proof)) return { ...checkpoint, proof };
    return { ...checkpoint, proofPath: exportJson(settings, 'proof', proof) };
  },
});

export const ledgerToolset: Toolset<SwordsmanContext> = {
  name: 'ledger',
  purpose: 'Prove what the ledger holds.',
  tools: [ledgerCheckpoint],
};
