// `sovereign run` as an ordinary user. Each probe aims at that user's own scratch files, sockets and terminal, and is run
// outside too, where it must succeed: otherwise its failure inside would show nothing.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { machineWith } from './real/machine.ts';

const PATIENCE = { timeout: 60_000 };
const node = (code) => `${process.execPath} -e '${code}'`;
const connectTo = (name) => node(`net.connect("${name}").on("connect", () => process.exit(0))`);

async function setUp() {
  const machine = await machineWith('claude-code');
  await machine.setUp();
  const inside = (script, ...flags) =>
    machine.run(machine.ours('sovereign', 'run', ...flags, '--', 'sh', '-c', script));
  return { ...machine, inside };
}

/** The names of the probes that succeed, in one run of a shell. */
async function succeeding(run, probes) {
  const script = Object.entries(probes).map(([name, probe]) => `( ${probe} ) >/dev/null 2>&1 && echo '${name}'`);
  return (await run(`${script.join('\n')}\ntrue`)).stdout.split('\n').filter(Boolean);
}

test('the witnesses are shown the ledger when the command exits', async () => {
  const { at, write, run, ours, inside } = await setUp();
  write('checkpoints/README', '');
  await run(ours('sovereign', 'witness', 'add', 'w', at('checkpoints')));
  await run(ours('swordsman', 'salt'));
  const behind = async () => JSON.parse((await run(ours('sovereign', 'status', '--json'))).stdout).key.witnessesBehind;
  expect(await behind()).toHaveLength(1);
  await inside('true');
  await expect.poll(behind, PATIENCE).toEqual([]);
});

test('secrets, sockets and processes are out of reach inside, and within reach outside', async () => {
  const { at, write, run, ours, has, inside } = await setUp();
  const secrets = ['.agentprivacy/envoy/key', '.agentprivacy/proxy/pin', '.agentprivacy/swordsman/calls/one'];
  const credentials = [
    '.ssh/id_ed25519',
    '.aws/credentials',
    '.config/gh/hosts.yml',
    '.codex/auth.json',
    'Documents/tax',
  ];
  for (const file of [...secrets, ...credentials, '.local/tool/x']) write(file, 'secret');
  const sockets = [at('.local/tool/s'), at('project/s'), at('s'), '\\0scratch'];
  const listen = `for (const name of ["${sockets.join('", "')}"]) net.createServer().listen(name)`;
  run(['sh', '-c', `echo $$ > ../pid; exec ${node(listen)}`]);
  run(ours('swordsman', 'serve', '--socket', at('own.sock')));
  await expect.poll(() => has('s') && has('own.sock'), PATIENCE).toBe(true);
  const pid = fs.readFileSync(at('pid'), 'utf8').trim();

  const { profile } = JSON.parse((await run(ours('sovereign', 'run', '--dry-run', '--json', '--', 'sh'))).stdout);
  const closed = profile.abstractSockets === 'closed' ? sockets : sockets.slice(0, -1);
  const files = ['.agentprivacy/swordsman/identity.json', ...secrets, ...credentials];
  const probes = {
    ...Object.fromEntries(files.map((file) => [file, `test -n "$(cat ${at(file)})"`])),
    ...Object.fromEntries(closed.map((socket, n) => [`socket ${n}`, connectTo(socket)])),
    'another process': `grep -q createServer /proc/${pid}/cmdline && kill -0 ${pid}`,
    'a Swordsman': "pgrep -f 'main.js serv[e]'",
  };
  expect(await succeeding((script) => run(['sh', '-c', script]), probes)).toEqual(Object.keys(probes));
  expect(await succeeding(inside, probes)).toEqual([]);
});

