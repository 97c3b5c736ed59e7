// The sigil: the lattice as a rose of 64 stars, one ring for each stratum, with the bearer's walks drawn through it.
import { type Canvas, type Colour, createCanvas, mix, type Point } from '../canvas.ts';
import { carryKey } from './carrier.ts';
import { DEFAULT_PALETTE, deriveKey, type StampedKey, stepsOf } from './key.ts';
import { isVertex, stratumOf, VERTICES } from './lattice.ts';

type Palette = Record<keyof typeof DEFAULT_PALETTE, Colour>;

const TURN = 2 * Math.PI;
const CENTRE: Point = [0, 0];
const BLACK: Colour = [0, 0, 0];
const BITS = [32, 16, 8, 4, 2, 1];
const ALL = Array.from({ length: VERTICES }, (_, vertex) => vertex);
/** By stratum. V0 is the heart of the rose, and V63 the jewel in its rim. */
const RADII = [0, 0.16, 0.35, 0.52, 0.665, 0.775, 0.9];
const RIM = 0.9;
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
const at = (vertex: number): Point => PLACES[vertex] as Point;

/** A curve between two stars that bows to the left by `bow` times its length. */
function arc([x0, y0]: Point, [x1, y1]: Point, bow: number): Point[] {
  const pieces = 32;
  return Array.from({ length: pieces + 1 }, (_, i): Point => {
    const t = i / pieces;
    const lift = 4 * t * (1 - t) * bow;
    return [x0 + (x1 - x0) * t + (y1 - y0) * lift, y0 + (y1 - y0) * t - (x1 - x0) * lift];
  });
}

/** Reads `#rgb` or `#rrggbb`. A key may hold anything here, and then gets the default. */
function colourOf(written: unknown, fallback: string): Colour {
  const text = typeof written === 'string' && /^#([0-9a-f]{3}){1,2}$/i.test(written) ? written : fallback;
  const value = Number.parseInt(text.length === 4 ? text.slice(1).replace(/./g, '$&$&') : text.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

function paletteOf({ palette }: StampedKey): Palette {
  const entries = Object.entries(DEFAULT_PALETTE).map(([name, fallback]) => [name, colourOf(palette[name], fallback)]);
  return Object.fromEntries(entries);
}

/** The rim spells κ, one tick for each digit, so that two keys differ at a glance. */
function drawRim(canvas: Canvas, { warm }: Palette, brightness: number[]): void {
  canvas.ring(CENTRE, RIM - 0.05, 0.003, warm, 0.45);
  canvas.ring(CENTRE, RIM + 0.05, 0.006, warm, 0.7);
  brightness.forEach((level, i) => {
    const angle = 0.085 + (i * (TURN - 0.17)) / (VERTICES - 1);
    const reach = 0.005 + 0.029 * level;
    canvas.line([polar(RIM - reach, angle), polar(RIM + reach, angle)], 0.009, warm, 0.35 + 0.55 * level);
  });
}

/** The lattice's edges. Those between two bright stars stand out, as a constellation does. */
function drawWeb(canvas: Canvas, { cool, warm }: Palette, brightness: number[]): void {
  for (const from of ALL) {
    for (const to of BITS.filter((bit) => !(from & bit)).map((bit) => from | bit)) {
      const shine = (brightness[from] as number) * (brightness[to] as number);
      const [[x0, y0], [x1, y1]] = [at(from), at(to)];
      const outwards = Math.sign(x0 * y1 - x1 * y0);
      canvas.line(arc(at(from), at(to), 0.16 * outwards), 0.0028, mix(cool, warm, 0.7), 0.07 + 0.5 * shine ** 2);
    }
  }
}

function drawTrails(canvas: Canvas, { mage }: Palette, key: StampedKey): void {
  const trails = new Map<number, [number, number]>();
  for (const steps of stepsOf(key).toReversed()) {
    const vertices = steps.map((step) => step.vertex).filter(isVertex);
    vertices.slice(1).forEach((to, i) => {
      const from = vertices[i] as number;
      if (from !== to && trails.size < MAX_TRAILS) trails.set(from * VERTICES + to, [from, to]);
    });
  }
  for (const [from, to] of trails.values()) {
    const curve = arc(at(from), at(to), 0.2);
    canvas.line(curve, 0.022, mage, 0.12);
    canvas.line(curve, 0.006, mage, 0.9);
  }
}

/** A PNG of the key, which carries the key. */
export function renderSigil(key: StampedKey, size: number): Uint8Array {
  const { glyphs, lit, walked } = deriveKey(key);
  const brightness = [...glyphs].map((digit) => Number.parseInt(digit, 16) / 15);
  const palette = paletteOf(key);
  const night = mix(palette.cool, BLACK, 1 - Math.min(0.4, 28 / Math.max(...palette.cool)));
  const canvas = createCanvas(size, [Math.round(night[0]), Math.round(night[1]), Math.round(night[2])]);

  canvas.glow(CENTRE, 1.35, mix(palette.cool, palette.mage, 0.12), 0.9);
  drawRim(canvas, palette, brightness);
  drawWeb(canvas, palette, brightness);
  drawTrails(canvas, palette, key);
  brightness.forEach((level, vertex) => {
    const colour = mix(palette.cool, palette.warm, stratumOf(vertex) / 6);
    const radius = 0.01 + 0.016 * level;
    canvas.glow(at(vertex), radius * 4.2, mix(colour, palette.warm, 0.5), 0.65 * level ** 2);
    canvas.disc(at(vertex), radius, mix(night, colour, 0.45 + 0.55 * level));
    canvas.glow(at(vertex), radius * 1.5, palette.warm, level);
    // An outline, because the inner stars are nearly the colour of the night.
    canvas.ring(at(vertex), radius, 0.003, palette.warm, 0.3 + 0.6 * level);
  });
  for (const vertex of walked) canvas.ring(at(vertex), 0.04, 0.007, palette.mage);
  for (const vertex of lit) canvas.ring(at(vertex), 0.054, 0.007, palette.sword);
  return carryKey(canvas.png(), key);
}
