// A session's report holds the proof of its seal, its steps, and the details of the steps that the owner shows. It
// holds no other ledger entry, since an evidence record's hash of the arguments could confirm a guess at a withheld
// call.
import * as z from 'zod';
import { isObject, type JsonObject, listIn, objectIn, textIn, tryJson, without } from '../../json.ts';
import { counted } from '../../text.ts';
import { type Fault, type Format, fault, hasKind, type Reading, under } from '../format.ts';
import { INCLUSION_PROOF, type InclusionProof, inclusionFormat } from '../ledger/proof.ts';
import { otherMembers, shapeFault, shapeOf } from '../shape.ts';
import { annexHash, annexIn } from './annex.ts';
import { gapsIn, leftOutIn } from './gaps.ts';
import { countsOf, type SessionCounts } from './overview.ts';
import { commitmentTo, type EnteredStep, linkAfter, STEP_RECORD, type Step, shortName, stepIn } from './step.ts';
import { type ShownStep, timelineOf } from './timeline.ts';

export const SESSION_REPORT = 'sovereign-suite.session-report/1';

/**
 * A step as a report carries it. Its session and number are derived from the seal. `details` is the exact text that was
 * hashed.
 */
export type CarriedStep = Omit<Step, 'session' | 'n'> & { details?: string | undefined };

export interface SessionReport {
  kind: typeof SESSION_REPORT;
  seal: InclusionProof;
  /** If the session's first steps are left out, the link of the last of them. */
  before?: string | undefined;
  /** Oldest first, up to the one before the seal. */
  steps: CarriedStep[];
  /** The exact text whose hash is in the seal. Reports of earlier releases have none. */
  annex?: string | undefined;
}

/** What the owner is told of a call, prompt or diff that was kept off a page. It is no part of the report. */
export interface Withheld {
  seq: number;
  /** A flag asked for it, or it seems to hold a secret. */
  why: 'asked' | 'secret';
  /** Its tool and what it did. For a secret, what sort it seems to be, and none of its text. */
  what: string;
}

const SHAPE = shapeOf(
  {
    kind: z.literal(SESSION_REPORT),
    seal: z.looseObject({ kind: z.literal(INCLUSION_PROOF) }),
    before: z.string().optional(),
    annex: z.string().optional(),
    steps: z.array(
      z.strictObject({
        type: z.enum(['call', 'outcome', 'prompt', 'end', 'forget', 'gap', 'seal']),
        of: z.int().optional(),
        confined: z.string().optional(),
        commitment: z.string().optional(),
        details: z.string().optional(),
      }),
    ),
  },
  'any',
);

/** Half a surrogate pair is hashed as U+FFFD, so two texts would have one commitment. */
const hasHalfPair = (text: string): boolean => /\p{Cs}/u.test(text);

const opens = (details: string, { commitment }: Step): boolean =>
  !hasHalfPair(details) && commitmentTo(details) === commitment;

type NumberedStep = Step & CarriedStep & Pick<ShownStep, 'seq'>;

function stepsFault(steps: NumberedStep[], { before, annex }: SessionReport, seal: EnteredStep): Fault | undefined {
  if ([...steps, seal].reduce<string | undefined>(linkAfter, before) !== seal.link) {
    return fault(
      'changed',
      'Its calls are not those that were sealed: something was added, removed, moved or changed.',
    );
  }
  if ((annex && annexHash(annex)) !== seal.annex || hasHalfPair(annex ?? '')) {
    return fault('changed', "Its calls' numbers or its diffs are not those that were sealed.");
  }
  const altered = steps.find((step) => step.details !== undefined && !opens(step.details, step));
  if (!altered) return undefined;
  const call = steps.find(({ n, type }) => type === 'call' && n === (altered.of ?? altered.n));
  const what = call?.seq ? `call #${call.seq}` : call ? 'a call' : `its ${altered.type}`;
  return fault('changed', `The details of ${what} are not those that were recorded.`);
}

const ERASED = z.object({ erased: z.array(z.tuple([z.number(), z.number()])) });

/**
 * The numbers that fall in any of the ranges. It sorts and sweeps once, since an untrusted report can have very many of
 * both.
 */
function numbersInRanges(numbers: number[], runs: [first: number, last: number][]): Set<number> {
  const waiting = runs.toSorted(([a], [b]) => b - a);
  const held = new Set<number>();
  let reach = Number.NEGATIVE_INFINITY;
  for (const number of numbers.toSorted((a, b) => a - b)) {
    for (let run = waiting.at(-1); run && run[0] <= number; run = waiting.at(-1)) {
      reach = Math.max(reach, run[1]);
      waiting.pop();
    }
    if (number <= reach) held.add(number);
  }
  return held;
}

