import * as z from 'zod';
import { callArguments, intentArgument } from '../../../guard/arguments.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import { issueEvidenceFor } from './issue.ts';

export const issueEvidence = tool({
  name: 'issue_evidence',
  description:
    "Check a tool call under the owner's policy, and sign the verdict, allowed or denied, into the ledger. Only a " +
    'hash of the arguments is kept. Make the call only if verdict is "allowed".',
  input: z.strictObject({ ...callArguments, intent: intentArgument.optional() }),
  annotations: APPENDS,
  signs: true,
  run: issueEvidenceFor,
  refuses: {
    policy: [
      'policy_not_accepted',
      "Only the owner's policy.json applies here. Try a policy with the Mage's verify_tool_call.",
    ],
    parent_evidence_hash: [
      'parent_not_accepted',
      'The parent is taken from the ledger. Leave parent_evidence_hash out.',
    ],
    channel: ['channel_not_accepted', 'The channel is fixed when the connection opens. Leave channel out.'],
  },
});
