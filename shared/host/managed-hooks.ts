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
import { otherWriterOf } from './writers.ts';

/** `unenforced` means that the client lets its user turn the hook off, so the administrator's settings prove nothing. */
export type ManagedHookState = 'on' | 'off' | 'unenforced';

export interface ManagedHookReading {
  file: string;
  /** The handler that comes before a call. */
  handler?: JsonObject | undefined;
  /** Why the client would not run it, as a sentence. Who can change the file is a separate question. */
  fault?: string | undefined;
}

/** Every file of an administrator's from which the client takes hooks, present or not. A system install's comes first. */
export function managedFiles({ file, isDropIn, otherFile }: ManagedHook, platform = process.platform): string[] {
  const folder = path.dirname(file(platform));
  const names = (isDropIn && ifPresent(() => fs.readdirSync(folder))) || [];
  const dropIns = names.filter((name) => /^[^.].*\.json$/.test(name)).map((name) => path.join(folder, name));
  return [...new Set([file(platform), ...(otherFile ? [otherFile(platform)] : []), ...dropIns])];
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
  return { file, handler };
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
  if (reading && (reading.fault || otherWriterOf(reading.file))) return 'off';
  return reading && !client?.hook.unenforced ? 'on' : 'unenforced';
}

/** The state of the hook in each client that this person was enrolled with. */
export function managedHookState({ clients }: Pick<Enrolment, 'clients'>): Record<string, ManagedHookState> {
  return Object.fromEntries(clients.map((name) => [name, stateOf(name)]));
}
