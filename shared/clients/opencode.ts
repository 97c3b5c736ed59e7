// OpenCode has no command hooks. Our plugin, plugins/opencode.ts, runs the handlers that are listed beside it,
// and sends each `{event, input, output, directory}`: the plugin's event, with the two values that came with it.
import type { ToolCall } from '../call.ts';
import { isObject, type JsonObject, listIn, objectIn } from '../json.ts';
import type { Client, HookEvent, HookSettings, Notice, Origin, TranscriptForm } from './client.ts';
import {
  badEvent,
  type Ending,
  endingByExitCode,
  FAILED,
  IN_BACKGROUND,
  INTERRUPTED,
  optionalText,
  promptNotice,
  replyNotice,
  requiredText,
  SUCCEEDED,
  strictJsonFault,
  UNKNOWN,
} from './hooks.ts';

const BEFORE = 'tool.execute.before';

/** A subagent has a session of its own. The plugin adds the one that it was started from. */
function originOf({ input, parentSession }: JsonObject): Origin {
  const { sessionID, callID } = objectIn(input);
  const [own, parent] = [optionalText(sessionID), optionalText(parentSession)];
  return { session: parent ?? own, subagent: parent && own, callId: optionalText(callID) };
}

function callOf({ input, directory }: JsonObject, args: unknown): ToolCall {
  const tool = requiredText(objectIn(input), 'tool');
  if (!isObject(args)) throw badEvent('has no object in args');
  // The guard would read the `code` of a tool with this name as a shell command, and it is JavaScript.
  const isScript = tool === 'execute' && Object.keys(args).join() === 'code';
  return { tool, arguments: isScript ? { source: args.code } : args, working_dir: optionalText(directory) };
}

function read(event: JsonObject): HookEvent {
  if (event.event !== BEFORE) throw badEvent(`is not a ${BEFORE} event`);
  const call = callOf(event, objectIn(event.output).args);
  const [, server, tool] = /^([^_]+)_(.+)$/.exec(call.tool) ?? [];
  // OpenCode cannot ask, because a plugin can stop a call only by throwing.
  return { call, origin: originOf(event), canAsk: false, ...(tool && { mcp: { server, tool } }) };
}

function endingOf(tool: unknown, { metadata, isError, ofScript }: JsonObject): Ending {
  const { exit, timeout, status, error } = objectIn(metadata);
  if (isError || error === true) return FAILED;
  if (status === 'running') return IN_BACKGROUND;
  if (tool !== 'bash' && tool !== 'shell') return ofScript ? UNKNOWN : SUCCEEDED;
  return timeout === true || exit === null ? INTERRUPTED : endingByExitCode(exit);
}

/** What OpenCode says when its own permissions stop a call, which then never ran. */
const NOT_PERMITTED = /^The user (rejected permission|has specified a rule)/;

function readNotice(event: JsonObject): Notice | undefined {
  const [origin, output] = [originOf(event), objectIn(event.output)];
  const after = (ending: Ending, result: unknown): Notice => ({
    type: 'outcome',
    origin,
    call: callOf(event, objectIn(event.input).args),
    ...ending,
    result,
  });
  switch (event.event) {
    case 'tool.execute.after':
      return after(endingOf(objectIn(event.input).tool, output), output.output ?? output.content);
    case 'tool.execute.error':
      return NOT_PERMITTED.test(String(output.error)) ? undefined : after(FAILED, output.error);
    case 'chat.message': {
      // It adds parts of its own, such as the text of a file that the person named.
      const parts = listIn(output.parts).map(objectIn);
      const prompt = parts.flatMap(({ text, synthetic }) => (!synthetic && optionalText(text)) || []).join('\n');
      return prompt ? promptNotice({ prompt, cwd: event.directory }, origin) : undefined;
    }
    case 'session.idle':
      return replyNotice(output.message, origin);
    case 'dispose':
      return { type: 'end', origin, reason: 'exit', message: optionalText(output.message) };
    default:
      return undefined;
  }
}

