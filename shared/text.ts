const encoder = new TextEncoder();
const decoder = new TextDecoder();

export function textToBytes(text: string): Uint8Array {
  return encoder.encode(text);
}

/** UTF-8 bytes as text, without a leading byte order mark. */
export function bytesToText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** Escapes whatever could move a cursor, start a line or reorder text, so that a stranger's text stays text. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Like `printable`, for text that a person approves. It also escapes invisible characters and unusual spaces. */
export function visible(text: string): string {
  const spelt = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return printable(text).replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\S ]/gu, spelt);
}

export const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

/** A caller's words, made short and safe enough to repeat in a message. */
export function quoted(text: string): string {
  return `"${printable(shortened(text, 80))}"`;
}

/** Whether a text is one line of at most this many characters. */
export function isShortLine(text: string, most: number): boolean {
  return [...text.slice(0, 2 * most + 1)].length <= most && !/[\n\v\f\r\x85\u2028\u2029]/.test(text);
}

/** One word of a POSIX shell command that we suggest, so that pasting it does only what it shows. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A whole number as `1,234`. The first use of `toLocaleString` would load 7 MB of locales, and make a command wait. */
export const withCommas = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** `1 walk`, `2 walks`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${withCommas(count)} ${count === 1 ? one : many}`;
}

/** A number of ledger entries in words, such as `1 entry` or `1,200 entries`. */
export const countedEntries = (count: number): string => counted(count, 'entry', 'entries');

/** The first few of a list, and how many more there are. */
export function someLines(lines: string[], most = 12): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
}
