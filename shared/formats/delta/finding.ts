// The finding: what the sources say of the claim itself. The score says only how far they agree with each other.
import { listIn, objectIn } from '../../json.ts';
import { isNegated, isYear, type Quantity, quantitiesIn } from './quantities.ts';
import { numberIn, type Source } from './sources.ts';

export type Stance = 'supports' | 'contradicts' | 'silent';

/** It is a member of the signed payload, so it holds no text of the caller's. */
export interface Finding extends Record<Stance, number> {
  verdict: keyof typeof LABELS;
}

/** What was read from one source. */
export interface SourceReading {
  index: number;
  stance: Stance;
  from: 'stance' | 'evidenceScore' | 'number' | 'nothing';
  /** The words that were compared with the claim's number. */
  read?: string;
  /** The number that the score used. */
  scored: number | null;
  note?: string;
}

const LABELS = {
  supported: 'The sources support the claim',
  contradicted: 'The sources contradict the claim',
  split: 'The sources are split on the claim',
  unstated: 'The sources do not say whether the claim holds',
};

/** An evidenceScore between these takes no side. */
const [CONTRADICTS_UP_TO, SUPPORTS_FROM] = [40, 60];
/** Room for rounding, as a share of the claim's number. */
const TOLERANCE = 0.05;

const STANCES: [Stance, RegExp][] = [
  ['supports', /^(support(s|ing)?|for|agrees?|confirms?)$/],
  ['contradicts', /^(contradicts?|against|disagrees?|refutes?|opposes?)$/],
  ['silent', /^(silent|neutral|mixed|unclear)$/],
];

/** The claim's one quantity. With several, or with a "not", comparing numbers could get it backwards. */
function claimedQuantity(claim: string): Quantity | undefined {
  const [quantity, another] = isNegated(claim) ? [] : quantitiesIn(claim);
  return another ? undefined : quantity;
}

function compare(claimed: Quantity, found: Quantity): Stance {
  const [isAbove, isBelow] = [found.value > claimed.value, found.value < claimed.value];
  const isNear = Math.abs(found.value - claimed.value) <= TOLERANCE * Math.abs(claimed.value);
  const fits = claimed.bound ? !(claimed.bound === 'least' ? isBelow : isAbove) : isNear;
  // "Over 100" neither proves nor rules out "300".
  if (found.bound && !fits) return (found.bound === 'least' ? isBelow : isAbove) ? 'silent' : 'contradicts';
  if (found.bound && claimed.bound && found.bound !== claimed.bound) return 'silent';
  return fits ? 'supports' : 'contradicts';
}

function byNumber(
  claimed: Quantity | undefined,
  { title, snippet }: Source,
): Pick<SourceReading, 'stance' | 'from' | 'read'> {
  const [inSnippet, inTitle] = claimed ? [quantitiesIn(snippet), quantitiesIn(title)] : [[], []];
  const alike = ({ unit }: Quantity): boolean => unit === claimed?.unit;
  const bare = inSnippet.filter(({ unit }) => !unit || !claimed?.unit);
  // A title often repeats the claim in order to deny it, so the snippet comes first.
  const found = [inSnippet.filter(alike), inSnippet.length === 1 ? bare : [], inTitle.filter(alike)].find(
    ({ length }) => length > 0,
  );
  if (!claimed || !found) return { stance: 'silent', from: 'nothing' };
  const [stance = 'silent', another] = new Set(found.map((quantity) => compare(claimed, quantity)));
  const read = found
    .slice(0, 3)
    .map(({ text }) => text)
    .join('; ');
  // A source may also repeat a number in order to deny it, so a "not" anywhere in it means that it does not count as
  // support.
  const mayDeny = stance === 'supports' && [title, snippet].some(isNegated);
  return { stance: another || mayDeny ? 'silent' : stance, from: 'number', read };
}

function stanceOf(claimed: Quantity | undefined, source: Source): Pick<SourceReading, 'stance' | 'from' | 'read'> {
  const { stance, evidenceScore: score } = source;
  const stated = typeof stance === 'string' && STANCES.find(([, words]) => words.test(stance.trim().toLowerCase()));
  if (stated) return { stance: stated[0], from: 'stance' };
  if (score === undefined) return byNumber(claimed, source);
  const side = score >= SUPPORTS_FROM ? 'supports' : score <= CONTRADICTS_UP_TO ? 'contradicts' : 'silent';
  return { stance: side, from: 'evidenceScore' };
}

export const scoredOnYear = (source: Source): boolean =>
  source.evidenceScore === undefined &&
  isYear(/[\d,]*\d(\.\d)?( ?%)?/.exec(`${source.title} ${source.snippet}`)?.[0] ?? '');

export function readSources(claim: string, sources: Source[]): SourceReading[] {
  const claimed = claimedQuantity(claim);
  return sources.map((source, index) => {
    const [found, scored] = [stanceOf(claimed, source), numberIn(source)];
    const note = [
      source.stance != null &&
        found.from !== 'stance' &&
        'Its stance was ignored. Give supports, contradicts or silent.',
      scoredOnYear(source) && `The score used ${scored}, which looks like a year. Give an evidenceScore.`,
    ].filter(Boolean);
    return { index, ...found, scored: Number.isFinite(scored) ? scored : null, note: note.join(' ') || undefined };
  });
}

export function findingOf(readings: SourceReading[]): Finding {
  const count = (wanted: Stance): number => readings.filter(({ stance }) => stance === wanted).length;
  const [supports, contradicts, silent] = [count('supports'), count('contradicts'), count('silent')];
  const verdict =
    supports && contradicts ? 'split' : supports ? 'supported' : contradicts ? 'contradicted' : 'unstated';
  return { verdict, supports, contradicts, silent };
}

/** The finding in a signed payload, which may be any shape. Earlier releases and other tools sign none. */
export function findingIn(payload: unknown): Finding | undefined {
  const { verdict, supports, contradicts, silent } = objectIn(objectIn(payload).finding);
  const isFinding =
    typeof verdict === 'string' &&
    Object.hasOwn(LABELS, verdict) &&
    [supports, contradicts, silent].every(Number.isInteger);
  return isFinding ? ({ verdict, supports, contradicts, silent } as Finding) : undefined;
}

export const findingLabel = ({ verdict }: Finding): string => LABELS[verdict];

export const findingCounts = ({ supports, contradicts, silent }: Finding): string =>
  `${supports} for, ${contradicts} against, ${silent} silent`;

export const findingSentence = (finding: Finding): string => `${findingLabel(finding)} (${findingCounts(finding)}).`;

/** Whether a master receipt's own measurements say that its sources' numbers disagree. */
export const numbersDisagree = (master: unknown): boolean =>
  listIn(objectIn(master).measurements).some((measurement) => objectIn(measurement).verdict === 'disagree');
