// Checks a record's members against its shape, and defines the field types that many formats share.
import * as z from 'zod';
import { isDigest, isHex } from '../crypto.ts';
import { type JsonObject, listIn } from '../json.ts';
import { didFrom } from '../signer.ts';
import { quoted, withCommas } from '../text.ts';
import { isoToMs } from '../time.ts';
import type { Fault } from './format.ts';

export interface Shape<Members extends z.ZodRawShape = z.ZodRawShape> {
  schema: z.ZodObject<Members>;
  /** Undeclared members that are allowed, and reported as unsigned. `any` allows all of them. */
  tolerates: 'any' | readonly string[];
}

export function shapeOf<Members extends z.ZodRawShape>(
  members: Members,
  tolerates: Shape['tolerates'] = [],
): Shape<Members> {
  return { schema: z.object(members), tolerates };
}

/** The names of the members that a shape does not declare. */
export function otherMembers(value: JsonObject, { schema }: Shape): string[] {
  return Object.keys(value).filter((name) => !Object.hasOwn(schema.shape, name));
}

/**
 * A limit on a list's length, far above any real document. It is checked first, since zod uses a kilobyte for each bad
 * item.
 */
const MAX_ITEMS = 150_000;

/** Returns only a fault, and not zod's parsed copy, because signatures must be checked on the value as it was given. */
export function shapeFault(value: JsonObject, shape: Shape): Fault | undefined {
  const { schema, tolerates } = shape;
  const foreign =
    tolerates === 'any' ? undefined : otherMembers(value, shape).find((name) => !tolerates.includes(name));
  if (foreign !== undefined) {
    return { code: 'malformed', why: `${quoted(foreign)} is not a member of this kind of record.` };
  }
  const endless = Object.keys(schema.shape).find((name) => listIn(value[name]).length > MAX_ITEMS);
  if (endless) return { code: 'malformed', why: `${endless} has more than ${withCommas(MAX_ITEMS)} items.` };
  const issue = schema.safeParse(value).error?.issues[0];
  return issue && { code: 'malformed', why: `${String(issue.path[0])} is missing or malformed.` };
}

export const hexField = (bytes: number): z.ZodString => z.string().refine((text) => isHex(text, bytes));
export const digestField = z.string().refine(isDigest);
export const didField = z.string().refine((text) => didFrom(text) === text);
export const timeField = z.string().refine((text) => isoToMs(text) !== undefined);
export const objectField = z.looseObject({});
export const listField = z.array(z.unknown());
