// Builds the report of one session. shared/formats/account/report.ts says what may go into it.
import { CodedError } from '../../../shared/errors.ts';
import { type CarriedStep, SESSION_REPORT, type SessionReport } from '../../../shared/formats/account/report.ts';
import { linkOf, shortName, stepIn } from '../../../shared/formats/account/step.ts';
import type { InclusionProof } from '../../../shared/formats/ledger/proof.ts';
import { embeddable, MAX_REPORT_BYTES } from '../../../shared/formats/ledger/report-page.ts';
import { isObject, valuesIn, without } from '../../../shared/json.ts';
import { MIB } from '../../../shared/limits.ts';
import { quoted } from '../../../shared/text.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Transaction } from '../../gate/kind.ts';
import { sealSession, stepsOf } from '../../kinds/call/steps.ts';
import { readDetails } from '../../kinds/call/store.ts';
import { proveEntry } from '../../kinds/checkpoint.ts';
import { withCosignatures, witnessedCheckpoint } from '../../kinds/witnesses.ts';
import { folded, inPeriod, isTool, type Period } from './filter.ts';
import { type Account, type Located, locate, stepsBackwards, withAccount } from './read.ts';
import { findSession } from './sessions.ts';

export interface ShareRequest extends Period {
  session: string;
  /** Runs of the numbers that `swordsman calls` shows. */
  withhold?: [first: number, last: number][];
  withholdTool?: string[];
  withholdText?: string[];
  withholdPrompts?: boolean;
}

export interface Shared {
  report: SessionReport;
  /** The numbers of calls whose details are altered or missing. The report can only have them as withheld. */
  unreadable: number[];
}

interface Candidate {
  seq: number;
  tool: string;
  /** Every text that showing it would disclose. */
  texts: string[];
}

interface Rule {
  flag: string;
  fits(candidate: Candidate): boolean;
}

function rulesOf({ withhold = [], withholdTool = [], withholdText = [] }: ShareRequest): Rule[] {
  const byNumber = ([first, last]: [number, number]): Rule => ({
    flag: `--withhold ${first === last ? first : `${first}-${last}`}`,
    fits: ({ seq }) => seq >= first && seq <= last,
  });
  const byTool = (name: string): Rule => ({
    flag: `--withhold-tool ${quoted(name)}`,
    fits: ({ tool }) => isTool(tool, name),
  });
  const byText = (text: string): Rule => ({
    flag: `--withhold-text ${quoted(text)}`,
    fits: ({ texts }) => texts.some((held) => folded(held).includes(folded(text))),
  });
  return [...withhold.map(byNumber), ...withholdTool.map(byTool), ...withholdText.map(byText)];
}

function candidateOf({ entry }: Located, stored: string[]): Candidate {
  const details = stored.map((text) => without(JSON.parse(text), 'salt', 'at'));
  const values = [...valuesIn(details)].filter((value) => typeof value === 'string' || typeof value === 'number');
  const names = [...valuesIn(details[0]?.arguments)].filter(isObject).flatMap(Object.keys);
  return { seq: entry.seq, tool: String(details[0]?.tool ?? ''), texts: [...values.map(String), ...names] };
}

const tooLarge = (): CodedError =>
  new CodedError(
    'too_large',
    `That is more than a page holds (${MAX_REPORT_BYTES / MIB} MiB). Make a page of each part of the session, with ` +
      '--since and --until, or leave out a busy tool with --withhold-tool.',
  );

interface Choice {
  /** The details to show, by the step's number. */
  shown: Map<number, string>;
  /** The number of the first step in the period. */
  first: number;
  unreadable: number[];
}

/** An outcome is shown only with its call. */
function choose(account: Account, session: string, sealSeq: number, request: ShareRequest): Choice {
  const rules = rulesOf(request);
  const idle = new Set(rules);
  const choice: Choice = { shown: new Map(), first: 0, unreadable: [] };
  let size = 0;
  for (const located of locate(account, { session })) {
    const { entry, step, outcome, forgotten } = located;
    if (entry.seq > sealSeq) continue;
    const parts = [step, ...(outcome ? [outcome.step] : [])];
    const texts = parts.map((part) => readDetails(account.files, account.key, part).text);
    const candidate = candidateOf(
      located,
      texts.flatMap((text) => text ?? []),
    );
    const fitting = rules.filter(({ fits }) => fits(candidate));
    for (const rule of fitting) idle.delete(rule);
    if (!inPeriod(entry.at, request)) continue;
    choice.first = step.n;
    if (forgotten || fitting.length > 0 || (step.type === 'prompt' && request.withholdPrompts)) continue;
    if (texts.includes(undefined)) choice.unreadable.unshift(entry.seq);
    for (const [i, { n }] of parts.entries()) {
      const text = texts[i];
      if (text === undefined) break;
      choice.shown.set(n, text);
      size += text.length;
    }
    if (size > MAX_REPORT_BYTES) throw tooLarge();
  }
  // A slip of the finger must not hand over what the owner meant to keep.
  const [missed] = idle;
  const list = `"swordsman calls --session ${shortName(session)}" lists them`;
  if (missed) throw new CodedError('no_match', `${missed.flag} fits no call of this session. ${list}.`);
  if (choice.first === 0) throw new CodedError('no_match', `The session has no call in that period. ${list}.`);
  return choice;
}

/** A seal that still ends its session is used again, so that witnesses can cosign between one report and the next. */
function proveSeal(tx: Transaction, session: string): InclusionProof {
  const [last] = stepsOf(tx, session);
  const { seq } = last?.step.type === 'seal' ? last.entry : sealSession(tx, session);
  const proof = proveEntry(tx, seq, witnessedCheckpoint(tx, seq));
  return { ...proof, checkpoint: withCosignatures(tx, proof.checkpoint) };
}

function build(account: Account, session: string, seal: InclusionProof, request: ShareRequest): Shared {
  const { shown, first, unreadable } = choose(account, session, seal.seq, request);
  const all = Array.from(stepsBackwards(account, { session }), ({ entry, step }) => (entry.seq > seal.seq ? [] : step))
    .flat()
    .reverse();
  if (linkOf(all) !== stepIn(JSON.parse(seal.entry))?.link) {
    const next = 'Run "swordsman verify". "swordsman calls" still shows what is left.';
    throw new CodedError('ledger_damaged', `The ledger lacks a step of this session, so it cannot be proved. ${next}`);
  }
  const omitted = request.since === undefined ? 0 : first - 1;
  const steps = all.slice(omitted, -1).map((step): CarriedStep => {
    const { n, type, of, confined, commitment } = step;
    const isAlwaysShown = type === 'end' || type === 'forget';
    const details = isAlwaysShown ? readDetails(account.files, account.key, step).text : shown.get(n);
    return { type, of, confined, commitment, details };
  });
  const report: SessionReport = { kind: SESSION_REPORT, seal, before: all[omitted - 1]?.link, steps };
  if (Buffer.byteLength(embeddable(report)) > MAX_REPORT_BYTES) throw tooLarge();
  return { report, unreadable };
}

/** Only the seal needs the lock, so a long session keeps no agent waiting. */
export async function shareSession(gate: Gate, request: ShareRequest): Promise<Shared> {
  const session = await withAccount(gate, (account) => findSession(account, request.session));
  const seal = await gate.transactAsOwner((tx) => proveSeal(tx, session));
  return withAccount(gate, (account) => build(account, session, seal, request));
}
