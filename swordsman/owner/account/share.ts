// Builds the report of one session. shared/formats/account/report.ts says what may go into it.

import { CodedError } from '../../../shared/errors.ts';
import { type Annex, annexHash } from '../../../shared/formats/account/annex.ts';
import { type CarriedStep, SESSION_REPORT, type SessionReport } from '../../../shared/formats/account/report.ts';
import { type EnteredStep, linkOf, stepIn } from '../../../shared/formats/account/step.ts';
import { embeddable, MAX_REPORT_BYTES } from '../../../shared/formats/ledger/report-page.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Transaction } from '../../gate/kind.ts';
import { admitGaps } from '../../kinds/call/gaps.ts';
import { sealSession, stepsOf } from '../../kinds/call/steps.ts';
import { readDetails } from '../../kinds/call/store.ts';
import { proveEntry } from '../../kinds/checkpoint.ts';
import { withCosignatures, witnessedCheckpoint } from '../../kinds/witnesses.ts';
import { type Choice, choose, type ShareRequest, tooLargeForPage } from '../share/choose.ts';
import { type Account, stepsBackwards, withAccount } from './read.ts';
import { findSession } from './sessions.ts';

export type { ShareRequest };

export interface Shared extends Pick<Choice, 'unreadable' | 'keptOff'> {
  report: SessionReport;
}

type Sealed = Pick<SessionReport, 'seal'> & { annex: string };

/** `known` is the annex as it was read without the lock. The numbers of calls made since then are added to it. */
function proveSeal(tx: Transaction, session: string, known: Annex): Sealed {
  admitGaps(tx, session);
  const later: number[] = [];
  for (const { entry, step } of stepsOf(tx, session)) {
    if (entry.seq <= (known.numbers.at(-1) ?? 0)) break;
    if (step.type === 'call') later.unshift(entry.seq);
  }
  const annex = JSON.stringify({ ...known, numbers: [...known.numbers, ...later] });
  const hash = annexHash(annex);
  // Reuse the last seal if its annex is unchanged, so that cosignatures gathered since the last report still apply.
  const [last] = stepsOf(tx, session);
  const { seq } = last?.step.annex === hash ? last.entry : sealSession(tx, session, hash);
  const proof = proveEntry(tx, seq, witnessedCheckpoint(tx, seq));
  return { seal: { ...proof, checkpoint: withCosignatures(tx, proof.checkpoint) }, annex };
}

interface Draft {
  choice: Choice;
  annex: Annex;
  /** The session's newest entry when the draft was made. */
  lastSeq: number;
}

async function draftOf(account: Account, session: string, request: ShareRequest): Promise<Draft> {
  const numbers: number[] = [];
  let lastSeq = 0;
  for (const { entry, step } of stepsBackwards(account, { session })) {
    lastSeq ||= entry.seq;
    if (step.type === 'call') numbers.push(entry.seq);
  }
  const choice = await choose(account, { session, lastSeq }, request);
  return { choice, lastSeq, annex: { numbers: numbers.reverse(), diffs: choice.diffs, salt: choice.salt } };
}

async function build(
  account: Account,
  session: string,
  { seal, annex, ...draft }: Sealed & Omit<Draft, 'annex'>,
  request: ShareRequest,
): Promise<Shared> {
  const all: EnteredStep[] = [];
  let hasGrown = false;
  for (const { entry, step } of stepsBackwards(account, { session })) {
    if (entry.seq > seal.seq) continue;
    all.push(step);
    hasGrown ||= entry.seq > draft.lastSeq && step.type !== 'seal';
  }
  if (linkOf(all.reverse()) !== stepIn(JSON.parse(seal.entry))?.link) {
    const next = 'Run "sovereign verify". "sovereign calls" still shows what is left.';
    throw new CodedError('ledger_damaged', `The ledger lacks a step of this session, so it cannot be proved. ${next}`);
  }
  // Calls that came in while the diffs were made are shown too, though without diffs.
  const choice = hasGrown ? await choose(account, { session, lastSeq: seal.seq }, request) : draft.choice;
  const { shown, first, unreadable, keptOff } = choice;
  const omitted = request.since === undefined ? 0 : first - 1;
  const steps = all.slice(omitted, -1).map((step): CarriedStep => {
    const { n, type, of, confined, commitment } = step;
    const isAlwaysShown = type === 'end' || type === 'forget';
    const details = isAlwaysShown ? readDetails(account.files, account.key, step).text : shown.get(n);
    return { type, of, confined, commitment, details };
  });
  const report: SessionReport = { kind: SESSION_REPORT, seal, before: all[omitted - 1]?.link, steps, annex };
  if (Buffer.byteLength(embeddable(report)) > MAX_REPORT_BYTES) throw tooLargeForPage();
  return { report, unreadable, keptOff };
}

/** Only the seal needs the lock, so a long session keeps no agent waiting. */
export async function shareSession(gate: Gate, request: ShareRequest): Promise<Shared> {
  const session = await withAccount(gate, (account) => findSession(account, request.session));
  const draft = await withAccount(gate, (account) => draftOf(account, session, request));
  const sealed = await gate.transactAsOwner((tx) => proveSeal(tx, session, draft.annex));
  return withAccount(gate, (account) => build(account, session, { ...draft, ...sealed }, request));
}
