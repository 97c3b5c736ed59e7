// Diffie-Hellman set intersection, built on the oblivious PRF of RFC 9497 (ristretto255, SHA-512).
//
// The asker blinds its elements. The replier raises each point to a key made for this one exchange, and adds a tag of
// the PRF's output for each of its own elements. The asker unblinds, and so learns the outputs of the elements that it
// sent and no others. It finishes with a second tag of each output that matched, which it could not make for an element
// that it had not sent.
import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { ristretto255, ristretto255_oprf } from '@noble/curves/ed25519.js';
import { hex } from '@scure/base';
import { sha256, sha256Hex } from '../../../../shared/crypto.ts';
import { Refusal } from '../../../../shared/errors.ts';

const { oprf } = ristretto255_oprf;
const TAG_BYTES = 16;

/** One for each point of an offer. Padding has no element. */
export interface Blind {
  element?: string;
  scalar: string;
}

export interface Output {
  element: string;
  output: string;
}

/** Yields between items, since each takes milliseconds and a Swordsman on a socket has other clients to answer. */
async function mapSlowly<From, To>(items: From[], convert: (item: From, index: number) => To): Promise<To[]> {
  const results: To[] = [];
  for (const item of items) {
    results.push(convert(item, results.length));
    await setImmediate();
  }
  return results;
}

const tagOf = (purpose: 'have' | 'both', output: string): string =>
  sha256Hex(`sovereign-suite.psi-tag/1\n${purpose}\n${output}`).slice(0, TAG_BYTES * 2);

/** Pads the tags with random ones to hide their number, and sorts them to hide their order. */
function padAndSort(tags: string[], size: number): string[] {
  return Array.from({ length: size }, (_, i) => tags[i] ?? randomBytes(TAG_BYTES).toString('hex')).sort();
}

/** RFC 9497, section 3.3: a point from the wire must decode, and must not be the identity. */
export function checkPoints(points: string[]): void {
  const isPoint = (point: string): boolean => {
    try {
      return !ristretto255.Point.fromHex(point).is0();
    } catch {
      return false;
    }
  };
  const index = points.findIndex((point) => !isPoint(point));
  if (index >= 0)
    throw new Refusal('bad_point', `points[${index}] is not a ristretto255 point. Ask for a new message.`);
}

export async function blindSet(elements: string[], size: number): Promise<{ points: string[]; blinds: Blind[] }> {
  const padded = Array.from({ length: size }, (_, i) => elements[i]);
  const rows = await mapSlowly(padded, (element) => {
    const { blind, blinded } = oprf.blind(element === undefined ? randomBytes(32) : sha256(element));
    return { element, scalar: hex.encode(blind), point: hex.encode(blinded) };
  });
  rows.sort((a, b) => (a.point < b.point ? -1 : 1));
  return { points: rows.map(({ point }) => point), blinds: rows.map(({ element, scalar }) => ({ element, scalar })) };
}

/** The key is made here and never leaves: once this returns, nobody can evaluate another element. */
export async function answerSet(
  offered: string[],
  elements: string[],
  size: number,
): Promise<{ points: string[]; tags: string[]; outputs: Output[] }> {
  const { secretKey } = oprf.generateKeyPair();
  const points = await mapSlowly(offered, (point) => hex.encode(oprf.blindEvaluate(secretKey, hex.decode(point))));
  const outputs = await mapSlowly(elements, (element) => {
    const { blind, blinded } = oprf.blind(sha256(element));
    return {
      element,
      output: hex.encode(oprf.finalize(sha256(element), blind, oprf.blindEvaluate(secretKey, blinded))),
    };
  });
  const tags = outputs.map(({ output }) => tagOf('have', output));
  return { points, tags: padAndSort(tags, size), outputs };
}

function matching(outputs: Output[], purpose: 'have' | 'both', tags: string[]): Output[] {
  const theirs = new Set(tags);
  return outputs.filter(({ output }) => theirs.has(tagOf(purpose, output)));
}

/** The asker's result, and the tags that give the replier the same. */
export async function unblindSet(
  blinds: Blind[],
  reply: { points: string[]; tags: string[] },
): Promise<{ common: Output[]; tags: string[] }> {
  const outputs = await mapSlowly(blinds, ({ element, scalar }, i) => {
    if (element === undefined) return [];
    const output = oprf.finalize(sha256(element), hex.decode(scalar), hex.decode(reply.points[i] as string));
    return [{ element, output: hex.encode(output) }];
  });
  const common = matching(outputs.flat(), 'have', reply.tags);
  const tags = common.map(({ output }) => tagOf('both', output));
  return { common, tags: padAndSort(tags, blinds.length) };
}

/** The replier's result. */
export function confirmSet(outputs: Output[], finishTags: string[]): Output[] {
  return matching(outputs, 'both', finishTags);
}
