// Before a call: has it judged, signs the verdict, and records the call in its session.

import { type Folders, surroundingsOf } from '../../../guard/arguments.ts';
import { DECIDED, type Disk, type Judgement, type Lookup, type ToolCall } from '../../../shared/call.ts';
import type { Origin } from '../../../shared/clients/client.ts';
import { digestOf } from '../../../shared/crypto.ts';
import type { CallDetails } from '../../../shared/formats/account/details.ts';
import type { JsonObject } from '../../../shared/json.ts';
import type { Reach } from '../../../shared/watch.ts';
import type { SwordsmanContext } from '../../context.ts';
import { examine } from '../../examiner/examine.ts';
import type { Examined } from '../../examiner/jobs.ts';
import type { ShownCall } from '../../examiner/keep.ts';
import type { Reached } from '../../examiner/recall.ts';
import type { Transaction } from '../../gate/kind.ts';
import { addEntry, callIdOf, memoryTags, openMemory, scopeOf, withMemory } from '../../origins/session.ts';
import type { MemoryFile } from '../../origins/store.ts';
import { knownSecrets } from '../../secrets/known.ts';
import { knownEpoch } from '../changes/store.ts';
import { examineAndSign, type Plan } from '../evidence/examine.ts';
import { type Asker, draftEvidence, evidenceKind } from '../evidence/rules.ts';
import { approvalOf, awaitApproval } from './allow-once.ts';
import { noteUnrecorded } from './gaps.ts';
import { describe, type Source, sessionOf, sessionProject, settingOf } from './session.ts';
import { accountPolicy, callName, callTag, sessionTags, storeStep } from './steps.ts';

export interface SeenCall {
  call: ToolCall & Pick<Folders, 'home' | 'agentprivacy_home'>;
  origin: Origin;
  /** What the hook has looked up so far. */
  disk: Disk;
  /** Whether a question would reach a person. */
  canAsk: boolean;
  /** It is doctor's test of the hook, and no call of an agent's. */
  probe?: boolean | undefined;
  /** Which server a proxy would send it to. An approval holds for that one alone. */
  server?: string | undefined;
}

/** Either the signed judgement, or what must be looked up first. Nothing is signed or recorded in the second case. */
export type Recorded = (
  | (Judgement & { signature: string; readsOutside?: true; reach?: Reach | undefined; announce?: string | undefined })
  | { unseen: Lookup }
) & {
  /** The top folder of the project that the session began in. */
  sessionDir?: string | undefined;
};

/** All that is worked out before the lock is taken. */
interface Prepared {
  asker: Asker;
  examined: Examined;
  described: Omit<CallDetails, 'at' | 'decision'>;
  shown: ShownCall | undefined;
  reach: Reach | undefined;
  name: string;
  /** Undefined for doctor's test. */
  origins: (Reached & { memory: MemoryFile; id: string }) | undefined;
  /** What an approval of this call is tied to. */
  approvalHash: string;
}

function approvalHashOf(
  { call, disk, server }: SeenCall,
  { channel, project }: Source,
  { paramsHash, findings }: Examined,
): string {
  const { working_dir, home, agentprivacy_home, schema, annotations } = call;
  const told = { working_dir, project_dir: project?.root, home, agentprivacy_home, schema, annotations };
  // An approval outlasts the making of some other file, but not a link that now leads elsewhere, or a new reason to ask.
  return digestOf({ ...told, channel, server, paramsHash, findings, links: disk.links });
}

