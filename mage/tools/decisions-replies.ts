// What the tools that can reach the envoy have in common.

import { errorPayload } from '../../shared/decisions/arguments.ts';
import type { CodedError } from '../../shared/errors.ts';
import type { JsonObject } from '../../shared/json.ts';
import { type Annotations, Reply } from '../../shared/mcp/tool.ts';
import { redact } from '../../shared/secrets/issuers.ts';

const MAX_ECHO = 2000;

export const MAY_ASK_UPSTREAM: Annotations = { readOnlyHint: true, openWorldHint: true };

/** Shortens an argument and redacts its secrets, so that the result can repeat it. */
export function echo(given: unknown): string | null {
  if (typeof given !== 'string') return null;
  const text = redact(given.trim());
  return text.length > MAX_ECHO ? `${text.slice(0, MAX_ECHO)}…` : text;
}

/** Whether the request was withheld. It may hold a secret that `redact` does not know, so no argument is repeated. */
export const withholds = ({ extra }: CodedError): boolean => extra.cache_fingerprint === null;

export function failed(error: CodedError, given: JsonObject, members: JsonObject): Reply {
  return new Reply({ cache_fingerprint: null, ...errorPayload(error, given), ...members }, { isError: true });
}
