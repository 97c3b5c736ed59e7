// The client's end of a Swordsman's socket. It holds no key. On Windows the socket is a file that leads to a pipe.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { shellWord } from '../text.ts';
import { absolutePath } from './home.ts';
import { greetServer, isInProfile, isServed, nameOfPipe, pipeFileText, readPipeFile, usesPipes } from './pipe.ts';
import { ownService, SYSTEM_STATE } from './system.ts';

/** `sun_path` holds 104 bytes on macOS and 108 on Linux, and Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

/** A Swordsman that says nothing at all for this long is taken to hang. */
export const GREETING_MS = 5000;

/** Where the hook, the proxy and `status` look for a Swordsman that the owner serves. It may be a link. */
export const usualSocket = (home: string): string => path.join(home, 'swordsman.sock');

/**
 * A sandbox that has no mounts leaves a link to its socket in this folder. Only from inside is the keystore out of
 * sight, and from there no other sandbox's link leads anywhere.
 */
export const sandboxLinks = (home: string): string => path.join(home, 'sandboxes');

/**
 * Inside a sandbox, the one way to the Swordsman outside. It comes before any flag. Some clients give their servers few
 * variables, so a socket in the home does as well as the variable.
 */
export function outsideSocket(home: string): string | undefined {
  if (process.env.AGENTPRIVACY_SOCKET) return absolutePath(process.env.AGENTPRIVACY_SOCKET);
  const file = path.join(home, 'outside.sock');
  if (fs.existsSync(file)) return file;
  const links = sandboxLinks(home);
  if (!fs.existsSync(links) || fs.existsSync(path.join(home, 'swordsman'))) return undefined;
  const own = fs.readdirSync(links).find((name) => fs.existsSync(path.join(links, name)));
  return own && fs.readlinkSync(path.join(links, own));
}

/** The socket that comes before any flag: a sandbox's way out, or else a system install's service. */
export const fixedSocket = (home: string): string | undefined => outsideSocket(home) ?? ownService(home)?.toolSocket;

function linkAt(file: string): string | undefined {
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return fs.readlinkSync(file);
  const found = usesPipes() ? readPipeFile(file) : undefined;
  return found && 'leadsTo' in found ? found.leadsTo : undefined;
}

/** The socket that a home has been pointed to, whether or not anything answers there now. */
export const socketFor = (home: string): string | undefined => fixedSocket(home) ?? linkAt(usualSocket(home));

/** Whether a file is a socket, or stands in for one. A link is followed. */
export function isSocket(file: string): boolean {
  if (usesPipes()) return readPipeFile(file) !== undefined;
  return fs.statSync(file, { throwIfNoEntry: false })?.isSocket() ?? false;
}

export function fitsSocket(file: string): boolean {
  return usesPipes() ? isInProfile(file) : Buffer.byteLength(file) <= MAX_PATH_BYTES;
}

export function checkSocketPath(file: string): void {
  if (fitsSocket(file)) return;
  const why = usesPipes()
    ? 'On Windows a socket must be in your profile folder, which other users cannot read. Choose ~/.agentprivacy/swordsman.sock.'
    : `A socket's path has at most ${MAX_PATH_BYTES} bytes. Choose a shorter one.`;
  throw new CodedError('bad_socket', why);
}

/** In a folder such as /tmp, any user can take a socket's name while its server is down, and then allow every call. */
function checkNotPlanted(file: string): void {
  let isPlanted: boolean;
  try {
    const isOthers = ![0, process.getuid?.()].includes(fs.lstatSync(file).uid);
    isPlanted = isOthers && (fs.statSync(path.dirname(file)).mode & fs.constants.S_IWOTH) !== 0;
  } catch {
    return; // Connecting fails too, and says why.
  }
  if (!isPlanted) return;
  throw new CodedError(
    'bad_socket',
    `${file} is another user's, in a folder where anyone could have put it. Serve it in a folder that only its user can write to.`,
  );
}

