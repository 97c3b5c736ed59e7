// The settings that an administrator gives a client: in files, in a macOS profile, or in Windows' registry.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import type { AdministratorsSource, Fault, HookSettings } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { isObject, type JsonObject, objectIn, tryJson } from '../../shared/json.ts';
import { readConfig } from './configs.ts';

/** What one of the system's programs prints. Undefined if it fails. */
export type Printer = (program: string, args: string[]) => Promise<string | undefined>;

const printedBy: Printer = async (program, args) => {
  const { stdout, failed } = await execa(program, args, { reject: false, input: '', timeout: 30_000 });
  return failed ? undefined : stdout;
};

interface Settings {
  where: string;
  value: JsonObject;
}

/** `reg query` prints a line for each value: its name, its type and its data, with four spaces before each. */
function registryValues(printed: string): JsonObject {
  const values = [...printed.matchAll(/^ {4}(\S+) {4}REG_(\w+) {4}(.*(?:\r?\n(?! {4}\S+ {4}REG_|HKEY_).*)*)/gm)];
  return Object.fromEntries(
    values.map(([, name, type, data = '']) => [name, type === 'DWORD' ? Number(data) !== 0 : tryJson(data)]),
  );
}

async function settingsIn(source: AdministratorsSource, print: Printer): Promise<Settings[]> {
  if ('registry' in source) {
    // It fails for a key that is not there.
    const values = registryValues((await print('reg.exe', ['query', source.registry])) ?? '');
    return [{ where: source.registry, value: source.value ? objectIn(values[source.value]) : values }];
  }
  if ('plist' in source) {
    if (!fs.existsSync(source.plist)) return [];
    const value = tryJson((await print('/usr/bin/plutil', ['-convert', 'json', '-o', '-', source.plist])) ?? '');
    if (isObject(value)) return [{ where: source.plist, value }];
    throw new CodedError(
      'bad_config',
      `${source.plist} may turn hooks off, and cannot be read. Ask your administrator.`,
    );
  }
  const files =
    'file' in source
      ? [source.file]
      : (ifPresent(() => fs.readdirSync(source.folder)) ?? [])
          .filter((name) => name.endsWith('.json') && !name.startsWith('.'))
          .map((name) => path.join(source.folder, name));
  return (await Promise.all(files.map(readConfig))).map(({ file, value }) => ({ where: file, value }));
}

const isTurnedOn = (settings: JsonObject, setting: string): boolean =>
  setting.split('.').reduce<unknown>((value, name) => objectIn(value)[name], settings) === true;

/** `own` is the user's settings, which win over a source that only gives defaults. */
export async function whyAdministratorsStopHook(
  sources: AdministratorsSource[],
  { turnedOffBy }: HookSettings,
  { handler, own }: { handler: JsonObject; own: JsonObject },
  print: Printer = printedBy,
): Promise<Fault | undefined> {
  for (const source of sources) {
    for (const { where, value } of await settingsIn(source, print)) {
      const setting = turnedOffBy?.(value, handler);
      if (!setting || ('givesDefaults' in source && isTurnedOn(own, setting))) continue;
      return {
        detail: `It does not run: an administrator's setting, ${setting}, turns it off.`,
        fix: `Have the administrator remove ${setting} from ${where}.`,
      };
    }
  }
  return undefined;
}
