// The walk on the lattice, drawn from the key that was verified. A sigil's own pixels are not signed.
import type { Point } from '../../shared/canvas.ts';
import { type CityKey, deriveKey, stepsOf, walksOf } from '../../shared/formats/city/key.ts';
import { dimsOf, isVertex } from '../../shared/formats/city/lattice.ts';
import { brightnessOf, RIM, starAt, tickOf, trailsOf, webOf } from '../../shared/formats/city/rose.ts';
import { type JsonObject, objectIn, textIn } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import { card, html, pagedList, svg } from '../dom.ts';

interface WalkPicture {
  glyphs: string;
  lit: number[];
  walked: number[];
  walks: { name: string; steps: { page: string; vertex?: number }[] }[];
}

/** Browsers enlarge very small text, so the rose is drawn at a scale where its labels are of a usual size. */
const SCALE = 300;

const scaled = (length: number): string => (length * SCALE).toFixed(1);

function line(kind: string, points: Point[], opacity = 1): SVGElement {
  return svg('polyline', { class: kind, opacity, points: points.map((point) => point.map(scaled)).join(' ') });
}

function circle(kind: string, [x, y]: Point, radius: number, opacity = 1): SVGElement {
  return svg('circle', { class: kind, cx: scaled(x), cy: scaled(y), r: scaled(radius), opacity });
}

function label(vertex: number): SVGElement {
  const [x, y] = starAt(vertex);
  return svg('text', { x: scaled(x), y: scaled(y - 0.062) }, `V${vertex}`);
}

function rose({ glyphs, lit, walked, walks }: WalkPicture): SVGElement {
  const brightness = brightnessOf(glyphs);
  const { trails, moons } = trailsOf(
    walks.map(({ steps }) => steps.map(({ page, vertex }) => ({ slug: page, vertex }))),
  );
  const described = `The 64-vertex lattice, with ${counted(walked.length, 'vertex', 'vertices')} walked`;
  return svg(
    'svg',
    { class: 'rose', viewBox: [-1, -1, 2, 2].map(scaled).join(' '), role: 'img', 'aria-label': described },
    circle('rim', [0, 0], RIM - 0.05, 0.4),
    circle('rim', [0, 0], RIM + 0.05, 0.75),
    ...brightness.map((level, i) => line('tick', tickOf(i, level), 0.35 + 0.55 * level)),
    ...webOf(brightness).map(({ curve, opacity }) => line('edge', curve, opacity)),
    svg('g', { class: 'trails' }, ...trails.map((curve) => line('trail', curve))),
    svg(
      'g',
      { class: 'stars' },
      ...brightness.map((level, vertex) => circle('star', starAt(vertex), 0.009 + 0.015 * level, 0.3 + 0.7 * level)),
    ),
    ...moons.map((moon) => circle('walked', moon, 0.012)),
    ...walked.map((vertex) => circle('walked', starAt(vertex), 0.04)),
    ...lit.map((vertex) => circle('lit', starAt(vertex), 0.054)),
    ...(walked.length <= 16 ? walked.map(label) : []),
  );
}

function pictureOf(key: CityKey): WalkPicture {
  const { glyphs, lit, walked } = deriveKey(key);
  const walks = stepsOf(key).map((steps, i) => ({
    name: textIn(objectIn(walksOf(key)[i]).name),
    steps: steps.map(({ site, slug, vertex }) => ({
      page: [site, slug].map(textIn).filter(Boolean).join(' / '),
      vertex: isVertex(vertex) ? vertex : undefined,
    })),
  }));
  return { glyphs, lit, walked, walks };
}

export function walkView(checkedKey: JsonObject): HTMLElement {
  const picture = pictureOf(checkedKey as CityKey);
  const steps = picture.walks
    .map(({ name, steps }, i) =>
      steps.map((step, at) => ({ ...step, walk: at === 0 && `Walk ${i + 1}${name && `: ${name}`}` })),
    )
    .reverse()
    .flat();
  const list = pagedList(steps, 'steps', ({ page, vertex, walk }) =>
    html(
      'li',
      { class: 'step' },
      walk && html('h3', {}, walk),
      html('span', { class: 'vertex' }, vertex === undefined ? '?' : `V${vertex}`),
      html(
        'div',
        {},
        html('bdi', {}, page),
        vertex !== undefined && html('small', {}, dimsOf(vertex).join(', ') || 'no dimension'),
      ),
    ),
  );
  const caption = html(
    'figcaption',
    { class: 'hint' },
    "Drawn from the signed key, never from an image's pixels. The rim spells κ.",
  );
  const title = picture.walks.length > 1 ? `${counted(picture.walks.length, 'walk')}, newest first` : 'The walk';
  return card(
    title,
    html(
      'div',
      { class: 'walk' },
      html('figure', {}, rose(picture), caption),
      steps.length > 0 ? list : html('p', {}, 'This key has no steps.'),
    ),
  );
}
