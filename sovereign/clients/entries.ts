// Where the entries for servers stand in a client's own config.
import { type ServerEntry, serversIn } from '../../guard/config/servers.ts';
import type { ServerSettings } from '../../shared/clients/client.ts';
import { isObject, objectIn } from '../../shared/json.ts';
import type { Config } from './configs.ts';

type Parsed = Pick<Config, 'file' | 'value'>;

/** The user's own entries, without those for single projects. */
export const entriesIn = ({ value, file }: Parsed, { member }: ServerSettings): ServerEntry[] =>
  serversIn({ [member]: value[member] }, file);

/** The JSON path of a server's entry. For a new entry, it is beside the config's other entries. */
export function placeOfEntry({ value }: Parsed, { member, nested }: ServerSettings, name: string): string[] {
  const list = objectIn(value[member]);
  const inner = nested && list[nested];
  const isNested = isObject(inner) && (Object.hasOwn(inner, name) || !Object.hasOwn(list, name));
  return nested && isNested ? [member, nested, name] : [member, name];
}
