// What editing JSONC and TOML in place have in common.

export type Path = (string | number)[];

/** Sets the value at a path, or with no value removes it. */
export interface Edit {
  path: Path;
  value?: unknown;
}

export const splice = (text: string, from: number, to: number, put = ''): string =>
  text.slice(0, from) + put + text.slice(to);

export const lineEnding = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

export const lineStart = (text: string, offset: number): number => text.slice(0, offset).lastIndexOf('\n') + 1;

/** The white space that begins the line at this offset. */
export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? '';
}
