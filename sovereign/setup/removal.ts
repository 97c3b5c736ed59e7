// Works out how to take all that is ours out of a client's files, and nothing else. Nothing is written here.

import fs from 'node:fs';
import path from 'node:path';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { isObject, type JsonObject, objectIn, sameJson } from '../../shared/json.ts';
import { bytesToText } from '../../shared/text.ts';
import { bytesOf, parseAs } from '../clients/configs.ts';
import { hookServerIn } from '../clients/hook-server.ts';
import { hasHook, type LocalClient } from '../clients/machine.ts';
import { backupOf, change, type Draft, draftOf, targetOf } from './draft.ts';
import { removeHandlers } from './hook.ts';
import { type Plan, removeServers } from './plan.ts';
import { type Receipt, receiptFile, receiptFor, receiptsFolder } from './receipts.ts';
import { handlerKeys, removeTrust } from './trust.ts';

/** What the last release added to a file's name for each backup. */
const DATED_BACKUP = /^\.\d{8}T\d{9}Z\.bak$/;

const configsOf = ({ config, otherConfigs = [] }: LocalClient): string[] => [config, ...otherConfigs];

/** One file may have both the servers and the hook. */
async function removeOurs(client: LocalClient, draft: Draft): Promise<void> {
  const { file } = draft;
  if (configsOf(client).includes(file)) await removeServers(draft, client.servers);
  const hookServer = hookServerIn(draft, client.servers);
  if (hookServer) await change(draft, { path: [client.servers.member, hookServer.name] });
  if (hasHook(client) && file === client.hooks) await removeHandlers(draft, client.hook.settings);
}

/** Settings without their empty lists and objects, which say nothing. */
function withoutEmpty(settings: JsonObject): JsonObject {
  const members = Object.entries(settings).map(([name, value]) => [
    name,
    isObject(value) ? withoutEmpty(value) : value,
  ]);
  return Object.fromEntries(members.filter(([, value]) => !sameJson(value, {}) && !sameJson(value, [])));
}

/** The file as it was before setup, if the backup is that, and nobody has changed the file since. */
async function originalOf({ file, bytes, value }: Draft, receipt: Receipt): Promise<string | undefined> {
  if (!bytes || sha256Of(bytes) !== receipt.files[file]?.written) return undefined;
  const backup = bytesOf(backupOf(file));
  const text = backup ? bytesToText(backup) : '';
  const original = await parseAs(file, text).catch(() => undefined);
  if (!backup || !original) return undefined;
  // An agent can edit the backup, so it is used only if its settings match. It then restores just the file's layout.
  return sameJson(withoutEmpty(original), withoutEmpty(value)) ? backup.toString() : undefined;
}

/** Takes out the members that were added only to hold our entries, and marks a file that was made only for them. */
async function removeContainers(client: LocalClient, draft: Draft, receipt: Receipt): Promise<void> {
  const { file, value } = draft;
  // An earlier release kept no receipt, but a file that bears our name is ours all the same.
  const had = receipt.files[file]?.had;
  const isOurFile = had === null || path.basename(file).startsWith('sovereign');
  // Remove an empty container only if setup added it. A system install may have emptied it already. Without a receipt,
  // only one that we have just emptied is known to be ours.
  const names =
    had === undefined ? draft.edits.map(({ path: [top] }) => String(top)) : [client.servers.member, 'hooks'];
  for (const name of new Set(names)) {
    if (sameJson([value[name]], [{}]) && !had?.includes(name)) await change(draft, { path: [name] });
  }
  // The client needs these for as long as the file has anyone's hooks.
  const defaults = file === client.hooks && !value.hooks ? objectIn(client.hook?.settings.defaults) : {};
  for (const [name, usual] of Object.entries(defaults)) {
    const wasAdded = isOurFile || had?.includes(name) === false;
    if (wasAdded && value[name] === usual) await change(draft, { path: [name] });
  }
  draft.deletes = isOurFile && /^\s*(\{\s*\})?\s*$/.test(draft.text) && targetOf(file) === file;
}

function backupsOf(file: string): string[] {
  const folder = path.dirname(file);
  const isFolder = fs.existsSync(folder) && fs.statSync(folder).isDirectory();
  return (isFolder ? fs.readdirSync(folder) : [])
    .map((name) => path.join(folder, name))
    .filter(
      (found) => found === backupOf(file) || (found.startsWith(file) && DATED_BACKUP.test(found.slice(file.length))),
    );
}

/** A hook that denies every call must be removable even when the client's other file is broken. */
export async function planRemoval(client: LocalClient): Promise<Plan> {
  const receipt = receiptFor(client);
  const drafts: Draft[] = [];
  let failure: unknown;
  for (const file of new Set([...configsOf(client), client.hooks ?? client.config])) {
    try {
      const draft = await draftOf(file);
      const settings = file === client.hooks ? client.hook?.settings : undefined;
      const trusted = settings?.trustKey && handlerKeys(draft, settings);
      await removeOurs(client, draft);
      drafts.push(draft);
      const config = drafts.find((earlier) => earlier.file === client.config);
      if (trusted && config) await removeTrust(config, draft, trusted, handlerKeys(draft, settings));
    } catch (error) {
      failure ??= error;
    }
  }
  for (const draft of drafts.filter(({ bytes }) => bytes)) {
    await removeContainers(client, draft, receipt);
    if (draft.edits.length > 0) draft.text = (await originalOf(draft, receipt)) ?? draft.text;
  }

  const plugin = client.plugin === undefined ? undefined : { file: client.plugin, bytes: bytesOf(client.plugin) };
  // A file that cannot be read keeps its backup, with which its owner may mend it.
  const backups = [...drafts, ...(plugin ? [plugin] : [])].flatMap(({ file }) => backupsOf(file));
  const receipts = failure ? [] : [receiptFile(client)].filter((file) => fs.existsSync(file));
  const ownFolders = receipts.length > 0 ? [receiptsFolder(), path.dirname(receiptsFolder())] : [];
  return {
    drafts: drafts.filter(({ edits, deletes }) => edits.length > 0 || deletes),
    failure,
    ...(plugin?.bytes && { plugin }),
    leftovers: { backups, receipts, folders: [...receipt.folders, ...ownFolders] },
  };
}
