// Reads the account without the lock or the index, so that it never blocks an agent and works even if the policy is
// broken. The ledger lists the steps. A step's details are trusted only if they decrypt and match its commitment.
import fs from 'node:fs';
import type { Decision } from '../../../shared/call.ts';
import type { Outcome } from '../../../shared/clients/client.ts';
import { decisionNamed, entryDecision } from '../../../shared/formats/account/decision.ts';
import {
  type CallDetails,
  type DetailsOf,
  erases,
  type ForgetDetails,
  type OutcomeDetails,
  type PromptDetails,
} from '../../../shared/formats/account/details.ts';
import { type EnteredStep, STEP_RECORD, stepIn } from '../../../shared/formats/account/step.ts';
import { hasKind } from '../../../shared/formats/format.ts';
import { type Entry, parseEntry } from '../../../shared/formats/ledger/entry.ts';
import { ifPresent } from '../../../shared/host/files.ts';
import { listIn, objectIn, textIn } from '../../../shared/json.ts';
import type { Gate } from '../../gate/gate.ts';
import type { DataKey } from '../../keystore/data-key.ts';
import type { KeystoreFiles } from '../../keystore/keystore.ts';
import { readDetails } from '../../kinds/call/store.ts';
import { readLinesBackwards } from '../../ledger/backwards.ts';
import { missingLedger } from '../../ledger/chain.ts';
import { lineAt } from '../../ledger/lines.ts';

export interface Account {
  files: KeystoreFiles;
  key: DataKey;
  /** The open ledger, and its size when it was opened. Entries that are added later are not read. */
  fd: number;
  size: number;
  /** The sessions in which reading has found a step to be missing from the ledger. */
  gaps: Set<string>;
}

/** The gate must be unlocked. */
export async function withAccount<T>(gate: Gate, use: (account: Account) => T | Promise<T>): Promise<T> {
  const { files } = gate.keystore;
  const key = gate.dataKey();
  const fd = ifPresent(() => fs.openSync(files.ledger, 'r'));
  if (fd === undefined) throw missingLedger();
  try {
    return await use({ files, key, fd, size: fs.fstatSync(fd).size, gaps: new Set() });
  } finally {
    fs.closeSync(fd);
  }
}

export interface FoundStep {
  entry: Entry;
  step: EnteredStep;
  /** The byte offset of the entry's line in the ledger. */
  start: number;
}

function stepInLine(text: string, start: number): FoundStep | undefined {
  const entry = parseEntry(text, 0);
  const step = entry && stepIn(entry);
  return entry && step && { entry, step, start };
}

function stepAt({ fd }: Account, start: number): FoundStep | undefined {
  return stepInLine(lineAt(fd, start)?.text ?? '', start);
}

export interface Range {
  /** The ledger's name for one session. */
  session?: string | undefined;
  /** Reading stops at the first entry of which this is true. */
  stopAt?(seq: number): boolean;
}

const SEQ = /"seq":(\d+)/;

/** Yields steps newest first. If one session is asked for, reading stops at that session's first step. */
export function* stepsBackwards({ fd, size, gaps }: Account, { session, stopAt }: Range = {}): Generator<FoundStep> {
  const wanted = `"session/${session ?? ''}`;
  /** For each session that began further back, the number of the step that should come next. */
  const expected = new Map<string, number>();
  for (const { text, start } of readLinesBackwards(fd, size)) {
    if (stopAt?.(Number(SEQ.exec(text)?.[1]))) return;
    const found = text.includes(wanted) ? stepInLine(text, start) : undefined;
    if (!found || (session && found.step.session !== session)) continue;
    const { session: name, n } = found.step;
    if ((expected.get(name) ?? n) !== n) gaps.add(name);
    if (n > 1) expected.set(name, n - 1);
    else expected.delete(name);
    yield found;
    if (session && n === 1) return;
  }
  for (const name of expected.keys()) gaps.add(name);
}

/** `missing` means that the details are gone although the owner did not erase them. */
export type DetailsState = 'kept' | 'forgotten' | 'missing' | 'altered';

export function detailsOf<Type extends keyof DetailsOf>(
  { files, key }: Account,
  step: EnteredStep,
  forgotten = false,
): { state: DetailsState; details?: DetailsOf[Type] } {
  const { text, fault } = readDetails(files, key, step);
  // If an erasure was interrupted, details that survive are shown as kept, so that nobody believes they are gone.
  if (text !== undefined) return { state: 'kept', details: JSON.parse(text) };
  return { state: forgotten ? 'forgotten' : fault };
}

