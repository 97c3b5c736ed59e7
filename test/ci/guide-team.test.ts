// Every command of docs/guides/team.md, as written. The kit is packed here, and installed only in a throwaway machine.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tryJson } from '../../shared/json.ts';
import { tempDir } from '../support/world.ts';
import { blocksOf } from './guide-support.ts';
import { makeCertificates, RECIPES } from './syslog-ng.ts';
import { startMachine } from './system/machine.ts';

/** Packing the checkout itself would build it afresh, while other tests are running that build. */
function builtCopy() {
  const folder = tempDir();
  const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  for (const name of manifest.files.filter(fs.existsSync))
    fs.cpSync(name, path.join(folder, name), { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  return folder;
}

test('from a tarball to guarded people, their events, and one who leaves', { timeout: 600_000 }, async () => {
  const [pack, policy, install, join, events, leave, share, accept, ...others] = blocksOf('team');
  expect(others).toEqual([]);
  const desk = tempDir();
  const env = { CHECKOUT: builtCopy(), npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  await execa('bash', ['-ec', pack + policy], { cwd: desk, env: { ...env, AGENTPRIVACY_HOME: tempDir() } });

  const machine = await startMachine();
  onTestFinished(machine.stop);
  const { root } = machine;
  const asRoot = (script, PERSON = '') => root.ok(`set -eo pipefail\n${script}`, { env: { PERSON } });
  // Only the kit may supply the commands.
  root.ok('rm /mnt/bin/*');
  fs.copyFileSync(path.join(desk, 'kit.tgz'), machine.file('/mnt/root/kit.tgz'));
  const [leaver, stayer] = ['leaver', 'stayer'].map((name) => machine.addPerson(name));
  asRoot(install, leaver.name);

  // The recipe follows whoever is enrolled, through the restart of the services that the second install brings.
  root.ok(`mkdir -p /etc/syslog-ng/tls /var/lib/syslog-ng && cd /etc/syslog-ng/tls && ${makeCertificates}`);
  const recipe =
    RECIPES.sender.replace('logs.example.com', '127.0.0.1') + RECIPES.receiver.replace('0.0.0.0', '127.0.0.1');
  fs.writeFileSync(machine.file('/mnt/root/syslog-ng.conf'), `@version: 3.38\n${recipe}`);
  const shipper = 'exec /usr/sbin/syslog-ng --foreground --cfgfile=/mnt/root/syslog-ng.conf --pidfile=/run/shipper.pid';
  spawn(...machine.commandFor(shipper), { stdio: 'ignore' });
  const soon = (check) => vi.waitFor(check, { timeout: 90_000, interval: 500 });
  const rowsIn = (text) => text.split('\n').flatMap((line) => tryJson(line) ?? []);
  const received = (wanted) =>
    rowsIn(fs.readFileSync(machine.file('/var/log/sovereign-events.ndjson'), 'utf8')).filter(
      ({ type }) => type === wanted,
    );
  await soon(() => expect(received('heartbeat')).not.toEqual([]));
  asRoot(install, stayer.name);
  asRoot(join);

  function call(person, command) {
    const event = { hook_event_name: 'PreToolUse', session_id: 'one', cwd: person.home, tool_name: 'Bash' };
    const input = JSON.stringify({ ...event, tool_input: { command } });
    return person.run('sovereign hook --client claude-code --system 2>&1', { input }).stdout;
  }
  for (const person of [leaver, stayer]) expect(call(person, 'terraform destroy')).toContain('Only CI removes');
  await soon(() =>
    expect(
      received('call')
        .map(({ actor }) => actor.user.name)
        .sort(),
    ).toEqual(['leaver', 'stayer']),
  );
  expect(received('heartbeat').at(-1).heartbeat).toMatchObject({
    systemInstall: true,
    hooks: { 'claude-code': 'on', codex: 'on' },
    organisationPolicyHash: `sha256:${createHash('sha256')
      .update(fs.readFileSync(path.join(desk, 'kit/policy.json')))
      .digest('hex')}`,
  });
  expect(asRoot(events)).toMatch(/heartbeat verifies.*stayer@/s);

  // A person gets their own rows alone. Under sudo, their cursor is still their own file.
  const usersIn = (text) => [...new Set(rowsIn(text).map(({ actor }) => actor.user.name))];
  expect(usersIn(leaver.ok('sovereign events'))).toEqual(['leaver']);
  expect(leaver.json('sovereign events --all-users --json').code).toBe('needs_sudo');
  expect(usersIn(leaver.sudo.ok('sovereign events --all-users'))).toEqual(['leaver', 'stayer']);
  expect(usersIn(leaver.sudo.ok(`sovereign events --cursor ${leaver.home}/cursor`))).toEqual(['leaver']);
  expect(leaver.ok('sovereign events --cursor cursor')).toBe('');
  expect(usersIn(root.ok('sovereign --user stayer events'))).toEqual(['stayer']);

  // The services' ends of the stream go when the shipper does.
  const answering = () => root.ok("grep -las 'main.js.answe[r]' /proc/[0-9]*/cmdline | wc -l");
  expect(answering()).toBe('2');
  root.ok('kill "$(cat /run/shipper.pid)"');
  await soon(() => expect(answering()).toBe('0'));

  const page = (name) => `sovereign report --session last --out ${name}.html`;
  leaver.ok(page('before'));
  asRoot(leave, leaver.name);
  asRoot(join);
  call(leaver, 'ls');
  leaver.ok(page('after'));
  const verdictOn = (name) => root.json(`sovereign verify ${leaver.home}/${name}.html --trust team.json --json`);
  expect([verdictOn('before').ok, verdictOn('after').code]).toEqual([true, 'signer_ended']);

  const [attempt, trust] = accept.split('sudo ');
  const inProject = `set -e\ncd ${stayer.home}/shop\n`;
  stayer.ok('git init --quiet shop');
  stayer.ok(inProject + share + attempt);
  stayer.sudo.ok(`${inProject}script -qec '${trust.trim()}' /dev/null`, { input: 'yes\n' });
  expect(stayer.ok(`${inProject}sovereign policy explain 'terraform apply' || true`)).toContain('CI does this.');
});
