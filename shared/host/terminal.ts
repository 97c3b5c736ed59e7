// Output for people. Whatever passes through here is escaped, so a record's text cannot drive the terminal.
import { styleText } from 'node:util';
import { printable } from '../text.ts';

type Style = 'bold' | 'dim' | 'green' | 'red' | 'yellow' | 'cyan';

/** Escaped text, in colour if stdout is a terminal that wants it. */
export function styled(style: Style, text: string): string {
  const colours = process.stdout.isTTY && process.stdout.hasColors();
  return colours ? styleText(style, printable(text)) : printable(text);
}

export function say(line: string): void {
  console.log(printable(line));
}

/** A line on stderr: progress, a warning or an error. */
export function note(line: string): void {
  console.error(printable(line));
}

/** JSON already escapes C0 controls. Escaping the rest keeps the value the same. */
export function sayJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2).split('\n').map(printable).join('\n'));
}

export function sayOutcome(ok: boolean, line: string): void {
  console.log(`${ok ? styled('green', '✓') : styled('red', '✗')} ${printable(line)}`);
}

/** Neither yes nor no. */
export function sayCaution(line: string): void {
  console.log(`${styled('yellow', '!')} ${printable(line)}`);
}

/** Aligned rows of label and value. Rows without a value are left out. */
export function sayFields(fields: Record<string, unknown>): void {
  const rows = Object.entries(fields).filter(([, value]) => value != null);
  const width = Math.max(...rows.map(([label]) => label.length));
  for (const [label, value] of rows) {
    const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
    console.log(`  ${styled('dim', label.padEnd(width))}  ${printable(text)}`);
  }
}

export interface Progress {
  show(line: string): void;
  clear(): void;
}

/** One line on stderr that rewrites itself in a terminal. In a pipe or a log it is a line every few seconds. */
export function createProgress(): Progress {
  const { isTTY } = process.stderr;
  let last = isTTY ? 0 : performance.now();
  const clear = (): void => void (isTTY && process.stderr.write('\r\x1b[K'));
  return {
    clear,
    show(line) {
      if (performance.now() - last < (isTTY ? 100 : 2000)) return;
      last = performance.now();
      clear();
      process.stderr.write(isTTY ? printable(line) : `${printable(line)}\n`);
    },
  };
}