/** Its sessions are in SQLite, which keeps each call's JSON as plain text, with the time after the call's type. */
const lastCallIn: TranscriptForm['lastCallIn'] = (text) => {
  const times = text
    .split('"type":"tool"')
    .slice(1)
    .map((call) => /"time":\{"(?:start|created)":(\d{13})/.exec(call)?.[1]);
  const last = times.reduce((latest, time) => Math.max(latest, Number(time ?? 0)), 0);
  // It writes to the database whenever it starts, so the file's own time is no sign of work.
  return last || 'none';
};

const launch: HookSettings['launchNotice'] = ([command, ...args]) => ({ command, args });

export const opencode: Client = {
  name: 'opencode',
  title: 'OpenCode',
  program: 'opencode',
  variables: (_, config) => ({
    login: [
      ...['OPENCODE', 'ANTHROPIC', 'OPENAI', 'OPENROUTER', 'GEMINI', 'GOOGLE_GENERATIVE_AI'].map(
        (name) => `${name}_API_KEY`,
      ),
      // A provider in the config takes its key as `{env:NAME}`.
      ...(JSON.stringify([objectIn(config).provider, objectIn(config).providers]).match(/(?<=\{env:)\w+(?=\})/g) ?? []),
    ],
    settings: ['OPENCODE_*'],
  }),
  files({ env, home, join }) {
    // It keeps to the XDG folders on every system.
    const own = (variable: string, ...usual: string[]): string =>
      join(env[variable] || join(home, ...usual), 'opencode');
    const folder = own('XDG_CONFIG_HOME', '.config');
    return {
      folder,
      config: join(folder, 'opencode.json'),
      otherConfigs: [join(folder, 'opencode.jsonc')],
      hooks: join(folder, 'plugins', 'sovereign.json'),
      plugin: join(folder, 'plugins', 'sovereign.js'),
      settings: [join(folder, 'opencode.jsonc'), ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])],
      transcripts: [own('XDG_DATA_HOME', '.local', 'share')],
      state: [
        own('XDG_DATA_HOME', '.local', 'share'),
        own('XDG_STATE_HOME', '.local', 'state'),
        own('XDG_CACHE_HOME', '.cache'),
      ],
    };
  },
  // SERVER_TOOL. A few of its own tools have that form too.
  serverTools: {
    names: /^(?!(apply_patch|plan_enter|plan_exit|list_mcp_resources|list_mcp_resource_templates)$).+_/,
    separator: '_',
  },
  projectConfig: 'opencode.json',
  otherProjectConfigs: ['opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'],
  addsFilesTo: '.opencode',
  servers: {
    member: 'mcp',
    nested: 'servers',
    defaults: { type: 'local' },
    launch: (command) => ({ command }),
    envMember: 'environment',
    turnedOffBy({ mcp }, server) {
      const lists = { mcp: objectIn(mcp), 'mcp.servers': objectIn(objectIn(mcp).servers) };
      for (const [name, list] of Object.entries(lists)) {
        const { enabled, disabled } = objectIn(list[server]);
        if (enabled === false || disabled === true) return `${name}.${server}.${disabled ? 'disabled' : 'enabled'}`;
      }
      return undefined;
    },
  },
  protectedPaths: {
    // A custom tool is code that OpenCode loads at its start.
    servers: [
      'opencode.json',
      'opencode.jsonc',
      '.config/opencode/tool*/',
      '.opencode/tool*/',
      '.opencode/package.json',
    ],
    // Any plugin runs beside ours, in the client's own process.
    hooks: ['opencode/plugins/', 'opencode/plugin/', '.opencode/plugins/', '.opencode/plugin/'],
    credentials: ['opencode/auth.json', 'opencode/mcp-auth.json'],
  },
  hook: {
    offSwitches: {
      commands: [['opencode|opencode-ai --pure', 'opencode run --pure hello', 'opencode run hello']],
      programs: ['opencode', 'opencode-ai'],
      variables: [
        'OPENCODE_PURE',
        'OPENCODE_CONFIG',
        'OPENCODE_CONFIG_DIR',
        'OPENCODE_CONFIG_CONTENT',
        'XDG_CONFIG_HOME',
      ],
    },
    settings: {
      events: [{ name: BEFORE }],
      notices: ['tool.execute.after', 'tool.execute.error', 'chat.message', 'session.idle', 'dispose'].map((name) => ({
        name,
      })),
      launch,
      launchNotice: launch,
      commandMember: 'command',
      timeout: { member: 'timeout', unitMs: 1000 },
      item: (handler) => handler,
      faultInFile: strictJsonFault,
    },
    unenforced:
      "It is a plugin in the user's own settings, because OPENCODE_PURE=1 drops even an administrator's plugins.",
    testedMajors: [1, 2],
    transcript: { files: ['opencode*.db', 'opencode*.db-wal'], lastCallIn },
    read,
    readNotice,
    note: (note) => ({ note }),
    answer: () => undefined,
    probe: (command, directory) => ({
      event: BEFORE,
      input: { tool: 'bash' },
      output: { args: { command } },
      directory,
    }),
  },
};
