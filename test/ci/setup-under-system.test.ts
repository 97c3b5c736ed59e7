// Setup, status and uninstall for a person who takes the system install, on a throwaway machine.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { SYSTEM_NODE, SYSTEM_PACKAGE } from '../../shared/host/system.ts';
import { startMachine } from './system/machine.ts';

const machine = await startMachine();
afterAll(() => machine.stop());

test('setup makes the system install, and afterwards adds no key and no second hook', () => {
  const person = machine.addPerson('person');
  // This stands in for sudo. It hands its arguments to a root shell in the same machine, which runs them once.
  machine.root.ok('mkfifo -m 666 /mnt/asked /mnt/done; echo \'{"mode": "audit"}\' > /mnt/policy.json');
  fs.writeFileSync(machine.file('/mnt/bin/sudo'), '#!/bin/sh\necho "$@" > /mnt/asked\nexit $(cat /mnt/done)\n', {
    mode: 0o755,
  });
  const asRoot = '$(cat /mnt/asked) --policy /mnt/policy.json > /mnt/said 2>&1; echo $? > /mnt/done';
  spawn(...machine.commandFor(asRoot), { stdio: 'ignore' });
  // No test may start a client that the machine has, so this hides any from the PATH.
  machine.root.ok('ln -sfn /bin/false /usr/local/bin/claude');
  person.ok('mkdir .claude');
  // The answers are: the system install, every tool, and all the clients.
  const typing = `for turn in recommended:y Type:3 Set.up:y; do
    until grep -qs "\${turn%:*}" said; do sleep 0.1; done; echo "\${turn#*:}"
  done; until grep -q "Script done" said; do sleep 0.1; done`;
  const said = person.ok(`timeout 100 bash -c '${typing}' | script -efc 'sovereign setup' said`);
  expect(said, machine.root.ok('cat /mnt/said')).not.toMatch(/without it|Made your key/);
  machine.root.ok('sovereign system start');

  const { mage, swordsman } = person.json('cat .claude.json').mcpServers;
  expect([mage.command, swordsman.args]).toEqual([SYSTEM_NODE, [`${SYSTEM_PACKAGE}/dist/swordsman/main.js`]]);
  expect(person.ok('find . -name settings.json -o -name swordsman')).toBe('');
  const status = person.json('sovereign --json');
  expect(status).toMatchObject({ system: { running: true }, exposure: null, key: { audit: 'organisation' } });
  expect(status.clients).toMatchObject([{ hook: true }]);

  const more = person.run(`sovereign setup --client cursor --hook --bake ${SYSTEM_PACKAGE}/dist/manual`);
  expect([more.status, more.stdout]).toEqual([1, expect.stringMatching(/run: sudo .* --client cursor --bake /)]);
  expect(person.json('cat .cursor/mcp.json').mcpServers.mage.env).toBeUndefined();

  expect(person.run('sovereign uninstall --yes --delete-key').stderr).toContain('needs_sudo');
  expect(person.ok('sovereign uninstall --yes')).toContain('sudo sovereign system uninstall');
  expect(person.ok('find . -name "*.json"')).toBe('');
  machine.root.ok('sovereign system stop');
  expect(person.json('sovereign --json').problems[0]).toContain('service is down');
});
