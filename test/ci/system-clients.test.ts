// The clients' side of a system install, in one throwaway machine. The tests run in order. They need root and bubblewrap.
import fs from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { type Machine, type Person, PRODUCT, startMachine } from './system/machine.ts';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const DROP_IN = '/etc/claude-code/managed-settings.d/sovereign-suite.json';
const REQUIREMENTS = '/etc/codex/requirements.toml';
const THEIRS = '# The security team\n[features]\nhooks = true\n';

let machine: Machine;
let enrolled: Person;
let other: Person;
/** The command of the person's own hook, from before the install. */
let ownHook: string;

const read = (file) => fs.readFileSync(machine.file(file), 'utf8');
const commandIn = (file, event = 'PreToolUse') => JSON.parse(read(file)).hooks[event][0].hooks[0].command;
const eventFor = (who, command, hook_event_name = 'PreToolUse') =>
  JSON.stringify({
    hook_event_name,
    session_id: 's',
    cwd: `${who.home}/project`,
    tool_name: 'Bash',
    tool_input: { command },
    tool_response: {},
  });
const ask = (who, command, { hook = commandIn(DROP_IN), env = {} } = {}) =>
  who.run(hook, { input: eventFor(who, command), env });
const calls = () => enrolled.json('sovereign calls --json').calls;
const problems = (who) =>
  who
    .json('sovereign doctor --json')
    .checks.filter(({ status }) => status === 'problem')
    .map(({ subject, detail }) => `${subject}: ${detail}`);

beforeAll(async () => {
  machine = await startMachine();
  [enrolled, other] = [machine.addPerson('first'), machine.addPerson('second')];
  machine.root.ok(`mkdir -p /etc/codex && cat > ${REQUIREMENTS}`, { input: THEIRS });
  enrolled.ok('git init -q project && echo one > project/a.txt && sovereign setup --client claude-code --hook');
  ownHook = commandIn(`${enrolled.home}/.claude/settings.json`);
  enrolled.sudo.ok(
    'sovereign system install --yes --client claude-code --client codex --client copilot --client opencode',
  );
  enrolled.sudo.ok('sovereign system start');
});
afterAll(() => machine?.stop());

test("the administrator's hook takes the place of the person's own", () => {
  expect(read(`${enrolled.home}/.claude/settings.json`)).not.toContain('sovereign');
  expect(read(`${enrolled.home}/.claude.json`)).toContain('/opt/sovereign-suite/package/dist/mage/main.js');
  // A copy that is left in another config stands aside.
  expect([ask(enrolled, 'rm -rf ~', { hook: ownHook }).status, calls()]).toEqual([0, []]);
  expect(problems(enrolled)).toEqual([]);
});

test("it asks the person's service whatever their variables say, and passes a user who has none", () => {
  const env = { AGENTPRIVACY_HOME: `${enrolled.home}/other`, AGENTPRIVACY_SOCKET: `${enrolled.home}/none.sock` };
  expect(ask(enrolled, 'echo hello', { env }).status).toBe(0);
  expect(calls()).toMatchObject([{ decision: 'allowed' }]);
  expect([ask(enrolled, 'rm -rf ~').status, ask(other, 'rm -rf ~').status]).toEqual([2, 0]);
});

test('a change is watched, and can be undone', () => {
  const command = 'echo two > a.txt';
  expect(ask(enrolled, command).status).toBe(0);
  enrolled.ok(`cd project && ${command}`);
  enrolled.ok(commandIn(DROP_IN, 'PostToolUse'), { input: eventFor(enrolled, command, 'PostToolUse') });
  expect(enrolled.ok('cd project && sovereign undo --yes >/dev/null && cat a.txt')).toBe('one');
});

