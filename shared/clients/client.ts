// What a client of ours declares. Setup, doctor, the hook and the guard know a client by this alone.
import type { JsonObject } from '../json.ts';
import type { ToolHook } from './tool-hook.ts';

export interface Client {
  /** The value of `--client`. */
  name: string;
  title: string;
  files(machine: Machine): ClientFiles;
  /** The file of a project's own servers, from the project's folder. */
  projectConfig?: string;
  /** Other places where the client looks for it. */
  otherProjectConfigs?: string[];
  servers: ServerSettings;
  protectedPaths: ProtectedPaths;
  hook?: Hook;
}

export const projectConfigsOf = ({ projectConfig, otherProjectConfigs = [] }: Client): string[] =>
  projectConfig ? [projectConfig, ...otherProjectConfigs] : [];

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
  /** Where programs keep what they can fetch again. */
  caches: string;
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
  /** Where setup copies dist/plugins/NAME.js, for a client that runs no hooks without it. */
  plugin?: string;
  /** The user's and the administrator's other files, which may name servers or turn hooks off. Setup writes none. */
  settings?: string[];
  /** The folders that a terminal client writes to as it works. */
  state?: string[];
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
  /** The setting in this config that keeps the client from starting a server. */
  turnedOffBy?(config: JsonObject, server: string): string | undefined;
}

/** The usual shape of an entry: `{command, args, env}`. */
export const COMMAND_AND_ARGS: Pick<ServerSettings, 'launch' | 'envMember'> = {
  launch: ([command, ...args]) => ({ command, args }),
  envMember: 'env',
};

/** Each is the end of a path, in any folder and any letter case, with `/` between names. One that ends in `/` is all that a folder holds. */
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
  /** Set if the client can send events to a server that it has started, with no process for each. */
  viaTool?: ToolHook;
  /** The ways to start the client without its hooks. The guard asks before each. */
  offSwitches?: {
    /** Patterns in the notation of the guard's tables, each with a command that it matches and one that it must not. */
    commands: [pattern: string, matches: string, misses: string][];
    /** The client's programs, and the variables that give them other settings. */
    programs: string[];
    variables: string[];
  };
  /** A variable in which the client names the project's folder. */
  projectVariable?: string;
  /** Whether an event is this client's, though the hook was installed for another. */
  recognises?(event: JsonObject): boolean;
  /** Throws `bad_input` for anything but an event that comes before a call. */
  read(event: JsonObject): HookEvent;
  /** Reads one of `settings.notices`. Undefined if it tells nothing that is recorded. */
  readNotice(event: JsonObject): Notice | undefined;
  /** What to print. A denial also exits 2, with its reason on stderr. */
  answer(decision: Decision): JsonObject | undefined;
  /** The event that the client would send before this shell command. Doctor tries the hook with it. */
  probe(command: string, cwd: string): JsonObject;
}

export interface EventName {
  name: string;
  matcher?: string;
}

/** A handler is the object in a client's settings that names one command to run. */
export interface HookSettings {
  /** The events that come before a call. */
  events: EventName[];
  /** The events that are only recorded. Their command has `--notice`, prints nothing and always exits 0. */
  notices: EventName[];
  /** Members that the file must have. */
  defaults?: JsonObject;
  /** The members of a handler that run `argv`, and that deny if it cannot even start, where the client allows that. */
  launch(argv: string[], platform: string): JsonObject;
  /** The same for a notice, whose failure must stop nothing. */
  launchNotice(argv: string[], platform: string): JsonObject;
  /** The member of a handler that holds its command. */
  commandMember: string;
  timeout: { member: string; unitMs: number };
  /** A handler as an item of an event's list. */
  item(handler: JsonObject): JsonObject;
  /** What the owner must still do after setup. */
  nextStep?: string;
  /** Why the client would run no hook from this file. */
  faultInFile?(config: { file: string; text: string }): Fault | undefined;
  /** A project's files that can turn the user's hooks off, from the project's folder. */
  projectSettings?: string[];
  /** The setting that keeps the client from running this handler, in any one of its files. */
  turnedOffBy?(settings: JsonObject, handler: JsonObject): string | undefined;
  /** Why it would let calls past this handler, as the end of a sentence that begins "Its handler". */
  faultInHandler?(handler: JsonObject): string | undefined;
}

export interface Fault {
  detail: string;
  fix: string;
}

/** Where an event comes from, in the client's own ids. A member is left out if the client does not say. */
export interface Origin {
  session?: string | undefined;
  subagent?: string | undefined;
  /** The same before and after one call. Without it, an outcome finds its call by the tool and the arguments. */
  callId?: string | undefined;
}

export interface ToolCall {
  tool: string;
  arguments: JsonObject;
  working_dir?: string | undefined;
}

/** A call that is about to run, and waits for a decision. */
export interface HookEvent {
  call: ToolCall;
  origin: Origin;
  /** Whether the client would put a question to a person. */
  canAsk: boolean;
  /** Set if the call goes to an MCP server. `reachedBy` is its command line or URL, if the client says. */
  mcp?: { server: string | undefined; tool: string; reachedBy?: string | undefined };
}

/** `ran` means that the client does not say whether it went well. */
export type Outcome = 'succeeded' | 'failed' | 'ran';

/** What has already happened, so that there is nothing to decide. */
export type Notice = { origin: Origin } & (
  | {
      type: 'outcome';
      /** Spelt as `read` spells it. */
      call: ToolCall;
      outcome: Outcome;
      durationMs?: number | undefined;
      /** What the tool returned, or its error: any JSON. */
      result?: unknown;
    }
  | { type: 'prompt'; prompt: string; working_dir?: string | undefined }
  | { type: 'end' }
);

export type Decision = { permission: 'allow'; reason?: undefined } | { permission: 'ask' | 'deny'; reason: string };
