// Where a system install keeps things, and which person's service a command means. The hook loads this for each call,
// so it imports no library. docs/reference/system.md describes the layout.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError, errnoOf } from '../errors.ts';
import { homeFrom } from './home.ts';

/** The copy of this package and of Node, which only root can change. */
export const SYSTEM_PROGRAM = '/opt/sovereign-suite';
export const SYSTEM_SETTINGS = '/etc/sovereign-suite';
export const SYSTEM_STATE = '/var/lib/sovereign-suite';

export const SYSTEM_NODE = `${SYSTEM_PROGRAM}/bin/node`;
export const SYSTEM_PACKAGE = `${SYSTEM_PROGRAM}/package`;
export const systemScript = (command: string): string => `${SYSTEM_PACKAGE}/dist/${command}/main.js`;
export const ORGANISATION_POLICY = `${SYSTEM_SETTINGS}/policy.json`;

export const ENROLMENT_FORMAT = 'sovereign-suite.system-user/1';
const ENROLMENTS = `${SYSTEM_SETTINGS}/users`;

export interface User {
  name: string;
  uid: number;
  gid: number;
}

/** What `sovereign system install` wrote down about one person. Root owns the file, and everyone can read it. */
export interface Enrolment {
  format: typeof ENROLMENT_FORMAT;
  person: User & { home: string };
  /** The system user that holds this person's key. Each person has their own, so no two share a file or a process. */
  keyHolder: User;
  /** The person's AGENTPRIVACY_HOME, from which the keystore was taken and to which it is handed back. */
  personalHome: string;
  /** The clients whose administrator's settings were given the hook. */
  clients: string[];
}

export interface Service extends Enrolment {
  /** Root owns this folder, so that nobody else can replace what is in it. */
  folder: string;
  /** The key holder's AGENTPRIVACY_HOME. */
  home: string;
  /** The copy of the person's bake, if they have one. */
  bake: string;
  /** It speaks MCP, for clients and the hook. It is alone in its folder, so that a sandbox can be given it alone. */
  toolSocket: string;
  /** It answers the person's own commands, such as `sovereign calls`. */
  ownerSocket: string;
}

export const enrolmentFile = (uid: number): string => `${ENROLMENTS}/${uid}.json`;

export function serviceOf(enrolment: Enrolment): Service {
  const folder = `${SYSTEM_STATE}/${enrolment.person.uid}`;
  return {
    ...enrolment,
    folder,
    home: `${folder}/home`,
    bake: `${folder}/bake`,
    toolSocket: `${folder}/tools/socket`,
    ownerSocket: `${folder}/owner/socket`,
  };
}

/** Undefined only if this person has no system install. A damaged record must not pass for that, so it throws. */
export function serviceFor(uid: number | undefined): Service | undefined {
  const file = uid === undefined ? '' : enrolmentFile(uid);
  if (!fs.existsSync(file)) return undefined;
  let cause = 'it is from a newer release';
  try {
    const enrolment: Enrolment = JSON.parse(fs.readFileSync(file, 'utf8'));
    if (enrolment.format === ENROLMENT_FORMAT) return serviceOf(enrolment);
  } catch (error) {
    cause = errnoOf(error) ?? 'it is damaged';
  }
  throw new CodedError('bad_setting', `${file} cannot be read (${cause}). Run "sudo sovereign system install" again.`);
}

/** The user ids of everyone who has a system install. Their records are not read. */
export function enrolledIds(): number[] {
  const names = fs.existsSync(ENROLMENTS) ? fs.readdirSync(ENROLMENTS) : [];
  return names.filter((name) => /^\d+\.json$/.test(name)).map((name) => Number.parseInt(name, 10));
}

export const allServices = (): Service[] => enrolledIds().flatMap((uid) => serviceFor(uid) ?? []);

/** The service whose key holder has this home. It tells a Swordsman that it is a system's, and whose. */
export function serviceAt(home: string): Service | undefined {
  const folder = path.dirname(home);
  return path.dirname(folder) === SYSTEM_STATE ? serviceFor(Number(path.basename(folder))) : undefined;
}

export const isRoot = (): boolean => process.getuid?.() === 0;

/** Root acts for the person whom SOVEREIGN_USER names, and otherwise for the one who ran `sudo`. */
function serviceForRoot(): Service | undefined {
  const { SOVEREIGN_USER: name, SUDO_UID: uid } = process.env;
  if (!name) return uid ? serviceFor(Number(uid)) : undefined;
  const service = allServices().find(({ person }) => person.name === name);
  if (service) return service;
  throw new CodedError(
    'bad_setting',
    'That user has no system install here. "sovereign system status" lists those who do.',
  );
}

function serviceForPerson(): Service | undefined {
  const service = serviceFor(process.getuid?.());
  const { SOVEREIGN_USER: name } = process.env;
  if (service && name && name !== service.person.name) throw needsSudo('Only root can act for another user.');
  return service;
}

/** The service that holds the key of this home. A throwaway home, such as the demo's, has none. */
export function ownService(home = homeFrom(process.env.AGENTPRIVACY_HOME)): Service | undefined {
  const service = isRoot() ? serviceForRoot() : serviceForPerson();
  return service && [homeFrom(), service.personalHome].includes(home) ? service : undefined;
}

export const needsSudo = (what: string): CodedError =>
  new CodedError('needs_sudo', `This needs sudo, because your key and your rules are in a system install. ${what}`);
