// Where macOS and Windows keep the settings that an administrator enforces.
import type { AdministratorsSource, Machine } from './client.ts';

interface ManagedNames {
  /** The program's name in a macOS profile. */
  domain: string;
  /** Its key under Software\Policies in the registry, and the one value there that holds JSON, if it has such. */
  key: string;
  value?: string;
}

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
