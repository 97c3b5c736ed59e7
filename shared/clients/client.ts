// The declaration of a supported client. Setup, doctor, the hook and the guard know nothing else about a client.
import type { Decision, ToolCall } from '../call.ts';
import type { JsonObject } from '../json.ts';
import type { ToolHook } from './tool-hook.ts';

export interface Client {
  /** The value of `--client`. */
  name: string;
  title: string;
  /** The command that starts it in a terminal. */
  program?: string;
  /** Its arguments are a prompt, in which a word such as `delete` does nothing. */
  takesPrompt?: true;
  files(machine: Machine): ClientFiles;
  /** The file of a project's own servers, from the project's folder. */
  projectConfig?: string;
  /** An editor that can run this client's agent, and then gives it the editor's own servers. */
  hostedBy?: Client;
  /** Other places where the client looks for it. */
  otherProjectConfigs?: string[];
  /**
   * Set if the client does not start the names of all MCP tools with `mcp_`. `names` matches those that may be a
   * server's, and `separator` stands between the server's name and the tool's.
   */
  serverTools?: { names: RegExp; separator: string };
  /**
   * Set if the client adds files to its settings folders each time it starts. It names the folder in a project. A
   * sandbox lets the client add files there and in the user's folder, and then discards them.
   */
  addsFilesTo?: string;
  /** The variables that it reads, given those that are set and the user's config. A sandbox passes on few others. */
  variables?(env: Machine['env'], config: unknown): ClientVariables;
  /** The variable that says where it keeps temporary files, if it does not heed TMPDIR. */
  temporaryVariable?: string;
  servers: ServerSettings;
  protectedPaths: ProtectedPaths;
  hook?: Hook;
}

export interface ClientVariables {
  /** The variables with which the client logs in to its model. */
  login: string[];
  /** The names of its other settings, in which `*` is any run of characters. One that looks like a secret is withheld. */
  settings: string[];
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
  /** Other names for `config`. The client reads them all, and setup writes the one that is in use. */
  otherConfigs?: string[];
  /** The user's hooks, if the client has a `hook`. */
  hooks?: string;
  /** Where setup copies dist/plugins/NAME.js, for a client that runs no hooks without it. */
  plugin?: string;
  /** The user's and the administrator's other files, which may name servers or turn hooks off. Setup writes none. */
  settings?: string[];
  /** The other places in which an administrator can turn hooks off. */
  administrators?: AdministratorsSource[];
  /** The folders that a terminal client writes to as it works. */
  state?: string[];
  /** The folders that hold its own records of its sessions, at any depth. */
  transcripts?: string[];
}

export type AdministratorsSource =
  | { file: string; givesDefaults?: true }
  // Each JSON file in it counts.
  | { folder: string }
  | { plist: string }
  // The key's values are the settings, unless one `value` holds them all as JSON.
  | { registry: string; value?: string | undefined };

