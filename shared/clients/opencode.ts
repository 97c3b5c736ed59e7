// OpenCode has no command hooks. Our plugin, sovereign/plugins/opencode.ts, runs the handlers that are listed beside it,
// and sends each `{event, input, output, directory}`: the plugin's event, with the two values that came with it.
import { isObject, type JsonObject, listIn, objectIn } from '../json.ts';
import type { Client, HookEvent, HookSettings, Notice, Origin, Outcome, ToolCall } from './client.ts';
import { badEvent, optionalText, requiredText, strictJsonFault } from './hooks.ts';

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
  return { tool, arguments: args, working_dir: optionalText(directory) };
}

function read(event: JsonObject): HookEvent {
  if (event.event !== BEFORE) throw badEvent(`is not a ${BEFORE} event`);
  const call = callOf(event, objectIn(event.output).args);
  const [, server, tool] = /^([^_]+)_(.+)$/.exec(call.tool) ?? [];
  // A plugin can only throw.
  return { call, origin: originOf(event), canAsk: false, ...(tool && { mcp: { server, tool } }) };
}

function outcomeOf({ metadata, isError }: JsonObject): Outcome {
  const { exit = 0 } = objectIn(metadata);
  return isError || exit !== 0 ? 'failed' : 'succeeded';
}

/** What OpenCode says when its own permissions stop a call, which then never ran. */
const NOT_PERMITTED = /^The user (rejected permission|has specified a rule)/;

function readNotice(event: JsonObject): Notice | undefined {
  const [origin, output] = [originOf(event), objectIn(event.output)];
  const after = (outcome: Outcome, result: unknown): Notice => ({
    type: 'outcome',
    origin,
    call: callOf(event, objectIn(event.input).args),
    outcome,
    result,
  });
  switch (event.event) {
    case 'tool.execute.after':
      return after(outcomeOf(output), output.output ?? output.content);
    case 'tool.execute.error':
      return NOT_PERMITTED.test(String(output.error)) ? undefined : after('failed', output.error);
    case 'chat.message': {
      const texts = listIn(output.parts).flatMap((part) => optionalText(objectIn(part).text) ?? []);
      return { type: 'prompt', origin, prompt: texts.join('\n'), working_dir: optionalText(event.directory) };
    }
    default:
      return undefined;
  }
}

const launch: HookSettings['launch'] = ([command, ...args]) => ({ command, args });

export const opencode: Client = {
  name: 'opencode',
  title: 'OpenCode',
  files({ env, home, join }) {
    // It keeps to the XDG folders on every system.
    const own = (variable: string, ...usual: string[]): string =>
      join(env[variable] || join(home, ...usual), 'opencode');
    const folder = own('XDG_CONFIG_HOME', '.config');
    return {
      folder,
      config: join(folder, 'opencode.json'),
      hooks: join(folder, 'plugins', 'sovereign.json'),
      plugin: join(folder, 'plugins', 'sovereign.js'),
      settings: [join(folder, 'opencode.jsonc'), ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])],
      state: [
        own('XDG_DATA_HOME', '.local', 'share'),
        own('XDG_STATE_HOME', '.local', 'state'),
        own('XDG_CACHE_HOME', '.cache'),
      ],
    };
  },
  projectConfig: 'opencode.json',
  otherProjectConfigs: ['opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'],
  servers: {
    member: 'mcp',
    defaults: { type: 'local' },
    launch: (command) => ({ command }),
    envMember: 'environment',
    turnedOffBy: ({ mcp }, server) =>
      objectIn(objectIn(mcp)[server]).enabled === false ? `mcp.${server}.enabled` : undefined,
  },
  protectedPaths: {
    servers: ['opencode.json', 'opencode.jsonc'],
    // Any plugin runs beside ours, in the client's own process.
    hooks: ['opencode/plugins/', 'opencode/plugin/', '.opencode/plugins/', '.opencode/plugin/'],
    credentials: ['opencode/auth.json', 'opencode/mcp-auth.json'],
  },
  hook: {
    offSwitches: {
      commands: [['opencode --pure', 'opencode run --pure hello', 'opencode run hello']],
      programs: ['opencode'],
      variables: ['OPENCODE_PURE', 'OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR', 'OPENCODE_CONFIG_CONTENT'],
    },
    settings: {
      events: [{ name: BEFORE }],
      notices: ['tool.execute.after', 'tool.execute.error', 'chat.message'].map((name) => ({ name })),
      launch,
      launchNotice: launch,
      commandMember: 'command',
      timeout: { member: 'timeout', unitMs: 1000 },
      item: (handler) => handler,
      faultInFile: strictJsonFault,
    },
    read,
    readNotice,
    answer: () => undefined,
    probe: (command, directory) => ({
      event: BEFORE,
      input: { tool: 'bash' },
      output: { args: { command } },
      directory,
    }),
  },
};
