import { isObject, type JsonObject, listIn, objectIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice } from './client.ts';
import { optionalText, originOf, outcomeNotice, PRE_TOOL_USE_SETTINGS, promptNotice, readToolEvent } from './hooks.ts';

const SHELL = 'run_shell_command';

function read(event: JsonObject): HookEvent {
  // With no terminal a question hangs it, and its events do not say whether it has one.
  const before = readToolEvent(event, { name: 'BeforeTool', canAsk: false });
  const { server_name, tool_name, command, args, url } = objectIn(event.mcp_context);
  const [server, tool] = [optionalText(server_name), optionalText(tool_name)];
  if (!server || !tool) return before;
  const reachedBy = optionalText(url) ?? optionalText([command, ...listIn(args)].join(' '));
  // Its own spelling, mcp_SERVER_TOOL, does not show where the server's name ends.
  const call = { ...before.call, tool: `mcp__${server.replace(/[^\w-]/g, '_')}__${tool}` };
  return { ...before, call, mcp: { server, tool, reachedBy } };
}

function readOutcome(event: JsonObject): Notice {
  const { call } = read({ ...event, hook_event_name: 'BeforeTool' });
  const { llmContent, error } = objectIn(event.tool_response);
  // A command's exit code is only in its text, where the command could have written it.
  const outcome = error ? 'failed' : call.tool === SHELL ? 'ran' : 'succeeded';
  return { ...outcomeNotice(event, outcome), call, result: isObject(error) ? error.message : llmContent };
}

const ADMINISTRATORS_FOLDERS: Record<string, string> = {
  darwin: '/Library/Application Support/GeminiCli',
  win32: 'C:\\ProgramData\\gemini-cli',
};

export const gemini: Client = {
  name: 'gemini',
  title: 'Gemini CLI',
  files({ platform, env, home, join }) {
    const folder = join(env.GEMINI_CLI_HOME || home, '.gemini');
    const config = join(folder, 'settings.json');
    const administrators = join(ADMINISTRATORS_FOLDERS[platform] ?? '/etc/gemini-cli', 'settings.json');
    const settings = [env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || administrators];
    return { folder, config, hooks: config, settings, state: [folder] };
  },
  projectConfig: '.gemini/settings.json',
  servers: {
    member: 'mcpServers',
    ...COMMAND_AND_ARGS,
    turnedOffBy({ mcp }, server) {
      const { allowed, excluded } = objectIn(mcp);
      if (listIn(excluded).includes(server)) return 'mcp.excluded';
      return listIn(allowed).length > 0 && !listIn(allowed).includes(server) ? 'mcp.allowed' : undefined;
    },
  },
  protectedPaths: {
    servers: ['.gemini/trustedFolders.json'],
    hooks: ['.gemini/settings.json'],
    credentials: ['.gemini/oauth_creds.json', '.gemini/mcp-oauth-tokens.json'],
  },
  hook: {
    offSwitches: {
      commands: [['gemini hooks disable*', 'gemini hooks disable-all', 'gemini hooks migrate']],
      programs: ['gemini'],
      variables: ['GEMINI_CLI_HOME', 'GEMINI_CLI_SYSTEM_SETTINGS_PATH', 'GEMINI_CLI_SYSTEM_DEFAULTS_PATH'],
    },
    settings: {
      ...PRE_TOOL_USE_SETTINGS,
      events: [{ name: 'BeforeTool', matcher: '.*' }],
      notices: [{ name: 'AfterTool', matcher: '.*' }, { name: 'BeforeAgent' }, { name: 'SessionEnd' }],
      timeout: { member: 'timeout', unitMs: 1 },
      nextStep: 'Gemini CLI runs no hook in a folder that you have not trusted: type /permissions there.',
      projectSettings: ['.gemini/settings.json'],
      turnedOffBy({ hooksConfig }, handler) {
        const { enabled, disabled } = objectIn(hooksConfig);
        if (enabled === false) return 'hooksConfig.enabled';
        return listIn(disabled).includes(handler.name ?? handler.command) ? 'hooksConfig.disabled' : undefined;
      },
    },
    projectVariable: 'GEMINI_PROJECT_DIR',
    read,
    readNotice(event) {
      if (event.hook_event_name === 'AfterTool') return readOutcome(event);
      if (event.hook_event_name === 'BeforeAgent') return promptNotice(event);
      return event.hook_event_name === 'SessionEnd' ? { type: 'end', origin: originOf(event) } : undefined;
    },
    answer: ({ permission, reason }) => (permission === 'allow' ? undefined : { decision: 'deny', reason }),
    probe: (command, cwd) => ({ hook_event_name: 'BeforeTool', tool_name: SHELL, tool_input: { command }, cwd }),
  },
};
