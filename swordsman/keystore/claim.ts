// A claim on the keystore's lock is an empty file whose name says who made it. This file knows how to prove its maker dead.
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

/** pid-start-host-boot-namespace-nonce. Every release must go on seeing every other's claims, so this cannot change. */
const CLAIM = /^(\d+)-(\d+)-(\w{8})-(\w{8})-(\w{8})-(\w+)$/;

export const isClaim = (name: string): boolean => CLAIM.test(name);

/** What the system says, or nothing where it will not. */
function ask(read: () => string | undefined): string {
  try {
    return read() ?? '';
  } catch {
    return '';
  }
}

/** A /proc that belongs to another pid namespace would describe strangers. Other systems are judged by pid alone. */
const HAS_PROC = ask(() => fs.readlinkSync('/proc/self')) === String(process.pid);

function statusOf(pid: number): { state?: string; started?: string } {
  // proc(5): the state is field 3 and the start time field 22, after a name that may hold anything.
  const stat = HAS_PROC ? ask(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1')) : '';
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { state: fields[0], started: fields[19] };
}

/** A Mac takes a new host name from each network that it joins, so it goes by its hardware's id. */
function macId(): string | undefined {
  if (process.platform !== 'darwin') return undefined;
  const described = execFileSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice'], { stdio: 'pipe' });
  return /"IOPlatformUUID" = "(.+)"/.exec(described.toString())?.[1];
}

const UNKNOWN = 'xxxxxxxx';
const tag = (text: string): string => (text ? sha256Hex(text).slice(0, 8) : UNKNOWN);

/** Where a pid has its meaning. */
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
    // A sandbox that hides /proc may hide live processes too, so on Linux not knowing proves nothing.
    samePids:
      boot === BOOT && (process.platform === 'linux' ? namespace === NAMESPACE && namespace !== UNKNOWN : sameHost),
    rebooted: sameHost && boot !== BOOT && boot !== UNKNOWN && BOOT !== UNKNOWN,
  };
}

/** The maker's pid, if it means anything here. */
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
  // The pid exists. It may be a corpse that its parent has not collected, or by now another process's.
  const now = statusOf(pid);
  return now.state === 'Z' || (now.started !== undefined && started !== '0' && now.started !== started);
}

// A pid says nothing in another pid namespace. So on Linux a socket, the beacon, listens for as long as its claim
// stands: the kernel refuses a connection to it once the process has ended, and not while it is merely paused.

export const isBeacon = (name: string): boolean => name.endsWith('.beacon');

/**
 * The path goes through the folder's descriptor, since a socket's path has at most 107 bytes. The name holds the
 * device, since through a second mount of a network disk a live socket is refused too.
 */
function beaconPath(folderFd: number, claim: string): string {
  return `/proc/self/fd/${folderFd}/${CLAIM.exec(claim)?.[6]}.${fs.fstatSync(folderFd).dev}.beacon`;
}

/** Returns what puts it out. Where a sandbox forbids sockets there is no beacon, which proves nothing either way. */
function lightBeacon(folder: string, claim: string): () => void {
  if (BOOT === UNKNOWN) return () => {};
  const fd = fs.openSync(folder, 'r');
  const server = net.createServer().on('error', () => {});
  server.listen({ path: beaconPath(fd, claim), exclusive: true });
  return () => {
    server.close();
    fs.closeSync(fd);
  };
}

async function beaconIsOut(folder: string, claim: string): Promise<boolean> {
  const fd = ifPresent(() => fs.openSync(folder, 'r'));
  if (fd === undefined) return false;
  const probe = net.connect(beaconPath(fd, claim));
  const failure = await once(probe, 'connect').then(() => undefined, errnoOf);
  probe.destroy();
  fs.closeSync(fd);
  return failure === 'ECONNREFUSED';
}

/** Claims of ours that the disk would not remove. Without this we would wait for ourselves. */
const abandoned = new Set<string>();

export async function isDead(folder: string, claim: string): Promise<boolean> {
  if (abandoned.has(claim)) return true;
  const { pid, started, sameKernel, samePids, rebooted } = makerOf(claim);
  if (samePids) return processEnded(pid, started);
  return rebooted || (sameKernel && beaconIsOut(folder, claim));
}

/** Runs `work` while a claim of ours stands in the folder. No name is ever used twice. */
export function withClaim<T>(folder: string, work: (claim: string) => T): T {
  const claim = `${THIS_PROCESS}-${randomBytes(6).toString('hex')}`;
  const file = path.join(folder, claim);
  const putOut = lightBeacon(folder, claim);
  try {
    fs.closeSync(fs.openSync(file, 'w', 0o600));
    return work(claim);
  } finally {
    abandoned.add(claim);
    try {
      ifPresent(() => fs.unlinkSync(file));
      abandoned.delete(claim);
    } finally {
      putOut();
    }
  }
}
