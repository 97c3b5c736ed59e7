// The variables and folders that Windows gives every process.
import { UNKNOWN } from '../marks.ts';
import { assigned, type Scope, variable } from '../scope.ts';

/** `~` stands for the home folder. */
const FOLDERS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'TEMP TMP': '~/AppData/Local/Temp',
    'APPDATA APPLICATIONDATA': '~/AppData/Roaming',
    'LOCALAPPDATA LOCALAPPLICATIONDATA': '~/AppData/Local',
    ONEDRIVE: '~/OneDrive',
    'SYSTEMROOT WINDIR WINDOWS': 'C:/Windows',
    SYSTEMDRIVE: 'C:',
    'PROGRAMFILES PROGRAMW6432': 'C:/Program Files',
    'PROGRAMFILES(X86) PROGRAMFILESX86': 'C:/Program Files (x86)',
    'PROGRAMDATA ALLUSERSPROFILE COMMONAPPLICATIONDATA': 'C:/ProgramData',
    PUBLIC: 'C:/Users/Public',
    COMSPEC: 'C:/Windows/System32/cmd.exe',
  }).flatMap(([names, path]) => names.split(' ').map((name) => [name, path] as const)),
);

/** Letter case does not matter in the name. */
export function environmentVariable(scope: Scope, written: string): string {
  const { home } = scope.reading;
  const name = written.toUpperCase();
  const drive = /^[a-z]:/i.exec(home)?.[0] ?? '';
  const set = assigned(scope, name);
  if (set !== undefined) return set;
  if (name === 'HOMEDRIVE') return drive;
  if (name === 'HOMEPATH') return home.slice(drive.length).replace('/', '\\');
  if (name === 'USERNAME') return variable(scope, 'USER');
  return FOLDERS.get(name)?.replace('~', () => home) ?? variable(scope, name);
}

/** What `[Environment]::GetFolderPath` gives. */
export function specialFolder(scope: Scope, name: string): string {
  const { home } = scope.reading;
  if (/^(my)?(desktop|documents|pictures|music|videos)$/i.test(name)) return `${home}/${name.replace(/^my/i, '')}`;
  if (/^startup$/i.test(name)) return `${home}/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup`;
  return /^\w+$/.test(name) ? environmentVariable(scope, name) : UNKNOWN;
}
