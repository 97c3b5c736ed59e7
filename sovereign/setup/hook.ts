// Puts the hook into a client's settings. It goes through the hook's server if this version of the client denies a call
// when that server fails, and otherwise it runs as a command.
import { randomBytes } from 'node:crypto';
import type { EventName, HookSettings } from '../../shared/clients/client.ts';
import { HOOK_SERVER_PREFIX, toolHandler } from '../../shared/clients/tool-hook.ts';
import { commandPath } from '../../shared/host/settings.ts';
import type { JsonObject } from '../../shared/json.ts';
import { failsClosed, hookServerIn } from '../clients/hook-server.ts';
import { checksServer, HOOK_TIMEOUT_MS, hooksIn, type InstalledHook } from '../clients/hooks.ts';
import type { LocalHookClient } from '../clients/machine.ts';
import { stableNode } from '../clients/node.ts';
import { installedVersion } from '../clients/version.ts';
import { change, type Draft, setMembers, valueAt } from './draft.ts';

/** The Swordsman that a client is given. With no socket and no home, it is the one in the default home. */
export interface SwordsmanChoice {
  socket?: string | undefined;
  home?: string | undefined;
  /** The bake that the owner has just chosen, in place of this shell's. */
  bake?: string | undefined;
}

export interface HookChoice {
  /** Without this, an existing hook keeps its form and its events, and is only pointed at the servers' Swordsman. */
  hook?: boolean;
  /** Never use the hook's server. */
  hookCommand?: boolean;
}

interface WantedHandler extends EventName {
  launch: JsonObject;
  /** Whether to add it if it is not there. */
  add: boolean;
}

/** The members that only one form of handler has. They are removed when the form changes. */
const FORM_MEMBERS = ['command', 'args', 'server', 'tool', 'input', 'onFailure'];

const commandFor = (name: string, client: LocalHookClient, flags: string[]): string[] => [
  ...[stableNode(), commandPath('sovereign'), name, '--client', client.name],
  ...flags,
];

const placeFlags = ({ socket, home }: SwordsmanChoice): string[] => [
  ...(socket ? ['--socket', socket] : []),
  ...(home ? ['--home', home] : []),
];

async function mayUseServer({ hook: { viaTool } }: LocalHookClient, { hookCommand }: HookChoice): Promise<boolean> {
  if (!viaTool || hookCommand) return false;
  return failsClosed(await installedVersion(viaTool.program), viaTool);
}

export function noteOnForm({ hook: { viaTool } }: LocalHookClient, server: string | undefined): string | undefined {
  if (server) return `The hook goes through ${server}. A session without that server, as one open now, runs no call.`;
  if (!viaTool) return undefined;
  return `The hook starts a process for each call. With "${viaTool.program}" ${viaTool.since} or later on the PATH, it need not.`;
}

/** Adds, updates or removes the entry of the hook's server. Returns its name, if the hook is to go through it. */
export async function setHookServer(
  servers: Draft,
  client: LocalHookClient,
  swordsman: SwordsmanChoice,
  choice: HookChoice,
): Promise<string | undefined> {
  const { member, defaults, launch, envMember } = client.servers;
  const present = hookServerIn(servers, client.servers)?.name;
  if (!(choice.hook ? await mayUseServer(client, choice) : present)) {
    if (present) await change(servers, { path: [member, present] });
    return undefined;
  }
  const name = present ?? HOOK_SERVER_PREFIX + randomBytes(8).toString('hex');
  const started = launch(commandFor('hook-server', client, placeFlags(swordsman)));
  if (present) await setMembers(servers, [member, name], started);
  else await change(servers, { path: [member, name], value: { ...defaults, ...started } });
  for (const variable of client.hook.viaTool?.variables ?? []) {
    const value = process.env[variable];
    if (value)
      await change(servers, {
        path: [member, name, envMember],
        value: { ...(valueAt(servers.value, [member, name, envMember]) as object), [variable]: value },
      });
  }
  return name;
}