const serveCommand = (file: string): string => `"swordsman serve --socket ${shellWord(file)}"`;

const isSystems = (file: string): boolean => file.startsWith(`${SYSTEM_STATE}/`);
const START_SERVICE = 'An administrator can start it with "sudo sovereign system start".';

export function silentSocket(file: string): CodedError {
  if (isSystems(file)) return new CodedError('timed_out', `The system's Swordsman does not answer. ${START_SERVICE}`);
  return new CodedError(
    'timed_out',
    `The Swordsman on ${file} does not answer. If it was suspended, as by Ctrl-Z, resume it. Otherwise its owner can ` +
      `run ${serveCommand(file)}, which takes its place.`,
  );
}

function noSocket(file: string, cause: string | undefined): CodedError {
  if (isSystems(file))
    return new CodedError('no_socket', `The system's Swordsman cannot be reached (${cause}). ${START_SERVICE}`);
  const next =
    cause === 'EACCES' && !usesPipes()
      ? 'This user must be in the group of a socket that is served with --shared.'
      : `Start one with ${serveCommand(file)}.`;
  return new CodedError('no_socket', `No Swordsman answers on ${file} (${cause}). ${next}`);
}

async function connectPipe(file: string, patienceMs: number): Promise<net.Socket> {
  const target = linkAt(file) ?? file;
  checkSocketPath(target);
  const pipe = readPipeFile(target);
  if (!pipe || !('id' in pipe) || !isServed(pipe)) throw noSocket(file, pipe ? 'it has stopped' : 'ENOENT');
  const socket = net.connect(nameOfPipe(pipe)).on('error', () => {});
  const timer = setTimeout(() => socket.destroy(silentSocket(file)), patienceMs);
  try {
    await once(socket, 'connect');
    await greetServer(socket, pipe);
    return socket;
  } catch (error) {
    socket.destroy();
    if (socket.errored instanceof CodedError) throw socket.errored;
    throw noSocket(file, errnoOf(error) ?? 'what is on its pipe did not prove itself');
  } finally {
    clearTimeout(timer);
  }
}

/** `patienceMs` is how long a pipe's server has to prove itself. */
export async function connectSocket(file: string, patienceMs = GREETING_MS): Promise<net.Socket> {
  checkSocketPath(file);
  if (usesPipes()) return connectPipe(file, patienceMs);
  checkNotPlanted(file);
  const socket = net.connect(file);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    // So many have waited for it that the kernel takes no more.
    throw errnoOf(error) === 'EAGAIN' ? silentSocket(file) : noSocket(file, errnoOf(error));
  }
}

export type SocketState = 'answers' | 'silent' | 'absent';

export async function socketState(file: string): Promise<SocketState> {
  let socket: net.Socket | undefined;
  try {
    socket = await connectSocket(file);
    socket.write('{"jsonrpc":"2.0","id":0,"method":"ping"}\n');
    const signal = AbortSignal.timeout(GREETING_MS);
    // A server that turns us away is alive too.
    await Promise.race([once(socket, 'data', { signal }), once(socket, 'close')]);
    return 'answers';
  } catch (error) {
    if (error instanceof CodedError) return error.code === 'timed_out' ? 'silent' : 'absent';
    return errnoOf(error) ? 'answers' : 'silent';
  } finally {
    socket?.destroy();
  }
}

/** Makes the usual socket a link to this one, unless a server of its own is there. */
export async function linkUsualSocket(home: string, file: string): Promise<void> {
  const usual = usualSocket(home);
  if (usual === file || (await socketState(usual)) === 'answers') return;
  const present = fs.lstatSync(usual, { throwIfNoEntry: false });
  if (present && !present.isSymbolicLink() && !isSocket(usual)) return;
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  fs.rmSync(usual, { force: true });
  if (usesPipes()) fs.writeFileSync(usual, pipeFileText({ leadsTo: file }));
  else fs.symlinkSync(file, usual);
}
