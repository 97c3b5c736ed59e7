// Two protections that bubblewrap has no flag for: a seccomp filter, and a Landlock rule against abstract sockets.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';

interface Processor {
  audit: number;
  ioctl: number[];
  fcntl: number[];
  kill: number[];
  keyring: number[];
}

/** Each processor's audit number and system calls, with those of the 32-bit programs that it also runs. */
const PROCESSORS: Record<string, Processor[]> = {
  x64: [
    { audit: 0xc000003e, ioctl: [16], fcntl: [72], kill: [62], keyring: [248, 249, 250] },
    { audit: 0x40000003, ioctl: [54], fcntl: [55, 221], kill: [37], keyring: [286, 287, 288] },
  ],
  arm64: [
    { audit: 0xc00000b7, ioctl: [29], fcntl: [25], kill: [129], keyring: [217, 218, 219] },
    { audit: 0x40000028, ioctl: [54], fcntl: [55, 221], kill: [37], keyring: [309, 310, 311] },
  ],
};

export const hasFilter = (): boolean => process.arch in PROCESSORS;

/** TIOCSTI and TIOCLINUX put characters into a terminal's input, for the owner's shell to read. */
const TYPING = [0x5412, 0x541c];
/** The system call numbers of x32 programs start at this value. */
const X32 = 0x40000000;

/**
 * The sandbox stays in the terminal's process group, so that Ctrl-C, Ctrl-Z and resizing work. But `kill(0, …)` then
 * reaches processes outside, and SIGUSR1 would open the debugger of any Node process there. So only these signals may
 * be sent to the group.
 */
const GROUP_SIGNALS = [
  'SIGHUP',
  'SIGINT',
  'SIGTERM',
  'SIGCONT',
  'SIGSTOP',
  'SIGTSTP',
  'SIGTTIN',
  'SIGTTOU',
  'SIGWINCH',
] as const;
/** F_SETSIG is denied, because it would let a terminal in O_ASYNC mode send any signal to that same group. */
const F_SETSIG = 10;

// Classic BPF over `struct seccomp_data`, as seccomp(2) describes. A jump counts the instructions that it skips.
type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];
const [NUMBER, PROCESSOR, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const DENY: Instruction = [0x06, 0, 0, 0x00050000 | os.constants.errno.EPERM];

/** Runs `then`, which must return, if what was loaded is one of the values. */
const when = (values: number[], then: Instruction[]): Instruction[] =>
  values.flatMap((value): Instruction[] => [[0x15, 0, then.length, value], ...then]);
const denyFrom = (value: number): Instruction[] => [[0x35, 0, 1, value], DENY];

/** A seccomp filter that also keeps the kernel's keyrings, which hold logins, out of reach. */
export function systemCallFilter(): Buffer {
  const signals = [0, ...GROUP_SIGNALS.map((name) => os.constants.signals[name])];
  const toOwnGroup = [load(SECOND_ARGUMENT), ...when(signals, [ALLOW]), DENY];
  const program = [
    load(PROCESSOR),
    ...(PROCESSORS[process.arch] ?? []).flatMap(({ audit, ioctl, fcntl, kill, keyring }) =>
      when(
        [audit],
        [
          load(NUMBER),
          ...denyFrom(X32),
          ...when(keyring, [DENY]),
          ...when(ioctl, [load(SECOND_ARGUMENT), ...when(TYPING, [DENY]), ALLOW]),
          ...when(fcntl, [load(SECOND_ARGUMENT), ...when([F_SETSIG], [DENY]), ALLOW]),
          ...when(kill, [load(FIRST_ARGUMENT), ...when([0], toOwnGroup), ALLOW]),
          ALLOW,
        ],
      ),
    ),
    DENY,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([ifTrue, ifFalse], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}

const PERL = '/usr/bin/perl';

/**
 * An abstract socket has no file that could be hidden, and the sandbox shares the host's network namespace. From Linux
 * 6.12, Landlock can block those that were made outside. Node cannot make the two system calls, so Perl makes them.
 */
const CLOSE_ABSTRACT_SOCKETS = `
  my $scopes = pack("QQQ", 0, 0, 1);
  my $ruleset = syscall(444, $scopes, 24, 0);
  $ruleset >= 0 && syscall(446, $ruleset, 0) == 0 or die "Landlock: $!\\n";
  exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n";`;
const LANDLOCK_WITH_SCOPES = 6;

/** Returns a command prefix that blocks the host's abstract sockets, or undefined if this machine cannot do that. */
export function abstractSocketGuard(): string[] | undefined {
  if (!fs.existsSync(PERL)) return undefined;
  const { stdout } = spawnSync(PERL, ['-e', 'print syscall(444, 0, 0, 1)'], { env: {}, encoding: 'utf8' });
  return Number(stdout) >= LANDLOCK_WITH_SCOPES ? [PERL, '-e', CLOSE_ABSTRACT_SOCKETS, '--'] : undefined;
}
