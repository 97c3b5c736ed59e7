// The system's users and groups: shadow's tools on Linux, and Directory Services on macOS.
import { CodedError } from '../../shared/errors.ts';
import type { User } from '../../shared/host/system.ts';
import { findTool, runTool, tryTool } from './tools.ts';

export type Account = User & { home: string };

export interface Accounts {
  find(name: string): Account | undefined;
  /** The name is a prefix and the person's user id, which is always short and plain. */
  keyHolderName(uid: number | string): string;
  /** Makes a user who cannot log in, and a group of the same name. */
  create(name: string, home: string): void;
  /** Removes the user and the group, or whichever of them exists. */
  remove(name: string): void;
  addToGroup(user: string, group: string): void;
  /** Whether nobody else is in this person's primary group. */
  hasPrivateGroup(person: User): boolean;
}

const FULL_NAME = 'sovereign-suite key holder';

const entriesOf = (database: string, ...keys: string[]): string[][] =>
  (tryTool('getent', database, '--', ...keys)?.split('\n') ?? []).map((line) => line.split(':'));

const linux: Accounts = {
  find(wanted) {
    const [name, , uid, gid, , home = ''] = entriesOf('passwd', wanted)[0] ?? [];
    return name === undefined ? undefined : { name, uid: Number(uid), gid: Number(gid), home };
  },
  keyHolderName: (uid) => `sovereign-${uid}`,
  create(name, home) {
    const account = ['--home-dir', home, '--shell', findTool('nologin') ?? '/bin/false', '--comment', FULL_NAME];
    runTool('useradd', '--system', '--user-group', '--no-create-home', ...account, name);
  },
  remove(name) {
    if (linux.find(name)) runTool('userdel', '--force', name);
    if (entriesOf('group', name).length > 0) runTool('groupdel', name);
  },
  // Unlike usermod, gpasswd also takes a user who comes from a directory server.
  addToGroup: (user, group) => void runTool('gpasswd', '--add', user, group),
  hasPrivateGroup({ name, uid, gid }) {
    const [group, , , members = ''] = entriesOf('group', String(gid))[0] ?? [];
    const isShared = entriesOf('passwd').some((other) => Number(other[3]) === gid && Number(other[2]) !== uid);
    return group === name && ['', name].includes(members) && !isShared;
  },
};

/** macOS hides ids below 500 from the login window. Apple's own accounts grow upwards from 200, so we count down. */
function freeMacId(): string {
  const listed = [
    runTool('dscl', '.', '-list', '/Users', 'UniqueID'),
    runTool('dscl', '.', '-list', '/Groups', 'PrimaryGroupID'),
  ];
  const taken = new Set(listed.join('\n').match(/\d+$/gm));
  for (let id = 499; id >= 400; id--) if (!taken.has(String(id))) return String(id);
  throw new CodedError('no_user', 'Every user id from 400 to 499 is taken. Remove a system user that is not needed.');
}

const macos: Accounts = {
  find(wanted) {
    // It prints a line of the password file, which has three more fields than on Linux.
    const [name, , uid, gid, , , , , home = ''] = tryTool('id', '-P', '--', wanted)?.split(':') ?? [];
    return name === undefined ? undefined : { name, uid: Number(uid), gid: Number(gid), home };
  },
  keyHolderName: (uid) => `_sovereign-${uid}`,
  create(name, home) {
    const id = freeMacId();
    const common = { PrimaryGroupID: id, RealName: FULL_NAME, Password: '*' };
    // The id comes last, because a user without one is not found, and so is made again by the next run.
    const user = { ...common, NFSHomeDirectory: home, UserShell: '/usr/bin/false', IsHidden: '1', UniqueID: id };
    for (const [record, values] of Object.entries({ [`/Groups/${name}`]: common, [`/Users/${name}`]: user })) {
      for (const [key, value] of Object.entries(values)) runTool('dscl', '.', '-create', record, key, value);
    }
  },
  remove(name) {
    for (const record of [`/Users/${name}`, `/Groups/${name}`]) {
      if (tryTool('dscl', '.', '-read', record) !== undefined) runTool('dscl', '.', '-delete', record);
    }
  },
  addToGroup: (user, group) => void runTool('dseditgroup', '-o', 'edit', '-a', user, '-t', 'user', group),
  // Everyone's primary group is `staff`.
  hasPrivateGroup: () => false,
};

export const accounts: Accounts = process.platform === 'darwin' ? macos : linux;
