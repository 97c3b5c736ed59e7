// A Swordsman that the hook started, and that nobody will stop. It leaves when it is idle, outdated or replaced.
import fs from 'node:fs';
import type { SuiteServer } from '../../shared/mcp/server.ts';
import { type Serving, serveSocket } from './socket.ts';

const IDLE_MS = 10 * 60_000;
const LOOK_MS = 500;
/** Longer than any client waits for an answer. */
const LAST_ANSWERS_MS = 15_000;

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeMs}`;
}

/** `files` are those that it was started from. It outlives no change to them, such as an upgrade or a new passphrase. */
function leaveWhenUnneeded({ server, isReachable, withdraw }: Serving, files: string[]): void {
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
      if (clients === 0 || now - leavingSince > LAST_ANSWERS_MS) process.exit(0);
    } else if ((clients === 0 && now - lastUsed > IDLE_MS) || !isReachable() || stamps() !== atStart) {
      // The socket goes first, so that whoever has just connected is still served.
      withdraw();
      leavingSince = now;
    }
  }, LOOK_MS);
}

/** Beside the socket it leaves its pid, by which the hook can end it if it hangs. */
export async function serveOnDemand(swordsman: SuiteServer, file: string, startedFrom: string[]): Promise<Serving> {
  const listening = await serveSocket(swordsman, file, false);
  const pidFile = `${file}.pid`;
  fs.writeFileSync(pidFile, String(process.pid), { mode: 0o600 });
  function withdraw(): void {
    if (listening.isReachable()) fs.rmSync(pidFile, { force: true });
    listening.withdraw();
  }
  const serving = { ...listening, withdraw };
  leaveWhenUnneeded(serving, startedFrom);
  return serving;
}
