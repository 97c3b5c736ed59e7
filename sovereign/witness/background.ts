// Starts a push in the background. The hook loads this file for every call, so it imports no library, to stay fast.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { keystoreIn, type SwordsmanPlace } from '../swordsman/locate.ts';
import { changedAt, ledgerChangedAt, witnessesBehind } from './behind.ts';

/** The least time between pushes during a session, and between tries of a witness that is down. */
const PAUSE_MS = 5 * 60_000;

/** This file is two folders below the package's root, in the source and in dist/. */
const SOVEREIGN_SCRIPT = new URL('../../dist/sovereign/main.js', import.meta.url);

/** A time far in the future is not recent, so a clock that was put back does not stop pushes. */
const isRecent = (time: number): boolean => Math.abs(Date.now() - time) < PAUSE_MS;

/** An empty file whose modification time records when the last push was started. */
const markerIn = (home: string): string => path.join(keystoreIn(home), 'run', 'push-started');

function isDue(home: string, when: 'now' | 'overdue'): boolean {
  const behind = witnessesBehind(home);
  if (behind.length === 0) return false;
  const startedAt = changedAt(markerIn(home));
  // A session ends and its server exits at the same time, so skip the push if one has started since the last entry.
  if (when === 'now') return !isRecent(startedAt) || startedAt <= ledgerChangedAt(home);
  return !isRecent(startedAt) && behind.some(({ at }) => !at || !isRecent(Date.parse(at)));
}

/**
 * Starts `sovereign witness push --unattended` if a witness has yet to see the newest entries. With `overdue`, it does
 * so only if there has been no push for some minutes. It never throws, and the caller may exit as soon as it returns.
 *
 * The witnesses are those of the home's own keystore. A named socket may serve another ledger, so it is not passed on.
 */
export function startPush({ home }: SwordsmanPlace, when: 'now' | 'overdue'): void {
  try {
    if (!isDue(home, when)) return;
    // Root must not leave its files in another user's keystore.
    if (process.getuid && fs.statSync(keystoreIn(home)).uid !== process.getuid()) return;
    fs.mkdirSync(path.dirname(markerIn(home)), { recursive: true, mode: 0o700 });
    fs.writeFileSync(markerIn(home), '', { mode: 0o600 });
    const { spawn } = process.getBuiltinModule('node:child_process');
    const env = { ...process.env, AGENTPRIVACY_HOME: home };
    const options = { env, cwd: '/', detached: true, stdio: 'ignore', windowsHide: true } as const;
    spawn(process.execPath, [fileURLToPath(SOVEREIGN_SCRIPT), 'witness', 'push', '--unattended'], options)
      .on('error', () => {})
      .unref();
  } catch {
    // A failed push must not fail the call. Status and doctor will report that the witness is behind.
  }
}
