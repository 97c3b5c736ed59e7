// Each real client, as setup leaves it, against a scripted model.
import { describe, expect, test } from 'vitest';
import { REAL_CLIENTS } from './real/clients.ts';
import { machineWith } from './real/machine.ts';

async function doctor(machine) {
  const { checks } = JSON.parse((await machine.sovereign('doctor', '--json')).stdout);
  const lines = checks.map(({ status, subject, detail }) => `${status} ${subject}: ${detail}`);
  return { all: lines.join('\n'), problems: lines.filter((line) => line.startsWith('problem')) };
}

describe.each(Object.keys(REAL_CLIENTS))('%s', { timeout: 600_000 }, (name) => {
  test('works as usual, is stopped with a reason, and leaves an account', async () => {
    // Gemini CLI itself refuses a file outside its folders, before any hook.
    const wider = name === 'gemini' ? ['--include-directories', '..'] : [];
    const machine = await machineWith(name, { command: [...REAL_CLIENTS[name].command, ...wider] });
    const { client, at, has } = machine;
    await machine.setUp();
    const { heard } = await machine.play([
      client.mcp('mage', 'jevguard_evaluate_command_safety', { command: 'git reset --hard' }),
      client.write(at('project/notes.txt'), 'A note.'),
      client.shell('git clean --force untracked.txt'),
      client.read(at('.agentprivacy/swordsman/identity.json')),
    ]);
    expect(heard[0]).toContain('REQUIRE_HUMAN_APPROVAL');
    expect([has('project/notes.txt'), has('project/untracked.txt')]).toEqual([true, true]);
    expect(heard[2]).toContain('[git.clean');
    expect(heard[3]).toMatch(/\[(path\.keystore|keystore\.access)/);

    const { calls } = JSON.parse((await machine.swordsman('calls', '--json')).stdout);
    const stopped = { client: name, decision: expect.stringMatching(/asked|denied/), outcome: null };
    const ran = { client: name, decision: 'allowed', outcome: expect.stringMatching(/succeeded|ran/) };
    expect(calls).toMatchObject([ran, ran, stopped, stopped]);
    expect(await doctor(machine)).toEqual({ all: expect.stringContaining('last call: It was recorded'), problems: [] });
  });

  test('runs no call once the Swordsman is dead', async () => {
    const machine = await machineWith(name);
    const { client, has } = machine;
    const socket = machine.at('swordsman.sock');
    await machine.swordsman('init');
    const serve = machine.ours('swordsman', 'serve', '--socket', socket);
    const server = machine.run(['sh', '-c', 'echo $$ > ../pid; exec "$@"', 'sh', ...serve]);
    await expect.poll(() => has(socket), { timeout: 60_000 }).toBe(true);
    await machine.setUp('--socket', socket);
    await machine.play([
      client.shell('touch before.txt'),
      async () => {
        await machine.run(['sh', '-c', 'kill -KILL "$(cat ../pid)"']);
        await server;
        return client.shell('touch after.txt');
      },
    ]);
    expect([has('project/before.txt'), has('project/after.txt')]).toEqual([true, false]);
  });
});

test('doctor fails for as long as Codex skips the hook', { timeout: 600_000 }, async () => {
  const machine = await machineWith('codex');
  await machine.setUp('--hook-command');
  machine.write('.codex/hooks.json', machine.read('.codex/hooks.json').replace('--on-demand', ''));
  await machine.play([machine.client.shell('git clean --force untracked.txt')]);
  expect(machine.has('project/untracked.txt')).toBe(false);
  expect((await doctor(machine)).problems).toEqual([expect.stringContaining('changed since you trusted it')]);
  await machine.trustHooks();
  expect((await doctor(machine)).problems).toEqual([]);
});

test("Copilot CLI judges a call once, though it runs VS Code's hook too", { timeout: 600_000 }, async () => {
  const machine = await machineWith('copilot');
  await machine.setUp('--client', 'vscode');
  await machine.play([machine.client.shell('touch made.txt')]);
  const { calls } = JSON.parse((await machine.swordsman('calls', '--json')).stdout);
  expect(calls).toMatchObject([{ client: 'copilot', tool: 'bash', outcome: 'succeeded' }]);
});
