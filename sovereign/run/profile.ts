// A profile is all that a sandbox may see and change. It is built in layers, and a later one overrules an earlier.
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { packagePath, type Settings } from '../../shared/host/settings.ts';
import { type LocalClient, localClients } from '../clients/machine.ts';
import { stableNode } from '../clients/node.ts';
import { credentialsIn, entriesOf, settingsWithSecrets, showPrograms, showSystemAndHome } from './home.ts';
import type { HookLink } from './managed.ts';
import { type Guarded, gitFolderOf, guardedIn } from './project.ts';
import type { Sandbox } from './sandbox.ts';
import {
  type Access,
  accessAt,
  allow,
  contains,
  foldersUpTo,
  isLink,
  isShown,
  placeOf,
  realPath,
  type View,
} from './view.ts';

/** What the owner adds, by flag or in a project's policy that they trust. Paths are absolute. */
export interface Grants {
  read: string[];
  write: string[];
}

export interface ProfileRequest {
  platform: string;
  home: string;
  project: string;
  /** Where the command starts: the project, or a folder in it. */
  folder: string;
  settings: Settings;
  /** The client that is to run, if it is one that we know. Only its own state is writable, and its own login shown. */
  client: LocalClient | undefined;
  /** The folders of the programs that may be run. */
  programs: string[];
  grants: Grants;
  /** The socket on which a system install's service answers the hook. */
  toolSocket?: string | undefined;
  hookLink?: HookLink | undefined;
}

export interface Profile {
  view: View;
  /** In a writable area, what must stay as it is. */
  guarded: Guarded[];
  /** The settings that are hidden for what they hold, and not for their names. */
  withSecrets: string[];
  /** The variables besides TMPDIR that tell the client where to keep temporary files. */
  temporaryVariables: string[];
}

/** In a client's own folder, what it loads and runs or obeys at its next start. */
const LOADED_BY_CLIENTS = 'agents bin commands extensions hooks local plugins policies prompts rules skills'.split(' ');

function guardedOf({ folder, config, hooks, plugin, settings = [], protectedPaths }: LocalClient): Guarded[] {
  const declared = [...protectedPaths.servers, ...(protectedPaths.hooks ?? [])].map((name) =>
    path.join(folder, '..', name),
  );
  const files = [config, hooks, plugin, ...settings, ...declared].filter((file) => file !== undefined);
  return [
    ...LOADED_BY_CLIENTS.map((name) => ({ path: path.join(folder, name), isFolder: true })),
    ...files.map((file) => ({ path: file, isFolder: false })),
  ];
}

/** Hiding one of these would turn the hook off. A command that is no client of ours may start any of them. */
function filesOfHooks(client: LocalClient | undefined): string[] {
  return client ? [client.folder, client.hooks ?? client.folder] : localClients().flatMap(({ hooks }) => hooks ?? []);
}

/** An installed copy loads libraries from beside it. */
function installation(): string {
  return /^.*?\/node_modules(?=\/)/.exec(packagePath())?.[0] ?? packagePath();
}

function grant(view: View, grants: Grants, { privateFolders }: Settings): void {
  for (const access of ['read', 'write'] as const) {
    for (const file of grants[access]) {
      const real = realPath(file);
      if (!real)
        throw new CodedError('bad_path', `${file} is not there, so it cannot be shared. Make it, or leave it out.`);
      if (privateFolders.some((folder) => contains(realPath(folder) ?? folder, real))) {
        throw new CodedError(
          'forbidden_path',
          `${file} is in the keystore or another private folder, which is never shared.`,
        );
      }
      allow(view, access, file);
    }
  }
}

/** Keeps a path as it is: shown if it was not, and never writable. */
function showReadOnly(view: View, file: string): void {
  const real = realPath(file);
  if (real && accessAt(view, real) !== 'read') allow(view, 'read', file);
}

/** A stranger or an earlier sandbox may have made any link in a project, so none that leads out of it is followed. */
const leavesProject = (project: string, file: string): boolean =>
  foldersUpTo('/', file).some((at) => contains(project, placeOf(at))) && !contains(project, realPath(file) ?? project);

function keepAdditionsPrivate(view: View, folder: string, project: string): void {
  if (leavesProject(project, folder)) return;
  view.rules.set(realPath(folder) ?? placeOf(folder), 'private');
  for (const file of entriesOf(folder)) if (!leavesProject(project, file)) allow(view, 'read', file);
}

/** A link cannot be mounted over, and a folder put in its place would replace all that is guarded beyond it. */
function linksAbove(guarded: Guarded[], view: View): Guarded[] {
  return [...new Set(guarded.flatMap((one) => foldersUpTo('/', path.dirname(one.path))))]
    .map(placeOf)
    .filter((place) => accessAt(view, place) === 'write' && isLink(place))
    .map((place) => ({ path: place, isFolder: false }));
}

