// Runs a Swordsman that the hook started. Nobody will stop it, so it exits when it is idle, outdated or replaced.
import fs from 'node:fs';
import type { SuiteServer } from '../../shared/mcp/server.ts';
import { type Serving, serveSocket } from './socket.ts';

const IDLE_MS = 10 * 60_000;
const POLL_MS = 500;
/** How long connected clients are still served before the exit. No client waits this long for an answer. */
const GRACE_MS = 15_000;

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeMs}`;
}

/**
 * `files` are the program and the identity file. The process exits if one changes, as after an upgrade or a new
 * passphrase.
 */
function exitWhenUnneeded({ server, isReachable, withdraw }: Serving, files: string[]): void {
  const stamps = (): string => files.map(stampOf).join();
  const atStart = stamps();
  let clients = 0;
  let lastUsed = performance.now();
  let leavingSince: number | undefined;

  server.on('connection', (socket) => {
    clients++;
    socket.on('close', () => {
      clients--;
      lastUsed = performance.now();
    });
  });

  setInterval(() => {
    const now = performance.now();
    if (leavingSince !== undefined) {
      if (clients === 0 || now - leavingSince > GRACE_MS) process.exit(0);
    } else if ((clients === 0 && now - lastUsed > IDLE_MS) || !isReachable() || stamps() !== atStart) {
      // Remove the socket now and exit later, so that a client which has just connected is still served.
      withdraw();
      leavingSince = now;
    }
  }, POLL_MS);
}

/** Writes its pid in a file beside the socket, so that the hook can end it if it hangs. */
export async function serveOnDemand(swordsman: SuiteServer, file: string, startedFrom: string[]): Promise<Serving> {
  const listening = await serveSocket(swordsman, file, false);
  const pidFile = `${file}.pid`;
  fs.writeFileSync(pidFile, String(process.pid), { mode: 0o600 });
  function withdraw(): void {
    if (listening.isReachable()) fs.rmSync(pidFile, { force: true });
    listening.withdraw();
  }
  const serving = { ...listening, withdraw };
  exitWhenUnneeded(serving, startedFrom);
  return serving;
}
