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

/** Waits until there is something to read. Returns false if the client has finished instead. */
async function hasMore(socket: Readable): Promise<boolean> {
  while (socket.readableLength === 0 && !socket.readableEnded && !socket.destroyed) {
    const done = new AbortController();
    const next = Promise.race(
      ['readable', 'end', 'close'].map((event) => once(socket, event, { signal: done.signal })),
    );
    // A stream reports its end only once it has been read.
    socket.read(0);
    await next.finally(() => done.abort());
  }
  return socket.readableLength > 0;
}

/** A line is short and is written at once, so it arrives whole. What follows it is left to be read. */
async function takeLine(socket: Readable, name: keyof Opening): Promise<string | undefined> {
  if (!(await hasMore(socket))) return undefined;
  const bytes: Buffer = socket.read();
  const end = bytes.toString('latin1', 0, name.length + 1) === `${name} ` ? bytes.indexOf('\n') : -1;
  if (end + 1 < bytes.length) socket.unshift(bytes.subarray(end + 1));
  return end < 0 ? undefined : bytes.toString('utf8', name.length + 1, end);
}

/** Returns once the first message has begun. Undefined if the client left before that, as one that only probes does. */
export async function readOpening(socket: Readable): Promise<Opening | undefined> {
  const opening = { confined: await takeLine(socket, 'confined'), toolsets: await takeLine(socket, 'toolsets') };
  return (await hasMore(socket)) ? opening : undefined;
}
