import { type JsonObject, objectIn, textIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS } from './client.ts';
import { faultsInTrust, trustKey } from './codex-trust.ts';
import {
  additionalContext,
  BLOCKS_ON_FAILURE,
  type Ending,
  endingByExitCode,
  endingOfMcpResult,
  failClosedLine,
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  preToolUseProbe,
  readToolEvent,
  sessionNotice,
  strictJsonFault,
} from './hooks.ts';
import { SYSTEM_COMMANDS } from './managed.ts';
import { CALL_MEMBERS } from './tool-hook.ts';
import { callsInLines } from './work.ts';

/** For a command, Codex gives only the output and no exit code. The result of a patch begins with its exit code. */
function endingOf({ tool_name, tool_response }: JsonObject): Ending {
  if (String(tool_name).startsWith('mcp__')) return endingOfMcpResult(tool_response);
  return endingByExitCode(tool_name === 'apply_patch' && /^Exit code: (-?\d+)/.exec(textIn(tool_response))?.[1]);
}

function featureOff({ features }: JsonObject): string | undefined {
  const off = ['hooks', 'codex_hooks'].find((name) => objectIn(features)[name] === false);
  return off && `features.${off}`;
}

export const codex: Client = {
  name: 'codex',
  title: 'Codex',
  program: 'codex',
  variables: (_, config) => ({
    login: [
      ...['OPENAI_API_KEY', 'CODEX_API_KEY'],
      // Each provider that the user has added names the variable that holds its key.
      ...Object.values(objectIn(objectIn(config).model_providers)).map((one) => textIn(objectIn(one).env_key)),
    ],
    settings: ['CODEX_*', 'OPENAI_*'],
  }),
  takesPrompt: true,
  files({ platform, env, home, join }) {
    const folder = env.CODEX_HOME || join(home, '.codex');
    const config = join(folder, 'config.toml');
    const managed = platform === 'win32' ? join(env.ProgramData || 'C:\\ProgramData', 'OpenAI', 'Codex') : '/etc/codex';
    const administrators = [{ file: join(managed, 'requirements.toml') }];
    const transcripts = [join(folder, 'sessions'), join(folder, 'archived_sessions')];
    return {
      folder,
      config,
      hooks: join(folder, 'hooks.json'),
      settings: [config],
      administrators,
      state: [folder],
      transcripts,
    };
  },
  projectConfig: '.codex/config.toml',
  servers: {
    member: 'mcp_servers',
    // Any other server gets one second to start, and is then left out of the first turn without a word.
    awaited: { required: true },
    ...COMMAND_AND_ARGS,
    turnedOffBy: ({ mcp_servers }, server) =>
      objectIn(objectIn(mcp_servers)[server]).enabled === false ? `mcp_servers.${server}.enabled` : undefined,
  },
  protectedPaths: { servers: ['.codex/config.toml'], hooks: ['.codex/hooks.json'], credentials: ['.codex/auth.json'] },
  hook: {
    offSwitches: {
      commands: [
        ['codex features disable *hooks', 'codex features disable hooks', 'codex features enable hooks'],
        ['codex --disable=*hooks|--ignore-user-config', 'codex exec --disable hooks hello', 'codex exec hello'],
        [
          'codex -c=*hooks*=*false*|--config=*hooks*=*false*|-c=hooks*|--config=hooks*',
          'codex -c features.hooks=false',
          'codex -c features.hooks=true',
        ],
      ],
      programs: ['codex'],
      variables: ['CODEX_HOME'],
    },
    settings: {
      ...PRE_TOOL_USE_SETTINGS,
      notices: [...PRE_TOOL_USE_SETTINGS.notices, { name: 'SessionEnd', timeoutMs: 3000 }],
      launch: (argv, platform, file) => ({ command: failClosedLine(argv, platform, file), ...BLOCKS_ON_FAILURE }),
      nextStep:
        "This changes Codex's hook. Codex skips a new or changed hook, and runs every call unguarded, until you trust it again. Start Codex, type /hooks, and trust each of ours.",
      faultInFile: strictJsonFault,
      faultsInTrust,
      trustKey,
      projectSettings: ['.codex/config.toml'],
      turnedOffBy: (settings) =>
        settings.allow_managed_hooks_only ? 'allow_managed_hooks_only' : featureOff(settings),
    },
    managed: {
      file: () => '/etc/codex/requirements.toml',
      // Without the first, a user can turn the whole feature off. The second says where the hooks' programs are.
      needs: [
        ['features', 'hooks', true],
        ['hooks', 'managed_dir', SYSTEM_COMMANDS],
      ],
      turnedOffBy: featureOff,
    },
    testedMajors: [0],
    transcript: {
      files: ['*/*/*/*.jsonl', '*.jsonl'],
      // Some of its tools, such as the one that waits for a running command, never reach a hook.
      lastCallIn: callsInLines(
        /"type": ?"(session_meta|turn_context|event_msg|response_item)"/,
        /"type": ?"local_shell_call"|^(?=.*"type": ?"(function|custom_tool)_call").*("name": ?"|tools\.)(exec_command|shell|apply_patch|mcp__)/,
      ),
    },
    viaTool: {
      program: 'codex',
      since: '0.177.3',
      // The hook fails if it names a member that the event lacks, so none that is optional can be asked for.
      members: { PreToolUse: CALL_MEMBERS, PostToolUse: [...CALL_MEMBERS, 'tool_response'] },
      variables: ['CODEX_HOME'],
    },
    // Codex takes a question for a failed hook, and runs the call.
    read: (event) => readToolEvent(event, { name: 'PreToolUse', mcpTool: /^mcp__(.+?)__(.+)$/, canAsk: false }),
    readNotice: (event) =>
      event.hook_event_name === 'PostToolUse' ? outcomeNotice(event, endingOf(event)) : sessionNotice(event),
    note: additionalContext,
    answer: () => undefined,
    probe: preToolUseProbe,
  },
};
