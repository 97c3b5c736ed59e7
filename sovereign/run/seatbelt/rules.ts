// Converts a view into a Seatbelt profile, in Apple's Sandbox Profile Language. The last matching rule wins. Seatbelt
// can only allow or deny: it cannot replace a path with an empty folder or a copy.
import path from 'node:path';
import { type Access, accessAt, foldersUpTo, type View } from '../view.ts';

/**
 * The system services that a sandbox may use: name lookup, logs, certificates, network settings and file events.
 * launchd, Launch Services and Apple events are left out, because each can start a program outside. So are the
 * clipboard and the writing of preferences.
 */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.trustd',
  'com.apple.trustd.agent',
  'com.apple.ocspd',
  'com.apple.SecurityServer',
  'com.apple.networkd',
  'com.apple.dnssd.service',
  'com.apple.SystemConfiguration.configd',
  'com.apple.SystemConfiguration.DNSConfiguration',
  'com.apple.FSEvents',
];

/** The sysctl names that may be read. `kern.procargs2` is left out, because it reveals other processes' variables. */
const SYSTEM_FACTS = [
  ...['hw.', 'machdep.cpu.', 'vm.loadavg', 'net.routetable.', 'sysctl.', 'security.mac.lockdown_mode_state'],
  ...['kern.os', 'kern.version', 'kern.hostname', 'kern.boottime', 'kern.argmax', 'kern.max', 'kern.ngroups'],
  ...['kern.usrstack', 'kern.secure_kernel', 'kern.ipc.', 'kern.proc.pid.', 'kern.proc.pgrp.'],
];

const each = (filter: string, names: string[]): string => names.map((name) => `(${filter} "${name}")`).join(' ');

/** What any terminal program needs, whatever the view. */
const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-fork process-exec)',
  '(allow signal (target same-sandbox))',
  '(allow process-info* (target same-sandbox))',
  `(allow sysctl-read ${each('sysctl-name-prefix', SYSTEM_FACTS)})`,
  `(allow mach-lookup ${each('global-name', SERVICES)})`,
  '(allow ipc-posix-sem)',
  '(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))',
  '(allow system-socket)',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*"))',
  '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
  // A link may be followed, and what it leads to is judged by its own path.
  '(allow file-read-metadata (vnode-type SYMLINK))',
  `(allow file-read* ${each('literal', ['/dev', '/dev/random', '/dev/urandom', '/dev/autofs_nowait'])})`,
  `(allow file-read* file-write* (subpath "/dev/fd") ${each('literal', ['/dev/null', '/dev/zero', '/dev/tty', '/dev/ptmx'])})`,
  // Allow only the terminals that are created inside the sandbox. The one that `Extras` names is added later.
  '(allow pseudo-tty)',
  '(allow file-read* file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
  '(allow file-ioctl)',
  // TIOCSTI would let a program type commands into the owner's shell.
  '(deny file-ioctl (ioctl-command TIOCSTI))',
];

const VERDICTS: Record<Access, [read: string, write: string]> = {
  write: ['allow', 'allow'],
  read: ['allow', 'deny'],
  copy: ['allow', 'deny'],
  private: ['deny', 'deny'],
  hidden: ['deny', 'deny'],
};

export interface Extras {
  /** This run's own temporary folder, in which it may also make sockets. */
  scratch: string;
  /** The sockets outside that it may connect to. */
  sockets: string[];
  /** The device of the terminal that it runs on. */
  terminal?: string | undefined;
}

export interface SeatbeltProfile {
  text: string;
  /** Each path is a parameter, so no file's name is ever read as part of the language. */
  parameters: Record<string, string>;
}

const foldersAbove = (files: string[]): string[] => [
  ...new Set(files.flatMap((file) => foldersUpTo('/', path.dirname(file)))),
];

/** `guarded` are paths that must not be written, even if they do not exist yet. */
export function seatbeltProfile(view: View, guarded: string[], extras: Extras): SeatbeltProfile {
  const names = new Map<string, string>();
  function parameter(file: string): string {
    if (!names.has(file)) names.set(file, `P${names.size}`);
    return `(param "${names.get(file)}")`;
  }

  const rules = new Map<string, Access>([...view.rules, [extras.scratch, 'write']]);
  for (const file of guarded) if (accessAt(view, file) === 'write') rules.set(file, 'read');
  const whole = { ...view, rules };
  const pathsWith = (...kinds: Access[]): string[] =>
    [...rules].flatMap(([file, access]) => (kinds.includes(access) ? file : []));
  // A folder sorts before all that is in it, so the rule on the nearest path comes last.
  const files = [...rules.keys()].sort().flatMap((file) => {
    const [read, write] = VERDICTS[accessAt(whole, file)];
    return [`(${read} file-read* (subpath ${parameter(file)}))`, `(${write} file-write* (subpath ${parameter(file)}))`];
  });
  // Allow reading each parent folder itself, because programs inspect every folder on the way to a file.
  const onTheWay = foldersAbove([
    ...pathsWith('read', 'write', 'copy'),
    ...view.links.keys(),
    ...extras.sockets,
  ]).filter((folder) => accessAt(whole, folder) === 'private');
  // Rules apply to paths, so forbid renaming a parent folder, which would move a file out of reach of its rule.
  const fixed = foldersAbove(pathsWith('read', 'copy', 'private', 'hidden')).filter(
    (folder) => accessAt(whole, folder) === 'write',
  );

  const [scratch, terminal] = [parameter(extras.scratch), extras.terminal ? [parameter(extras.terminal)] : []];
  const lines = [
    ...BASE,
    ...files,
    ...[...onTheWay, ...extras.sockets].map((file) => `(allow file-read* (literal ${parameter(file)}))`),
    ...fixed.map((folder) => `(deny file-write* (literal ${parameter(folder)}))`),
    ...terminal.map((device) => `(allow file-read* file-write* (literal ${device}))`),
    `(allow network-bind network-inbound (local unix-socket (subpath ${scratch})))`,
    `(allow network-outbound (remote unix-socket (subpath ${scratch})))`,
    ...extras.sockets.map((file) => `(allow network-outbound (remote unix-socket (path-literal ${parameter(file)})))`),
  ];
  return { text: lines.join('\n'), parameters: Object.fromEntries([...names].map(([file, name]) => [name, file])) };
}
