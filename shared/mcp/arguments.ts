// Parses a tool's arguments. Real clients send objects and numbers as strings, and null for an absent one, so those are
// accepted.
import type * as z from 'zod';
import { CodedError } from '../errors.ts';
import { type JsonObject, tryJson } from '../json.ts';
import { checkDepth } from '../limits.ts';
import { quoted } from '../text.ts';
import { inputSchemaOf, type PropertySchema, typesOf } from './tool.ts';

function jsonTypeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** Parses a string once, where the schema wants something else. Content inside an argument is never touched. */
function unquote(value: unknown, property: PropertySchema = {}): unknown {
  const types = typesOf(property).map((type) => (type === 'integer' ? 'number' : type));
  if (typeof value !== 'string' || types.length === 0 || types.includes('string')) return value;
  const parsed = tryJson(value);
  return types.includes(jsonTypeOf(parsed)) ? parsed : value;
}

function explain(issue: z.core.$ZodIssue, given: JsonObject): string {
  if (issue.code === 'unrecognized_keys') return `${quoted(issue.keys[0] ?? '')} is not an argument of this tool`;
  const field = issue.path.join('.');
  const absent = issue.path.length === 1 && given[field] === undefined;
  return absent ? `${field} is required` : `${quoted(field)}: ${issue.message}`;
}

export function parseArguments<Input extends z.ZodObject>(input: Input, given: JsonObject): z.output<Input> {
  const { properties, required = [] } = inputSchemaOf(input);
  const mended = Object.fromEntries(
    Object.entries(given)
      .filter(([name, value]) => value !== null || required.includes(name))
      .map(([name, value]) => [name, unquote(value, properties[name])]),
  );
  for (const [name, value] of Object.entries(mended)) checkDepth(value, quoted(name));
  const { data, error } = input.safeParse(mended);
  if (!error) return data;
  const faults = error.issues.slice(0, 3).map((issue) => explain(issue, mended));
  throw new CodedError('bad_input', `${faults.join('; ')}. Correct the arguments and call again.`);
}
