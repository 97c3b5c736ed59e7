// Whose rights a command and a tool have under a system install, on a throwaway machine.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Machine, type Person, startMachine } from './system/machine.ts';

let machine: Machine;
let person: Person;

beforeAll(async () => {
  machine = await startMachine();
  person = machine.addPerson('dev');
  machine.root.ok('sovereign system install --user dev --client codex --yes');
});
afterAll(() => machine.stop());

test("under sudo, a command that works in the person's folders has only the person's rights", () => {
  person.sudo.ok(`sovereign report --out ${person.home}/report.html`);
  expect(person.ok('stat -c %U report.html')).toBe('dev');
  machine.root.ok('mkdir -m 700 /mnt/closed');
  person.ok('ln -s /mnt/closed link');
  expect(person.sudo.run(`sovereign report --out ${person.home}/link/report.html`).status).toBe(1);
  expect(machine.root.ok('ls /mnt/closed')).toBe('');
});

test("without sudo, --user is refused, and does not pass off one's own calls as another's", () => {
  expect(person.json('sovereign --user other calls --json').code).toBe('needs_sudo');
  expect(person.json('sovereign --user dev calls --json').calls).toEqual([]);
});

test("a tool opens no file of the key holder's by a path outside its home", () => {
  // The path passes the check of folders, as one does that is changed between that check and the opening.
  machine.root.ok(`echo '{}' > /mnt/held.json; chmod 600 /mnt/held.json; chown sovereign-${person.uid} /mnt/held.json`);
  const clientInfo = { name: 'test', version: '1' };
  const messages = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { id: 2, method: 'tools/call', params: { name: 'key_sign', arguments: { key: '/mnt/held.json' } } },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
  expect(person.ok('swordsman', { input }).split('\n').at(-1)).toContain('forbidden_path');
});

test('an edit that was refused under sudo can be applied as its message says', () => {
  const { stderr } = person.sudo.run('sovereign policy edit', { env: { EDITOR: 'sed -i 1s/{/x/' } });
  const [, read, copy, apply] = /run: sudo (cat (\S+)) \| sudo (.*) \[/.exec(stderr) ?? [];
  expect(person.sudo.json(`sed -i 1s/x/{/ ${copy}; ${read} | ${apply} --json`).ok).toBe(true);
});

test('while the service is down, each command says so, and how to start it', () => {
  machine.root.ok('sovereign system stop');
  for (const command of ['', 'calls', 'approve', 'policy', 'key status', 'verify', 'report --out down.html', 'diff']) {
    const { stdout, stderr } = person.run(`sovereign ${command}`);
    expect.soft(stdout + stderr, command).toContain('sudo sovereign system start');
  }
});
