// Whether the hook of a system install is in each client's administrator's settings, where only root can change it.
import fs from 'node:fs';
import path from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import type { ManagedHook } from '../clients/client.ts';
import { HOOK_CLIENTS, type HookClient } from '../clients/index.ts';
import { hooksIn, isSystemHandler } from '../clients/installed.ts';
import { errnoOf } from '../errors.ts';
import { type JsonObject, objectIn } from '../json.ts';
import { bytesToText } from '../text.ts';
import { ifPresent } from './files.ts';
import type { Enrolment } from './system.ts';

/** `unenforced` means that the client lets its user turn the hook off, so the administrator's settings prove nothing. */
export type ManagedHookState = 'on' | 'off' | 'unenforced';

export interface ManagedHookReading {
  file: string;
  /** The handler that comes before a call. */
  handler?: JsonObject | undefined;
  /** Why the hook cannot be relied on, as a sentence. */
  fault?: string | undefined;
}

/** Every file of an administrator's from which the client takes hooks, present or not. A system install's comes first. */
export function managedFiles({ file, isDropIn, otherFile }: ManagedHook, platform = process.platform): string[] {
  const folder = path.dirname(file(platform));
  const names = (isDropIn && ifPresent(() => fs.readdirSync(folder))) || [];
  const dropIns = names.filter((name) => /^[^.].*\.json$/.test(name)).map((name) => path.join(folder, name));
  return [...new Set([file(platform), ...(otherFile ? [otherFile(platform)] : []), ...dropIns])];
}

/** The first of a file and the folders above it that someone other than root can change. */
export function writableByOthers(file: string): string | undefined {
  const withFolders = (at: string): string[] =>
    at === path.dirname(at) ? [at] : [at, ...withFolders(path.dirname(at))];
  return [...withFolders(file), ...withFolders(fs.realpathSync(file))].find((part) => {
    const { uid, gid, mode } = fs.statSync(part);
    // Root's own group is 0, and on macOS 80 is the group of administrators, who can use sudo.
    const isAdministrators = gid === 0 || (process.platform === 'darwin' && gid === 80);
    return uid !== 0 || (mode & (isAdministrators ? 0o002 : 0o022)) !== 0;
  });
}

function settingsIn(file: string, { hook }: HookClient): JsonObject {
  const bytes = ifPresent(() => fs.readFileSync(file));
  if (!bytes) return {};
  const text = bytesToText(bytes);
  if (file.endsWith('.toml')) return parseToml(text);
  const errors: [] = [];
  const settings = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0 || (text.trim() && hook.settings.faultInFile?.({ file, text }))) throw new SyntaxError(file);
  return objectIn(settings);
}

function inspect(client: HookClient, managed: ManagedHook, file: string): ManagedHookReading {
  const { settings } = client.hook;
  const own = settingsIn(file, client);
  const hooks = hooksIn(own, settings).filter(({ handler }) => isSystemHandler(handler, client));
  const handlers = settings.events.map(
    ({ name, matcher }) => hooks.find((hook) => hook.event === name && hook.matcher === matcher)?.handler,
  );
  const [handler] = handlers;
  const faulty = (fault: string): ManagedHookReading => ({ file, handler, fault });
  if (!handlers.every((found) => found && !found.async && !settings.faultInHandler?.(found)))
    return faulty(`${file} does not run it before every call.`);
  for (const other of managed.turnedOffBy ? managedFiles(managed) : []) {
    const setting = managed.turnedOffBy?.(settingsIn(other, client));
    if (setting) return faulty(`${setting} in ${other} turns it off.`);
  }
  const lacking = managed.needs?.find(([table, name]) => objectIn(own[table])[name] === undefined);
  if (lacking) return faulty(`${file} lacks ${lacking[0]}.${lacking[1]}.`);
  const open = writableByOthers(file);
  return open ? faulty(`Someone other than root can change ${open}.`) : { file, handler };
}

/** Undefined for a client that has no administrator's settings for hooks. It never throws. */
export function readManagedHook(client: HookClient): ManagedHookReading | undefined {
  const { managed } = client.hook;
  if (!managed) return undefined;
  const file = managed.file(process.platform);
  try {
    return inspect(client, managed, file);
  } catch (error) {
    return { file, fault: `${file} or a file beside it cannot be read (${errnoOf(error) ?? 'it does not parse'}).` };
  }
}

function stateOf(name: string): ManagedHookState {
  const client = HOOK_CLIENTS.find((known) => known.name === name);
  const reading = client && readManagedHook(client);
  if (reading?.fault) return 'off';
  return reading && !client?.hook.unenforced ? 'on' : 'unenforced';
}

/** The state of the hook in each client that this person was enrolled with. */
export function managedHookState({ clients }: Pick<Enrolment, 'clients'>): Record<string, ManagedHookState> {
  return Object.fromEntries(clients.map((name) => [name, stateOf(name)]));
}
