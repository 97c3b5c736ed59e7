// What clients' administrator's settings have in common.
import type { AdministratorsSource, Machine } from './client.ts';

/** The `bin` folder of a system install. It is spelt out, since clients are declared without the code that reads the host. */
export const SYSTEM_COMMANDS = '/opt/sovereign-suite/bin';

/** The hook's command under a system install. Root owns the program, which starts its own Node with no NODE_OPTIONS. */
export const systemHookCommand = (client: string): string[] => [
  `${SYSTEM_COMMANDS}/sovereign`,
  'hook',
  '--system',
  '--client',
  client,
];

interface ManagedNames {
  /** The program's name in a macOS profile. */
  domain: string;
  /** Its key under Software\Policies in the registry, and the one value there that holds JSON, if it has such. */
  key: string;
  value?: string;
}

/** Where macOS and Windows keep the settings that an administrator enforces. */
export function managedBySystem(
  { platform, env }: Machine,
  { domain, key, value }: ManagedNames,
): AdministratorsSource[] {
  if (platform === 'win32')
    return ['HKLM', 'HKCU'].map((hive) => ({ registry: `${hive}\\SOFTWARE\\Policies\\${key}`, value }));
  if (platform !== 'darwin') return [];
  // A profile is for the whole machine, or for one user.
  return ['', ...(env.USER ? [`${env.USER}/`] : [])].map((user) => ({
    plist: `/Library/Managed Preferences/${user}${domain}.plist`,
  }));
}
