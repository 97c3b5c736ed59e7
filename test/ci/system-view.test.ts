// What a person can do under a system install: all of their own view without sudo, and the rest only with it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Machine, type Person, startMachine } from './system/machine.ts';

let machine: Machine;
let person: Person;
const inProject = (script) => `cd shop && ${script}`;

/** Plays a client: one shell command, with the events that come before and after it. */
function agentRuns(command, id) {
  const call = {
    session_id: 's',
    cwd: `${person.home}/shop`,
    tool_name: 'Bash',
    tool_input: { command },
    tool_use_id: id,
  };
  const tell = (event, flag = '') =>
    person.run(`sovereign hook --system --client codex ${flag}`, { input: JSON.stringify({ ...call, ...event }) });
  const { status } = tell({ hook_event_name: 'PreToolUse' });
  if (status !== 0) return 'stopped';
  person.ok(inProject(command));
  tell({ hook_event_name: 'PostToolUse', tool_response: '' }, '--notice');
  return 'ran';
}

beforeAll(async () => {
  machine = await startMachine();
  person = machine.addPerson('first');
  person.ok(`git config --global user.name t && git config --global user.email t@example.invalid
    git init -q -b main shop && cd shop && echo one > cart.js && git add . && git commit -qm start`);
  person.sudo.ok('sovereign system install --client codex --yes');
  expect(agentRuns('echo two >> cart.js', 'a')).toBe('ran');
});
afterAll(() => machine?.stop());

test('they read their account, and undo, prove and attest their work', () => {
  expect(person.json(inProject('sovereign sessions --project . --json')).sessions).toMatchObject([{ calls: 1 }]);
  const [{ seq }] = person.json(inProject('sovereign calls --file ./cart.js --json')).calls;
  expect(person.ok(`sovereign show ${seq}`)).toContain('echo two >> cart.js');
  expect(person.ok(inProject('sovereign undo --yes >/dev/null && cat cart.js'))).toBe('one');
  expect(person.ok(inProject('sovereign redo --yes >/dev/null && sovereign diff'))).toContain('+two');

  const { did, keyHolder } = person.json('sovereign key status --json');
  expect(keyHolder).toEqual(expect.any(String));
  person.ok(
    inProject(`git commit -qam two && sovereign attest HEAD && sovereign verify --commits HEAD --signer ${did} &&
      sovereign report --session last --out ~/s.html && sovereign verify ~/s.html --signer ${did} &&
      sovereign report --out ~/l.html && sovereign ledger checkpoint --out ~/c.txt && sovereign verify --checkpoint ~/c.txt &&
      sovereign ledger prove ${seq} --out ~/p.tlog-proof && sovereign ledger log && sovereign key history`),
  );
});

test('their agent signs a walk with the toolset that it chose, and they can read the sigil', () => {
  const messages = [
    ['initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } }],
    ['tools/list', {}],
    ['tools/call', { name: 'key_sign', arguments: { walk: ['ledger'] } }],
  ].map(([method, params], id) => ({ jsonrpc: '2.0', id, method, params }));
  const ask = (sent) =>
    person
      // A real client sends its first message some time after it has started the server.
      .ok('{ sleep 1; cat; } | swordsman --toolsets walk', {
        input: sent.map((message) => `${JSON.stringify(message)}\n`).join(''),
      })
      .split('\n')
      .map((line) => JSON.parse(line).result);
  const tools = ask(messages)[1].tools.map(({ name }) => name);
  expect([tools.includes('key_sign'), tools.includes('receipt_sign')]).toEqual([true, false]);
  const seal = { ...messages[2], params: { name: 'sigil_seal', arguments: { out: 'walk.png', brief: true } } };
  person.ok(`sovereign verify ${ask([messages[0], seal])[1].structuredContent.path}`);
});

test('they make their policy stricter and approve a call, and each loosening needs sudo', () => {
  person.ok(
    inProject("sovereign policy ask --command 'touch asked' && sovereign policy deny --command 'touch no' --project"),
  );
  expect([agentRuns('touch no', 'b'), agentRuns('touch asked', 'c')]).toEqual(['stopped', 'stopped']);
  expect(person.ok(inProject("sovereign policy explain 'touch no' || true"))).toContain('It would be denied');
  const [{ id }] = person.json('sovereign approve --json').requests;
  person.ok(`sovereign approve ${id} --yes`);
  expect(agentRuns('touch asked', 'd')).toBe('ran');
  expect(person.json('echo {} > usual.json && sovereign policy try usual.json --json').changed).toBeGreaterThan(0);

  const before = person.ok('sovereign policy --json');
  for (const command of [
    'policy remove 1',
    "policy allow --command 'touch no'",
    'policy set guard.mode audit',
    'policy set recordCalls false',
    'policy apply usual.json',
    'policy edit',
    'forget --all',
    'key export b.age',
    'key recovery --out a.recovery',
    'ledger repair',
  ]) {
    expect(person.json(`sovereign ${command} --json`).code, command).toBe('needs_sudo');
  }
  expect(person.ok('sovereign policy --json')).toBe(before);
});

test('the service runs nothing but the listed operations, whatever is sent to it', () => {
  const send = `node -e "process.stdin.pipe(require('net').connect(process.argv[1])).pipe(process.stdout)" /var/lib/sovereign-suite/${person.uid}/owner/socket`;
  const answerTo = (request) => person.json(send, { input: `${request}\n` }).failure?.code;
  expect(answerTo('{"operation":"forget","input":{}}')).toBe('old_swordsman');
  expect(answerTo('not JSON')).toBe('old_swordsman');
  expect(answerTo('{"operation":"show","input":"../identity.json"}')).toBe('bad_input');
  expect(answerTo('{"operation":"change-policy","input":{"text":"{}"}}')).toBe('needs_sudo');
  expect(machine.addPerson('second').run(send, { input: '{"operation":"policy","input":{}}\n' }).stderr).toContain(
    'EACCES',
  );
});

test("under sudo, the files that they name are their own, and the keystore's stay the key holder's", () => {
  person.ok('echo a long enough passphrase > words && ln -s /etc/shadow planted');
  const sudo = (script) => `cd ${person.home} && ${script}`;
  person.sudo.ok(
    sudo(`sovereign key recovery --out a.recovery --passphrase-file words && sovereign key export b.age --passphrase-file words &&
      sovereign ledger log --export e.json && cd shop && sovereign policy remove 1 && sovereign policy allow --command 'make x' --project &&
      sovereign policy && sovereign forget --all --yes`),
  );
  expect(person.ok('ls .agentprivacy')).not.toContain('watch');
  expect(person.ok('stat -c %U a.recovery b.age e.json')).toBe('first\nfirst\nfirst');
  expect(person.sudo.json(sudo('sovereign policy apply planted --json')).code).toBe('bad_path');
  expect(person.sudo.json(sudo('sovereign key passphrase --json')).code).toBe('bad_usage');
  expect(machine.root.ok(`find /var/lib/sovereign-suite/${person.uid}/home/swordsman -user root`)).toBe('');
  expect(agentRuns('touch asked', 'e')).toBe('ran');
  expect(machine.root.json('sovereign --user first calls --json').calls[0].details).toBe('forgotten');
});
