// The sigil: the lattice as a rose of 64 stars, one ring for each stratum, with the signer's walks drawn through it.
import { type Canvas, type Colour, createCanvas, mix } from '../../canvas.ts';
import { carryKey } from './carrier.ts';
import { DEFAULT_PALETTE, deriveKey, type StampedKey, stepsOf } from './key.ts';
import { stratumOf } from './lattice.ts';
import { brightnessOf, CENTRE, RIM, starAt, tickOf, trailsOf, webOf } from './rose.ts';

type Palette = Record<keyof typeof DEFAULT_PALETTE, Colour>;

const BLACK: Colour = [0, 0, 0];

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
    canvas.line(tickOf(i, level), 0.009, warm, 0.35 + 0.55 * level);
  });
}

function drawWeb(canvas: Canvas, { cool, warm }: Palette, brightness: number[]): void {
  for (const { curve, opacity } of webOf(brightness)) canvas.line(curve, 0.0028, mix(cool, warm, 0.7), opacity);
}

function drawTrails(canvas: Canvas, { mage }: Palette, key: StampedKey): void {
  const { trails, moons } = trailsOf(stepsOf(key));
  for (const moon of moons) canvas.disc(moon, 0.015, mage);
  for (const curve of trails) {
    canvas.line(curve, 0.022, mage, 0.12);
    canvas.line(curve, 0.006, mage, 0.9);
  }
}

/** A PNG of the key, which carries the key. */
export function renderSigil(key: StampedKey, size: number): Uint8Array {
  const { glyphs, lit, walked } = deriveKey(key);
  const brightness = brightnessOf(glyphs);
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
    canvas.glow(starAt(vertex), radius * 4.2, mix(colour, palette.warm, 0.5), 0.65 * level ** 2);
    canvas.disc(starAt(vertex), radius, mix(night, colour, 0.45 + 0.55 * level));
    canvas.glow(starAt(vertex), radius * 1.5, palette.warm, level);
    // An outline, because the inner stars are nearly the colour of the background.
    canvas.ring(starAt(vertex), radius, 0.003, palette.warm, 0.3 + 0.6 * level);
  });
  for (const vertex of walked) canvas.ring(starAt(vertex), 0.04, 0.007, palette.mage);
  for (const vertex of lit) canvas.ring(starAt(vertex), 0.054, 0.007, palette.sword);
  return carryKey(canvas.png(), key);
}
