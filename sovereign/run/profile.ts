// A profile describes everything that a sandbox may see and change. Rules are added in order, and later ones win.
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
  /** Paths inside a writable area that must not be changed. */
  guarded: Guarded[];
  /** The settings files that are hidden because their content seems to include a secret. */
  withSecrets: string[];
  /** The variables besides TMPDIR that tell the client where to keep temporary files. */
  temporaryVariables: string[];
}

/** The subfolders of a client's own folder from which it loads code or instructions at its next start. */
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

/**
 * The files that must stay visible for the hook to work. An unknown command may start any client, so it gets them all.
 */
function filesOfHooks(client: LocalClient | undefined): string[] {
  return client ? [client.folder, client.hooks ?? client.folder] : localClients().flatMap(({ hooks }) => hooks ?? []);
}

/** The folder of this installation. For an installed package it is all of `node_modules`, which holds its libraries. */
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

/** Makes a path visible and read-only. */
function showReadOnly(view: View, file: string): void {
  const real = realPath(file);
  if (real && accessAt(view, real) !== 'read') allow(view, 'read', file);
}

/**
 * Whether a link leads out of the project. Such links are not followed: a stranger or an earlier run may have made
 * them.
 */
const leavesProject = (project: string, file: string): boolean =>
  foldersUpTo('/', file).some((at) => contains(project, placeOf(at))) && !contains(project, realPath(file) ?? project);

function keepAdditionsPrivate(view: View, folder: string, project: string): void {
  if (leavesProject(project, folder)) return;
  view.rules.set(realPath(folder) ?? placeOf(folder), 'private');
  for (const file of entriesOf(folder)) if (!leavesProject(project, file)) allow(view, 'read', file);
}

/** Guards the links above guarded paths. A link cannot be mounted over, and replacing it would replace all below it. */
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
  // A client may rewrite its config at every start. If that file is directly in the home, give the client a private
  // copy.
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
  // A socket is blocked unless it has its own rule. Its folder is shown too, so it is found again if the service
  // restarts.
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
  /**
   * Absent for bubblewrap. Seatbelt enforces `private` and `copy` differently, so its profiles must hash differently.
   */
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
 * Creates the folders that will be mounted, since they may not exist until something is written there. Under a system
 * install the service makes its own folders, so `settings` is undefined.
 */
export function makeSharedFolders(settings: Settings | undefined, client: LocalClient | undefined): void {
  for (const folder of client?.state ?? []) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!settings) return;
  fs.mkdirSync(settings.exports, { recursive: true, mode: 0o700 });
  fs.mkdirSync(settings.publicStore, { recursive: true });
}
