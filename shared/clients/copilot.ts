import { isObject, type JsonObject, objectIn, tryJson } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice } from './client.ts';
import {
  copilotOrVscode,
  failClosedLine,
  neverFailingLine,
  originOf,
  outcomeNotice,
  promptNotice,
  readToolEvent,
  strictJsonFault,
} from './hooks.ts';

/** Arguments may come as JSON text, and a patch comes as itself. */
function argumentsOf(given: unknown): unknown {
  if (typeof given !== 'string') return given;
  const parsed = tryJson(given);
  return isObject(parsed) ? parsed : { input: given };
}

/**
 * It has two forms of event. Setup asks for its own, which tells Bash from PowerShell and names no event. The other is
 * Claude Code's, and comes to a hook that was installed for another client.
 */
const inClaudeForm = (event: JsonObject): JsonObject => ({
  ...event,
  session_id: event.sessionId ?? event.session_id,
  agent_id: event.agentId ?? event.agent_id,
  tool_name: event.toolName ?? event.tool_name,
  tool_input: argumentsOf(event.toolArgs ?? event.tool_input),
});

const read = (event: JsonObject): HookEvent =>
  readToolEvent(inClaudeForm(event), { name: 'PreToolUse', mcpTool: /^(.+)-(\w+)$/, canAsk: true });

function readNotice(given: JsonObject): Notice | undefined {
  const event = inClaudeForm(given);
  if (event.tool_name === undefined) {
    if ('prompt' in event) return promptNotice(event);
    return 'reason' in event ? { type: 'end', origin: originOf(event) } : undefined;
  }
  if ('error' in event) return outcomeNotice(event, 'failed');
  const result = event.toolResult ?? event.tool_result;
  if (result === undefined) return undefined;
  const { textResultForLlm, text_result_for_llm } = objectIn(result);
  // It calls a command a success whatever its exit code.
  const outcome = /(bash|powershell)$/i.test(String(event.tool_name)) ? 'ran' : 'succeeded';
  return { ...outcomeNotice(event, outcome), result: textResultForLlm ?? text_result_for_llm };
}

export const copilot: Client = {
  name: 'copilot',
  title: 'Copilot CLI',
  files({ env, home, caches, join }) {
    const folder = env.COPILOT_HOME || join(home, '.copilot');
    return {
      folder,
      config: join(folder, 'mcp-config.json'),
      hooks: join(folder, 'hooks', 'sovereign.json'),
      settings: [join(folder, 'settings.json'), join(folder, 'config.json')],
      state: [folder, join(caches, 'copilot')],
    };
  },
  projectConfig: '.mcp.json',
  otherProjectConfigs: ['.github/mcp.json'],
  servers: { member: 'mcpServers', defaults: { type: 'local', tools: ['*'] }, ...COMMAND_AND_ARGS },
  protectedPaths: {
    servers: ['.copilot/mcp-config.json', '.github/mcp.json'],
    hooks: [
      '.copilot/hooks/',
      '.github/hooks/',
      '.copilot/settings.json',
      '.copilot/config.json',
      '.github/copilot/settings.json',
      '.github/copilot/settings.local.json',
    ],
  },
  hook: {
    offSwitches: {
      commands: [['copilot --config-dir', 'copilot --config-dir /tmp/a', 'copilot -p hello']],
      programs: ['copilot'],
      variables: ['COPILOT_HOME'],
    },
    settings: {
      events: [{ name: 'preToolUse' }],
      notices: ['postToolUse', 'postToolUseFailure', 'userPromptSubmitted', 'sessionEnd'].map((name) => ({ name })),
      defaults: { version: 1 },
      launch: (argv, platform) => ({ command: failClosedLine(argv, platform) }),
      launchNotice: (argv, platform) => ({ command: neverFailingLine(argv, platform) }),
      commandMember: 'command',
      timeout: { member: 'timeoutSec', unitMs: 1000 },
      item: (handler) => ({ type: 'command', ...handler }),
      faultInFile: strictJsonFault,
      projectSettings: [
        '.github/copilot/settings.json',
        '.github/copilot/settings.local.json',
        '.claude/settings.json',
        '.claude/settings.local.json',
      ],
      turnedOffBy: ({ disableAllHooks }) => (disableAllHooks ? 'disableAllHooks' : undefined),
    },
    projectVariable: 'COPILOT_PROJECT_DIR',
    // It runs every file in its folder of hooks, and VS Code's is there too.
    recognises: (event) => copilotOrVscode(event) === 'copilot',
    read,
    readNotice,
    // It drops stderr, and its "allow" would skip its own prompt.
    answer: ({ permission, reason }) =>
      permission === 'allow' ? undefined : { permissionDecision: permission, permissionDecisionReason: reason },
    probe: (command, cwd) => ({ toolName: 'bash', toolArgs: { command }, cwd }),
  },
};
