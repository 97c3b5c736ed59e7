// What setup remembers of each client, so that it can later take out exactly what it put in. A receipt holds no secret.

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { makeFolder, writeAtomically } from '../../shared/host/disk.ts';
import { ifPresent } from '../../shared/host/files.ts';
import { homeFrom } from '../../shared/host/home.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { tryJson } from '../../shared/json.ts';
import type { LocalClient } from '../clients/machine.ts';

const FORMAT = 'sovereign-suite.setup-receipt/1';

const receiptSchema = z.object({
  format: z.literal(FORMAT),
  client: z.string(),
  /** Where the client's files were. A variable may have moved them, and may not be set at the time of an uninstall. */
  places: z.object({
    folder: z.string(),
    config: z.string(),
    otherConfigs: z.array(z.string()).optional(),
    hooks: z.string().optional(),
    plugin: z.string().optional(),
  }),
  /** The Swordsman that the client was given. If the client has only the hook, no server entry records this. */
  swordsman: z.object({ socket: z.string().optional(), home: z.string().optional() }),
  hookOnly: z.boolean(),
  files: z.record(
    z.string(),
    z.object({
      /** The names at the top of the file before setup first changed it. Null if setup made the file. */
      had: z.array(z.string()).nullable(),
      /** The hash of what setup last wrote there. */
      written: z.string(),
    }),
  ),
  /** The folders that setup made. */
  folders: z.array(z.string()),
});

export type Receipt = z.output<typeof receiptSchema>;

/** The clients' files belong to the user and not to one keystore, so AGENTPRIVACY_HOME does not move this. */
export const receiptsFolder = (): string => path.join(homeFrom(), 'setup');

export const receiptFile = ({ name, folder }: LocalClient): string =>
  path.join(receiptsFolder(), `${name}-${sha256Of(folder).slice(0, 12)}.json`);

/** A damaged receipt counts as none. Our entries can still be found and removed without it. */
function receiptIn(file: string): Receipt | undefined {
  return receiptSchema.safeParse(tryJson(ifPresent(() => fs.readFileSync(file, 'utf8')) ?? '')).data;
}

export function allReceipts(): Receipt[] {
  const names = ifPresent(() => fs.readdirSync(receiptsFolder())) ?? [];
  return names.flatMap((name) => receiptIn(path.join(receiptsFolder(), name)) ?? []);
}

/** It lists no file if setup has not changed this client. */
export function receiptFor(client: LocalClient): Receipt {
  const { name, folder, config, otherConfigs, hooks, plugin } = client;
  const blank = { swordsman: {}, hookOnly: false, files: {}, folders: [] };
  const places = { folder, config, otherConfigs, hooks, plugin };
  return { format: FORMAT, client: name, ...blank, ...receiptIn(receiptFile(client)), places };
}

export function keepReceipt(client: LocalClient, receipt: Receipt): void {
  makeFolder(receiptsFolder());
  writeAtomically(receiptFile(client), `${JSON.stringify(receipt, null, 2)}\n`);
}

/** The folders above a file that setup is about to make, or has made for another client that shares them. */
export function foldersMadeFor(file: string, made = allReceipts().flatMap(({ folders }) => folders)): string[] {
  const folder = path.dirname(file);
  const isOurs = folder !== file && (made.includes(folder) || !fs.existsSync(folder));
  return isOurs ? [folder, ...foldersMadeFor(folder, made)] : [];
}
