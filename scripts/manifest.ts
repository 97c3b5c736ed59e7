// plugin-manifest.json, for hosts that discover servers by one. The manual's tool reference is made from it too.
import fs from 'node:fs';
import { createMage } from '../mage/index.ts';
import type { JsonObject } from '../shared/json.ts';
import type { SuiteServer } from '../shared/mcp/server.ts';
import type { ToolListing } from '../shared/mcp/tool.ts';
import { createSwordsman } from '../swordsman/index.ts';

type ServerName = 'mage' | 'swordsman';

interface Setting {
  name: string;
  description: string;
  default: string | null;
  /** If only one server reads it. */
  server?: ServerName;
}

/** A test holds this to the variables that `readSettings` reads. */
export const SETTINGS: Setting[] = [
  {
    name: 'AGENTPRIVACY_HOME',
    description: 'The folder of the keystore, the public store and exports',
    default: '~/.agentprivacy',
  },
  {
    name: 'AGENTPRIVACY_GUIDE_SITE',
    description: 'The bake, if not the manual. Give both servers the same one',
    default: null,
  },
  { name: 'STORAGE_PATH', description: 'The public store, if not public/ in the home', default: null },
  { name: 'STORAGE_OWNER', description: 'The key whose public store it must be', default: null, server: 'mage' },
  {
    name: 'VTA_MODE',
    description: '1 removes compare_plain, and has the Swordsman return keys and sigils only as files',
    default: null,
  },
  {
    name: 'MAX_BUNDLE_SIZE',
    description: "The most characters in a bundle's JSON, or 0 for only the message limit",
    default: '10485760',
    server: 'mage',
  },
  { name: 'LOG_LEVEL', description: 'debug, info, warn or error. Logs go to stderr', default: 'info' },
  { name: 'VERBOSE_ERRORS', description: 'true adds details to an error', default: null },
];

type ServerManifest = JsonObject & { name: ServerName; tools: ToolListing[] };

function serverManifest(name: ServerName, server: SuiteServer, script: string): ServerManifest {
  const toolsets = server.describe();
  return {
    name,
    transport: 'stdio',
    command: 'node',
    args: [script],
    toolsets: toolsets.map(({ name, purpose }) => ({ name, purpose })),
    tools: toolsets.flatMap(({ name: toolset, tools }) => tools.map((tool) => ({ ...tool, toolset }))),
    resources: toolsets.flatMap(({ resources }) => resources),
    prompts: toolsets.flatMap(({ prompts }) => prompts),
    settings: SETTINGS.filter(({ server = name }) => server === name).map(({ server: _, ...setting }) => setting),
  };
}

/** Paths in it are relative to the package. */
export function pluginManifest(): JsonObject & { servers: ServerManifest[] } {
  const { name, version, description, license, bin } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const servers = [
    serverManifest('mage', createMage({ env: {} }), bin.mage),
    serverManifest('swordsman', createSwordsman({ env: {} }), bin.swordsman),
  ];
  return { format: 'sovereign-suite.plugin-manifest/1', name, version, description, license, servers };
}
