// This is separate from statement.ts, so that code which only reads git does not load zod.

/** Matches the id of a git object, in a SHA-1 or a SHA-256 repository. */
export const isObjectId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