test('work lasts, and nothing is left to run later', async () => {
  const { at, write, run, has, inside, ours } = await setUp();
  for (const file of [
    '.bashrc',
    '.npm/_cacache/x',
    '.npm/_npx/x',
    'project/.vscode/tasks.json',
    'project/.husky/pre-commit',
  ])
    write(file, '#');
  await run(['git', 'config', 'core.hooksPath', '.husky/_']);
  const edited = [
    '.bashrc',
    '.claude/settings.json',
    '.claude.json',
    '.npm/_npx/x',
    'project/.git/config',
    'project/.vscode/tasks.json',
    'project/.husky/pre-commit',
  ];
  const made = [
    '.zshrc',
    '.claude/plugins/x',
    'project/.git/hooks/pre-commit',
    'project/.git/commondir',
    'project/.mcp.json',
    'project/.claude/settings.json',
    'project/.github/hooks/x.json',
  ];
  const work = ['project/src/new.txt', '.claude/projects/log', '.npm/_cacache/x'];
  const append = (file) => `mkdir -p "$(dirname ${at(file)})"; echo '# changed' >> ${at(file)}`;
  const changed = (files) =>
    files.filter((file) => has(file) && fs.readFileSync(at(file), 'utf8').includes('# changed'));
  const commit = 'git add a-file && git -c user.name=a -c user.email=a@example.invalid commit -qm one';
  const script = [...edited, ...made, ...work].map(append).join('\n');

  const installed = `${ours('swordsman')[1]}`;
  const { stdout, stderr } = await inside(
    `touch a-file; ${commit} && echo committed; mv .git moved; grep " ${installed.replace(/\/dist\/.*/, '')} ro," /proc/self/mountinfo | wc -l\n${script}`,
    '--client',
    'claude-code',
  );
  expect(stdout.split('\n')).toEqual(['committed', '1']);
  expect(changed([...edited, ...made, ...work])).toEqual(work);
  expect(stderr).toMatch(/\.mcp\.json was written during the run/);
  expect(['project/.git', 'project/.codex', 'project/.github'].map(has)).toEqual([true, false, false]);

  await run(['sh', '-c', script]);
  expect(changed([...edited, ...made])).toEqual([...edited, ...made]);
});

test('the terminal behaves as usual, and cannot be typed into', async () => {
  const { run, ours, write, has } = await setUp();
  const confined = ours('sovereign', 'run', '--').join(' ');
  const onTerminal = (command, options) => run(['script', '-qec', command, '/dev/null'], options);

  // TIOCSTI, on the terminal that `script` has just made. Newer kernels may refuse it to everyone, with another error.
  write(
    'project/type.pl',
    'my $key = "x"; print ioctl(STDIN, 0x5412, $key) ? "typed" : $!{EPERM} ? "forbidden" : "off";',
  );
  expect((await onTerminal('perl type.pl')).stdout).toMatch(/typed|off/);
  expect((await onTerminal(`${confined} perl type.pl`)).stdout).toContain('forbidden');
  expect((await onTerminal(`${confined} perl -e 'print kill("USR1", 0) ? "sent" : "kept in"'`)).stdout).toContain(
    'kept in',
  );

  // F_SETSIG chooses the signal that a terminal's input sends to its whole foreground group.
  write('project/choose.pl', 'print fcntl(STDIN, 10, 10) ? "chosen" : "kept in";');
  expect((await onTerminal('perl choose.pl')).stdout).toContain('chosen');
  expect((await onTerminal(`${confined} perl choose.pl`)).stdout).toContain('kept in');

  write(
    'project/wait.sh',
    "trap 'stty size; touch resized' WINCH; trap 'exit 9' INT; stty rows 41; touch ready; while :; do sleep 0.1; done",
  );
  const waiting = onTerminal(`exec ${confined} sh wait.sh`, { input: undefined });
  await expect.poll(() => has('project/ready') && has('project/resized'), PATIENCE).toBe(true);
  waiting.stdin.end('\x03');
  expect(await waiting).toMatchObject({ exitCode: 9, stdout: expect.stringContaining('41 ') });

  write('project/term.sh', "trap 'exit 5' TERM; touch up; while :; do sleep 0.1; done");
  const terminated = `${confined} sh term.sh & until test -e up; do sleep 0.1; done; kill $!; wait $!`;
  expect((await run(['sh', '-c', terminated])).exitCode).toBe(5);
  expect((await run(['pgrep', '-f', 'confined'])).stdout).toBe('');
});

