// A mark is one character that stands in for text which is unknown until the command runs, and says where that text
// would come from. Marks pass through variables, pipes and nested scripts like any text. They are Unicode
// noncharacters.

export const UNKNOWN = '\ufdd0';
export const DOWNLOADED = '\ufdd1';
export const DECODED = '\ufdd2';
export const SECRET = '\ufdd3';
/** Accompanies `SECRET` for an actual token or password. `SECRET` alone may be a file that holds one, or a digest. */
export const TOKEN = '\ufdd4';
/** Accompanies `SECRET` for the whole environment, from which a filter may still select only harmless lines. */
export const ENVIRONMENT = '\ufdd5';

export function isUnresolved(text: string): boolean {
  return /[\ufdd0-\ufdd5]/.test(text);
}

/** For a person to read. */
export const withMarksShown = (text: string): string => text.replace(/[\ufdd0-\ufdd5]+/g, '<unknown>');

/** The output of an unknown program that is given this text. It is unknown, and keeps the input's marks. */
export function derivedFrom(text: string): string {
  return [DOWNLOADED, DECODED, SECRET].filter((mark) => text.includes(mark)).join('') || UNKNOWN;
}

/** Stands for any environment variable's name. It looks like a token's name, because one of them may be a token. */
export const EVERY_NAME = 'ANY_TOKEN';
