import * as z from 'zod';
import { callArguments, intentArgument, surroundingsOf } from '../../../guard/call/arguments.ts';
import { bindIntent } from '../../../guard/intent.ts';
import { type GuardPolicy, policyHash } from '../../../guard/policy.ts';
import { digestOf } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { type Channel, CLIENT_NAMES } from '../../../shared/formats/evidence/record.ts';
import { APPENDS, tool } from '../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../context.ts';
import { examine } from '../../examiner/examine.ts';
import { evidencePolicy, signEvidence } from './rules.ts';

const ATTEMPTS = 3;

function channelOf(client: string | undefined): Channel {
  if (client === CLIENT_NAMES.hook) return 'hook';
  return client === CLIENT_NAMES.proxy ? 'proxy' : 'agent';
}

/** The policy that each gate last showed. A call is examined under it before the lock is taken, and again if it changed. */
const lastPolicy = new WeakMap<object, GuardPolicy>();

export const issueEvidence = tool({
  name: 'issue_evidence',
  description:
    "Check a tool call under the owner's policy, and sign the verdict, allowed or denied, into the ledger. Only a " +
    'hash of the arguments is kept. Make the call only if verdict is "allowed".',
  input: z.strictObject({ ...callArguments, intent: intentArgument.optional() }),
  annotations: APPENDS,
  signs: true,
  async run(call, { gate, settings, client }: SwordsmanContext) {
    const { tool, intent, working_dir, home, agentprivacy_home, schema } = call;
    const context = { working_dir, home, agentprivacy_home, schema };
    const request = {
      channel: channelOf(client),
      binding: intent === undefined ? undefined : await bindIntent(intent, tool, call.arguments ?? {}),
      contextHash: Object.values(context).some((value) => value !== undefined) ? digestOf(context) : undefined,
    };
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const policy = lastPolicy.get(gate) ?? (await gate.read((view) => evidencePolicy.of(view.policy).guard));
      const examined = await examine(call, policy, surroundingsOf(call, settings));
      const record = await gate.transact((tx) => {
        const { guard } = evidencePolicy.of(tx.policy);
        lastPolicy.set(gate, guard);
        if (policyHash(guard) !== policyHash(policy)) return undefined;
        return signEvidence(tx, { ...request, examined });
      });
      if (record) return record;
    }
    throw new Refusal('policy_changing', "The owner's policy kept changing while this call was checked. Try again.");
  },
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
