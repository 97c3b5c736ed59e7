// Has the service erase details that are past the organisation's longest time, even while nobody uses the machine.
import { type ChildProcess, spawn } from 'node:child_process';
import { commandPath } from '../../shared/host/settings.ts';

const HOUR_MS = 3_600_000;

/** Starts `swordsman expire` now and each hour. It reads the whole ledger, so it must not share the thread that signs. */
export function expireHourly(): void {
  let running: ChildProcess | undefined;
  function start(): void {
    if (running) return;
    const ended = (): void => {
      running = undefined;
    };
    running = spawn(process.execPath, [commandPath('swordsman'), 'expire'], { stdio: ['ignore', 'ignore', 'inherit'] });
    running.on('error', ended).on('exit', ended);
  }
  start();
  setInterval(start, HOUR_MS).unref();
  // The keystore may be moved once the service has stopped. The next run finishes an erasure that was cut short.
  process.on('exit', () => running?.kill());
}
