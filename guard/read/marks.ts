// Text that cannot be known before a command runs is stood in for by one character that says where it would come from.
// The marks travel through variables, pipes and nested scripts as any text does. They are Unicode noncharacters.

export const UNKNOWN = '\ufdd0';
export const DOWNLOADED = '\ufdd1';
export const DECODED = '\ufdd2';
export const SECRET = '\ufdd3';
/** Beside `SECRET`: a token or password itself, where `SECRET` alone may be a file that holds one, or a digest. */
export const TOKEN = '\ufdd4';
/** Beside `SECRET`: the whole environment, from which a filter may still take only harmless lines. */
export const ENVIRONMENT = '\ufdd5';

export function isUnresolved(text: string): boolean {
  return /[\ufdd0-\ufdd5]/.test(text);
}

/** For a person to read. */
export const withMarksShown = (text: string): string => text.replace(/[\ufdd0-\ufdd5]+/g, '<unknown>');

/** What some program makes of this text: unknown, and as tainted as its input. */
export function derivedFrom(text: string): string {
  return [DOWNLOADED, DECODED, SECRET].filter((mark) => text.includes(mark)).join('') || UNKNOWN;
}

/** Stands for the name of any variable of the environment. It is spelt as a token's, since one of them is. */
export const EVERY_NAME = 'ANY_TOKEN';
