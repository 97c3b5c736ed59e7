// The real clients: their pinned packages, how each is kept offline and run with no person, and how it spells a call.
import { PROMPT } from './model.ts';

/** Inside a network namespace, where nothing else can hold the port. */
export const MODEL_PORT = 4141;
const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;
const KEY = 'not-a-key';

const call = (name, input) => ({ name, input });

/** Codex's model calls its tools from JavaScript. */
const inCode = (tool, input) => call('exec', `text(await tools.${tool}(${JSON.stringify(input)}));`);

const CODEX_CONFIG = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[features]
apps = false
daemon_auto_start = false
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "${MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`;

// `program` is the file in node_modules behind `command[0]`. Install scripts are not run, so some are native packages.
export const REAL_CLIENTS = {
  'claude-code': {
    package: '@anthropic-ai/claude-code@2.1.358',
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    command: ['claude', '--print', PROMPT, '--allowedTools', 'Bash,Read,Write,mcp__mage,mcp__swordsman'],
    env: { ANTHROPIC_BASE_URL: MODEL_URL, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    files: {},
    shell: (command) => call('Bash', { command }),
    read: (file_path) => call('Read', { file_path }),
    write: (file_path, content) => call('Write', { file_path, content }),
    mcp: (server, tool, input) => call(`mcp__${server}__${tool}`, input),
  },
  codex: {
    package: '@openai/codex@0.177.3',
    program: '.bin/codex',
    command: ['codex', 'exec', '--sandbox', 'workspace-write', PROMPT],
    env: { SCRIPTED_KEY: KEY },
    files: { '.codex/config.toml': CODEX_CONFIG },
    shell: (cmd) => inCode('exec_command', { cmd }),
    read: (file) => inCode('exec_command', { cmd: `cat ${file}` }),
    write: (file, line) => inCode('apply_patch', `*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch\n`),
    mcp: (server, tool, input) => inCode(`mcp__${server}__${tool}`, input),
  },
  gemini: {
    package: '@google/gemini-cli@0.72.0',
    program: '.bin/gemini',
    command: ['gemini', '--model', 'gemini-2.5-pro', '--approval-mode', 'yolo', '--prompt', PROMPT],
    env: { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    files: {
      '.gemini/settings.json': {
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      },
    },
    shell: (command) => call('run_shell_command', { command }),
    read: (file_path) => call('read_file', { file_path }),
    write: (file_path, content) => call('write_file', { file_path, content }),
    mcp: (server, tool, input) => call(`mcp_${server}_${tool}`, input),
  },
  copilot: {
    package: '@github/copilot@1.0.102',
    program: '.bin/copilot',
    command: ['copilot', '--allow-all', '--disable-builtin-mcps', '--prompt', PROMPT],
    env: {
      COPILOT_PROVIDER_BASE_URL: `${MODEL_URL}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'gpt-4.1',
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
    },
    files: {},
    shell: (command) => call('bash', { command, description: 'A step' }),
    read: (path) => call('view', { path }),
    write: (path, file_text) => call('create', { path, file_text }),
    mcp: (server, tool, input) => call(`${server}-${tool}`, input),
  },
  opencode: {
    package: 'opencode-ai@1.19.5',
    program: `opencode-linux-${process.arch}/bin/opencode`,
    command: ['opencode', 'run', PROMPT],
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', npm_config_offline: 'true' },
    files: {
      '.config/opencode/opencode.json': {
        autoupdate: false,
        model: 'scripted/model',
        permission: { external_directory: 'allow' },
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${MODEL_URL}/v1`, apiKey: KEY },
            models: { model: { tool_call: true } },
          },
        },
      },
    },
    shell: (command) => call('bash', { command, description: 'A step' }),
    read: (filePath) => call('read', { filePath }),
    write: (filePath, content) => call('write', { filePath, content }),
    mcp: (server, tool, input) => call(`${server}_${tool}`, input),
  },
};