/** A call with its outcome, or a prompt, as the ledger has it. */
export interface Located extends FoundStep {
  outcome?: FoundStep | undefined;
  forgotten: boolean;
}

/**
 * Yields calls and prompts newest first. Reading backwards finds each outcome or erasure before the call that it is
 * about.
 */
export function* locate(
  account: Account,
  range: Range & { changedAfter?: number | undefined; onEnd?(step: EnteredStep): void } = {},
): Generator<Located> {
  const outcomes = new Map<string, FoundStep>();
  const erasures = new Map<string, ForgetDetails[]>();
  const { changedAfter = 0 } = range;
  const stopAt = (seq: number): boolean => (seq <= changedAfter && outcomes.size === 0) || Boolean(range.stopAt?.(seq));
  for (const found of stepsBackwards(account, { ...range, stopAt })) {
    const { session, n, type, of } = found.step;
    const isNew = found.entry.seq > changedAfter;
    if (type === 'outcome' && isNew) outcomes.set(`${session} ${of}`, found);
    if (type === 'end') range.onEnd?.(found.step);
    if (type === 'forget') {
      const { details } = detailsOf<'forget'>(account, found.step);
      if (details) erasures.set(session, [...(erasures.get(session) ?? []), details]);
    }
    if (type !== 'call' && type !== 'prompt') continue;
    const outcome = outcomes.get(`${session} ${n}`);
    outcomes.delete(`${session} ${n}`);
    const forgotten = erasures.get(session)?.some((erasure) => erases(erasure, found.step)) ?? false;
    if (isNew || outcome) yield { ...found, outcome, forgotten };
  }
}

interface Recorded {
  seq: number;
  at: string;
  /** The ledger's name for its session. */
  sessionName: string;
  state: DetailsState;
}

/**
 * A recorded call. The members other than `details` and `ended` are also in the ledger, so they survive erasure. The
 * exceptions are the client and tool of an unjudged call.
 */
export interface RecordedCall extends Recorded {
  type: 'call';
  /** The number of the newest entry about this call: its outcome's entry if there is one, and otherwise its own. */
  lastSeq: number;
  client: string;
  tool: string;
  decision: Decision;
  unjudged: boolean;
  rules: string[];
  outcome: Outcome | null;
  confined?: string | undefined;
  details?: CallDetails | undefined;
  ended?: OutcomeDetails | undefined;
}

export interface RecordedPrompt extends Recorded {
  type: 'prompt';
  details?: PromptDetails | undefined;
}

export function openCall(account: Account, { entry, step, outcome, forgotten }: Located): RecordedCall {
  const { state, details } = detailsOf<'call'>(account, step, forgotten);
  const after = outcome && detailsOf<'outcome'>(account, outcome.step, forgotten);
  const { record } = entry;
  return {
    type: 'call',
    seq: entry.seq,
    lastSeq: (outcome?.entry ?? entry).seq,
    at: details?.at ?? entry.at,
    sessionName: step.session,
    state: state === 'kept' && after ? after.state : state,
    client: details?.client ?? textIn(record.caller),
    tool: details?.tool ?? textIn(record.tool),
    decision: decisionNamed(details?.decision) ?? entryDecision(entry) ?? 'allow',
    unjudged: hasKind(record, STEP_RECORD),
    rules: listIn(details ? details.findings : record.findings).map((found) => textIn(objectIn(found).rule)),
    outcome: after?.details?.outcome ?? (outcome?.entry.notes?.outcome as Outcome | undefined) ?? null,
    confined: step.confined,
    details,
    ended: after?.details,
  };
}

export function openStep(account: Account, located: Located): RecordedCall | RecordedPrompt {
  const { entry, step, forgotten } = located;
  if (step.type === 'call') return openCall(account, located);
  const opened = detailsOf<'prompt'>(account, step, forgotten);
  return { type: 'prompt', seq: entry.seq, at: entry.at, sessionName: step.session, ...opened };
}

/**
 * Yields the steps oldest first, with their details. To save memory, only their offsets are held until each is needed.
 */
export function* inOrder(account: Account, newestFirst: Iterable<Located>): Generator<RecordedCall | RecordedPrompt> {
  const places = Array.from(newestFirst, ({ start, outcome, forgotten }) => ({
    start,
    after: outcome?.start,
    forgotten,
  }));
  for (const { start, after, forgotten } of places.reverse()) {
    const found = stepAt(account, start);
    if (found) yield openStep(account, { ...found, outcome: after ? stepAt(account, after) : undefined, forgotten });
  }
}
