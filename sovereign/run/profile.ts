// A profile is all that a sandbox may see and change. It is built in layers, and a later one overrules an earlier.
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../shared/crypto.ts';
import { CodedError } from '../../shared/errors.ts';
import { packagePath, type Settings } from '../../shared/host/settings.ts';
import type { LocalClient } from '../clients/machine.ts';
import { boundSockets, credentialsIn, entriesOf, showPrograms, showSystemAndHome } from './home.ts';
import {
  type Access,
  accessAt,
  allow,
  contains,
  foldersUpTo,
  isLink,
  isShown,
  type Mounts,
  placeOf,
  realPath,
} from './mounts.ts';
import { type Guarded, gitFolderOf, guardedIn } from './project.ts';

/** What the owner adds, by flag or in a project's policy that they trust. Paths are absolute. */
export interface Grants {
  read: string[];
  write: string[];
}

export interface ProfileRequest {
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
}

export interface Profile {
  mounts: Mounts;
  /** In a writable area, what must stay as it is. */
  guarded: Guarded[];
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

/** An installed copy loads libraries from beside it. */
function installation(): string {
  return /^.*?\/node_modules(?=\/)/.exec(packagePath())?.[0] ?? packagePath();
}

function grant(mounts: Mounts, grants: Grants, { privateFolders }: Settings): void {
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
      allow(mounts, access, file);
    }
  }
}

/** Keeps a path as it is: shown if it was not, and never writable. */
function showReadOnly(mounts: Mounts, file: string): void {
  const real = realPath(file);
  if (real && accessAt(mounts, real) !== 'read') allow(mounts, 'read', file);
}

/** A stranger or an earlier sandbox may have made any link in a project, so none that leads out of it is followed. */
const leavesProject = (project: string, file: string): boolean =>
  foldersUpTo('/', file).some((at) => contains(project, placeOf(at))) && !contains(project, realPath(file) ?? project);

function keepAdditionsPrivate(mounts: Mounts, folder: string, project: string): void {
  if (leavesProject(project, folder)) return;
  mounts.rules.set(realPath(folder) ?? placeOf(folder), 'private');
  for (const file of entriesOf(folder)) if (!leavesProject(project, file)) allow(mounts, 'read', file);
}

/** A link cannot be mounted over, and a folder put in its place would replace all that is guarded beyond it. */
function linksAbove(guarded: Guarded[], mounts: Mounts): Guarded[] {
  return [...new Set(guarded.flatMap((one) => foldersUpTo('/', path.dirname(one.path))))]
    .map(placeOf)
    .filter((place) => accessAt(mounts, place) === 'write' && isLink(place))
    .map((place) => ({ path: place, isFolder: false }));
}

function hideOurSecrets(mounts: Mounts, { privateFolders, exports, publicStore }: Settings): void {
  // The Swordsman outside writes these, and nothing inside needs to.
  for (const folder of [exports, publicStore]) allow(mounts, 'read', folder);
  for (const folder of privateFolders.flatMap((folder) => realPath(folder) ?? [])) {
    for (const file of mounts.rules.keys()) if (contains(folder, file)) mounts.rules.delete(file);
    allow(mounts, 'hidden', folder);
  }
}

export function profileFor({ home, project, folder, settings, client, programs, grants }: ProfileRequest): Profile {
  const mounts: Mounts = { rules: new Map(), links: new Map() };
  const state = client?.state ?? [];
  showSystemAndHome(mounts, home);
  for (const bin of programs) if (!leavesProject(project, path.resolve(bin))) showPrograms(mounts, bin, home);
  for (const own of [project, gitFolderOf(project) ?? project, ...state]) allow(mounts, 'write', own);
  for (const file of credentialsIn(home)) {
    if (!state.some((own) => contains(own, file))) allow(mounts, 'hidden', file);
  }
  // Claude Code rewrites its list of servers at every start, and that lies loose in the home.
  if (client && path.dirname(client.config) === home) allow(mounts, 'copy', client.config);
  grant(mounts, grants, settings);

  const granted = (file: string): boolean => grants.write.some((shared) => realPath(shared) === placeOf(file));
  const named = [...guardedIn(project, folder), ...(client ? guardedOf(client) : [])];
  const guarded = named
    .map((one) => ({ ...one, path: placeOf(one.path) }))
    .filter((one) => accessAt(mounts, one.path) === 'write' && !granted(one.path));
  for (const { path: file } of guarded) {
    if (!leavesProject(project, file) || isShown(mounts, realPath(file) ?? file)) showReadOnly(mounts, file);
  }
  allow(mounts, 'private', settings.home);
  for (const file of [installation(), process.execPath, settings.bake]) showReadOnly(mounts, file);
  // OpenCode insists on adding files to its folders of settings and plugins, which are not its state.
  if (client && !state.includes(client.folder)) {
    for (const own of [client.folder, path.join(project, `.${client.name}`)])
      keepAdditionsPrivate(mounts, own, project);
  }
  hideOurSecrets(mounts, settings);
  return { mounts, guarded: [...guarded, ...linksAbove(named, mounts)] };
}

/** Sockets come and go, so they are hidden at the last moment, and are no part of a profile's hash. */
export function hideSockets({ mounts }: Profile): void {
  for (const socket of boundSockets()) {
    if (!mounts.rules.has(socket) && isShown(mounts, socket)) allow(mounts, 'hidden', socket);
  }
}

export interface ProfileDescription {
  format: 'sovereign-suite.profile/1';
  paths: Record<string, Access>;
  /** Whether the kernel keeps the host's abstract sockets out of reach. */
  abstractSockets: 'closed' | 'open';
}

export function describe({ mounts }: Profile, scoped: boolean): { profile: ProfileDescription; hash: string } {
  const paths = Object.fromEntries([...mounts.rules].sort(([a], [b]) => (a < b ? -1 : 1)));
  const profile = { format: 'sovereign-suite.profile/1', paths, abstractSockets: scoped ? 'closed' : 'open' } as const;
  return { profile, hash: digestOf(profile) };
}

/** What is mounted must exist, and these are first made when something is written there. */
export function makeSharedFolders({ exports, publicStore }: Settings, client: LocalClient | undefined): void {
  for (const folder of [exports, ...(client?.state ?? [])]) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.mkdirSync(publicStore, { recursive: true });
}
