// An organisation's policy under a real system install, on a throwaway machine. The hook only judges its commands.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Machine, type Person, startMachine } from './system/machine.ts';

const FILE = '/etc/sovereign-suite/policy.json';
const POLICY = {
  permissions: [{ action: 'deny', command: 'touch forbidden.txt' }],
  mcp_servers: ['wiki'],
  keep_details: { least_days: 7, most_days: 30 },
  witnesses: [{ name: 'audit', folder: '/mnt/witness' }],
};

let machine: Machine;
let person: Person;

beforeAll(async () => {
  machine = await startMachine();
  person = machine.addPerson('dev');
  machine.root.ok('cat > /mnt/policy.json && mkdir -m 1777 /mnt/witness /mnt/own', { input: JSON.stringify(POLICY) });
  // The person has a call on record from before the install, which is older than the policy allows.
  person.ok('cat > earlier.cjs', { input: 'const { now } = Date; Date.now = () => now() - 40 * 86_400_000;' });
  const earlier = { env: { NODE_OPTIONS: `--require=${person.home}/earlier.cjs` } };
  person.ok('sovereign key init && sovereign policy set recordCalls true', earlier);
  person.ok('sovereign hook --client codex', { ...earlier, input: eventOf('Bash', { command: 'echo long ago' }) });
  expect(person.ok('sovereign calls --json')).toContain('echo long ago');
  machine.root.ok('sovereign system install --user dev --client codex --policy /mnt/policy.json --yes');
  machine.root.ok('sovereign system start');
  person.sudo.ok('sovereign policy set guard.mode audit');
});
afterAll(() => machine.stop());

const eventOf = (tool_name, tool_input) =>
  JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 's', cwd: person.home, tool_name, tool_input });

const hook = (tool, input) => person.run('sovereign hook --client codex --system', { input: eventOf(tool, input) });

test('the service erases old details by itself, and the ledger says so', async () => {
  const ledger = `/var/lib/sovereign-suite/${person.uid}/home/swordsman/ledger.jsonl`;
  const patiently = { timeout: 60_000, interval: 500 };
  await expect.poll(() => machine.root.ok(`cat ${ledger}`), patiently).toContain('"type":"forget"');
  await expect.poll(() => person.ok('sovereign calls --json'), patiently).not.toContain('echo long ago');
  const rows = person.ok('sovereign events --arguments');
  expect(rows).toMatch(/"type":"erasure".*"by":"organisation"/);
  expect(rows).not.toContain('echo long ago');
  person.ok('sovereign verify');
});

test('its rules hold in audit mode, and the person can read them', () => {
  expect(hook('Bash', { command: 'touch forbidden.txt' }).stderr).toContain('organisation.deny-command');
  expect(hook('mcp__pay__list', {}).stderr).toContain('organisation.server');
  expect(hook('mcp__wiki__list', {}).status).toBe(0);
  expect(person.ok('sovereign policy')).toMatch(/organisation's policy is \/etc.*mage, swordsman, wiki.*forbidden/s);
  expect(person.ok("sovereign policy explain 'touch forbidden.txt'")).toContain("the organisation's permission 1");
  expect(person.ok('sovereign policy log')).toContain('changed by the organisation');
  const tried = person.json('sovereign policy try - --json', { input: '{"mcp_servers": ["wiki", "pay"]}' });
  expect(tried.changes.map(({ after }) => after)).toEqual(['allowed', 'allowed']);
});

test('not even sudo erases young details', () => {
  hook('Bash', { command: 'ls' });
  const forgotten = person.sudo.run('sovereign forget --all --yes');
  expect([forgotten.status, forgotten.stdout]).toEqual([1, expect.stringContaining('at least 7 days')]);
});

test('witnesses need sudo, and status names them without it', () => {
  expect(person.json('sovereign witness list --json').code).toBe('needs_sudo');
  expect(person.json('sovereign --json').key.witnessesBehind).toEqual([{ name: 'organisation.audit' }]);
  expect(person.run('sovereign doctor').stdout).toMatch(/organisation.audit.*never taken a checkpoint/s);
  person.sudo.ok('sovereign witness add own /mnt/own');
  expect(person.sudo.json('sovereign witness push --json')).toMatchObject({ ok: true, witnesses: { length: 2 } });
  // The next push will show them this heartbeat, so the person has nothing to do.
  person.ok('sovereign events');
  expect(person.json('sovereign --json').key.witnessesBehind).toEqual([]);
  expect(person.sudo.json('sovereign witness remove organisation.audit --json').code).toBe('organisation_policy');
  person.sudo.ok('sovereign witness remove own');
  expect(machine.root.ok(`find /var/lib/sovereign-suite/${person.uid}/home -user root`)).toBe('');
});

test('every call is denied while the person owns the file', () => {
  machine.root.ok(`chown dev ${FILE}`);
  expect(hook('Bash', { command: 'ls' })).toMatchObject({ status: 2, stderr: expect.stringContaining(FILE) });
  machine.root.ok(`chown root ${FILE}`);
  expect(hook('Bash', { command: 'ls' }).status).toBe(0);
});
