// What the three kinds of receipt share when they are checked.
import type { JsonObject } from '../../json.ts';
import { quoted } from '../../text.ts';

/** A receipt after its own checks, before any pin. */
export interface Opened {
  fault?: string | undefined;
  publicKeyHex?: string | undefined;
}

export type Test = (value: unknown) => boolean;
export type Shape = Record<string, Test>;

export const BAD_SIGNATURE = 'signature verification failed (body was tampered or signed by a different key)';

export const isText: Test = (value) => typeof value === 'string';
export const optional =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);
export const oneOf =
  (...values: unknown[]): Test =>
  (value) =>
    values.includes(value);

/** A receipt has exactly the members of its kind, so that it cannot pass for another, or carry an unsigned one. */
export function shapeFault(receipt: JsonObject, shape: Shape): string | undefined {
  const foreign = Object.keys(receipt).find((name) => !Object.hasOwn(shape, name));
  if (foreign !== undefined) return `${quoted(foreign)} is not a member of this kind of receipt`;
  const faulty = Object.entries(shape).find(([name, test]) => !test(receipt[name]));
  return faulty && `${faulty[0]} is missing or malformed`;
}
