// Records what a hook or the proxy saw.
import type { Notice, Origin, ToolCall } from '../../../shared/clients/client.ts';
import { digestOf } from '../../../shared/crypto.ts';
import type { CallDetails, Setting } from '../../../shared/formats/account/details.ts';
import { type EnteredStep, stepIn } from '../../../shared/formats/account/step.ts';
import type { Channel, EvidenceBody, EvidenceRecord } from '../../../shared/formats/evidence/record.ts';
import { isObject } from '../../../shared/json.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import type { Transaction, View } from '../../gate/kind.ts';
import { type CallToJudge, judgeCall } from '../evidence/judge.ts';
import { type Beside, evidenceKind } from '../evidence/rules.ts';
import { startPush } from '../witnesses.ts';
import { filesChangedBy } from './files.ts';
import { keptArguments, keptPrompt, keptResult } from './keep.ts';
import { accountPolicy, appendStep, sessionKind, sessionName, stepsOf, storeStep } from './steps.ts';
import { readDetails } from './store.ts';

/** Who tells of an event. */
export interface Source {
  channel: Exclude<Channel, 'agent'>;
  /** Such as `claude-code`. */
  client: string;
  /** The root of the repository, or else the folder. */
  project?: string | undefined;
  /** The hash of the profile that confines the client. Take it from the connection, never from an argument. */
  confined?: string | undefined;
}

export interface SeenCall {
  call: CallToJudge;
  origin: Origin;
  /** Whether a question would reach a person. */
  canAsk: boolean;
  /** It is doctor's test of the hook, and no call of an agent's. */
  probe?: boolean | undefined;
  server?: string | undefined;
}

/** How many calls with the same arguments may be under way at once, and still each find its outcome. */
const MOST_ALIKE = 64;

/** Calls that come with no session are grouped by client and day. */
function sessionOf(view: View, { client }: Source, { session }: Origin): string {
  return sessionName(view.dataKey(), session ?? `${client} ${msToIso(view.now).slice(0, 10)}`);
}

function settingOf({ client, project }: Source, { session, subagent }: Origin, workingDir?: string): Setting {
  return { client, session, subagent, project: project ?? workingDir };
}

/** What a call and its outcome have in common. */
const nameOf = ({ tool, arguments: given }: ToolCall, { callId }: Origin): string => callId ?? digestOf([tool, given]);

function describe(source: Source, origin: Origin, call: ToolCall): Omit<CallDetails, 'at' | 'decision'> {
  const setting = settingOf(source, origin, call.working_dir);
  return {
    ...setting,
    tool: maskSecrets(call.tool),
    ...keptArguments(call.arguments),
    workingDir: call.working_dir === setting.project ? undefined : call.working_dir,
    files: filesChangedBy(call, source.channel === 'proxy'),
  };
}

/** Judges a call, and signs the verdict. If the policy records calls, the same entry commits to its details. */
export async function recordCall(context: SwordsmanContext, source: Source, seen: SeenCall): Promise<EvidenceRecord> {
  const { call, origin, canAsk, probe, server } = seen;
  const plain = { ...call, arguments: isObject(call.arguments) ? call.arguments : {} };
  // This is slow for a large call, so it is done before the lock is taken.
  const described = describe(source, origin, plain);
  const name = nameOf(plain, origin);

  function beside(tx: Transaction, body: EvidenceBody): Beside {
    if (probe) return { notes: { probe } };
    const { approval } = body;
    const asked = (canAsk && approval === 'required') || undefined;
    if (!accountPolicy.of(tx.policy).recordCalls) return { notes: asked && { asked } };
    tx.admit(evidenceKind, body);
    const findings = body.findings.map(({ rule, reason, at, safer }) => ({ rule, reason, at, safer }));
    const session = sessionOf(tx, source, origin);
    const step = storeStep(tx, {
      session,
      type: 'call',
      confined: source.confined,
      details: {
        ...described,
        home: call.home,
        decision: asked ? 'asked' : body.verdict,
        findings: findings.length > 0 ? findings : undefined,
        wouldHave: body.would_have,
        approved: approval === 'granted' || undefined,
      },
    });
    const tags = [sessionKind.tags.session(session), sessionKind.tags.call(tx.dataKey(), session, name)];
    return { notes: { asked, step }, tags };
  }

  const occasion = { session: origin.session, unattended: !canAsk && !probe, server, beside };
  return judgeCall(context, source.channel, { ...call, caller: { agent_id: source.client } }, occasion);
}

/** The newest call with this tag that has no outcome yet, and whether there is any call with it. */
function openCall({ history }: View, tag: string): { open?: EnteredStep; any: boolean } {
  const answered = new Set<number | undefined>();
  for (const entry of history.tagged(tag)) {
    const step = stepIn(entry);
    if (step?.type === 'outcome') answered.add(step.of);
    else if (step && !answered.has(step.n)) return { open: step, any: true };
    if (answered.size > MOST_ALIKE) break;
  }
  return { any: answered.size > 0 };
}

type Enter = (tx: Transaction, session: string) => boolean;

function outcomeStep(source: Source, notice: Notice & { type: 'outcome' }): Enter {
  const { call, origin, outcome, durationMs } = notice;
  const { channel, confined } = source;
  const [name, result] = [nameOf(call, origin), keptResult(notice.result)];
  const described = describe(source, origin, call);
  return (tx, session) => {
    const tag = sessionKind.tags.call(tx.dataKey(), session, name);
    const beside = { channel, tags: [tag] };
    const { open, any } = openCall(tx, tag);
    // The client has told of this call before.
    if (!open && any && origin.callId) return false;
    // What the owner erased must not come back through its result.
    if (open && readDetails(tx.files, tx.dataKey(), open).fault === 'missing') return false;
    const unjudged = { ...described, decision: 'allowed', unjudged: true } as const;
    const of = (open ?? appendStep(tx, { session, type: 'call', confined, details: unjudged }, beside)).n;
    const details = { outcome, durationMs, result };
    appendStep(tx, { session, type: 'outcome', of, details }, { ...beside, notes: { outcome } });
    return true;
  };
}

function promptStep(source: Source, { origin, prompt, working_dir }: Notice & { type: 'prompt' }): Enter {
  const details = { ...settingOf(source, origin, working_dir), ...keptPrompt(prompt) };
  return (tx, session) => {
    if (!accountPolicy.of(tx.policy).recordPrompts) return false;
    appendStep(tx, { session, type: 'prompt', details }, { channel: source.channel });
    return true;
  };
}

function endStep({ channel }: Source): Enter {
  return (tx, session) => {
    const [last] = stepsOf(tx, session);
    if (!last || last.step.type === 'end') return false;
    appendStep(tx, { session, type: 'end', details: {} }, { channel });
    return true;
  };
}

function stepFor(source: Source, notice: Notice): Enter {
  if (notice.type === 'outcome') return outcomeStep(source, notice);
  return notice.type === 'prompt' ? promptStep(source, notice) : endStep(source);
}

/** Returns whether the notice was recorded. A caller must let the agent carry on if this throws. */
export async function recordNotice(
  { gate, settings }: SwordsmanContext,
  source: Source,
  notice: Notice,
): Promise<boolean> {
  const enter = stepFor(source, notice);
  const recorded = await gate.transact(
    (tx) => accountPolicy.of(tx.policy).recordCalls && enter(tx, sessionOf(tx, source, notice.origin)),
  );
  if (notice.type === 'end') startPush(settings);
  return recorded;
}
