// Puts the hook into a client's administrator's settings, or takes it out, and keeps everything else that is there.
import { stringify } from 'smol-toml';
import type { ManagedHook } from '../../shared/clients/client.ts';
import { hooksIn, isSystemHandler } from '../../shared/clients/installed.ts';
import { systemHookCommand } from '../../shared/clients/managed.ts';
import { CodedError } from '../../shared/errors.ts';
import { managedFiles } from '../../shared/host/managed-hooks.ts';
import { type JsonObject, listIn, objectIn } from '../../shared/json.ts';
import { configOf, isToml, parseAs, readConfig } from '../clients/configs.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { change, type Draft, valueAt } from '../setup/draft.ts';
import { handlersFor } from '../setup/hook.ts';

/** In TOML our tables stand between these two lines, so that they can be replaced or removed whole. */
const BEGIN = '# BEGIN sovereign-suite. "sovereign system install" rewrites everything down to the END line.';
const END = '# END sovereign-suite';
const BLOCK = /(?:(?<=\n)\r?\n)?^# BEGIN sovereign-suite\b[\s\S]*?^# END sovereign-suite\b.*(?:\r?\n)?/m;

const draftFrom = async (file: string, text: string): Promise<Draft> => ({
  ...(await configOf(file, Buffer.from(text))),
  edits: [],
});

/** The administrator's own part of a file. */
async function withoutOurs(client: LocalHookClient, file: string, text: string): Promise<Draft> {
  if (isToml(file)) return draftFrom(file, text.replace(BLOCK, ''));
  const draft = await draftFrom(file, text);
  const next = (): (string | number)[] | undefined =>
    hooksIn(draft.value, client.hook.settings).find(({ handler }) => isSystemHandler(handler, client))?.whole;
  // Each removal moves the others, so they are found afresh.
  for (let path = next(); path; path = next()) await change(draft, { path });
  if (draft.edits.length > 0 && Object.keys(objectIn(draft.value.hooks)).length === 0)
    await change(draft, { path: ['hooks'] });
  return draft;
}

async function addToToml(draft: Draft, { needs = [] }: ManagedHook, ours: JsonObject): Promise<string> {
  const parses = (text: string): Promise<boolean> => parseAs(draft.file, text).then(Boolean, () => false);
  for (const [table, name, value] of needs) {
    if (valueAt(draft.value, [table, name]) !== undefined) continue;
    // A table can be opened only once. If the administrator has opened it, the setting goes there.
    if (await parses(`${draft.text}\n[${table}]`)) ours[table] = { [name]: value, ...objectIn(ours[table]) };
    else await change(draft, { path: [table, name], value });
  }
  const gap = draft.text === '' ? '' : draft.text.endsWith('\n') ? '\n' : '\n\n';
  const text = `${draft.text}${gap}${BEGIN}\n${stringify(ours).trim()}\n${END}\n`;
  if (await parses(text)) return text;
  throw new CodedError(
    'bad_config',
    `The hook cannot be added to ${draft.file}, which gives its hooks as an inline list. Write each as a [[hooks.EVENT]] table, and run this again.`,
  );
}

async function addToJson(draft: Draft, { hooks, ...defaults }: JsonObject): Promise<string> {
  for (const [name, value] of Object.entries(defaults))
    await change(draft, { path: [name], value: draft.value[name] ?? value });
  for (const [event, value] of Object.entries(objectIn(hooks))) {
    const place = listIn(valueAt(draft.value, ['hooks', event])).length;
    await change(draft, { path: ['hooks', event, place], value: listIn(value)[0] });
  }
  return draft.text;
}

async function checkHooksAreOn(client: LocalHookClient, managed: ManagedHook): Promise<void> {
  for (const file of managed.turnedOffBy ? managedFiles(managed) : []) {
    const setting = managed.turnedOffBy?.((await readConfig(file)).value);
    if (!setting) continue;
    throw new CodedError(
      'bad_config',
      `${setting} in ${file} turns off every hook in ${client.title}. Remove that setting, and run this again.`,
    );
  }
}

/** What the administrator's file should hold, given the text that it has now. */
export async function withManagedHook(client: LocalHookClient, managed: ManagedHook, text: string): Promise<string> {
  await checkHooksAreOn(client, managed);
  const file = managed.file(process.platform);
  const draft = await withoutOurs(client, file, managed.isDropIn ? '' : text);
  const ours = { ...client.hook.settings.defaults, hooks: handlersFor(client, systemHookCommand(client.name), file) };
  return isToml(file) ? addToToml(draft, managed, ours) : addToJson(draft, ours);
}

/** Undefined if nothing of the administrator's is in the file, so that it should go. */
export async function withoutManagedHook(
  client: LocalHookClient,
  managed: ManagedHook,
  text: string,
): Promise<string | undefined> {
  if (managed.isDropIn) return undefined;
  // A file that does not name our program is left alone, even if it does not parse.
  if (!text.includes(systemHookCommand(client.name).join(' '))) return text;
  const draft = await withoutOurs(client, managed.file(process.platform), text);
  const { defaults = {} } = client.hook.settings;
  const isOnlyOurs = Object.keys(draft.value).every((name) => name in defaults) && !/[#/]/.test(draft.text);
  return isOnlyOurs ? undefined : draft.text;
}
