// What a client of ours declares. Setup, doctor, the hook and the guard know a client by this alone.
import type { JsonObject } from '../json.ts';

export interface Client {
  /** The value of `--client`. */
  name: string;
  title: string;
  files(machine: Machine): ClientFiles;
  /** The file of a project's own servers, from the project's folder. */
  projectConfig?: string;
  servers: ServerSettings;
  protectedPaths: ProtectedPaths;
  hook?: Hook;
}

/** A client whose config has no fixed place, so that setup can only print what to add to it. */
export interface ManualClient {
  name: string;
  title: string;
  configName: string;
  /** The lines that add these entries, given by the server's name. */
  snippet(entries: [server: string, entry: JsonObject][]): string[];
}

export interface Machine {
  platform: string;
  env: Record<string, string | undefined>;
  home: string;
  /** Where desktop applications keep their settings. */
  applications: string;
  /** The names in Windows' folder of Store packages. */
  packages: string[];
  join(...parts: string[]): string;
}

export interface ClientFiles {
  /** It exists once the client has run. */
  folder: string;
  /** The user's servers. */
  config: string;
  /** The user's hooks, if the client has a `hook`. */
  hooks?: string;
}

export interface ServerSettings {
  /** The member of the config that holds an entry for each server. */
  member: string;
  /** What a new entry says besides its command. */
  defaults?: JsonObject;
  /** The members of an entry that run `argv`. */
  launch(argv: string[]): JsonObject;
  /** The member of an entry that holds its variables. */
  envMember: string;
}

/** The usual shape of an entry: `{command, args, env}`. */
export const COMMAND_AND_ARGS: Pick<ServerSettings, 'launch' | 'envMember'> = {
  launch: ([command, ...args]) => ({ command, args }),
  envMember: 'env',
};

/** Each is the end of a path, in any folder and any letter case, with `/` between names. */
export interface ProtectedPaths {
  /** Files that choose which servers start. The guard asks before they change. */
  servers: string[];
  /** Files that run the hook. The guard also asks before they, or their folders, are removed. */
  hooks?: string[];
  /** The client's own logins. */
  credentials?: string[];
}

export interface Hook {
  /** How setup installs the hook, and doctor finds it. */
  settings: HookSettings;
  /** A variable in which the client names the project's folder. */
  projectVariable?: string;
  /** Whether an event is this client's, though the hook was installed for another. */
  recognises?(event: JsonObject): boolean;
  /** Throws `bad_input` for anything but an event that comes before a call. */
  read(event: JsonObject): HookEvent;
  /** What to print. A denial also exits 2, with its reason on stderr. */
  answer(decision: Decision): JsonObject | undefined;
  /** The event that the client would send before this shell command. Doctor tries the hook with it. */
  probe(command: string, cwd: string): JsonObject;
}

/** A handler is the object in a client's settings that names one command to run. */
export interface HookSettings {
  events: { name: string; matcher?: string }[];
  /** Members that the file must have. */
  defaults?: JsonObject;
  /** The members of a handler that run `argv`, and that deny if it cannot even start, where the client allows that. */
  launch(argv: string[], platform: string): JsonObject;
  /** The member of a handler that holds its command. */
  commandMember: string;
  timeout: { member: string; unitMs: number };
  /** A handler as an item of an event's list. */
  item(handler: JsonObject): JsonObject;
  /** What the owner must still do after setup. */
  nextStep?: string;
  /** Why the client would run no hook from this file. */
  faultInFile?(config: { file: string; text: string; value: JsonObject }): { detail: string; fix: string } | undefined;
  /** Why it would let calls past this handler, as the end of a sentence that begins "Its handler". */
  faultInHandler?(handler: JsonObject): string | undefined;
}

export interface HookEvent {
  call: { tool: string; arguments: JsonObject; working_dir?: string | undefined };
  /** Whether the client would put a question to a person. */
  canAsk: boolean;
  /** Set if the call goes to an MCP server. `reachedBy` is its command line or URL, if the client says. */
  mcp?: { server: string | undefined; tool: string; reachedBy?: string | undefined };
}

export type Decision = { permission: 'allow'; reason?: undefined } | { permission: 'ask' | 'deny'; reason: string };
