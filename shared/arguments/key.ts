// Arguments that the walk tools of both servers share.
import * as z from 'zod';
import { CodedError } from '../errors.ts';
import { asCityKey, type CityKey } from '../formats/city/key.ts';
import { type Document, isResultWith } from '../formats/document.ts';
import type { Settings } from '../host/settings.ts';
import { verbatim } from '../mcp/tool.ts';
import { readDocument } from './document.ts';

export const SIGIL_SIZE = 512;

export const sizeArgument = z.int().min(128).max(2048).default(SIGIL_SIZE).describe('Pixels a side');

export const walkArgument = verbatim(
  ['array', 'object', 'string'],
  'The pages in order: slugs or {site, slug} objects, or a guide_search result',
).meta({ items: { anyOf: [{ type: 'string' }, { type: 'object' }] } });

/** A key grows with every walk, and an image is long. Either would stay in the model's context for good. */
export const briefArgument = (what: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(`Set true to leave ${what} out of the reply`);

/** The key in a document: the document itself, the one a sigil carries, or the one in a saved tool result. */
export function keyIn({ value, png }: Document, field: string, Failure = CodedError): CityKey {
  if (png && value === undefined) {
    throw new Failure('not_a_city_key', `The PNG in ${field} carries no City Key. Editors strip it: use the original.`);
  }
  return asCityKey(isResultWith('key', value) ? value.key : value, field, Failure);
}

export function readKey(argument: unknown, field: string, settings: Settings, Failure = CodedError): CityKey {
  return keyIn(readDocument(argument, field, settings), field, Failure);
}
