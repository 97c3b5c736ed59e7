// Each real client, as setup leaves it, against a scripted model.
import { describe, expect, test } from 'vitest';
import { HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { REAL_CLIENTS } from './real/clients.ts';
import { machineWith } from './real/machine.ts';

const NAMES = HOOK_CLIENTS.map(({ name }) => name).filter((name) => name in REAL_CLIENTS);

describe.each(NAMES)('%s', { timeout: 600_000 }, (name) => {
  test('works as usual, and is stopped with a reason', async () => {
    const machine = await machineWith(name);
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
