// The recipe in docs/reference/events.md, with Debian's syslog-ng. Only paths, the address and the delays are changed.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { tryJson } from '../../shared/json.ts';
import { copyInto, copyOf } from '../rotation/support.ts';
import { fill, gateOf, keystore } from '../support/keystore.ts';
import { tempDir } from '../support/world.ts';
import { makeCertificates, RECIPES } from './syslog-ng.ts';

const running = new Set<(signal?: string) => Promise<void>>();
afterAll(() => Promise.all([...running].map((stop) => stop('SIGKILL'))));

/** Returns a function that stops it. A kill takes its command too, as a power cut would. */
function syslogNg(folder, recipe) {
  const config = path.join(folder, 'syslog-ng.conf');
  fs.writeFileSync(config, `@version: 3.38\n${recipe.replaceAll('/var/lib/syslog-ng', folder)}`);
  const files = ['persist-file', 'pidfile', 'control'].map((name) => `--${name}=${path.join(folder, name)}`);
  const child = spawn('/usr/sbin/syslog-ng', ['--foreground', '--no-caps', `--cfgfile=${config}`, ...files], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(child, 'exit');
  async function stop(signal = 'SIGTERM') {
    running.delete(stop);
    const listed = fs.readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8');
    // syslog-ng puts its command in a process group of its own.
    if (signal === 'SIGKILL') for (const pid of listed.split(' ').filter(Boolean)) process.kill(-Number(pid), signal);
    child.kill(signal);
    await exited;
  }
  running.add(stop);
  return Object.assign(stop, { pause: () => child.kill('SIGSTOP') });
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test('two machines reach one receiver over TLS, with no gap after either end restarts', {
  timeout: 300_000,
}, async () => {
  const [tls, central, port] = [tempDir(), tempDir(), await freePort()];
  execFileSync('bash', ['-ec', makeCertificates], { cwd: tls, stdio: 'pipe' });
  const log = path.join(central, 'events.ndjson');
  const local = (text) =>
    text
      .replaceAll('/etc/syslog-ng/tls', tls)
      .replaceAll('/var/log/sovereign-events.ndjson', log)
      .replace(/logs\.example\.com|0\.0\.0\.0/, '127.0.0.1')
      .replace('6514', port)
      .replace('time-reopen(10)', 'time-reopen(1)')
      .replace('--repeat 1200', '--repeat 8');
  const startReceiver = () => syslogNg(central, local(RECIPES.receiver));
  const machines = await Promise.all(
    ['01', '02'].map(async (byte) => {
      const [store, folder] = [await keystore({}, byte.repeat(32)), tempDir()];
      const command = `AGENTPRIVACY_HOME=${store.home} ${process.execPath} ${commandPath('sovereign')} events`;
      const recipe = local(RECIPES.sender).replace('/usr/local/bin/sovereign events --all-users', command);
      const start = () => syslogNg(folder, recipe);
      return { store, folder, start, did: gateOf(store).keystore.identity().did, stop: start() };
    }),
  );
  const [first, second] = machines;
  const received = () =>
    fs
      .readFileSync(log, 'utf8')
      .split('\n')
      .flatMap((line) => tryJson(line) ?? []);
  const work = () => Promise.all(machines.map(({ store }) => fill(store, 25)));
  const soon = (check) => vi.waitFor(check, { timeout: 90_000, interval: 250 });
  const allArrive = () =>
    soon(() => {
      for (const { store, did } of machines) {
        const numbers = new Set(received().flatMap((row) => (row.did === did && row.metadata.sequence) || []));
        expect([...numbers].sort((a, b) => a - b)).toEqual(store.lines().map((_, i) => i + 1));
        expect(numbers.size).toBeGreaterThan(0);
      }
    });

  // The receiver starts after the senders.
  await work();
  let stopReceiver = startReceiver();
  await allArrive();
  const backup = await copyOf(second.store);

  await Promise.all([first.stop(), second.stop('SIGKILL')]);
  await work();
  for (const machine of machines) machine.stop = machine.start();
  await allArrive();

  // A receiver that hangs and then dies loses what the senders believe that they have delivered.
  stopReceiver.pause();
  await work();
  await new Promise((sent) => setTimeout(sent, 1500));
  await stopReceiver('SIGKILL');
  await work();
  stopReceiver = startReceiver();
  await allArrive();

  const alerts = () => execFileSync('bash', ['-ec', local(RECIPES.alerts)], { encoding: 'utf8' });
  expect(alerts()).toBe('');

  // The whole disk goes back, so no cursor is left to notice.
  await second.stop();
  fs.rmSync(second.store.home, { recursive: true });
  fs.rmSync(path.join(second.folder, 'sovereign.cursor'));
  await fill(copyInto(backup, second.store), 1);
  second.start();
  await soon(() => expect(alerts()).toContain(`of ${second.did}`));
  expect(alerts()).not.toContain(first.did);

  const anHourOn = local(RECIPES.alerts).replace('now -', 'now + 3600 -');
  expect(execFileSync('bash', ['-ec', anHourOn], { encoding: 'utf8' }).match(/^quiet: /gm)).toHaveLength(2);
});
