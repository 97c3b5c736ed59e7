import fs from 'node:fs';
import { expect, test } from 'vitest';
import { pluginManifest, SETTINGS } from '../../scripts/manifest.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { typesOf } from '../../shared/mcp/tool.ts';
import { serve } from '../support/world.ts';

const HEAD = `---
posture: 010010
---
# Tool reference

This page is generated from the declarations by \`npm run docs\`. [Running the servers](servers.md) gives the conventions
for arguments, results and errors. An argument with \`?\` is optional.`;

const code = (text) => `\`${text}\``;
const cell = (text = '') => text.replaceAll('|', '\\|').replaceAll('<', '\\<');
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

function toolSection({ name, aliases = [], description, inputSchema: { properties, required = [] } }) {
  const rows = Object.entries(properties).map(([field, schema]) => [
    code(required.includes(field) ? field : `${field}?`),
    (schema.enum?.map(code) ?? typesOf(schema)).join(', '),
    cell(
      [schema.description, 'default' in schema && `Default: ${code(JSON.stringify(schema.default))}`]
        .filter(Boolean)
        .join('. '),
    ),
  ]);
  const also = aliases.length > 0 ? ` It also answers to ${aliases.map(code)}.` : '';
  return [
    `### ${code(name)}`,
    description + also,
    ...(rows.length > 0 ? [table(['Argument', 'Type', 'Meaning'], rows)] : []),
  ];
}

function serverSections({ name, toolsets, tools, resources, prompts }) {
  const title = name[0].toUpperCase() + name.slice(1);
  const list = (heading, rows) =>
    rows.length > 0 ? [`## ${title}: ${heading}`, table(['Name', 'Meaning'], rows)] : [];
  return [
    ...toolsets.flatMap((toolset) => [
      `## ${title}: ${toolset.name}`,
      toolset.purpose,
      ...tools.filter((tool) => tool.toolset === toolset.name).flatMap(toolSection),
    ]),
    ...list(
      'resources',
      resources.map(({ uri, description }) => [code(uri), cell(description)]),
    ),
    ...list(
      'prompts',
      prompts.map((prompt) => [
        code(`${prompt.name}(${Object.keys(prompt.arguments).join(', ')})`),
        cell(prompt.description),
      ]),
    ),
  ];
}

test('the tool reference is current (npm run docs)', async () => {
  const settings = SETTINGS.map((setting) => [
    code(setting.name),
    setting.description,
    setting.default ? code(setting.default) : '',
  ]);
  const page = [
    HEAD,
    '## Settings',
    table(['Variable', 'Meaning', 'Default'], settings),
    ...pluginManifest().servers.flatMap(serverSections),
  ];
  await expect(`${page.join('\n\n')}\n`).toMatchFileSnapshot('../../docs/tools.md');
});

test('every setting that is read is listed', () => {
  const read = new Set();
  readSettings(new Proxy({}, { get: (_, name) => void read.add(name) }));
  expect([...read].sort()).toEqual(SETTINGS.map(({ name }) => name).sort());
});

test('each command in the shipped manifest starts a server with the tools that it lists', async () => {
  for (const { args, tools } of JSON.parse(fs.readFileSync('plugin-manifest.json', 'utf8')).servers) {
    const server = await serve(fs.realpathSync(args[0]));
    expect(tools).toMatchObject((await server.request('tools/list')).result.tools);
  }
});