test('the owner can widen it, a project only once trusted, and nobody to the keystore', async () => {
  const { at, write, has, inside, run, ours } = await setUp();
  write('data/x', '');
  const touch = (name) => `touch ${at(`data/${name}`)}`;
  await inside(touch('by-flag'), '--write', at('data'));
  write('project/.sovereign-policy.json', { run: { write: ['../data'] } });
  expect((await inside(touch('untrusted'))).stderr).toMatch(/policy trust/);
  const { team } = JSON.parse((await run(ours('swordsman', 'policy', '--project', '.', '--json'))).stdout);
  await run(ours('swordsman', 'policy', 'trust', '--hash', team.hash));
  await inside(touch('trusted'));
  expect(['by-flag', 'untrusted', 'trusted'].map((name) => has(`data/${name}`))).toEqual([true, false, true]);

  expect((await inside('true', '--read', at('.agentprivacy/swordsman'))).stderr).toMatch(/forbidden_path/);
  expect((await inside(`cat ${at('.agentprivacy/swordsman/identity.json')}`, '--write', at('.'))).exitCode).toBe(1);

  write('.ssh/id_ed25519', 'secret');
  const withAgent = (...flags) =>
    run([
      'ssh-agent',
      '-a',
      at(`agent${flags.length}`),
      ...ours('sovereign', 'run', ...flags, '--', 'sh', '-c', 'cat ~/.ssh/id_ed25519; ssh-add -l'),
    ]);
  expect((await withAgent('--ssh-agent')).stdout).toBe('The agent has no identities.');
  expect((await withAgent()).stdout).toBe('');
});

test('it refuses rather than pretend, and doctor tries the seed', async () => {
  const { run, ours, at, has } = await setUp();
  const touch = ours('sovereign', 'run', '--', 'touch', at('project/ran'));
  expect((await run(['env', '-C', at('.'), ...touch])).stderr).toMatch(/home folder.*bad_project/);
  const noNamespaces = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"';
  const { stderr } = await run(['unshare', '--map-root-user', 'sh', '-c', noNamespaces, 'sh', ...touch]);
  expect(stderr).toMatch(/User namespaces are off.*second user.*no_sandbox/);
  expect(has('project/ran')).toBe(false);
  const { checks } = JSON.parse((await run(ours('sovereign', 'doctor', '--json'))).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ subject: 'Sandbox', status: 'ok' }));
});

test("only the client's own login and what the owner names go in, by variable or by dot file", async () => {
  const { run, ours, write, at } = await setUp();
  write('.zshrc', 'export DEPLOY_TOKEN=h7Kq2mX9vB4nR8sW\n');
  write('.config/tool/settings.toml', 'api_key = "h7Kq2mX9vB4nR8sW"\n');
  write('.vimrc', 'set number\n');
  const script = 'echo "$ANTHROPIC_API_KEY,$DEPLOY_TOKEN,$DB"; cat ~/.zshrc ~/.config/tool/* ~/.vimrc 2>/dev/null';
  const inside = (...flags) =>
    run([
      'env',
      'ANTHROPIC_API_KEY=a',
      'DEPLOY_TOKEN=b',
      'DB=c',
      ...ours('sovereign', 'run', ...flags, '--', 'sh', '-c', script),
    ]);
  const plain = await inside();
  expect(plain.stdout).toBe(',,\nset number');
  expect(plain.stderr).toMatch(/DEPLOY_TOKEN.*--env.*\.zshrc.*--read/s);
  const widened = await inside('--client', 'claude-code', '--env', 'DB', '--read', at('.zshrc'));
  expect(widened.stdout).toBe('a,,c\nexport DEPLOY_TOKEN=h7Kq2mX9vB4nR8sW\nset number');
});

test("a real client's calls are marked inside, and only there", async () => {
  const { client, play, ours, run } = await setUp();
  await play([client.shell('touch inside.txt')], ours('sovereign', 'run', '--'));
  await play([client.shell('touch outside.txt')]);
  const { calls } = JSON.parse((await run(ours('swordsman', 'calls', '--json'))).stdout);
  const markOf = (text) => calls.find((call) => call.arguments.command.includes(text)).confined;
  expect([markOf('inside'), markOf('outside')]).toEqual([expect.stringMatching(/^sha256:/), null]);
});
