// The lines that a client may send to a system install's tool socket before it speaks MCP, in this order.
import { once } from 'node:events';
import type { Readable } from 'node:stream';

export interface Opening {
  /** The hash of the sandbox's profile, if the connection comes from inside one. */
  confined?: string | undefined;
  /** The toolsets that the client chose, with commas between them. */
  toolsets?: string | undefined;
}

export const openingLine = (name: keyof Opening, value: string): string => `${name} ${value}\n`;

/** A line is short and is written at once, so it arrives whole. What follows it is left to be read. */
async function takeLine(socket: Readable, name: keyof Opening): Promise<string | undefined> {
  if (socket.readableLength === 0 && !socket.readableEnded) {
    const done = new AbortController();
    await Promise.race(['readable', 'end', 'close'].map((event) => once(socket, event, { signal: done.signal })));
    done.abort();
  }
  const bytes: Buffer = socket.read() ?? Buffer.alloc(0);
  const end = bytes.toString('latin1', 0, name.length + 1) === `${name} ` ? bytes.indexOf('\n') : -1;
  if (end + 1 < bytes.length) socket.unshift(bytes.subarray(end + 1));
  return end < 0 ? undefined : bytes.toString('utf8', name.length + 1, end);
}

export async function readOpening(socket: Readable): Promise<Opening> {
  return { confined: await takeLine(socket, 'confined'), toolsets: await takeLine(socket, 'toolsets') };
}
