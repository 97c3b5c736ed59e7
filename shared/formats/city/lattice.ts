// The 64-vertex lattice: a vertex is six bits, one for each dimension.
import { CodedError } from '../../errors.ts';
import { quoted } from '../../text.ts';

/** d1 to d6, from the highest bit to the lowest. */
export const DIMENSIONS = ['protection', 'delegation', 'memory', 'connection', 'computation', 'value'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export const VERTICES = 64;

const ALIASES: Record<string, Dimension> = {
  protect: 'protection',
  delegate: 'delegation',
  remember: 'memory',
  connect: 'connection',
  compute: 'computation',
  computing: 'computation',
  worth: 'value',
};

const bitOf = (dimension: Dimension): number => 32 >> DIMENSIONS.indexOf(dimension);

const BIT_BY_NAME = new Map<string, number>([
  ...DIMENSIONS.map((dimension) => [dimension, bitOf(dimension)] as const),
  ...DIMENSIONS.map((dimension, i) => [`d${i + 1}`, bitOf(dimension)] as const),
  ...Object.entries(ALIASES).map(([alias, dimension]) => [alias, bitOf(dimension)] as const),
]);

/** In the order in which they name a move: the first that fits wins. */
const OPERATORS = new Map<string, (vertex: number) => number>([
  ['stay', (x) => x],
  ['succ', (x) => (x + 1) % VERTICES],
  ['neg', (x) => (VERTICES - x) % VERTICES],
  ['bnot', (x) => VERTICES - 1 - x],
]);

export function isVertex(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value < VERTICES;
}

export function bitsOf(vertex: number): string {
  return vertex.toString(2).padStart(6, '0');
}

export function dimsOf(vertex: number): Dimension[] {
  return DIMENSIONS.filter((dimension) => vertex & bitOf(dimension));
}

export function stratumOf(vertex: number): number {
  return dimsOf(vertex).length;
}

export function describeVertex(vertex: number): { bits: string; dims: Dimension[]; stratum: number } {
  return { bits: bitsOf(vertex), dims: dimsOf(vertex), stratum: stratumOf(vertex) };
}

/** Reads `36`, `V36`, `100100`, `protection connection` or `d1 d4`. Undefined if it is none of these. */
export function vertexFrom(written: unknown): number | undefined {
  if (typeof written !== 'string') return isVertex(written) ? written : undefined;
  const text = written.trim().toLowerCase();
  if (/^[01]{6}$/.test(text)) return Number.parseInt(text, 2);
  if (/^v?\d{1,2}$/.test(text)) return vertexFrom(Number(text.replace('v', '')));
  let vertex: number | undefined;
  for (const [name] of text.matchAll(/[^\s,+·|]+/g)) {
    const bit = BIT_BY_NAME.get(name);
    if (bit === undefined) return undefined;
    vertex = (vertex ?? 0) | bit;
  }
  return vertex;
}

export function parseVertex(written: unknown, field: string): number {
  const vertex = vertexFrom(written);
  if (vertex !== undefined) return vertex;
  throw new CodedError(
    'bad_vertex',
    `${field} is not a vertex. Give 0 to 63, V36, six bits such as 100100, or dimensions such as "protection connection".`,
  );
}

export interface Move {
  /** Hashed into walks, so its spelling is fixed. */
  move: string;
  flipped: Dimension[];
}

export function moveBetween(from: number, to: number): Move {
  const flipped = dimsOf(from ^ to);
  for (const [move, operator] of OPERATORS) if (operator(from) === to) return { move, flipped };
  const move = flipped.length === 1 ? `flip ${flipped[0]}` : `jump ×${flipped.length} (${flipped.join(' ')})`;
  return { move, flipped };
}

/** Where `succ`, `neg`, `bnot`, `flip <dimension>` or `to <vertex>` leads. */
export function applyOp(from: number, op: string): number {
  const [verb = '', ...words] = op.trim().toLowerCase().split(/\s+/);
  const operand = words.join(' ');
  const operator = OPERATORS.get(verb);
  const bit = BIT_BY_NAME.get(operand);
  if (operator && !operand) return operator(from);
  if (verb === 'flip' && bit) return from ^ bit;
  if (verb === 'to') return parseVertex(operand, 'The target in op');
  throw new CodedError(
    'bad_op',
    `op ${quoted(op)} is not a move. Use succ, neg, bnot, "to <vertex>", or "flip" and one of ${DIMENSIONS.join(', ')}.`,
  );
}

/** The move in a sentence. */
export function readingOf(from: number, to: number): string {
  const list = new Intl.ListFormat('en-GB');
  const [gained, shed] = [dimsOf(to & ~from), dimsOf(from & ~to)];
  const changes = [gained.length && `takes up ${list.format(gained)}`, shed.length && `sets down ${list.format(shed)}`];
  const change = changes.filter(Boolean).join(', and ') || 'changes nothing';
  return `From V${from} to V${to} the walker ${change}. V${to} holds ${list.format(dimsOf(to)) || 'no dimension'}.`;
}