function wantedHandlers(
  client: LocalHookClient,
  { argv, file }: { argv: string[]; file: string },
  server: string | undefined,
  addNotices: boolean,
): WantedHandler[] {
  const { settings, viaTool } = client.hook;
  function viaServer({ name }: EventName, decides: boolean): JsonObject | undefined {
    const members = viaTool?.members[name];
    return server && members ? toolHandler(server, name, members, decides) : undefined;
  }
  return [
    ...settings.events.map((event) => ({
      ...event,
      launch: viaServer(event, true) ?? settings.launch(argv, process.platform, file),
      add: true,
    })),
    ...settings.notices.map((event) => ({
      ...event,
      launch: viaServer(event, false) ?? settings.launchNotice([...argv, '--notice'], process.platform),
      add: addNotices,
    })),
    ...(server
      ? [
          {
            name: 'UserPromptSubmit',
            launch: settings.launch(commandFor('hook-server', client, ['--check', server]), process.platform, file),
            add: true,
          },
        ]
      : []),
  ];
}

function itemFor({ hook: { settings } }: LocalHookClient, wanted: WantedHandler): JsonObject {
  const { matcher, launch, timeoutMs = HOOK_TIMEOUT_MS } = wanted;
  const item = settings.item({ ...launch, [settings.timeout.member]: timeoutMs / settings.timeout.unitMs });
  return { ...(matcher && { matcher }), ...item };
}

/** The `hooks` of a file that holds nothing else, in which each of the client's events runs `argv`. */
export function handlersFor(client: LocalHookClient, argv: string[], file: string): JsonObject {
  const handlers = wantedHandlers(client, { argv, file }, undefined, true);
  return Object.fromEntries(handlers.map((wanted) => [wanted.name, [itemFor(client, wanted)]]));
}

export function setHook(
  draft: Draft,
  client: LocalHookClient,
  swordsman: SwordsmanChoice,
  choice: HookChoice & { server: string | undefined },
): Promise<void> {
  return setHandlers(draft, client, commandFor('hook', client, [...placeFlags(swordsman), '--on-demand']), choice);
}

/** Makes each of the client's events run `argv`, but for those that go through the hook's server. */
export async function setHandlers(
  draft: Draft,
  client: LocalHookClient,
  argv: string[],
  { hook, server }: HookChoice & { server: string | undefined },
): Promise<void> {
  const { settings } = client.hook;
  const installed = (): InstalledHook[] => hooksIn(draft.value, settings);
  for (const [name, value] of Object.entries(settings.defaults ?? {})) {
    await change(draft, { path: [name], value: draft.value[name] ?? value });
  }
  const stale = server ? [] : installed().filter(({ handler }) => checksServer(handler));
  for (const { whole } of stale.reverse()) await change(draft, { path: whole });

  for (const wanted of wantedHandlers(client, { argv, file: draft.file }, server, hook === true)) {
    const { name: event, launch, add } = wanted;
    const present = installed().filter(
      (found) => found.event === event && checksServer(found.handler) === checksServer(launch),
    );
    for (const { path, handler } of present) {
      const others = Object.fromEntries(FORM_MEMBERS.map((name) => [name, undefined]));
      await setMembers(draft, path, { ...others, ...(handler.type === 'mcp_tool' && { type: 'command' }), ...launch });
    }
    if (present.length > 0 || !add) continue;
    const others = valueAt(draft.value, ['hooks', event]);
    const path = ['hooks', event, Array.isArray(others) ? others.length : 0];
    await change(draft, { path, value: itemFor(client, wanted) });
  }
}

/** Removes every handler of ours. Each removal shifts the positions of the others, so they are looked up again. */
export async function removeHandlers(draft: Draft, settings: HookSettings): Promise<void> {
  for (let [hook] = hooksIn(draft.value, settings); hook; [hook] = hooksIn(draft.value, settings))
    await change(draft, { path: hook.whole });
}