/** Signs the verdict. If the policy records calls, the same entry commits to the call's details. */
function signCall(tx: Transaction, source: Source, seen: SeenCall, prepared: Prepared): Recorded {
  const { call, origin, canAsk, probe } = seen;
  const { findings, wouldHave } = prepared.examined;
  const { origins } = prepared;
  const stopped = { client: source.client, tool: call.tool, findings, hash: prepared.approvalHash };
  const needsApproval = prepared.examined.decision === 'ask' && !canAsk && !probe;
  const session = sessionOf(tx, source, origin);
  const approval = needsApproval ? approvalOf(tx, stopped, session) : undefined;
  const examined: Examined = approval
    ? { ...prepared.examined, decision: 'allow', isApproved: true }
    : prepared.examined;
  const { decision, isApproved } = examined;
  let draft = draftEvidence(tx, prepared.asker, examined);
  const tags = [...draft.tags, ...(approval ?? []), ...(origins ? memoryTags(tx, origins.memory) : [])];
  const asked = (canAsk && decision === 'ask') || undefined;
  let notes: JsonObject | undefined = probe ? { probe } : asked && { asked };

  const isRecorded = !probe && accountPolicy.of(tx.policy).recordCalls;
  if (isRecorded) {
    // A refused call must leave no details behind.
    tx.admit(evidenceKind, draft.body);
    const details = {
      ...prepared.described,
      home: call.home,
      sentTo: origins?.sentTo,
      // A question that reached nobody stopped the call.
      decision: DECIDED[decision === 'ask' && !canAsk ? 'deny' : decision],
      findings: findings.length > 0 ? findings.map(({ action: _, ...kept }) => kept) : undefined,
      wouldHave: draft.body.would_have,
      approved: isApproved,
    };
    const step = storeStep(tx, { session, type: 'call', confined: source.confined, details });
    draft = draftEvidence(tx, prepared.asker, examined, { commitment: step.commitment });
    notes = { asked, step };
    tags.push(...sessionTags(step), callTag(tx, session, origin, prepared.name));
  } else if (!probe) tags.push(...noteUnrecorded(tx, session));

  const { signature } = tx.sign(evidenceKind, { ...draft, notes, tags }).record;
  const waits = needsApproval && !approval ? prepared.shown : undefined;
  const announce = waits && awaitApproval(tx, stopped, waits, session, origin);
  if (origins && (decision === 'allow' || asked)) {
    const { memory, id, reads } = origins;
    addEntry(memory, { type: 'call', id, number: tx.history.size(), reads, asked: origins.asked });
  }
  const watched = isRecorded && (decision === 'allow' || asked) ? prepared.reach : undefined;
  const root = source.project?.root ?? '';
  const reach = watched && {
    ...watched,
    pool: { root, epoch: knownEpoch({ files: tx.files, key: tx.dataKey() }, root) },
  };
  return {
    reach,
    decision,
    findings,
    wouldHave,
    isApproved,
    signature,
    announce,
    ...(origins?.reads && { readsOutside: true }),
  };
}

export async function recordCall(context: SwordsmanContext, source: Source, seen: SeenCall): Promise<Recorded> {
  const { origin, disk } = seen;
  const { channel, client, project } = source;
  const call = { ...seen.call, caller: { agent_id: client } };
  const first = await sessionProject(context, source, origin);
  const secrets = await knownSecrets(context, first ?? project, source.secretFiles);
  const around = { ...surroundingsOf({ ...call, project_dir: project?.root }, context.settings, disk), secrets };
  const memory = seen.probe ? undefined : await openMemory(context, source, origin);
  const asker = {
    channel,
    tool: call.tool,
    caller: call.caller,
    scope: scopeOf(source, origin),
  };

  return examineAndSign(context, asker, async (policy, hasReadSecret): Promise<Plan<Recorded>> => {
    const known = { ...around, sessionDir: first?.root, hasReadSecret, server: origin.server };
    const found = await withMemory(memory, (update) => examine('call', call, policy, known, update));
    if ('unseen' in found) return { answer: { ...found, sessionDir: first?.root } };
    const { kept, shown, reached, reach, test, ...examined } = found;
    const described = describe(settingOf(source, origin, first), kept, call.working_dir);
    const prepared = {
      asker,
      examined,
      described: { ...described, test, mayWrite: reach && (true as const) },
      shown,
      reach,
      name: callName(call, origin),
      origins: memory && reached && { ...reached, memory, id: callIdOf(call, origin) },
      approvalHash: approvalHashOf(seen, source, examined),
    };
    return {
      sendsOut: examined.sendsOut || reached?.hidesData === true,
      sign: (tx) => ({ ...signCall(tx, source, seen, prepared), sessionDir: first?.root }),
    };
  });
}
