// Asks the owner for a secret. It is never taken from the environment, which every child process inherits.
import readline from 'node:readline';
import { CodedError } from '../errors.ts';
import { bytesToText } from '../text.ts';
import { readInput } from './input.ts';

let piped: string[] | undefined;

/** With no output stream, readline echoes nothing. */
async function typed(label: string): Promise<string | undefined> {
  const terminal = readline.createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  // Ignore Ctrl-Z. If this process were suspended, the rest of the secret would be typed into the shell.
  terminal.on('SIGTSTP', () => {});
  terminal.on('SIGINT', () => {
    terminal.close();
    process.stderr.write('\n');
    process.exit(130);
  });
  process.stderr.write(`${label}: `);
  try {
    for await (const line of terminal) return line;
    return undefined;
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

/** Prompts in a terminal, and otherwise takes the next line of standard input. */
export async function askSecret(label: string): Promise<string> {
  if (!process.stdin.isTTY) piped ??= bytesToText(await readInput('-')).split(/\r?\n/);
  const secret = piped ? piped.shift() : await typed(label);
  if (secret) return secret;
  throw new CodedError('no_secret', `${label}: none was given. Type it in a terminal, or give it on standard input.`);
}

/** Asks for a new secret twice, since a typing mistake could not be undone. */
export async function askNewSecret(label: string): Promise<string> {
  const secret = await askSecret(label);
  if (!process.stdin.isTTY || secret === (await askSecret('Again'))) return secret;
  throw new CodedError('no_secret', 'The two do not match, so nothing was changed. Try again.');
}
