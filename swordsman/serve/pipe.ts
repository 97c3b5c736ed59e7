// The server's end of a named pipe, on Windows. shared/host/pipe.ts says why it needs a file and a secret.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { CodedError } from '../../shared/errors.ts';
import { writeAtomically } from '../../shared/host/disk.ts';
import { admitClient, nameOfPipe, newPipe, pipeFileText, readPipeFile } from '../../shared/host/pipe.ts';
import { GREETING_MS } from '../../shared/host/socket.ts';

/**
 * Passes a client to `server` once it has proved that it knows the secret. Other clients never reach the server, so
 * they cannot use up its connections or keep it from going idle. Returns a function that says whether `file` still
 * names this pipe.
 */
export async function listenOnPipe(server: net.Server, file: string, shared: boolean): Promise<() => boolean> {
  if (shared) throw new CodedError('bad_usage', 'On Windows a Swordsman serves only its own user. Leave out --shared.');
  const pipe = newPipe();
  let admitted = 0;

  async function admit(socket: net.Socket): Promise<void> {
    const timer = setTimeout(() => socket.destroy(), GREETING_MS);
    await admitClient(socket, pipe).finally(() => clearTimeout(timer));
    if (socket.destroyed || admitted >= server.maxConnections) return void socket.destroy();
    admitted++;
    socket.on('close', () => admitted--);
    server.emit('connection', socket);
  }

  const listener = net.createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => {}); // It closes next, and that is heard.
    admit(socket).catch(() => socket.destroy());
  });
  // This fails if the name is taken, so the file never names a pipe of someone else's.
  await once(listener.listen(nameOfPipe(pipe)), 'listening');
  try {
    writeAtomically(file, pipeFileText(pipe), { install: fs.renameSync });
  } catch (error) {
    listener.close();
    throw error;
  }
  return () => {
    const found = readPipeFile(file);
    return found !== undefined && 'id' in found && found.id === pipe.id;
  };
}