export interface ServerSettings {
  /** The member of the config that holds an entry for each server. */
  member: string;
  /** A member inside that one, in which some versions of the client keep the entries. */
  nested?: string;
  /** What a new entry says besides its command. */
  defaults?: JsonObject;
  /** What a new entry says so that the client waits for the server's tools before its first turn. */
  awaited?: JsonObject;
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

/**
 * Each is the end of a path, in any folder and any letter case, with `/` between names. `*` is any part of one name, and
 * a path that ends in `/` is all that a folder holds.
 */
export interface ProtectedPaths {
  /** Files that choose which servers start. The guard asks before they change. */
  servers: string[];
  /** Files that run the hook. The guard also asks before they, or their folders, are removed. */
  hooks?: string[];
  /** The client's own logins. */
  credentials?: string[];
  /** Whether putting these texts into one of those files, or taking them out, changes nothing that matters. */
  isHarmlessEdit?(path: string, texts: string[]): boolean;
}

export interface Hook {
  /** How setup installs the hook, and doctor finds it. */
  settings: HookSettings;
  /** Where a system install puts the hook. Without it, the hook stays in the person's own settings. */
  managed?: ManagedHook;
  /** A sentence that says how a user can turn the hook off despite a system install. Undefined if they cannot. */
  unenforced?: string;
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
  /** The major versions of `program` that our tests run. Another version may handle hooks differently. */
  testedMajors?: number[];
  transcript: TranscriptForm;
  /** Whether, with these variables, the client may have no person to ask, and show a question to the model instead. */
  mayShowModelQuestions?(env: Machine['env']): boolean;
  /** A tool that runs bash even on Windows. */
  bashTool?: string;
  /** A variable in which the client names the project's folder. */
  projectVariable?: string;
  /** Whether an event is this client's, though the hook was installed for another. */
  recognises?(event: JsonObject): boolean;
  /** Throws `bad_input` for anything but an event that comes before a call. */
  read(event: JsonObject): HookEvent;
  /** Reads one of `settings.notices`. Undefined if it tells nothing that is recorded. */
  readNotice(event: JsonObject): Notice | undefined;
  /** What to print after an outcome, so that the model reads this text beside the result. Undefined if it cannot. */
  note(text: string, event: JsonObject): JsonObject | undefined;
  /** What to print. A denial also exits 2, with its reason on stderr. */
  answer(answer: Answer): JsonObject | undefined;
  /** The event that the client would send before this shell command. Doctor tries the hook with it. */
  probe(command: string, cwd: string): JsonObject;
}

/** The administrator's settings that can hold hooks, on Linux and macOS. They have the same shape as the user's. */
export interface ManagedHook {
  /** The file that a system install writes. */
  file(platform: string): string;
  /** Set if that file is a drop-in: the client reads every JSON file in its folder, and this one holds only our hook. */
  isDropIn?: true;
  /**
   * Set if the client skips the file unless root owns it. No file is root's inside a Linux sandbox, so there the file is
   * linked into the folder of the user's own hooks, from which the client must read every file.
   */
  mustBeRoots?: true;
  /** A further file in which an administrator may have put hooks, or turned them off. */
  otherFile?(platform: string): string;
  /** Settings that the file needs besides the hook, each as a table, a name and a value. An administrator's own value stays. */
  needs?: [table: string, name: string, value: unknown][];
  /** The setting in one of these files that stops even an administrator's hook. */
  turnedOffBy?(settings: JsonObject): string | undefined;
}

export interface TranscriptForm {
  /** Paths from each folder of transcripts, in which `*` is any part of one name. */
  files: string[];
  /** The time of the last call in the end of a file. It is `unknown` if the text is in no form that we know. */
  lastCallIn(text: string, changedAt: number): number | 'none' | 'unknown';
  /** For a client whose events lack the agent's last message: the session's transcript, and how to find it there. */
  lastMessage?: { file(session: string): string; in(text: string): string | undefined };
}

export interface EventName {
  name: string;
  matcher?: string;
  /** The most time that the client gives this event, if that is less than it gives others. */
  timeoutMs?: number;
}

/** A handler is the object in a client's settings that names one command to run. */
export interface HookSettings {
  /** The events that come before a call. */
  events: EventName[];
  /** The events that are only recorded. Their command has `--notice`, prints at most a note and always exits 0. */
  notices: EventName[];
  /** Members that the file must have. */
  defaults?: JsonObject;
  /**
   * The members of a handler that run `argv`, and that deny if it cannot even start, where the client allows that.
   * `file` will hold the handler. The denial names it if the program has been deleted.
   */
  launch(argv: string[], platform: string, file: string): JsonObject;
  /** The same for a notice, whose failure must stop nothing. */
  launchNotice(argv: string[], platform: string): JsonObject;
  /** The member of a handler that holds its command. */
  commandMember: string;
  timeout: { member: string; unitMs: number };
  /** A handler as an item of an event's list. */
  item(handler: JsonObject): JsonObject;
  /** What doctor adds when the hook is missing. */
  whenMissing?: string;
  /** What the owner must still do after setup has changed the hook. */
  nextStep?: string;
  /** Why the client would run no hook from this file. */
  faultInFile?(config: { file: string; text: string }): Fault | undefined;
  /** A project's files that can turn the user's hooks off, from the project's folder. */
  projectSettings?: string[];
  /** The setting that keeps the client from running this handler, in any one of its files. */
  turnedOffBy?(settings: JsonObject, handler: JsonObject): string | undefined;
  /** Why it would let calls past this handler, as the end of a sentence that begins "Its handler". */
  faultInHandler?(handler: JsonObject): string | undefined;
  /** For a client that skips a hook until its user has trusted it, returns the reasons why it would skip ours. */
  faultsInTrust?(inquiry: TrustInquiry): Promise<TrustFault[]>;
  /** The key under which such a client stores its user's trust in a handler. It starts with `file` and a colon. */
  trustKey?(file: string, handler: HandlerPlace): string;
}

/** A handler's event, and its JSON path in the file of hooks. */
export interface HandlerPlace {
  event: string;
  path: (string | number)[];
}

export interface Fault {
  detail: string;
  fix: string;
}

export interface TrustFault extends Fault {
  /** The client could not be asked, so this fault is only a possibility. */
  isUncertain?: boolean;
}

/** What doctor gives a client's declaration, which can open no file and start no process itself. */
export interface TrustInquiry {
  /** Our own handlers. */
  handlers: HandlerPlace[];
  hooksFile: string;
  /** The same path, with the links in its folder resolved. */
  realHooksFile: string;
  /** The settings in the user's config. */
  config: JsonObject;
  cwd: string;
  /** Starts a program, and sends it these JSON-RPC requests in turn. Returns the last one's result, if it gives one. */
  ask(argv: string[], requests: { method: string; params: JsonObject }[]): Promise<unknown>;
}

/** Where an event comes from, in the client's own ids. A member is left out if the client does not say. */
export interface Origin {
  session?: string | undefined;
  subagent?: string | undefined;
  /** The same before and after one call. Without it, an outcome finds its call by the tool and the arguments. */
  callId?: string | undefined;
  /** From a proxy: the same in all the proxies that one run of a client has started. They share a memory. */
  agent?: string | undefined;
  /** From a proxy: what its server is called. */
  server?: string | undefined;
  /** The folder in which the session was opened, if that may differ from the call's. */
  folder?: string | undefined;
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

/** `ran` means that it is not known whether it went well: the client does not say, or the call did not finish. */
export type Outcome = 'succeeded' | 'failed' | 'ran';

/** What has already happened, so that there is nothing to decide. */
export type Notice = { origin: Origin } & (
  | {
      type: 'outcome';
      /** The call, in the same form that `read` gives. */
      call: ToolCall;
      outcome: Outcome;
      /** The command was stopped, or is still running. Its outcome is then `ran`. */
      unfinished?: 'interrupted' | 'background' | undefined;
      durationMs?: number | undefined;
      /** What the tool returned, or its error: any JSON. */
      result?: unknown;
    }
  | {
      type: 'prompt';
      prompt: string;
      /**
       * No person wrote the prompt. It is a subagent's task, or a message from the client, such as that a command has
       * ended.
       */
      byAgent?: true | undefined;
      working_dir?: string | undefined;
    }
  // The agent has ended its turn with this message. The last of a session is its last message.
  | { type: 'reply'; message: string }
  // The reason is the client's own word, such as `logout`. Some clients tell the last message only now.
  | { type: 'end'; reason?: string | undefined; message?: string | undefined }
);

/** What a client is told. A call that is allowed has no reason. */
export interface Answer {
  decision: Decision;
  reason?: string | undefined;
}
