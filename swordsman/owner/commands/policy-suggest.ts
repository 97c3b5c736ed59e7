// Proposes permissions for the calls that the owner keeps approving. It changes nothing.
import * as z from 'zod';
import { surroundingsOf } from '../../../guard/arguments.ts';
import { type Narrowest, whyAlwaysAsked } from '../../../guard/permissions/narrowest.ts';
import type { Permission } from '../../../guard/permissions/schema.ts';
import type { GuardPolicy } from '../../../guard/policy.ts';
import type { Disk } from '../../../shared/call.ts';
import type { CallDetails } from '../../../shared/formats/account/details.ts';
import { asCodedError } from '../../../shared/host/failure.ts';
import { judgeOnDisk } from '../../../shared/host/look.ts';
import { projectOf } from '../../../shared/host/project.ts';
import { canonical, type JsonObject, without } from '../../../shared/json.ts';
import { examine } from '../../examiner/examine.ts';
import { accountPolicy } from '../../kinds/call/steps.ts';
import { evidencePolicy } from '../../kinds/evidence/rules.ts';
import { type Account, locate, openCall, withAccount } from '../account/read.ts';
import { ownHost, type PassphraseFlag } from '../open.ts';
import { operation } from '../operation.ts';

/** Only this many of the newest questions are read, since old ones matter less and each must be judged again. */
const MOST_QUESTIONS = 1000;

interface Counts {
  /** Calls that passed because of `sovereign approve`. */
  approved: number;
  /** Calls that the client asked about, and that then ran. */
  acceptedInClient: number;
  /** Calls that the client asked about, and that have no outcome. The person may have refused them. */
  notRun: number;
}

interface Questioned {
  seq: number;
  answer: keyof Counts;
  call: CallDetails;
}

/** `seq` is the number of the newest such call. */
export type Tally = Counts & { seq: number };

export interface Suggestions {
  isRecording: boolean;
  /** Whether adding a permission needs sudo. */
  needsSudo: boolean;
  suggestions: (Tally & { permission: Permission })[];
  /** Calls that were approved often enough for a suggestion, but that no permission should allow. */
  withheld: (Tally & { tool: string; arguments: JsonObject; whyNot: string })[];
}

/** Newest first. */
function questionsIn(account: Account): Questioned[] {
  const found: Questioned[] = [];
  for (const located of locate(account)) {
    const { seq, notes, record } = located.entry;
    if (!notes?.asked && record.approval !== 'granted') continue;
    const { details: call, outcome } = openCall(account, located);
    if (call) found.push({ seq, call, answer: call.approved ? 'approved' : outcome ? 'acceptedInClient' : 'notRun' });
    if (found.length === MOST_QUESTIONS) break;
  }
  return found;
}

export const readQuestions = operation('policy.suggest', z.object({}), async (_, access) => {
  const gate = await access.unlocked();
  const policy = gate.keystore.policy();
  return {
    guard: evidencePolicy.of(policy).guard,
    isRecording: accountPolicy.of(policy).recordCalls,
    needsSudo: access.isLimited,
    questions: await withAccount(gate, questionsIn),
  };
});

/**
 * Treats missing files as unknown and branches as present. The call may have deleted them, and the guard would not ask
 * about deleting something that is already gone.
 */
const asBefore = (disk: Disk): Disk => ({
  ...disk,
  found: Object.fromEntries(Object.entries(disk.found).map(([path, is]) => [path, is === 'missing' ? 'unknown' : is])),
  branches: Object.fromEntries(Object.keys(disk.branches).map((branch) => [branch, true])),
});

/** Undefined if today's policy no longer asks about the call, because it allows or denies it. */
async function permissionFor(recorded: CallDetails, guard: GuardPolicy): Promise<Narrowest | undefined> {
  const { tool, client, project, workingDir = project, home, findings = [] } = recorded;
  // The session's memory is no longer available, so take the findings that depended on it from the record.
  const whyNot = findings.map(({ rule }) => whyAlwaysAsked(rule)).find(Boolean);
  if (whyNot) return { whyNot };
  const annotations = findings.some(({ rule }) => rule === 'tool.marked-destructive')
    ? { destructiveHint: true }
    : undefined;
  const call = { tool, arguments: recorded.arguments, annotations, caller: { agent_id: client } };
  const checkout = workingDir === undefined ? undefined : projectOf(workingDir);
  const root = checkout?.repository ? checkout.root : project;
  const { settings } = ownHost();
  try {
    const { narrowest } = await judgeOnDisk({ projects: root ? [root] : [], paths: [] }, (disk) => {
      const around = surroundingsOf({ working_dir: workingDir, project_dir: root, home }, settings, asBefore(disk));
      return examine('permission', call, guard, around, !recorded.masked && !recorded.cut);
    });
    return narrowest;
  } catch (error) {
    return { whyNot: `The call could not be judged again. ${asCodedError(error).message}` };
  }
}

const timesApproved = ({ approved, acceptedInClient }: Counts): number => approved + acceptedInClient;

/** The calls are judged here, and not where the keystore is, because only here can the projects' files be read. */
export async function suggestPermissions(least: number, flags: PassphraseFlag): Promise<Suggestions> {
  const { guard, questions, ...setting } = await readQuestions({}, flags);
  const judged = new Map<string, Narrowest | undefined>();
  const suggestions = new Map<string, Suggestions['suggestions'][number]>();
  const withheld = new Map<string, Suggestions['withheld'][number]>();

  function count<About>(tallies: Map<string, Tally & About>, about: About, { seq, answer }: Questioned): void {
    const key = canonical(about);
    const tally = tallies.get(key) ?? { ...about, seq, approved: 0, acceptedInClient: 0, notRun: 0 };
    tallies.set(key, { ...tally, [answer]: tally[answer] + 1 });
  }

  for (const question of questions) {
    const { tool, project, workingDir, findings = [] } = question.call;
    // Ignore `description` when grouping calls, because a model words it differently each time for the same command.
    const given = without(question.call.arguments, 'description');
    const key = JSON.stringify([tool, given, project, workingDir, findings.map(({ rule }) => rule)]);
    if (!judged.has(key)) judged.set(key, await permissionFor(question.call, guard));
    const { permission, whyNot } = judged.get(key) ?? {};
    if (permission) count(suggestions, { permission }, question);
    else if (whyNot) count(withheld, { tool, arguments: given, whyNot }, question);
  }

  const frequent = <Item extends Tally>(tallies: Map<string, Item>): Item[] =>
    [...tallies.values()]
      .filter((item) => timesApproved(item) >= least)
      .sort((a, b) => timesApproved(b) - timesApproved(a));
  return { ...setting, suggestions: frequent(suggestions), withheld: frequent(withheld) };
}
