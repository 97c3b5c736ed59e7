import { objectIn } from '../json.ts';
import { type Client, COMMAND_AND_ARGS } from './client.ts';
import {
  outcomeNotice,
  PRE_TOOL_USE_SETTINGS,
  preToolUseProbe,
  promptNotice,
  readToolEvent,
  strictJsonFault,
} from './hooks.ts';
import { CALL_MEMBERS } from './tool-hook.ts';

export const codex: Client = {
  name: 'codex',
  title: 'Codex',
  files({ env, home, join }) {
    const folder = env.CODEX_HOME || join(home, '.codex');
    const config = join(folder, 'config.toml');
    return { folder, config, hooks: join(folder, 'hooks.json'), settings: [config], state: [folder] };
  },
  projectConfig: '.codex/config.toml',
  servers: {
    member: 'mcp_servers',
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
      nextStep:
        'Codex skips a new or changed hook, and runs every call unguarded, until you trust it: type /hooks there.',
      faultInFile: strictJsonFault,
      projectSettings: ['.codex/config.toml'],
      turnedOffBy({ features }) {
        const off = ['hooks', 'codex_hooks'].find((name) => objectIn(features)[name] === false);
        return off && `features.${off}`;
      },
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
    readNotice(event) {
      // It sends this after a command that failed as well, and gives no exit code.
      if (event.hook_event_name === 'PostToolUse') return outcomeNotice(event, 'ran');
      return event.hook_event_name === 'UserPromptSubmit' ? promptNotice(event) : undefined;
    },
    answer: () => undefined,
    probe: preToolUseProbe,
  },
};
