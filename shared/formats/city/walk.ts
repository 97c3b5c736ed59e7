// Walks, and how one is added to a key. This uses no clock and no randomness, since both servers must compute the same
// bytes.
import { digest, digestOf } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import { isObject, type JsonObject, parseJson } from '../../json.ts';
import { tooLarge } from '../../limits.ts';
import { type CityKey, type StampedKey, stamp, walksOf } from './key.ts';
import { moveBetween, parseVertex } from './lattice.ts';

export const MAX_STEPS = 1000;
/** A site and a slug are each a file's name. */
const MAX_NAME = 512;

/** A page as a walk records it. */
export interface Place {
  site: string;
  slug: string;
  vertex: number;
  element: string;
}

/** What a walk needs to know of a bake. */
export interface BakedPages {
  /** The `chart` member of each walk made on it. */
  readonly url: string;
  /** That site's copy of the page, or with no site the preferred copy. */
  find(slug: string, site?: string): Place | undefined;
  /** A few pages that the caller may have meant. */
  near(slug: string): { site: string; slug: string }[];
}

export interface StepRequest {
  slug: string;
  site?: string;
  /** Used only for a page that the bake lacks. */
  vertex?: unknown;
  /** It came with a quote, which no walk records. */
  hadQuote?: boolean;
}

export type Step = Omit<Place, 'site'> & { site: string | null; unbaked?: true };

export interface Walk {
  chart: string;
  steps: Step[];
  digest: string;
  moves: string[];
  name?: string;
}

/** A page's fingerprint. `links` are distinct and sorted by UTF-16 code unit. */
export function elementOf(vertex: number, slug: string, links: readonly string[]): string {
  return digest(`${vertex}|${slug}|${links.join(',')}`);
}

const badWalk = (fault: string): CodedError =>
  new CodedError('bad_walk', `${fault}. Give an array of slugs or {site, slug} objects, or a guide_search result.`);

function parseStep(step: unknown, index: number): StepRequest {
  const { slug, site, vertex, quote }: JsonObject = isObject(step) ? step : { slug: step };
  if (typeof slug !== 'string' || !slug) throw badWalk(`walk[${index}] has no slug`);
  if (site != null && typeof site !== 'string') throw badWalk(`The site of walk[${index}] is not a string`);
  if (slug.length + (site?.length ?? 0) > MAX_NAME)
    throw tooLarge(`The name in walk[${index}]`, `${MAX_NAME} characters`);
  return { slug, site: site || undefined, vertex, ...(quote != null && { hadQuote: true }) };
}

function stepsIn(walk: unknown): unknown {
  if (typeof walk === 'string') {
    if (/^\s*[[{"]/.test(walk)) return stepsIn(parseJson(walk, 'walk'));
    return walk.split(/[\s,]+/, MAX_STEPS + 2).filter(Boolean);
  }
  return isObject(walk) ? [walk.steps, walk.walk, walk.nodes].find(Array.isArray) : walk;
}

/** Reads the `walk` argument in any of its forms. */
export function parseWalk(walk: unknown): StepRequest[] {
  const steps = stepsIn(walk);
  if (!Array.isArray(steps)) throw badWalk('walk holds no list of steps');
  if (steps.length > MAX_STEPS) throw tooLarge('walk', `${MAX_STEPS} steps`);
  return steps.map(parseStep);
}

function placeStep(bake: BakedPages, { slug, site, vertex: own }: StepRequest, index: number): Step | undefined {
  const page = bake.find(slug, site);
  if (page) return { site: page.site, slug: page.slug, vertex: page.vertex, element: page.element };
  if (own == null) return undefined;
  const vertex = parseVertex(own, `walk[${index}].vertex`);
  return { site: site ?? null, slug, vertex, element: elementOf(vertex, slug, []), unbaked: true };
}

/** The entry that these steps give on this bake, and the steps that it lacks. With no step there is no entry. */
export function walkOn(bake: BakedPages, requests: StepRequest[], name?: string): { walk?: Walk; lost: StepRequest[] } {
  const placed = requests.map((request, index) => placeStep(bake, request, index));
  const steps = placed.filter((step) => step !== undefined);
  const lost = requests.filter((_, index) => !placed[index]);
  if (steps.length === 0) return { lost };
  const walk: Walk = {
    chart: bake.url,
    steps,
    digest: digestOf(steps.map(({ site, slug, vertex, element }) => ({ site, slug, vertex, element }))),
    moves: steps.slice(1).map((step, i) => moveBetween((steps[i] as Step).vertex, step.vertex).move),
    ...(name && { name }),
  };
  return { walk, lost };
}

export interface MissingStep {
  site: string | null;
  slug: string;
  near: { site: string; slug: string }[];
}

/** Each suggestion costs a pass over the bake, so only the first few lost steps get them. */
const MAX_SUGGESTED = 10;

export interface Evolution {
  key: StampedKey;
  walk: Walk;
  missing: MissingStep[];
}

/** Appends a walk to `key`, whose stamp the caller has re-derived. */
export function evolve(key: StampedKey, bake: BakedPages, requests: StepRequest[], name?: string): Evolution {
  const { walk, lost } = walkOn(bake, requests, name);
  const missing = lost.map(({ site, slug }, i) => ({
    site: site ?? null,
    slug,
    near: i < MAX_SUGGESTED ? bake.near(slug) : [],
  }));
  if (!walk) {
    const message = 'walk has no step that is a page of the bake. Find pages with guide_search.';
    throw new CodedError('no_steps', message, { missing: missing.slice(0, MAX_SUGGESTED) });
  }
  return { key: stamp(withWalks(key, [walk], key.kappa)), walk, missing };
}

/** The key with more walks and a new `prior`, still to be stamped. */
function withWalks(key: CityKey, added: unknown[], prior: string | null): CityKey {
  const { kappa: _, ...content } = key;
  return { ...content, walks: [...walksOf(key), ...added], prior };
}
