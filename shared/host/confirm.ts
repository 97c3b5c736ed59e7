import readline from 'node:readline';
import { printable } from '../text.ts';

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY);

/** Asks a question in the terminal. Any answer other than "y" or "yes" means no. */
export async function confirm(question: string): Promise<boolean> {
  if (process.stdin.readableEnded) return false;
  process.stdout.write(`${printable(question)} [y/N] `);
  const lines = readline.createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    return false;
  } finally {
    lines.close();
  }
}