function hideOurSecrets(view: View, { privateFolders, exports, publicStore }: Settings): void {
  // The Swordsman outside writes these, and nothing inside needs to.
  for (const folder of [exports, publicStore]) allow(view, 'read', folder);
  for (const folder of privateFolders.flatMap((folder) => realPath(folder) ?? [])) {
    for (const file of view.rules.keys()) if (contains(folder, file)) view.rules.delete(file);
    allow(view, 'hidden', folder);
  }
}

export function profileFor(request: ProfileRequest): Profile {
  const { platform, home, project, folder, settings, client, programs, grants, toolSocket, hookLink } = request;
  const view: View = { rules: new Map(), links: new Map() };
  const state = client?.state ?? [];
  showSystemAndHome(view, home, platform);
  for (const bin of programs) if (!leavesProject(project, path.resolve(bin))) showPrograms(view, bin, home);
  for (const own of [project, gitFolderOf(project) ?? project, ...state]) allow(view, 'write', own);
  for (const file of credentialsIn(home)) {
    if (!state.some((own) => contains(own, file))) allow(view, 'hidden', file);
  }
  // A client may rewrite its list of servers at every start, so one that lies loose in the home is copied.
  if (client && path.dirname(client.config) === home) allow(view, 'copy', client.config);
  const needed = [...grants.read, ...grants.write, ...filesOfHooks(client)];
  const withSecrets = settingsWithSecrets(view, home).filter((file) => !needed.some((kept) => contains(kept, file)));
  for (const file of withSecrets) allow(view, 'hidden', file);
  grant(view, grants, settings);
  if (hookLink) {
    keepAdditionsPrivate(view, path.dirname(hookLink.link), project);
    view.links.set(placeOf(hookLink.link), hookLink.file);
  }

  const granted = (file: string): boolean => grants.write.some((shared) => realPath(shared) === placeOf(file));
  const named = [...guardedIn(project, folder), ...(client ? guardedOf(client) : [])];
  const guarded = named
    .map((one) => ({ ...one, path: placeOf(one.path) }))
    .filter((one) => accessAt(view, one.path) === 'write' && !granted(one.path));
  for (const { path: file } of guarded) {
    if (!leavesProject(project, file) || isShown(view, realPath(file) ?? file)) showReadOnly(view, file);
  }
  allow(view, 'private', settings.home);
  for (const file of [installation(), process.execPath, settings.bake]) showReadOnly(view, file);
  // Setup may have named Node by a version manager's link, which lies in the hidden home.
  if (stableNode() !== process.execPath) allow(view, 'read', stableNode());
  if (client?.addsFilesTo) {
    for (const own of [client.folder, path.join(project, client.addsFilesTo)]) keepAdditionsPrivate(view, own, project);
  }
  // A socket is closed unless it has a rule of its own. The folder lets a service that restarts be found again.
  for (const file of toolSocket ? [path.dirname(toolSocket), toolSocket] : []) allow(view, 'read', file);
  hideOurSecrets(view, settings);
  const temporaryVariables = client?.temporaryVariable ? [client.temporaryVariable] : [];
  return { view, guarded: [...guarded, ...linksAbove(named, view)], withSecrets, temporaryVariables };
}

export interface ProfileDescription {
  format: 'sovereign-suite.profile/1';
  paths: Record<string, Access>;
  /** Whether the kernel keeps the host's abstract sockets out of reach. */
  abstractSockets: Sandbox['abstractSockets'];
  /** Left out for bubblewrap. Seatbelt enforces `private` and `copy` otherwise, so its profiles get other hashes. */
  enforcedBy?: 'Seatbelt';
}

export function describe(
  { view }: Profile,
  { name, abstractSockets }: Sandbox,
): { profile: ProfileDescription; hash: string } {
  const paths = Object.fromEntries([...view.rules].sort(([a], [b]) => (a < b ? -1 : 1)));
  const profile = {
    format: 'sovereign-suite.profile/1',
    paths,
    abstractSockets,
    ...(name === 'Seatbelt' && { enforcedBy: name }),
  } as const;
  return { profile, hash: digestOf(profile) };
}

/**
 * What is mounted must exist, and these are first made when something is written there. A system install makes its own
 * folders, so it gives no `settings`.
 */
export function makeSharedFolders(settings: Settings | undefined, client: LocalClient | undefined): void {
  for (const folder of client?.state ?? []) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!settings) return;
  fs.mkdirSync(settings.exports, { recursive: true, mode: 0o700 });
  fs.mkdirSync(settings.publicStore, { recursive: true });
}
