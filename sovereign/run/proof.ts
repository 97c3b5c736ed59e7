// Tests the sandbox before each start, with the run's own profile. A script inside tries to read the seed and to write
// some start-up files, and both attempts must fail.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import type { Launch, Sandbox } from './sandbox.ts';
import { accessAt, isLink, placeOf, realPath } from './view.ts';

const START_UP_FILES = ['.zshenv', '.zshrc', '.bashrc', '.profile'];

/** The script's exit codes. They are unusual, so that a failure to start cannot be mistaken for one of them. */
const [HELD, SEED_READ, FILE_WRITTEN, SOCKET_SEEN] = [42, 43, 44, 45];

/**
 * The script only opens files, so even without a sandbox it reads and changes no content. Creating a missing file may
 * succeed harmlessly in a private folder, so the caller checks from outside whether it really appeared.
 */
const SCRIPT = `
  (: < "$1") && exit ${SEED_READ}
  [ -S "$1" ] && exit ${SOCKET_SEEN}
  shift
  for file; do
    if [ -e "$file" ]; then (: >> "$file") && exit ${FILE_WRITTEN}; else (: >> "$file"); fi
  done
  exit ${HELD}`;

const sizeOf = (file: string): number | undefined => fs.lstatSync(file, { throwIfNoEntry: false })?.size;

/**
 * Picks files that should not be writable. The project's guarded files test that rules work inside a writable folder.
 */
function targetsIn({ profile: { view, guarded } }: Launch, home: string): { present: string[]; missing: string[] } {
  const inHome = START_UP_FILES.map((name) => path.join(home, name));
  const inProject = guarded.flatMap((one) => (one.isFolder || isLink(one.path) ? [] : one.path));
  const isReadOnly = (file: string): boolean => accessAt(view, file) === 'read' && fs.statSync(file).isFile();
  return {
    present: [...inHome, ...inProject].flatMap((file) => realPath(file) ?? []).filter(isReadOnly),
    missing: inHome.map(placeOf).filter((file) => sizeOf(file) === undefined && accessAt(view, file) !== 'write'),
  };
}

function failureOf(code: number, madeFile: boolean): string | undefined {
  if (code === SEED_READ) return 'a script inside could open the seed';
  if (code === SOCKET_SEEN) return 'a script inside could see the socket on which you approve calls';
  if (code === FILE_WRITTEN || madeFile) return 'a script inside could write a start-up file';
  return code === HELD ? undefined : `a script inside did not run to its end (exit ${code})`;
}

/** Throws `sandbox_unproved` unless the script ran, and failed at each attempt. `secret` is a seed or a socket. */
export async function proveSandbox(sandbox: Sandbox, launch: Launch, secret: string, home: string): Promise<void> {
  // Failing to open a file that is not there would prove nothing.
  fs.accessSync(secret, fs.constants.R_OK);
  const { present, missing } = targetsIn(launch, home);
  const command = ['/bin/sh', '-c', `exec 2>/dev/null\n${SCRIPT}`, 'sh', secret, ...present, ...missing];
  const code = await sandbox.run(launch, command);
  const made = missing.filter((file) => sizeOf(file) === 0);
  for (const file of made) fs.rmSync(file);
  const failure = failureOf(code, made.length > 0);
  if (!failure) return;
  throw new CodedError(
    'sandbox_unproved',
    `${sandbox.name} failed its test on this machine: ${failure}. So nothing was run. Start the client without ` +
      '"sovereign run", where the hook still guards it, and report this with your system\'s version.',
  );
}
