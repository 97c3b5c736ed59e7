// Where things go in a picture of the lattice: a rose of 64 stars, one ring for each stratum, from -1 to 1 on both axes.
// The sigil and the verifier page both draw from this, so a key looks the same in each.
import type { Point } from '../../canvas.ts';
import { textIn } from '../../json.ts';
import { isVertex, stratumOf, VERTICES } from './lattice.ts';

const TURN = 2 * Math.PI;
export const CENTRE: Point = [0, 0];
const BITS = [32, 16, 8, 4, 2, 1];
const ALL = Array.from({ length: VERTICES }, (_, vertex) => vertex);
/** The radius of each stratum's ring. V0 is at the centre, and V63 is on the rim. */
const RADII = [0, 0.16, 0.35, 0.52, 0.665, 0.775, 0.9];
export const RIM = 0.9;
/** More trails than this would hide the stars. */
const MAX_TRAILS = 48;

/** Clockwise from the top. */
const polar = (radius: number, angle: number): Point => [radius * Math.sin(angle), -radius * Math.cos(angle)];

/** Each dimension pulls towards one of six directions, so that neighbours in the lattice lie near each other. */
function bearingOf(vertex: number): number {
  const pulls = BITS.flatMap((bit, i) => (vertex & bit ? [polar(1 + i / 100, (i * TURN) / 6)] : []));
  const [x, y] = pulls.reduce(([x, y], [dx, dy]) => [x + dx, y + dy], CENTRE);
  return (Math.atan2(x, -y) + TURN + 0.1) % TURN;
}

function placeOf(vertex: number): Point {
  const stratum = stratumOf(vertex);
  const ring = ALL.filter((other) => stratumOf(other) === stratum).sort((a, b) => bearingOf(a) - bearingOf(b));
  const stagger = stratum === 2 || stratum === 5 ? 0.5 : 0;
  return polar(RADII[stratum] as number, ((ring.indexOf(vertex) + stagger) * TURN) / ring.length);
}

const PLACES = ALL.map(placeOf);
export const starAt = (vertex: number): Point => PLACES[vertex] as Point;

/** A curve between two stars that bows to the left by `bow` times its length. */
function arc([x0, y0]: Point, [x1, y1]: Point, bow: number): Point[] {
  const pieces = 32;
  return Array.from({ length: pieces + 1 }, (_, i): Point => {
    const t = i / pieces;
    const lift = 4 * t * (1 - t) * bow;
    return [x0 + (x1 - x0) * t + (y1 - y0) * lift, y0 + (y1 - y0) * t - (x1 - x0) * lift];
  });
}

/** The brightness of each star, from 0 to 1. Each hex digit of κ sets one. */
export function brightnessOf(glyphs: string): number[] {
  return [...glyphs].map((digit) => Number.parseInt(digit, 16) / 15);
}

/** The mark on the rim for digit `i` of κ. */
export function tickOf(i: number, level: number): Point[] {
  const angle = 0.085 + (i * (TURN - 0.17)) / (VERTICES - 1);
  const reach = 0.005 + 0.029 * level;
  return [polar(RIM - reach, angle), polar(RIM + reach, angle)];
}

/** The lattice's edges. An edge between two bright stars is drawn brighter. */
export function webOf(brightness: number[]): { curve: Point[]; opacity: number }[] {
  return ALL.flatMap((from) =>
    BITS.filter((bit) => !(from & bit)).map((bit) => {
      const shine = (brightness[from] as number) * (brightness[from | bit] as number);
      const [start, end] = [starAt(from), starAt(from | bit)];
      const outwards = Math.sign(start[0] * end[1] - end[0] * start[1]);
      return { curve: arc(start, end, 0.16 * outwards), opacity: 0.07 + 0.5 * shine ** 2 };
    }),
  );
}

interface Visit {
  site?: unknown;
  slug?: unknown;
  vertex?: unknown;
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** How far pages stand from the star that they share, when it is the only one walked and when it is not. */
const [WIDE_ORBIT, CLOSE_ORBIT] = [0.5, 0.11];

const nameOf = ({ site, slug, vertex }: Visit): string => `${vertex}|${textIn(site)}|${textIn(slug)}`;

/** The distinct moves between pages, from the newest walk back. */
function movesOf(walks: Visit[][]): [Visit, Visit][] {
  const moves = new Map<string, [Visit, Visit]>();
  for (const steps of walks.toReversed()) {
    const visits = steps.filter(({ vertex }) => isVertex(vertex));
    for (let i = 1; i < visits.length && moves.size < MAX_TRAILS; i++) {
      const [from, to] = [visits[i - 1] as Visit, visits[i] as Visit];
      if (nameOf(from) !== nameOf(to)) moves.set(`${nameOf(from)}>${nameOf(to)}`, [from, to]);
    }
  }
  return [...moves.values()];
}

/**
 * A curve for each move. Pages that share a vertex, as all do in a vault with no postures, stand apart around its star,
 * and `moons` has their places.
 */
export function trailsOf(walks: Visit[][]): { trails: Point[][]; moons: Point[] } {
  const moves = movesOf(walks);
  const pagesAt = new Map<unknown, Set<string>>();
  for (const visit of moves.flat())
    pagesAt.set(visit.vertex, (pagesAt.get(visit.vertex) ?? new Set<string>()).add(nameOf(visit)));
  const orbit = pagesAt.size === 1 ? WIDE_ORBIT : CLOSE_ORBIT;
  const moons = new Map<string, Point>();
  for (const [vertex, pages] of pagesAt) {
    const [x, y] = starAt(vertex as number);
    const reach = Math.max(0.06, Math.min(orbit, RIM - 0.08 - Math.hypot(x, y)));
    // A sunflower's spiral keeps any number of them apart.
    for (const [i, name] of [...(pages.size > 1 ? pages : [])].entries()) {
      const [dx, dy] = polar(reach * Math.sqrt((i + 2) / (pages.size + 1)), i * GOLDEN_ANGLE);
      moons.set(name, [x + dx, y + dy]);
    }
  }
  const pointOf = (visit: Visit): Point => moons.get(nameOf(visit)) ?? starAt(visit.vertex as number);
  return { trails: moves.map(([from, to]) => arc(pointOf(from), pointOf(to), 0.2)), moons: [...moons.values()] };
}
