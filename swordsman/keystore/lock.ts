// The keystore's lock. A process claims it by creating a file named after itself, and then lists the folder: it holds
// the lock if no other claim is there, and otherwise withdraws. Of two rivals, the later to list sees the other.
//
// Age never frees a claim, because a sleeping laptop's signer will wake and write. Only the claim of a process that is
// provably dead is removed, and since no name is ever used twice, removing one cannot harm a live holder.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256Hex } from '../../shared/crypto.ts';
import { errnoOf, Refusal } from '../../shared/errors.ts';
import { ifPresent } from '../../shared/host/files.ts';

const PATIENCE_MS = 3000;
const CLAIM = /^(\d+)-(\d+)-(\w{8})-(\w{8})-(\w{8})-\w+$/;

/** What Linux says of a process. Other systems have no /proc, and are judged by pid alone. */
function proc(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}

/** A /proc that belongs to another pid namespace would describe strangers. */
const HAS_PROC = proc(() => fs.readlinkSync('/proc/self')) === String(process.pid);

function statusOf(pid: number): { state?: string; started?: string } {
  // proc(5): the state is field 3 and the start time field 22, after a name that may hold anything.
  const stat = HAS_PROC ? proc(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1')) : '';
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { state: fields[0], started: fields[19] };
}

const UNKNOWN = 'xxxxxxxx';
const tag = (text: string): string => (text ? sha256Hex(text).slice(0, 8) : UNKNOWN);

/** Where a pid has its meaning. */
const HOST = tag(os.hostname());
const BOOT = tag(proc(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1')));
const NAMESPACE = tag(proc(() => fs.readlinkSync('/proc/self/ns/pid')));

const OWN_CLAIM = [process.pid, statusOf(process.pid).started ?? 0, HOST, BOOT, NAMESPACE]
  .concat(randomBytes(6).toString('hex'))
  .join('-');

function isDead(claim: string): boolean {
  const [, pid, started, host, boot, namespace] = CLAIM.exec(claim) ?? [];
  const rebooted = host === HOST && boot !== BOOT && boot !== UNKNOWN && BOOT !== UNKNOWN;
  if (rebooted) return true;
  // A sandbox that hides /proc may hide live processes too, so on Linux not knowing proves nothing.
  const samePids =
    process.platform === 'linux'
      ? boot === BOOT && namespace === NAMESPACE && namespace !== UNKNOWN
      : host === HOST && boot === BOOT;
  if (!samePids) return false;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (errnoOf(error) === 'ESRCH') return true;
  }
  // The pid exists. It may be a corpse that its parent has not collected, or by now another process's.
  const now = statusOf(Number(pid));
  return now.state === 'Z' || (now.started !== undefined && started !== '0' && now.started !== started);
}

/** Makes our claim, and returns the live rivals that it must yield to. */
function claim(folder: string): string[] {
  const create = (): number => fs.openSync(path.join(folder, OWN_CLAIM), 'w', 0o600);
  let fd = ifPresent(create);
  if (fd === undefined) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fd = create();
  }
  fs.closeSync(fd);
  const rivals = fs.readdirSync(folder).filter((name) => name !== OWN_CLAIM && CLAIM.test(name));
  const dead = rivals.filter(isDead);
  for (const name of dead) fs.rmSync(path.join(folder, name), { force: true });
  return rivals.filter((name) => !dead.includes(name));
}

/**
 * Runs `work` while no other process does. `work` must be synchronous, which also keeps this process's own requests
 * apart. It is given a check to call just before it writes.
 */
export async function withLock<T>(keystore: string, work: (assertHeld: () => void) => T): Promise<T> {
  const folder = path.join(keystore, 'lock');
  const own = path.join(folder, OWN_CLAIM);
  const assertHeld = (): void => {
    if (!fs.existsSync(own)) throw new Refusal('busy', 'The lock was removed from under this signing. Try again.');
  };
  const started = performance.now();
  for (let attempt = 1; ; attempt++) {
    let rival: string | undefined;
    try {
      [rival] = claim(folder);
      if (rival === undefined) return work(assertHeld);
    } finally {
      ifPresent(() => fs.unlinkSync(own));
    }
    if (performance.now() - started > PATIENCE_MS) {
      throw new Refusal(
        'busy',
        `Process ${rival.split('-')[0]} holds the keystore. Try again; if it is paused, the owner can resume or end ` +
          `it. If it ran in another container or machine and has ended, delete ${path.join(folder, rival)}.`,
        { retryAfterMs: 1000 },
      );
    }
    // At random, so that rivals who withdrew together do not return together.
    await sleep(Math.random() * Math.min(2 * attempt, 20));
  }
}
