// It stands apart from the statement's schema, so that those who only read git do not load a validator.

/** Matches the id of a git object, in a SHA-1 or a SHA-256 repository. */
export const isObjectId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
