// Finds the clients' Swordsman entries. Any keystore or passphrase file that they name must be hidden in every sandbox.
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import { type Environment, readSettings, type Settings } from '../../shared/host/settings.ts';
import { readConfig } from '../clients/configs.ts';
import { type LocalClient, localClients } from '../clients/machine.ts';
import { serverOf } from '../clients/servers.ts';

export async function swordsmenOf({ config }: LocalClient): Promise<ServerEntry[]> {
  return serversIn((await readConfig(config)).value, config).filter((entry) => serverOf(entry) === 'swordsman');
}

/** Reads the other clients' entries. A broken config there does not stop the run, and only adds to `notices`. */
export async function swordsmenOfOthers(running: LocalClient | undefined, notices: string[]): Promise<ServerEntry[]> {
  const others = localClients().filter(({ name }) => name !== running?.name);
  const found = others.map((client) =>
    swordsmenOf(client).catch(() => {
      notices.push(`${client.config} cannot be read, so a keystore that only it names may be within reach.`);
      return [];
    }),
  );
  return (await Promise.all(found)).flat();
}

/** Adds the private folders of the homes that these variables name. */
export function withEveryKeystore(settings: Settings, environments: Environment[]): Settings {
  const others = environments.flatMap(({ AGENTPRIVACY_HOME }) => readSettings({ AGENTPRIVACY_HOME }).privateFolders);
  return { ...settings, privateFolders: [...new Set([...settings.privateFolders, ...others])] };
}
