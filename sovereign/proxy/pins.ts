// A pin is a tool's definition as it was first seen. Each pin has its own file, so concurrent proxies need no lock.
import fs from 'node:fs';
import path from 'node:path';
import { sha256Hex } from '../../shared/crypto.ts';
import { errnoOf } from '../../shared/errors.ts';
import { makeFolder, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { isObject, type JsonObject, sameJson, tryJson, without } from '../../shared/json.ts';

const FORMAT = 'sovereign-suite.pin/1';
const PENDING = '.pending';

export type Tool = JsonObject & { name: string };

export const isTool = (value: unknown): value is Tool => isObject(value) && typeof value.name === 'string';

export interface Comparison {
  changed: boolean;
  /** Undefined if the pin is damaged, which counts as a change. */
  pinned: Tool | undefined;
}

/** A server is known by its command line. That may hold secrets, so only its hash is kept. */
export function folderFor(pins: string, command: string[]): string {
  return path.join(pins, sha256Hex(JSON.stringify(command)));
}

function read(file: string): Tool | undefined {
  const pin = tryJson(ifPresent(() => fs.readFileSync(file, 'utf8')) ?? '');
  return isObject(pin) && pin.format === FORMAT && isTool(pin.tool) ? pin.tool : undefined;
}

function write(file: string, tool: JsonObject, install?: typeof fs.linkSync): void {
  makeFolder(path.dirname(file));
  writeAtomically(file, `${JSON.stringify({ format: FORMAT, tool }, null, 2)}\n`, { install });
}

/** Pins a new tool. If a tool has changed, its new definition is saved beside the pin for the owner to review. */
export function compareWithPin(folder: string, offered: Tool): Comparison {
  const tool = without(offered, '_meta');
  const file = path.join(folder, `${sha256Hex(JSON.stringify(offered.name))}.json`);
  try {
    // Use a link instead of a rename, because linking fails if another proxy has already made the pin.
    if (!fs.existsSync(file)) write(file, tool, fs.linkSync);
  } catch (error) {
    if (errnoOf(error) !== 'EEXIST') throw error;
  }
  const pinned = read(file);
  const changed = !pinned || !sameJson(pinned, tool);
  if (changed && !sameJson(read(file + PENDING) ?? null, tool)) write(file + PENDING, tool);
  return { changed, pinned };
}

export interface Change {
  pinned: Tool | undefined;
  offered: Tool;
  /** Pins the definition that the owner reviewed, even if the server has since offered another. */
  accept(): void;
}

export function changesIn(folder: string): Change[] {
  const names = ifPresent(() => fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
  return names.sort().flatMap((name) => {
    const pending = path.join(folder, name);
    const offered = name.endsWith(PENDING) && read(pending);
    if (!offered) return [];
    const file = pending.slice(0, -PENDING.length);
    const accept = (): void => {
      write(file, offered);
      fs.rmSync(pending, { force: true });
    };
    return [{ pinned: read(file), offered, accept }];
  });
}
