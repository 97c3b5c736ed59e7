// One session, to hand over: the proof of its seal, its steps, and the details of those that the owner shows.
// It holds no other entry, since an evidence record's hash of the arguments would test a guess at a withheld call.
import * as z from 'zod';
import { isObject, type JsonObject, listIn, objectIn, textIn, tryJson, without } from '../../json.ts';
import { counted, someLines, withCommas } from '../../text.ts';
import { type Fault, type Format, fault, hasKind, type Reading, under } from '../format.ts';
import { INCLUSION_PROOF, type InclusionProof, inclusionFormat } from '../ledger/proof.ts';
import { otherMembers, shapeFault, shapeOf } from '../shape.ts';
import { commitmentTo, type EnteredStep, linkAfter, STEP_RECORD, type Step, shortName, stepIn } from './step.ts';
import { countsOf, type SessionCounts, type ShownStep, timelineOf } from './timeline.ts';

export const SESSION_REPORT = 'sovereign-suite.session-report/1';

/** Its session and its number follow from the seal. `details` is the very text that was committed to. */
export type CarriedStep = Omit<Step, 'session' | 'n'> & { details?: string | undefined };

export interface SessionReport {
  kind: typeof SESSION_REPORT;
  seal: InclusionProof;
  /** If the session's first steps are left out, the link of the last of them. */
  before?: string | undefined;
  /** Oldest first, up to the one before the seal. */
  steps: CarriedStep[];
}

const SHAPE = shapeOf(
  {
    kind: z.literal(SESSION_REPORT),
    seal: z.looseObject({ kind: z.literal(INCLUSION_PROOF) }),
    before: z.string().optional(),
    steps: z.array(
      z.strictObject({
        type: z.enum(['call', 'outcome', 'prompt', 'end', 'forget', 'seal']),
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
const opens = (details: string, { commitment }: Step): boolean =>
  !/\p{Cs}/u.test(details) && commitmentTo(details) === commitment;

function stepsFault(steps: (Step & CarriedStep)[], before: string | undefined, seal: EnteredStep): Fault | undefined {
  if ([...steps, seal].reduce<string | undefined>(linkAfter, before) !== seal.link) {
    return fault('changed', 'Its steps are not those that were sealed: one was added, removed, moved or changed.');
  }
  const altered = steps.find((step) => step.details !== undefined && !opens(step.details, step));
  return altered && fault('changed', `The details of step ${altered.n} are not those that were recorded.`);
}

const ERASED = z.object({ erased: z.array(z.tuple([z.number(), z.number()])) });

/** Those of the numbers that some run holds. One sweep, since a stranger's report can have very many of both. */
function heldByRuns(numbers: number[], runs: [first: number, last: number][]): Set<number> {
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

/** A step counts as erased only on the word of a sealed `forget` step, which no holder of the page can add. */
function shownSteps(steps: (Step & CarriedStep)[]): ShownStep[] {
  const opened = steps.map(({ details }) => (details === undefined ? undefined : objectIn(tryJson(details))));
  const runs = steps.flatMap(({ type }, i) =>
    type === 'forget' ? (ERASED.safeParse(opened[i]).data?.erased ?? []) : [],
  );
  // An outcome goes with its call.
  const erased = heldByRuns(
    steps.map(({ n, of }) => of ?? n),
    runs,
  );
  return steps.flatMap((step, i): ShownStep[] => {
    const { n, type, of, confined } = step;
    if (type === 'seal') return [];
    const [known, details] = [{ n, type, ...(of !== undefined && { of }), ...(confined && { confined }) }, opened[i]];
    if (details) return [{ ...known, state: 'shown', details: without(details, 'salt') }];
    const isErased = ['call', 'outcome', 'prompt'].includes(type) && erased.has(of ?? n);
    return [{ ...known, state: isErased ? 'erased' : 'withheld' }];
  });
}

/** Such as `3, 7 to 9`. */
function runsOf(numbers: number[]): string {
  const runs: [number, number][] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return someLines(runs.map(([first, last]) => (first === last ? `${first}` : `${first} to ${last}`))).join(', ');
}

/** Whoever holds a page can withhold more, so only one that shows everything is `verified`. */
function gapsIn(steps: ShownStep[], omitted: number): string[] {
  const rows = timelineOf(steps);
  const calls = rows.filter(({ type }) => type === 'call');
  const gaps = omitted > 0 ? [`The session's first ${counted(omitted, 'step')} are left out.`] : [];
  for (const state of ['withheld', 'erased'] as const) {
    const hidden = calls.filter((call) => call.state === state);
    const theirs = new Set(hidden.flatMap(({ n, outcome }) => [n, outcome?.n]));
    const others = steps.filter((step) => step.state === state && !theirs.has(step.n)).length;
    const how = state === 'erased' ? 'Erased by the owner' : 'Withheld, by the owner or by anyone who held this page';
    const where = `${hidden.length === 1 ? 'number' : 'numbers'} ${runsOf(hidden.map(({ number }) => number))}`;
    const parts = [
      hidden.length > 0 && `${withCommas(hidden.length)} of ${counted(calls.length, 'call')} (${where})`,
      others > 0 && counted(others, 'prompt, outcome or other step', 'prompts, outcomes or other steps'),
    ].filter(Boolean);
    if (parts.length > 0) gaps.push(`${how}: ${parts.join(', and ')}.`);
  }
  return gaps;
}

export type SessionFacts = Partial<SessionCounts>;

function readSession(report: SessionReport, proved: ReturnType<typeof inclusionFormat.check>): Reading<SessionFacts> {
  const failed = (found: Fault): Reading<SessionFacts> => ({ fault: found, signers: proved.signers, facts: {} });
  if (proved.fault) return failed(proved.fault);
  const { entry } = proved.facts;
  const seal = entry?.kind === 'session' && hasKind(entry.record, STEP_RECORD) ? stepIn(entry) : undefined;
  if (!entry || seal?.type !== 'seal') return failed(fault('wrong_proof', "Its proof is not of a session's seal."));

  const omitted = seal.n - 1 - report.steps.length;
  const numbered = report.steps.map((step, i) => ({ ...step, session: seal.session, n: omitted + i + 1 }));
  const unsound = stepsFault(numbered, report.before, seal);
  if (unsound) return failed(unsound);
  const steps = shownSteps(numbered);

  return {
    // All else that the proof found stands: its signer, its checkpoint and its tree.
    ...proved,
    facts: {},
    goodFacts: countsOf(timelineOf(steps)),
    payload: { session: seal.session, sealedAt: entry.at, omitted, steps },
    unsigned: [...otherMembers({ ...report }, SHAPE), ...under('seal', proved.unsigned)],
    says: [],
    gaps: gapsIn(steps, omitted),
  };
}

export const sessionFormat: Format<SessionFacts, object, 'session-report'> = {
  kind: 'session-report',
  // Of any version, so that a later one is named as such.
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
    "each shown call's time, arguments, reasons and result excerpt, with your paths, home folder and session id. Secrets of known forms are masked, and others are not",
  summary({ session, sealedAt, steps }: JsonObject) {
    const calls = listIn(steps).filter((step) => objectIn(step).type === 'call').length;
    return `session ${shortName(textIn(session))}: ${counted(calls, 'call')}, sealed at ${textIn(sealedAt)}`;
  },
};
