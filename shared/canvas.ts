// A small anti-aliased painter. The picture spans -1 to 1 on both axes, whatever its size in pixels.
import { PNG } from 'pngjs';

export type Colour = readonly [red: number, green: number, blue: number];
export type Point = readonly [x: number, y: number];

export interface Canvas {
  disc(centre: Point, radius: number, colour: Colour, opacity?: number): void;
  ring(centre: Point, radius: number, width: number, colour: Colour, opacity?: number): void;
  /** A disc that fades to nothing at its rim. */
  glow(centre: Point, radius: number, colour: Colour, opacity: number): void;
  line(points: Point[], width: number, colour: Colour, opacity: number): void;
  png(): Uint8Array;
}

export function mix(from: Colour, to: Colour, share: number): Colour {
  const channel = (i: 0 | 1 | 2): number => from[i] + (to[i] - from[i]) * share;
  return [channel(0), channel(1), channel(2)];
}

const clamp = (value: number): number => Math.min(1, Math.max(0, value));
const distance = (dx: number, dy: number): number => Math.sqrt(dx * dx + dy * dy);

export function createCanvas(size: number, background: Colour): Canvas {
  const image = new PNG({ width: size, height: size });
  image.data.fill(Uint8Array.of(...background, 255));
  const pixels = new Uint8ClampedArray(image.data.buffer, image.data.byteOffset, image.data.length);
  const pixel = 2 / size;

  /** How much of a pixel a stroke covers, at `offset` from the stroke's middle. */
  const stroke = (offset: number, width: number): number =>
    Math.min(width / pixel, clamp(0.5 + (width / 2 - Math.abs(offset)) / pixel));

  /** Blends `colour` into each pixel within `reach` of the centre, by the share that `cover` gives for its offset. */
  function paint([x, y]: Point, reach: number, colour: Colour, cover: (dx: number, dy: number) => number): void {
    const index = (position: number): number => Math.min(size - 1, Math.max(0, Math.floor((position + 1) / pixel)));
    const [left, right] = [index(x - reach - pixel), index(x + reach + pixel)];
    for (let row = index(y - reach - pixel); row <= index(y + reach + pixel); row++) {
      for (let column = left; column <= right; column++) {
        const share = cover((column + 0.5) * pixel - 1 - x, (row + 0.5) * pixel - 1 - y);
        if (share <= 0) continue;
        for (let i = 0, at = (row * size + column) * 4; i < 3; i++, at++) {
          pixels[at] = (pixels[at] as number) * (1 - share) + (colour[i] as number) * share;
        }
      }
    }
  }

  function segment([x0, y0]: Point, [x1, y1]: Point, width: number, colour: Colour, opacity: number): void {
    const length = distance(x1 - x0, y1 - y0);
    if (length === 0) return;
    const [ux, uy] = [(x1 - x0) / length, (y1 - y0) / length];
    // Square ends, so that the pieces of a curve meet without a darker overlap.
    paint([(x0 + x1) / 2, (y0 + y1) / 2], (length + width) / 2, colour, (dx, dy) => {
      return opacity * stroke(dx * uy - dy * ux, width) * stroke(dx * ux + dy * uy, length);
    });
  }

  return {
    disc(centre, radius, colour, opacity = 1) {
      paint(centre, radius, colour, (dx, dy) => opacity * stroke(distance(dx, dy), radius * 2));
    },
    ring(centre, radius, width, colour, opacity = 1) {
      paint(centre, radius + width, colour, (dx, dy) => opacity * stroke(distance(dx, dy) - radius, width));
    },
    glow(centre, radius, colour, opacity) {
      paint(centre, radius, colour, (dx, dy) => opacity * clamp(1 - distance(dx, dy) / radius) ** 2);
    },
    line(points, width, colour, opacity) {
      for (let i = 1; i < points.length; i++)
        segment(points[i - 1] as Point, points[i] as Point, width, colour, opacity);
    },
    png: () => PNG.sync.write(image, { colorType: 2, filterType: 1 }),
  };
}
