// What stands in for a Unix socket on Windows: a named pipe, and a private file that says how to use it.
//
// A pipe alone would not do. Node gives it Windows' default access list, which lets every user open it for reading, and
// does not turn away other machines. All users can list the names of pipes, and take one whose server has gone. So each
// server picks a new name and a new secret, and writes both in a file in the user's profile, where the socket would be.
// Each end then proves that it knows the secret before the other tells it anything.
import fs from 'node:fs';
import type net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { isObject, tryJson } from '../json.ts';
import { nodeCrypto } from './node-crypto.ts';

const FORMAT = 'sovereign-suite.pipe/1';
const MAX_FILE_BYTES = 4096;
/** The size of a challenge, and of a proof. */
const BYTES = 32;

export interface Pipe {
  id: string;
  secret: string;
  /** The process that serves it. */
  pid: number;
}

/** `leadsTo` stands in for a symbolic link, which Windows lets few users make. */
export type PipeFile = Pipe | { leadsTo: string };

export const usesPipes = (platform: string = process.platform): boolean => platform === 'win32';

export function newPipe(): Pipe {
  const random = (): string => nodeCrypto().randomBytes(BYTES).toString('hex');
  return { id: random(), secret: random(), pid: process.pid };
}

export const nameOfPipe = ({ id }: Pipe): string => `\\\\.\\pipe\\sovereign-suite-${id}`;

export const pipeFileText = (content: PipeFile): string => `${JSON.stringify({ format: FORMAT, ...content })}\n`;

const isHex = (value: unknown): value is string => typeof value === 'string' && /^[0-9a-f]{64}$/.test(value);

/** Undefined if the file is not there, or is anything else. */
export function readPipeFile(file: string): PipeFile | undefined {
  try {
    const stats = fs.statSync(file);
    const value = stats.isFile() && stats.size <= MAX_FILE_BYTES && tryJson(fs.readFileSync(file, 'utf8'));
    if (!isObject(value) || value.format !== FORMAT) return undefined;
    const { id, secret, pid, leadsTo } = value;
    if (typeof leadsTo === 'string') return { leadsTo };
    return isHex(id) && isHex(secret) && typeof pid === 'number' && pid > 0 ? { id, secret, pid } : undefined;
  } catch {
    return undefined;
  }
}

function withLinksResolved(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(withLinksResolved(parent), path.basename(file));
  }
}

/** A new file takes its folder's access list. Windows keeps a profile private, and lets all users into most other folders. */
export function isInProfile(file: string): boolean {
  const below = path.relative(withLinksResolved(os.homedir()), withLinksResolved(file));
  return below !== '' && below.split(path.sep)[0] !== '..' && !path.isAbsolute(below);
}

/**
 * Whether the pipe's server is still running. If it is not, the pipe must not be opened: another user could have taken
 * its name, and a pipe's server can impersonate its clients.
 */
export function isServed({ pid }: Pipe): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Takes exactly this many bytes, and leaves what follows them for the next reader. */
function take(socket: net.Socket, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    function settle(bytes?: Buffer): void {
      socket.off('readable', look).off('end', ended).off('close', ended);
      if (bytes?.length === count) resolve(bytes);
      else reject(new Error('The pipe closed.'));
    }
    function look(): void {
      const bytes = socket.read(count);
      if (bytes) settle(bytes);
    }
    const ended = (): void => settle();
    if (socket.destroyed) ended();
    else socket.on('readable', look).on('end', ended).on('close', ended);
  });
}

/** An HMAC of both challenges. It includes the side, so that the server's proof cannot be replayed as the client's. */
function proofOf(side: 'server' | 'client', { secret }: Pipe, challenges: Buffer[]): Buffer {
  return nodeCrypto()
    .createHmac('sha256', secret)
    .update(`${FORMAT} ${side}`)
    .update(Buffer.concat(challenges))
    .digest();
}

async function expectProof(socket: net.Socket, proof: Buffer): Promise<void> {
  if (!nodeCrypto().timingSafeEqual(await take(socket, BYTES), proof)) throw new Error('The proof is wrong.');
}

/** The client's side. Throws unless the server knows the secret. */
export async function greetServer(socket: net.Socket, pipe: Pipe): Promise<void> {
  const ours = nodeCrypto().randomBytes(BYTES);
  socket.write(ours);
  const challenges = [ours, await take(socket, BYTES)];
  await expectProof(socket, proofOf('server', pipe, challenges));
  socket.write(proofOf('client', pipe, challenges));
}

/**
 * The server's side. Throws unless the client knows the secret. The client must write first, so a read-only one gets
 * nothing.
 */
export async function admitClient(socket: net.Socket, pipe: Pipe): Promise<void> {
  const ours = nodeCrypto().randomBytes(BYTES);
  const challenges = [await take(socket, BYTES), ours];
  socket.write(Buffer.concat([ours, proofOf('server', pipe, challenges)]));
  await expectProof(socket, proofOf('client', pipe, challenges));
}
