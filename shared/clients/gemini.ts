import { isObject, type JsonObject, listIn, objectIn, textIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice } from './client.ts';
import {
  additionalContext,
  type Ending,
  endNotice,
  FAILED,
  IN_BACKGROUND,
  INTERRUPTED,
  optionalText,
  originOf,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  promptNotice,
  readToolEvent,
  replyNotice,
  SUCCEEDED,
  UNKNOWN,
} from './hooks.ts';
import { callsInLines } from './work.ts';

const SHELL = 'run_shell_command';

function read(event: JsonObject): HookEvent {
  // Without a terminal, a question makes Gemini CLI hang, and its events do not say whether it has a terminal.
  const before = readToolEvent(event, { name: 'BeforeTool', canAsk: false });
  const { server_name, tool_name, command, args, url } = objectIn(event.mcp_context);
  const [server, tool] = [optionalText(server_name), optionalText(tool_name)];
  if (!server || !tool) return before;
  const reachedBy = optionalText(url) ?? optionalText([command, ...listIn(args)].join(' '));
  // Its own spelling, mcp_SERVER_TOOL, does not show where the server's name ends.
  const call = { ...before.call, tool: `mcp__${server.replace(/[^\w-]/g, '_')}__${tool}` };
  return { ...before, call, mcp: { server, tool, reachedBy } };
}

/**
 * A command's result is its output, and then Gemini's own lines: an exit code only if that is not 0, and last the process
 * group. So a command can make itself seem to have failed, but cannot hide that it did.
 */
function endingOfCommand(text: string): Ending {
  const start = text.slice(0, 300).replace(/^<untrusted_context[^>]*>\n/, '');
  if (/^Command (was (automatically )?cancelled)/.test(start)) return INTERRUPTED;
  if (/^Command (moved to|is running in) background/.test(start)) return IN_BACKGROUND;
  const lines = text.slice(-2000).split('\n');
  if (lines.at(-1) === '</untrusted_context>') lines.pop();
  const takes = (label: string): boolean => Boolean(lines.at(-1)?.startsWith(`${label}: `) && lines.pop());
  const [isWhole, goesOn, wasKilled] = ['Process Group PGID', 'Background PIDs', 'Signal'].map(takes);
  if (wasKilled) return INTERRUPTED;
  if (takes('Exit Code')) return FAILED;
  if (goesOn) return IN_BACKGROUND;
  return isWhole && start.startsWith('Output: ') ? SUCCEEDED : UNKNOWN;
}

function readOutcome(event: JsonObject): Notice {
  const { call } = read({ ...event, hook_event_name: 'BeforeTool' });
  const { llmContent, error } = objectIn(event.tool_response);
  const ending = error ? FAILED : call.tool === SHELL ? endingOfCommand(textIn(llmContent)) : SUCCEEDED;
  return { ...outcomeNotice(event, ending), call, result: isObject(error) ? error.message : llmContent };
}

/** The files that a prompt names with `@` follow this line, and they are not the person's words. */
const ATTACHED = '\n--- Content from referenced files ---';

function readNotice(event: JsonObject): Notice | undefined {
  switch (event.hook_event_name) {
    case 'AfterTool':
      return readOutcome(event);
    case 'BeforeAgent':
      return promptNotice({ ...event, prompt: textIn(event.prompt).split(ATTACHED, 1)[0] });
    case 'AfterAgent':
      return replyNotice(event.prompt_response, originOf(event));
    case 'SessionEnd':
      return endNotice(event, originOf(event));
    default:
      return undefined;
  }
}

const ADMINISTRATORS_FOLDERS: Record<string, string> = {
  darwin: '/Library/Application Support/GeminiCli',
  win32: 'C:\\ProgramData\\gemini-cli',
};

const administratorsFolder = (platform: string): string => ADMINISTRATORS_FOLDERS[platform] ?? '/etc/gemini-cli';

export const gemini: Client = {
  name: 'gemini',
  title: 'Gemini CLI',
  program: 'gemini',
  variables: () => ({
    login: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    settings: ['GEMINI_*', 'GOOGLE_CLOUD_*', 'GOOGLE_GENAI_*', 'GOOGLE_*_BASE_URL'],
  }),
  files({ platform, env, home, join }) {
    const folder = join(env.GEMINI_CLI_HOME || home, '.gemini');
    const config = join(folder, 'settings.json');
    const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(administratorsFolder(platform), 'settings.json');
    const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(system, '..', 'system-defaults.json');
    return {
      folder,
      config,
      hooks: config,
      settings: [system],
      administrators: [{ file: defaults, givesDefaults: true }],
      state: [folder],
      transcripts: [join(folder, 'tmp')],
    };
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
      programs: ['gemini', 'gemini-cli'],
      variables: ['GEMINI_CLI_HOME', 'GEMINI_CLI_SYSTEM_SETTINGS_PATH', 'GEMINI_CLI_SYSTEM_DEFAULTS_PATH'],
    },
    settings: {
      ...PRE_TOOL_USE_SETTINGS,
      events: [{ name: 'BeforeTool', matcher: '.*' }],
      notices: [
        { name: 'AfterTool', matcher: '.*' },
        { name: 'BeforeAgent' },
        { name: 'AfterAgent' },
        { name: 'SessionEnd' },
      ],
      timeout: { member: 'timeout', unitMs: 1 },
      nextStep: 'Gemini CLI runs no hook in a folder that you have not trusted: type /permissions there.',
      projectSettings: ['.gemini/settings.json'],
      turnedOffBy({ hooksConfig }, handler) {
        const { enabled, disabled } = objectIn(hooksConfig);
        if (enabled === false) return 'hooksConfig.enabled';
        return listIn(disabled).includes(handler.name ?? handler.command) ? 'hooksConfig.disabled' : undefined;
      },
    },
    managed: {
      file: (platform) => `${administratorsFolder(platform)}/settings.json`,
      turnedOffBy: ({ hooksConfig }) => (objectIn(hooksConfig).enabled === false ? 'hooksConfig.enabled' : undefined),
    },
    unenforced:
      'A user can turn it off with hooksConfig in their own settings, or by setting GEMINI_CLI_SYSTEM_SETTINGS_PATH.',
    testedMajors: [0],
    transcript: {
      files: ['*/chats/session-*'],
      lastCallIn: callsInLines(/"(type|sessionId)": ?"/, /"toolCalls": ?\[(?!\])/),
    },
    projectVariable: 'GEMINI_PROJECT_DIR',
    read,
    readNotice,
    note: additionalContext,
    answer: ({ decision, reason }) => (decision === 'allow' ? undefined : { decision: 'deny', reason }),
    probe: (command, cwd) => ({ hook_event_name: 'BeforeTool', tool_name: SHELL, tool_input: { command }, cwd }),
  },
};
