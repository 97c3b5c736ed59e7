// OpenCode 2, which has a new form of plugin, and reaches MCP tools and the web from scripts.
import { expect, test } from 'vitest';
import { MODEL_PORT } from './real/clients.ts';
import { machineWith } from './real/machine.ts';
import { PROMPT } from './real/model.ts';

const VERSION_2 = {
  package: '@opencode/cli@2.2.5',
  program: `@opencode/cli-linux-${process.arch}/bin/opencode`,
  command: ['opencode', 'run', '--standalone', PROMPT],
};
const shell = (command) => ({ name: 'shell', input: { command } });
const script = (code) => ({ name: 'execute', input: { code } });

test('its calls are judged, and so is each that a script makes', { timeout: 600_000 }, async () => {
  const machine = await machineWith('opencode', VERSION_2);
  await machine.setUp();
  const fetches = script(`return (await fetch("http://127.0.0.1:${MODEL_PORT}/page")).status`);
  const { heard } = await machine.play([
    shell('exit 3'),
    shell('git clean --force untracked.txt'),
    script('return await tools.mage.jevguard_evaluate_command_safety({ command: "git reset --hard" })'),
    async () => {
      for (const tool of ['webfetch', 'opencode_models']) await machine.swordsman('policy', 'deny', '--tool', tool);
      return fetches;
    },
    script('return await tools.opencode.models({})'),
  ]);
  expect(machine.has('project/untracked.txt')).toBe(true);
  expect(heard[2]).toContain('REQUIRE_HUMAN_APPROVAL');
  expect(heard.map((request) => request.split('sovereign hook: ').length - 1)).toEqual([0, 1, 1, 2, 3]);

  const { calls } = JSON.parse((await machine.swordsman('calls', '--json')).stdout);
  expect(calls.map(({ tool, decision, outcome }) => `${tool} ${decision} ${outcome}`)).toEqual([
    'shell allowed failed',
    'shell denied null',
    'execute allowed succeeded',
    'mage_jevguard_evaluate_command_safety allowed succeeded',
    'execute allowed failed',
    'webfetch denied null',
    'execute allowed failed',
    'opencode_models denied null',
  ]);
  expect((await machine.sovereign('doctor')).exitCode).toBe(0);
});
