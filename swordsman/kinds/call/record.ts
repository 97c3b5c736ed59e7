// Handles a call that is about to run: the guard judges it, the verdict is signed, and the call joins its session.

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
import { type Asker, type Draft, draftEvidence, evidenceKind } from '../evidence/rules.ts';
import { approvalOf, awaitApproval } from './allow-once.ts';
import { noteUnrecorded } from './gaps.ts';
import { describeCall, type Source, sessionOf, sessionProject, settingOf } from './session.ts';
import { accountPolicy, callName, callTag, draftStep, sessionTags } from './steps.ts';

export interface SeenCall {
  call: ToolCall & Pick<Folders, 'home' | 'agentprivacy_home'>;
  origin: Origin;
  /** What the hook has looked up so far. */
  disk: Disk;
  /** Whether a question would reach a person. */
  canAsk: boolean;
  /** True if `sovereign doctor` made this call to test the hook. */
  probe?: boolean | undefined;
  /** The server to which a proxy would send the call. An approval is valid only for that server. */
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
  confined: Source['confined'];
  /** The session's memory, and what the call reads and sends. Doctor's test has none. */
  origins: (Reached & { memory: MemoryFile; id: string }) | undefined;
  /** An approval is valid only for a call with this same hash. */
  approvalHash: string;
}

function approvalHashOf(
  { call, disk, server }: SeenCall,
  { channel, project }: Source,
  { paramsHash, findings }: Examined,
): string {
  const { working_dir, home, agentprivacy_home, schema, annotations } = call;
  const circumstances = { working_dir, project_dir: project?.root, home, agentprivacy_home, schema, annotations };
  // Of the disk, only links are hashed. Creating a file therefore leaves an approval valid, but pointing a link
  // elsewhere ends it, and so does a new finding.
  return digestOf({ ...circumstances, channel, server, paramsHash, findings, links: disk.links });
}

/** A judged call, after any approval by the owner has been applied. */
interface Decided {
  /** The ledger's name for the call's session. */
  session: string;
  examined: Examined;
  /** The client will put the question to a person. */
  asked: true | undefined;
}

/** The evidence to sign, with what its ledger entry needs besides. */
type Proposed = Draft & { notes: JsonObject | undefined };

/** Stores the call's details as a step of its session, and returns evidence that commits to them. */
function evidenceWithDetails(tx: Transaction, seen: SeenCall, prepared: Prepared, decided: Decided): Proposed {
  const { session, examined, asked } = decided;
  const { decision, findings, wouldHave, isApproved } = examined;
  const details = {
    ...prepared.described,
    home: seen.call.home,
    sentTo: prepared.origins?.sentTo,
    // If nobody could be asked, the call was stopped.
    decision: DECIDED[decision === 'ask' && !asked ? 'deny' : decision],
    findings: findings.length > 0 ? findings.map(({ action: _, ...kept }) => kept) : undefined,
    wouldHave: wouldHave && DECIDED[wouldHave],
    approved: isApproved,
  };
  const { commitment, store } = draftStep(tx, { session, type: 'call', confined: prepared.confined, details });
  const draft = draftEvidence(tx, prepared.asker, examined, { commitment });
  // Check the rate limit and consent before writing the details, so that a refused call leaves none on the disk.
  tx.admit(evidenceKind, draft.body);
  const step = store();
  const tags = [...draft.tags, ...sessionTags(step), callTag(tx, session, seen.origin, prepared.name)];
  return { ...draft, notes: { asked, step }, tags };
}

/** The evidence for doctor's test, or for a call that is made while recording is off. */
function evidenceAlone(tx: Transaction, { probe }: SeenCall, { asker }: Prepared, decided: Decided): Proposed {
  const { session, examined, asked } = decided;
  const draft = draftEvidence(tx, asker, examined);
  if (probe) return { ...draft, notes: { probe } };
  return { ...draft, notes: asked && { asked }, tags: [...draft.tags, ...noteUnrecorded(tx, session)] };
}

/** Adds the epoch of the project's pool of saved files, which saves the hook a request for it. */
function withPool(tx: Transaction, { project }: Source, reach: Reach): Reach {
  const root = project?.root ?? '';
  return { ...reach, pool: { root, epoch: knownEpoch({ files: tx.files, key: tx.dataKey() }, root) } };
}

/** Signs the verdict. If the policy records calls, the same entry commits to the call's details. */
function signCall(tx: Transaction, source: Source, seen: SeenCall, prepared: Prepared): Recorded {
  const { call, origin, canAsk, probe } = seen;
  const { origins, shown, reach } = prepared;
  const { findings, wouldHave } = prepared.examined;
  const session = sessionOf(tx, source, origin);

  // If the client cannot ask, the call passes only if the owner has already approved it.
  const stopped = { client: source.client, tool: call.tool, findings, hash: prepared.approvalHash };
  const needsApproval = prepared.examined.decision === 'ask' && !canAsk && !probe;
  const approvalTags = needsApproval ? approvalOf(tx, stopped, session) : undefined;
  const examined: Examined = { ...prepared.examined, ...(approvalTags && { decision: 'allow', isApproved: true }) };
  const { decision, isApproved } = examined;
  const asked = (canAsk && decision === 'ask') || undefined;

  const isRecorded = !probe && accountPolicy.of(tx.policy).recordCalls;
  const evidence = (isRecorded ? evidenceWithDetails : evidenceAlone)(tx, seen, prepared, { session, examined, asked });
  const tags = [...evidence.tags, ...(approvalTags ?? []), ...(origins ? memoryTags(tx, origins.memory) : [])];
  const { signature } = tx.sign(evidenceKind, { ...evidence, tags }).record;

  const mustWait = needsApproval && !approvalTags;
  const announce = mustWait && shown ? awaitApproval(tx, stopped, shown, session, origin) : undefined;
  const mayRun = decision === 'allow' || asked;
  if (origins && mayRun) {
    const { memory, id, reads } = origins;
    addEntry(memory, { type: 'call', id, number: tx.history.size(), reads, asked: origins.asked });
  }
  return {
    reach: isRecorded && mayRun && reach ? withPool(tx, source, reach) : undefined,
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
  const startProject = await sessionProject(context, source, origin);
  const secrets = await knownSecrets(context, startProject ?? project, source.secretFiles);
  const around = { ...surroundingsOf({ ...call, project_dir: project?.root }, context.settings, disk), secrets };
  const memory = seen.probe ? undefined : await openMemory(context, source, origin);
  const asker = {
    channel,
    tool: call.tool,
    caller: call.caller,
    scope: scopeOf(source, origin),
  };

  return examineAndSign(context, asker, async (policy, hasReadSecret): Promise<Plan<Recorded>> => {
    const known = { ...around, sessionDir: startProject?.root, hasReadSecret, server: origin.server };
    const found = await withMemory(memory, (update) => examine('call', call, policy, known, update));
    if ('unseen' in found) return { answer: { ...found, sessionDir: startProject?.root } };
    const { kept, shown, reached, reach, test, ...examined } = found;
    const described = describeCall(settingOf(source, origin, startProject), kept, call.working_dir);
    const prepared = {
      asker,
      examined,
      described: { ...described, test, mayWrite: reach && (true as const) },
      shown,
      reach,
      name: callName(call, origin),
      confined: source.confined,
      origins: memory && reached && { ...reached, memory, id: callIdOf(call, origin) },
      approvalHash: approvalHashOf(seen, source, examined),
    };
    return {
      sendsOut: examined.sendsOut || reached?.hidesData === true,
      sign: (tx) => ({ ...signCall(tx, source, seen, prepared), sessionDir: startProject?.root }),
    };
  });
}
