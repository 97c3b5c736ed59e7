// Who a command is for, and what their clients say about their set-up. Their files are read with their own rights.
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { asUser } from '../../shared/host/as-user.ts';
import { enrolledIds, type Service, serviceFor } from '../../shared/host/system.ts';
import { bytesToText } from '../../shared/text.ts';
import { bytesOf, parseAs } from '../clients/configs.ts';
import { entriesIn } from '../clients/entries.ts';
import { isInstalled, type LocalClient, localClients, machineOf } from '../clients/machine.ts';
import { serverOf } from '../clients/servers.ts';
import { type Account, accounts } from './accounts.ts';

/** The name that was given, or else the user id of whoever ran sudo. */
export function namedUser(flag: string | undefined): string {
  const name = flag ?? process.env.SOVEREIGN_USER ?? process.env.SUDO_UID;
  if (name) return name;
  throw new CodedError('bad_usage', 'Say whose key this is for, with --user NAME.');
}

export function findPerson(name: string): Account {
  const person = accounts.find(name);
  if (!person) throw new CodedError('no_user', `There is no user "${name}" on this machine. Check --user.`);
  if (person.uid !== 0) return person;
  throw new CodedError('no_user', 'Nothing can be put out of the reach of root. Name an ordinary user with --user.');
}

/** Everyone else's. This person's own record is not read, so that an install can replace one that is damaged. */
export function otherServices({ person }: Service): Service[] {
  return enrolledIds().flatMap((uid) => (uid === person.uid ? [] : (serviceFor(uid) ?? [])));
}

/** Root cannot know the person's variables, so each client is looked for in its usual place. */
export function clientsFoundFor(person: Account): LocalClient[] {
  function isFound(client: LocalClient): boolean {
    try {
      return isInstalled(client);
    } catch {
      return false; // A folder that the person cannot list is no client of theirs.
    }
  }
  return asUser(person, () => localClients(machineOf(process.platform, person.home, {})).filter(isFound));
}

/** The absolute path that one of the person's entries for our servers gives to this variable. */
export async function pathInEntries(person: Account, variable: string): Promise<string | undefined> {
  for (const { config, otherConfigs = [], servers } of clientsFoundFor(person)) {
    for (const file of [config, ...otherConfigs]) {
      try {
        const bytes = asUser(person, () => bytesOf(file));
        const entries = bytes ? entriesIn({ file, value: await parseAs(file, bytesToText(bytes)) }, servers) : [];
        const written = asUser(person, () => entries.find((entry) => entry.env[variable] && serverOf(entry)))?.env[
          variable
        ];
        if (written) return path.resolve(person.home, written.replace(/^~(?=$|\/)/, '.'));
      } catch {
        // A config that cannot be read starts no server, so it says nothing about the set-up.
      }
    }
  }
  return undefined;
}
