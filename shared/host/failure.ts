import { CodedError, errnoOf } from '../errors.ts';

/**
 * Turns any thrown value into an error that is safe to show. Only a system call's message is kept, since others may
 * quote secrets.
 */
export function asCodedError(error: unknown): CodedError {
  if (error instanceof CodedError) return error;
  if (errnoOf(error)) {
    const { message } = error as Error;
    return new CodedError('io_error', `A file operation failed (${message}). Check the disk and its permissions.`);
  }
  const kind = error instanceof Error ? error.name : typeof error;
  return new CodedError('internal_error', `An internal fault (${kind}) stopped this request. Please report it.`);
}

/** Where an error was thrown, without its message. */
export function framesOf(error: unknown): string {
  const stack = error instanceof Error ? (error.stack ?? '').replace(error.message, '') : '';
  return (stack.match(/^ +at .*/gm) ?? []).map((frame) => frame.trim()).join(' ');
}
