// What must hold of every client's declaration, so that a new one is tested by being listed.
import { describe, expect, test } from 'vitest';
import { classifyPath } from '../../guard/classify.ts';
import { serversIn } from '../../guard/config/servers.ts';
import { normalisePath } from '../../guard/paths.ts';
import { projectConfigsOf } from '../../shared/clients/client.ts';
import { CLIENTS, HOOK_CLIENTS } from '../../shared/clients/index.ts';
import { checksServer, hooksIn } from '../../sovereign/clients/hooks.ts';
import { machineOf } from '../../sovereign/clients/machine.ts';

const MACHINES = [machineOf('linux', '/h', {}), machineOf('darwin', '/h', {}), machineOf('win32', 'C:\\h', {})];

describe.each(CLIENTS)('$name', (client) => {
  const { files, servers, hook } = client;

  test.each(MACHINES)('the guard protects what setup writes on $platform', (machine) => {
    const { config, hooks, plugin } = files(machine);
    expect(hooks !== undefined).toBe(hook !== undefined);
    for (const file of [config, hooks, plugin, ...projectConfigsOf(client)].filter(Boolean)) {
      expect(classifyPath(normalisePath(file, machine)).startup, file).toBe(true);
    }
    if (hooks) expect(classifyPath(normalisePath(hooks, machine)).hooks).toBe(true);
  });

  test('its entry is read back as it was written', () => {
    const [argv, env] = [['/bin/node', '/main.js', '--flag'], { NAME: 'value' }];
    const entry = { ...servers.defaults, ...servers.launch(argv), [servers.envMember]: env };
    expect(serversIn({ [servers.member]: { mage: entry } }, 'config')).toMatchObject([{ name: 'mage', argv, env }]);
  });
});

describe.each(HOOK_CLIENTS)("$name's hook", ({ name, hook: { settings, read, probe } }) => {
  test.each(MACHINES)('is found again on $platform', ({ platform }) => {
    const handler = settings.launch(
      ['/bin/node', '/p/dist/sovereign/main.js', 'hook', '--client', name],
      platform,
      'f',
    );
    expect(hooksIn({ hooks: { event: [settings.item(handler)] } }, settings)).toMatchObject([{ handler }]);
  });

  test.each(MACHINES)("is told from the check of the hook's server on $platform", ({ platform }) => {
    const checks = (...words) => checksServer(settings.launch(['/bin/node', '/main.js', ...words], platform, 'f'));
    expect([checks('hook'), checks('hook-server', '--check', 'sovereign-hook-0')]).toEqual([false, true]);
  });

  test("reads doctor's probe, and refuses an empty event", () => {
    expect(read(probe('ls', '/p')).call).toMatchObject({ arguments: { command: 'ls' }, working_dir: '/p' });
    expect(() => read({})).toThrow(expect.objectContaining({ code: 'bad_input' }));
  });
});
