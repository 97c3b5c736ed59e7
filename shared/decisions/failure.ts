// Each way that asking upstream can fail, and the `error_type` that JevGuard's callers know it by.
import { CodedError } from '../errors.ts';
import type { JsonObject } from '../json.ts';

const ERROR_TYPES = {
  not_logged_in: 'ConfigurationError',
  bad_login: 'ConfigurationError',
  key_exposed: 'ConfigurationError',
  bad_endpoint: 'PermissionError',
  upstream_redirect: 'PermissionError',
  secret_in_request: 'SecurityError',
  rate_limited: 'RateLimitError',
  upstream_timeout: 'TimeoutError',
  key_rejected: 'RuntimeError',
  upstream_refused: 'RuntimeError',
  upstream_unavailable: 'RuntimeError',
  bad_reply: 'RuntimeError',
  envoy_failed: 'RuntimeError',
};

/** TypeSafe's name for a request that is too long. Its reply has this and no message. */
export const TOO_MANY_TOKENS = 'max_tokens_exceeded';

export function failure(code: keyof typeof ERROR_TYPES, message: string, extra: JsonObject = {}): CodedError {
  return new CodedError(code, message, { error_type: ERROR_TYPES[code], ...extra });
}

/** The same error, with more members in its payload. */
export function withMembers({ code, message, extra }: CodedError, members: object): CodedError {
  return new CodedError(code, message, { ...extra, ...members });
}