test("in the sandbox the hook works, and the owner's socket cannot be reached", () => {
  const script = `echo "$EVENT" | sh -c "$HOOK"; echo hook $?; sovereign calls >/dev/null 2>&1; echo calls $?`;
  const env = { EVENT: eventFor(enrolled, 'echo inside'), HOOK: commandIn(DROP_IN) };
  const run = 'cd project && sovereign run --env EVENT --env HOOK --read /var/lib';
  expect(enrolled.ok(`${run} -- sh -c '${script}'`, { env })).toBe('hook 0\ncalls 1');
  expect(calls().at(-1)).toMatchObject({
    arguments: { command: 'echo inside' },
    confined: expect.stringMatching(/^sha256:/),
  });
  const shared = enrolled.run(`${run}/sovereign-suite/${enrolled.uid}/owner/socket -- true`);
  expect([shared.status, shared.stderr]).toEqual([1, expect.stringContaining('never shared')]);
});

test("Copilot CLI, which skips a policy that is not root's, finds the hook among its user's in the sandbox", () => {
  const run = 'cd project && sovereign run --client copilot -- cat ~/.copilot/hooks/sovereign-system.json';
  expect(enrolled.ok(run)).toContain('hook --system --client copilot');
  expect(enrolled.ok('ls -A .copilot/hooks 2>/dev/null || true')).toBe('');
  const off = enrolled.run(`echo '{"disableAllHooks": true}' > .copilot/settings.json; ${run}`);
  expect([off.status, off.stderr]).toEqual([1, expect.stringContaining('Remove disableAllHooks')]);
});

test('the proxy asks the service', () => {
  const server = `node ${PRODUCT}/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js project`;
  const clientInfo = { name: 'test', version: '1' };
  const input = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'list_allowed_directories', arguments: {} } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  // The input stays open until the answer has come.
  const untilAnswered = `cat; until grep -qs '"id":2' out; do sleep 0.2; done`;
  enrolled.ok(`{ ${untilAnswered}; } | sovereign proxy -- ${server} > out`, { input: input.join('') });
  expect(calls().at(-1)).toMatchObject({ tool: expect.stringContaining('list_allowed'), decision: 'allowed' });
});

test('it denies while the service is out of reach, and the call enters the account afterwards', () => {
  const tools = `/var/lib/sovereign-suite/${enrolled.uid}/tools`;
  machine.root.ok(`mv ${tools}/socket ${tools}/away`);
  expect(ask(enrolled, 'echo down')).toMatchObject({ status: 2, stderr: expect.stringContaining('system start') });
  machine.root.ok(`mv ${tools}/away ${tools}/socket`);
  expect(ask(enrolled, 'echo up').status).toBe(0);
  expect(calls().at(-2)).toMatchObject({ decision: 'denied', seq: expect.any(Number) });
});

test('doctor finds settings that others can write, and a hook that was removed', () => {
  machine.root.ok(`chmod 666 ${DROP_IN} && mv ${REQUIREMENTS} /mnt/kept`);
  const found = problems(enrolled);
  machine.root.ok(`chmod 644 ${DROP_IN} && mv /mnt/kept ${REQUIREMENTS}`);
  expect(found).toEqual([
    expect.stringMatching(/Claude Code, hook: .*everyone can write/),
    expect.stringMatching(/Codex, hook: .*is missing/),
    expect.stringMatching(/system install: .*everyone can write/),
  ]);
});

test("an uninstall from the installed copy gives back a hook that runs, and the administrator's own file", () => {
  enrolled.sudo.ok('/opt/sovereign-suite/bin/sovereign system uninstall --yes');
  expect([read(REQUIREMENTS), fs.existsSync(machine.file(DROP_IN))]).toEqual([THEIRS, false]);
  expect(commandIn(`${enrolled.home}/.claude/settings.json`)).toBe(ownHook);
  expect(enrolled.run('grep -rl /opt/sovereign-suite .claude.json .claude .config').stdout).toBe('');
});

test("doctor sees a hook that an administrator put in the client's settings by hand", () => {
  const own = `${enrolled.home}/.claude/settings.json`;
  machine.root.ok(`mkdir -p /etc/claude-code && install -m 644 ${own} /etc/claude-code/managed-settings.json`);
  enrolled.ok(`rm .copilot/settings.json; echo '{"disableAllHooks": true}' > ${own}`);
  const { status, stdout } = enrolled.run('sovereign doctor');
  expect([status, stdout]).toEqual([0, expect.stringContaining("It is in the administrator's settings")]);
});
