// What the delta tools of both servers share: a claim's arguments, and the format's own error codes.
import * as z from 'zod';
import type { CodedError } from '../errors.ts';
import { framesOf } from '../host/failure.ts';
import type { JsonObject } from '../json.ts';
import type { BaseContext } from '../mcp/call.ts';
import { Reply, verbatim } from '../mcp/tool.ts';

export const asOfArgument = z.string().optional().describe('An ISO time to use in place of now');

export const claimArguments = z.object({
  claim: z.string(),
  sources: verbatim(
    'array',
    '2 or more {url, title, snippet, stance? supports|contradicts|silent, evidenceScore? 0-100, credibility? 0-1, publishedAt?}. ' +
      'Without evidenceScore, the first number in the text counts',
  )
    .optional()
    .meta({ items: { type: 'object' } }),
  claimId: z.string().optional().describe('Default: made from the claim'),
  topic: z.string().optional().describe('domain/subject/instrument'),
  independent: z.boolean().optional().describe('Never merge sources on different sites'),
  label: z.string().optional().describe('Unused'),
  asOf: asOfArgument,
});

const DELTA_CODES = new Map([
  ['bad_input', 'VALIDATION_ERROR'],
  ['io_error', 'EXECUTION_ERROR'],
  ['internal_error', 'INTERNAL_ERROR'],
]);

/** A refusal, a limit or a fault in the keystore keeps its own code. */
export function deltaFailure(error: CodedError, { settings }: BaseContext): Reply {
  const code = DELTA_CODES.get(error.code) ?? error.code;
  const body: JsonObject = { ...error.toJSON(), code };
  if (code === 'EXECUTION_ERROR' && settings.verboseErrors) {
    body.details = { originalError: `${error.message} ${framesOf(error)}`, ...(body.details as JsonObject) };
  }
  return new Reply(body, { isError: true });
}
