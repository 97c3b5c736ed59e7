// A claim on the keystore's lock is an empty file whose name identifies the process that made it. The code here makes
// claims, and proves that a claim's process has died, so that the claim can be removed.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { errnoOf } from '../../shared/errors.ts';
import { ifPresent } from '../../shared/host/files.ts';

/**
 * The name is pid-start-host-boot-namespace-nonce. It cannot change, since all releases must see each other's claims.
 */
const CLAIM = /^(\d+)-(\d+)-(\w{8})-(\w{8})-(\w{8})-(\w+)$/;

export const isClaim = (name: string): boolean => CLAIM.test(name);

/** Returns what `read` finds out about the system, or an empty string if it fails. */
function ask(read: () => string | undefined): string {
  try {
    return read() ?? '';
  } catch {
    return '';
  }
}

/**
 * A /proc from another pid namespace describes the wrong processes. Without a usable /proc, only the pid is checked.
 */
const HAS_PROC = ask(() => fs.readlinkSync('/proc/self')) === String(process.pid);

function statusOf(pid: number): { state?: string; started?: string } {
  // proc(5): the state is field 3 and the start time field 22, after a name that may hold anything.
  const stat = HAS_PROC ? ask(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1')) : '';
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { state: fields[0], started: fields[19] };
}

/** Returns a Mac's hardware id. Its host name is unreliable, because it can change with each network that it joins. */
function macId(): string | undefined {
  if (process.platform !== 'darwin') return undefined;
  const described = execFileSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice'], { stdio: 'pipe' });
  return /"IOPlatformUUID" = "(.+)"/.exec(described.toString())?.[1];
}

const UNKNOWN = 'xxxxxxxx';
const tag = (text: string): string => (text ? sha256Hex(text).slice(0, 8) : UNKNOWN);

/** A pid identifies a process only on one host, in one boot and in one pid namespace. */
const HOST_NAME = tag(os.hostname());
const HOST = tag(ask(macId) || os.hostname());
const BOOT = tag(ask(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1')));
const NAMESPACE = tag(ask(() => fs.readlinkSync('/proc/self/ns/pid')));
const THIS_PROCESS = [process.pid, statusOf(process.pid).started ?? 0, HOST, BOOT, NAMESPACE].join('-');

function makerOf(claim: string): Record<'sameKernel' | 'samePids' | 'rebooted', boolean> & {
  pid: number;
  started?: string;
} {
  const [, pid, started, host, boot, namespace] = CLAIM.exec(claim) ?? [];
  const sameHost = host === HOST || host === HOST_NAME;
  return {
    pid: Number(pid),
    started,
    sameKernel: boot === BOOT && boot !== UNKNOWN,
    // A sandbox that hides /proc may also hide live processes, so on Linux an unknown namespace never matches.
    samePids:
      boot === BOOT && (process.platform === 'linux' ? namespace === NAMESPACE && namespace !== UNKNOWN : sameHost),
    rebooted: sameHost && boot !== BOOT && boot !== UNKNOWN && BOOT !== UNKNOWN,
  };
}

/** The pid of the claim's process, if that process is in the same pid namespace as this one. */
export function pidOf(claim: string): number | undefined {
  const { pid, samePids } = makerOf(claim);
  return samePids ? pid : undefined;
}

function processEnded(pid: number, started: string | undefined): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errnoOf(error) === 'ESRCH') return true;
  }
  // The pid exists, but the process may be a zombie, or the pid may have been reused by another process.
  const now = statusOf(pid);
  return now.state === 'Z' || (now.started !== undefined && started !== '0' && now.started !== started);
}

// A pid cannot be checked from another pid namespace. So on Linux the process also listens on a socket, called its
// beacon, while it has a claim. The kernel refuses connections to it once the process has ended, but not while the
// process is only paused.

export const isBeacon = (name: string): boolean => name.endsWith('.beacon');

/**
 * The path goes through the folder's descriptor, because a socket's path is limited to 107 bytes. The name includes the
 * device number, because a live socket also refuses connections that come through a second mount of a network disk.
 */
function beaconPath(folderFd: number, claim: string): string {
  return `/proc/self/fd/${folderFd}/${CLAIM.exec(claim)?.[6]}.${fs.fstatSync(folderFd).dev}.beacon`;
}

/**
 * Listens on the beacon, so that others can tell that this process is alive. Returns a function that closes it. If a
 * sandbox forbids sockets there is no beacon, and a missing beacon is never taken as proof of death.
 */
function listenWhileAlive(folder: string, claim: string): () => void {
  if (BOOT === UNKNOWN) return () => {};
  const fd = fs.openSync(folder, 'r');
  const server = net.createServer().on('error', () => {});
  server.listen({ path: beaconPath(fd, claim), exclusive: true });
  return () => {
    server.close();
    fs.closeSync(fd);
  };
}

async function beaconRefuses(folder: string, claim: string): Promise<boolean> {
  const fd = ifPresent(() => fs.openSync(folder, 'r'));
  if (fd === undefined) return false;
  const probe = net.connect(beaconPath(fd, claim));
  const failure = await once(probe, 'connect').then(() => undefined, errnoOf);
  probe.destroy();
  fs.closeSync(fd);
  return failure === 'ECONNREFUSED';
}

/** This process's own claims that it failed to delete. They count as dead, or it would wait for itself for ever. */
const abandoned = new Set<string>();

export async function isDead(folder: string, claim: string): Promise<boolean> {
  if (abandoned.has(claim)) return true;
  const { pid, started, sameKernel, samePids, rebooted } = makerOf(claim);
  if (samePids) return processEnded(pid, started);
  return rebooted || (sameKernel && beaconRefuses(folder, claim));
}

/**
 * Creates a claim in the folder, runs `work`, and deletes the claim. Each claim has a name that is never used again.
 */
export function withClaim<T>(folder: string, work: (claim: string) => T): T {
  const claim = `${THIS_PROCESS}-${randomBytes(6).toString('hex')}`;
  const file = path.join(folder, claim);
  const stopListening = listenWhileAlive(folder, claim);
  try {
    fs.closeSync(fs.openSync(file, 'w', 0o600));
    return work(claim);
  } finally {
    abandoned.add(claim);
    try {
      ifPresent(() => fs.unlinkSync(file));
      abandoned.delete(claim);
    } finally {
      stopListening();
    }
  }
}
