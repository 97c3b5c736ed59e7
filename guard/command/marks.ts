// Text that cannot be known before a command runs is stood in for by one character that says where it would come from.
// The marks travel through variables, pipes and nested scripts as any text does. They are Unicode noncharacters.

export const UNKNOWN = '\ufdd0';
export const DOWNLOADED = '\ufdd1';
export const DECODED = '\ufdd2';
export const SECRET = '\ufdd3';

export function isUnresolved(text: string): boolean {
  return /[\ufdd0-\ufdd3]/.test(text);
}

/** What some program makes of this text: unknown, and as tainted as its input. */
export function derivedFrom(text: string): string {
  return [DOWNLOADED, DECODED, SECRET].filter((mark) => text.includes(mark)).join('') || UNKNOWN;
}
