// How a command that root runs reaches a system install's keystore. It takes on the key holder's id, so that it leaves
// no file there that the service cannot open. For the files that the person names, it takes on the person's.
import { asUser, become, becomeForGood, caller } from './as-user.ts';
import { isRoot, ownService, type Service } from './system.ts';

let entered: Service | undefined;
const ROOTS_HOME = process.env.HOME;

/** From here on, settings and files are the key holder's. It does nothing unless root acts for a person with a service. */
export function enterServiceAsRoot(): void {
  const service = isRoot() && !entered ? ownService() : undefined;
  if (!service) return;
  Object.assign(process.env, { HOME: service.person.home, AGENTPRIVACY_HOME: service.home });
  become(service.keyHolder);
  entered = service;
}

/**
 * Runs synchronous `work` on files that were named on the command line. Under `sudo` it has the rights of whoever typed
 * the command, so a link that an agent planted in their project leads nowhere that they could not go themselves.
 */
export function asCaller<T>(work: () => T): T {
  return entered ? asUser(caller(), work) : work();
}

/** For a command that needs no sudo. Root becomes the person for good, sees their projects, and asks the service as they would. */
export function becomePersonAsRoot(): void {
  const person = isRoot() ? ownService()?.person : undefined;
  if (!person) return;
  process.env.HOME = person.home;
  becomeForGood(person);
}

/** Options for starting an editor. Under sudo it runs as root, as visudo's does, so it must not load the person's plugins. */
export const editorsRights = (): { env?: NodeJS.ProcessEnv } =>
  entered ? { env: { ...process.env, HOME: ROOTS_HOME === entered.person.home ? '/' : ROOTS_HOME } } : {};
