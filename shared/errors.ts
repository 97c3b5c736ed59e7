/** A failure that callers branch on. The message names the cause and the next step, and never holds a secret. */
export class CodedError extends Error {
  readonly code: string;
  /** Extra members for the error's JSON form. */
  readonly extra: Record<string, unknown>;

  constructor(code: string, message: string, extra: Record<string, unknown> = {}) {
    super(message);
    this.code = code;
    this.extra = extra;
  }

  toJSON(): Record<string, unknown> {
    return { error: this.message, code: this.code, ...this.extra };
  }
}

/** The request was understood, and the Swordsman will not sign it. */
export class Refusal extends CodedError {
  override toJSON(): Record<string, unknown> {
    return { refused: this.message, code: this.code, ...this.extra };
  }
}

/** The code of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'syscall' in error && 'code' in error ? String(error.code) : undefined;
}
