// Explains why bubblewrap did not start. It quotes bubblewrap's error, and adds the fix for that particular cause.
import fs from 'node:fs';
import { printable, shortened } from '../../../shared/text.ts';

/** The value of a kernel setting, by its name for `sysctl`. Undefined if this kernel has no such setting. */
export type ReadSetting = (name: string) => string | undefined;

function readKernelSetting(name: string): string | undefined {
  try {
    return fs.readFileSync(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** Ubuntu 24.04 provides this profile in a package, but neither installs nor loads it. */
export const APPARMOR_STEPS = [
  'sudo apt install apparmor-profiles',
  'sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/',
  'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict',
];

function remedyFor(said: string, setting: ReadSetting): string {
  if (/default-signal/.test(said)) return 'It needs the "env" of GNU coreutils 8.31 or later.';
  if (/mount proc/.test(said))
    return 'A container that masks parts of /proc causes that. Run it outside the container.';
  if (!/namespace|[ug]id map|setgroups/i.test(said)) return '';
  const turnOn = (assignment: string): string =>
    `User namespaces are off. Turn them on with "sudo sysctl ${assignment}".`;
  if (setting('user.max_user_namespaces') === '0') return turnOn('user.max_user_namespaces=15000');
  if (setting('kernel.unprivileged_userns_clone') === '0') return turnOn('kernel.unprivileged_userns_clone=1');
  if (setting('kernel.apparmor_restrict_unprivileged_userns') === '1')
    return `AppArmor keeps user namespaces from it. Install and load its profile with "${APPARMOR_STEPS.join(' && ')}".`;
  return 'It needs user namespaces, which a container or another sandbox may forbid.';
}

export function explainFailure(said: string, setting: ReadSetting = readKernelSetting): string {
  const words = printable(shortened(said.trim().replaceAll('\n', ' '), 400));
  return `bubblewrap cannot make a sandbox here: "${words}". ${remedyFor(said, setting)}`.trim();
}