/**
 * A step is shown as erased only if a sealed `forget` step says so. Otherwise anyone could pass off a withheld step as
 * erased.
 */
function shownSteps(steps: NumberedStep[]): ShownStep[] {
  const opened = steps.map(({ details }) => (details === undefined ? undefined : objectIn(tryJson(details))));
  const runs = steps.flatMap(({ type }, i) =>
    type === 'forget' ? (ERASED.safeParse(opened[i]).data?.erased ?? []) : [],
  );
  // An outcome goes with its call.
  const erased = numbersInRanges(
    steps.map(({ n, of }) => of ?? n),
    runs,
  );
  return steps.flatMap((step, i): ShownStep[] => {
    const { n, type, of, confined, seq } = step;
    if (type === 'seal') return [];
    const known = { n, type, ...(seq && { seq }), ...(of !== undefined && { of }), ...(confined && { confined }) };
    const details = opened[i];
    if (type === 'gap') return [{ ...known, state: 'shown' }];
    if (details) return [{ ...known, state: 'shown', details: without(details, 'salt') }];
    const isErased = ['call', 'outcome', 'prompt'].includes(type) && erased.has(of ?? n);
    return [{ ...known, state: isErased ? 'erased' : 'withheld' }];
  });
}

export interface SessionFacts extends Partial<SessionCounts> {
  /** False if anything may be missing, whether or not a signer was pinned. The counts are then lower bounds. */
  whole?: boolean;
}

function readSession(report: SessionReport, proved: ReturnType<typeof inclusionFormat.check>): Reading<SessionFacts> {
  const failed = (found: Fault): Reading<SessionFacts> => ({ fault: found, signers: proved.signers, facts: {} });
  if (proved.fault) return failed(proved.fault);
  const { entry } = proved.facts;
  const seal = entry?.kind === 'session' && hasKind(entry.record, STEP_RECORD) ? stepIn(entry) : undefined;
  if (!entry || seal?.type !== 'seal') return failed(fault('wrong_proof', "Its proof is not of a session's seal."));

  const omitted = seal.n - 1 - report.steps.length;
  const { numbers, diffs } = annexIn(report.annex);
  const omittedCalls = numbers.length - report.steps.filter(({ type }) => type === 'call').length;
  let place = omittedCalls;
  const numbered = report.steps.map((step, i) => ({
    ...step,
    session: seal.session,
    n: omitted + i + 1,
    seq: step.type === 'call' && omittedCalls >= 0 ? numbers[place++] : undefined,
  }));
  const unsound = stepsFault(numbered, report, seal);
  if (unsound) return failed(unsound);
  const steps = shownSteps(numbered);
  const gaps = gapsIn(steps, diffs, omitted > 0 ? Math.max(0, omittedCalls) : undefined);

  return {
    // Keep the signer, the checkpoint and the tree that the proof established.
    ...proved,
    line: report.seal.entry,
    facts: {},
    goodFacts: { ...countsOf(timelineOf(steps)), whole: gaps.length === 0 },
    payload: { session: seal.session, sealedAt: entry.at, omitted, steps, diffs },
    unsigned: [...otherMembers({ ...report }, SHAPE), ...under('seal', proved.unsigned)],
    says: [],
    gaps,
    notices: leftOutIn(steps),
  };
}

export const sessionFormat: Format<SessionFacts, object, 'session-report'> = {
  kind: 'session-report',
  // Any version fits, so that a newer one gets a clear error.
  fits: ({ value }) => isObject(value) && textIn(value.kind).startsWith('sovereign-suite.session-report/'),
  carriedKeys: ({ value }) => objectIn(objectIn(value).seal).keys,
  check({ value }, { pins, summarise }) {
    if (!hasKind(value, SESSION_REPORT)) {
      return { fault: fault('unknown_format', 'It is not a session report, or is from a newer release.'), facts: {} };
    }
    const malformed = shapeFault(value, SHAPE);
    if (malformed) return { fault: malformed, facts: {} };
    const proved = inclusionFormat.check({ value: value.seal }, { pins, summarise });
    return readSession(value as unknown as SessionReport, proved);
  },
  shows:
    'The signer recorded these calls of one session in this order. If any that came before its seal is missing, the verdict says so.',
  doesNotShow:
    "An outcome is the client's word, and calls that bypass the hook and the proxy are not there. It shows nothing of later calls, or of other sessions.",
  discloses:
    "each shown call's time, arguments, reasons and result excerpt, and the lines that it changed, with your paths, home folder and session id. Secrets are masked, but one that looks like ordinary text may be missed",
  summary({ session, sealedAt, steps }: JsonObject) {
    const calls = listIn(steps).filter((step) => objectIn(step).type === 'call').length;
    return `session ${shortName(textIn(session))}: ${counted(calls, 'call')}, sealed at ${textIn(sealedAt)}`;
  },
};
