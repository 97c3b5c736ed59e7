// Examines a call away from the lock, and signs the verdict under it.
import type * as z from 'zod';
import { type callArguments, surroundingsOf } from '../../../guard/call/arguments.ts';
import { bindIntent } from '../../../guard/intent.ts';
import { type GuardPolicy, policyHash } from '../../../guard/policy.ts';
import { digestOf } from '../../../shared/crypto.ts';
import { Refusal } from '../../../shared/errors.ts';
import { type Channel, CLIENT_NAMES, type EvidenceRecord } from '../../../shared/formats/evidence/record.ts';
import type { SwordsmanContext } from '../../context.ts';
import { examine } from '../../examiner/examine.ts';
import { awaitApproval, detailsOf } from './allow-once.ts';
import { type EvidenceRequest, evidencePolicy, signEvidence } from './rules.ts';

const ATTEMPTS = 3;

export type CallToJudge = z.output<z.ZodObject<typeof callArguments>> & { intent?: unknown };

/** What the hook and the proxy know of a call, and an agent cannot tell us. */
export interface Occasion extends Pick<EvidenceRequest, 'unattended' | 'server' | 'beside'> {
  session?: string | undefined;
}

export function channelOf(client: string | undefined): Channel {
  if (client === CLIENT_NAMES.hook) return 'hook';
  return client === CLIENT_NAMES.proxy ? 'proxy' : 'agent';
}

/** The policy that each gate last showed. A call is examined under it before the lock is taken, and again if it changed. */
const lastPolicy = new WeakMap<object, GuardPolicy>();

export async function judgeCall(
  { gate, settings }: SwordsmanContext,
  channel: Channel,
  call: CallToJudge,
  { session, unattended, server, beside }: Occasion = {},
): Promise<EvidenceRecord> {
  const { tool, intent, working_dir, home, agentprivacy_home, schema, project_dir, links, annotations, team_policy } =
    call;
  const context = { working_dir, home, agentprivacy_home, schema, project_dir, links, annotations, team_policy };
  const request = {
    channel,
    binding: intent === undefined ? undefined : await bindIntent(intent, tool, call.arguments ?? {}),
    contextHash: Object.values(context).some((value) => value !== undefined) ? digestOf(context) : undefined,
    // One agent works through several proxies, each with a session of its own, so they go by the project.
    scope: channel === 'hook' ? session : project_dir,
    unattended,
    server,
    beside,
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
    if (!record) continue;
    if (unattended && record.approval === 'required') {
      const details = detailsOf(call, record);
      await gate.read((view) => awaitApproval(view, { ...record, server }, details));
    }
    return record;
  }
  throw new Refusal('policy_changing', "The owner's policy kept changing while this call was checked. Try again.");
}
