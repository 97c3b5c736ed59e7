import { isObject, type JsonObject, objectIn, textIn, tryJson } from '../json.ts';
import { type Client, COMMAND_AND_ARGS, type HookEvent, type Notice } from './client.ts';
import {
  copilotOrVscode,
  type Ending,
  endingByExitCode,
  endNotice,
  FAILED,
  failClosedLine,
  IN_BACKGROUND,
  neverFailingLine,
  originOf,
  outcomeNotice,
  promptNotice,
  readToolEvent,
  SUCCEEDED,
  strictJsonFault,
} from './hooks.ts';
import { vscode } from './vscode.ts';
import { callsInCopilotEvents } from './work.ts';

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
  // A subagent has a session of its own, and its calls belong to the one that started it.
  session_id: event.parentAgentId ?? event.sessionId ?? event.session_id,
  agent_id: event.agentId ?? event.agent_id,
  tool_name: event.toolName ?? event.tool_name,
  tool_input: argumentsOf(event.toolArgs ?? event.tool_input),
});

const read = (event: JsonObject): HookEvent =>
  readToolEvent(inClaudeForm(event), { name: 'PreToolUse', mcpTool: /^(.+)-(\w+)$/, canAsk: true });

/** Copilot CLI reports every command as a success, and adds the real exit code as the last line of the text. */
function endingOfCommand(text: string): Ending {
  const last = text.slice(-500).trimEnd().split('\n').at(-1) ?? '';
  if (/^<command .*(in (detached )?background|still running)/.test(last)) return IN_BACKGROUND;
  return endingByExitCode(/<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$/.exec(last)?.[1]);
}

function readNotice(given: JsonObject): Notice | undefined {
  const event = inClaudeForm(given);
  if (event.tool_name === undefined) {
    if ('prompt' in event) return promptNotice(event);
    return 'reason' in event ? endNotice(event, originOf(event)) : undefined;
  }
  if ('error' in event) return outcomeNotice(event, FAILED);
  const result = event.toolResult ?? event.tool_result;
  if (result === undefined) return undefined;
  const { textResultForLlm, text_result_for_llm, resultType, result_type } = objectIn(result);
  const text = textResultForLlm ?? text_result_for_llm;
  const isCommand = /(bash|powershell)$/i.test(String(event.tool_name));
  const hasFailed = (resultType ?? result_type ?? 'success') !== 'success';
  const ending = hasFailed ? FAILED : isCommand ? endingOfCommand(textIn(text)) : SUCCEEDED;
  return { ...outcomeNotice(event, ending), result: text };
}

/** Its transcript has the last message only once the session has ended, and no event has it. */
function lastMessageIn(transcript: string): string | undefined {
  for (const line of transcript.split('\n').reverse()) {
    if (!line.includes('"assistant.message"')) continue;
    const { type, data, agentId } = objectIn(tryJson(line));
    const message = textIn(objectIn(data).content);
    if (type === 'assistant.message' && !agentId && message) return message;
  }
  return undefined;
}

const denial = (reason: string): JsonObject => ({ permissionDecision: 'deny', permissionDecisionReason: reason });

export const copilot: Client = {
  name: 'copilot',
  title: 'Copilot CLI',
  program: 'copilot',
  variables: (env) => ({
    login: [
      ...['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN'],
      // It logs in with the first of these that is set.
      ...['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'].filter((name) => env[name]).slice(0, 1),
    ],
    settings: ['COPILOT_*', 'GH_HOST'],
  }),
  files({ env, home, caches, join }) {
    const folder = env.COPILOT_HOME || join(home, '.copilot');
    return {
      folder,
      config: join(folder, 'mcp-config.json'),
      hooks: join(folder, 'hooks', 'sovereign.json'),
      settings: [join(folder, 'settings.json'), join(folder, 'config.json')],
      state: [folder, join(caches, 'copilot')],
      transcripts: [join(folder, 'session-state')],
    };
  },
  hostedBy: vscode,
  // SERVER-TOOL. None of its own tools has a dash.
  serverTools: { names: /-/, separator: '-' },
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
      launch: (argv, platform, file) => ({ command: failClosedLine(argv, platform, file, denial) }),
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
    managed: { file: () => '/etc/github-copilot/policy.d/sovereign-suite.json', isDropIn: true, mustBeRoots: true },
    testedMajors: [1],
    transcript: {
      files: ['*/events.jsonl'],
      lastCallIn: callsInCopilotEvents,
      lastMessage: { file: (session) => `${session}/events.jsonl`, in: lastMessageIn },
    },
    projectVariable: 'COPILOT_PROJECT_DIR',
    // It runs every file in its folder of hooks, and VS Code's is there too.
    recognises: (event) => copilotOrVscode(event) === 'copilot',
    read,
    readNotice,
    note: (additionalContext) => ({ additionalContext }),
    // Copilot CLI ignores stderr, so the reason is printed. Answering "allow" would skip its own permission prompt.
    answer: ({ decision, reason }) =>
      decision === 'allow' ? undefined : { permissionDecision: decision, permissionDecisionReason: reason },
    probe: (command, cwd) => ({ toolName: 'bash', toolArgs: { command }, cwd }),
  },
};
