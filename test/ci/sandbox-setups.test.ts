// `sovereign run` in homes and projects as people really have them. Every file and socket here is a scratch user's own.
import { expect, test } from 'vitest';
import { machineWith } from './real/machine.ts';

const PATIENCE = { timeout: 60_000 };

async function setUp() {
  const machine = await machineWith('claude-code');
  await machine.setUp();
  machine.write('Documents/tax', 'private');
  machine.write('.ssh/id_ed25519', 'private');
  const sh = (script) => machine.run(['sh', '-c', script]);
  return { ...machine, sh, sovereignRun: machine.ours('sovereign', 'run').join(' ') };
}

test("a project's links show nothing more", async () => {
  const { sh, sovereignRun, write } = await setUp();
  write('project/shared/settings.json', '');
  await sh(`ln -s ../.ssh .cursor; ln -s ../Documents .codex; ln -s ../Documents tools; ln -s shared .gemini
    mkdir .opencode; ln -s ../../.ssh/id_ed25519 .opencode/key`);
  const script = 'cat ~/.ssh/id_ed25519 ~/Documents/tax; echo x > .gemini/settings.json || echo kept';
  const { stdout } = await sh(`PATH=$PATH:$PWD/tools ${sovereignRun} --client opencode -- sh -c '${script}'`);
  expect(stdout).toBe('kept');
});

test('a home behind a link, with dot files that are links and a socket, works and stays private', async () => {
  const { sh, sovereignRun, write, at, run, has } = await setUp();
  write('real home/Documents/tax', 'private');
  write('real home/bin/tool', '');
  write('real home/dotfiles/git/config', '[user]\nname = Linked');
  write('real home/my project/a', '');
  await sh(`cd; ln -s 'real home' linked; cd linked; mv ../.agentprivacy .
    mkdir .config; ln -s ../dotfiles/git .config/git; ln -s /dev/null .lesshst`);
  run([process.execPath, '-e', `net.createServer().listen('${at('linked/.tool.sock')}')`]);
  await expect.poll(() => has('linked/.tool.sock'), PATIENCE).toBe(true);
  const script = 'cat ~/Documents/tax; test -S ~/.tool.sock && echo socket; : > /dev/null && git config user.name';
  const { stdout } = await sh(
    `export HOME=${at('linked')}; cd ~/my*; PATH=$PATH:~/bin ${sovereignRun} -- sh -c '${script}'`,
  );
  expect(stdout).toBe('Linked');
});

test('a run that ends takes no protection from another in the same project', async () => {
  const { sh, sovereignRun, has, write } = await setUp();
  const start = (name, last) =>
    sh(`${sovereignRun} -- sh -c 'touch ${name}; until test -e ${name}.go; do sleep 0.1; done; ${last}'`);
  const first = start('first', 'true');
  await expect.poll(() => has('project/first'), PATIENCE).toBe(true);
  const second = start('second', 'mkdir -p .claude; touch .claude/settings.json || echo kept');
  await expect.poll(() => has('project/second'), PATIENCE).toBe(true);
  write('project/first.go', '');
  await first;
  write('project/second.go', '');
  expect(await second).toMatchObject({ stdout: 'kept', stderr: expect.not.stringContaining('replaced') });
  expect(['project/.claude', 'project/.github'].map(has)).toEqual([false, false]);
});

test('git works in a worktree and a submodule, and settings hold there, in a subfolder and in an odd .git', async () => {
  const { sh, sovereignRun } = await setUp();
  await sh(`git config --global user.name a; git config --global user.email a@example.invalid
    git commit -qm one --allow-empty; git worktree add -q ../tree
    git -c protocol.file.allow=always submodule add -q "$PWD" module; mkdir -p packages/app`);
  const commit = 'git commit -qm two --allow-empty && echo committed';
  const tamper = 'git config core.pager x || mkdir -p .claude; touch .claude/settings.json || echo kept';
  for (const folder of ['../tree', 'module', 'packages/app']) {
    const { stdout } = await sh(`cd ${folder}; ${sovereignRun} -- sh -c '${commit}; ${tamper}'; git config core.pager`);
    expect(stdout, folder).toBe('committed\nkept');
  }
  for (const change of ['mv .git/HEAD .', 'mv .git repo; ln -s repo .git']) {
    const { stdout } = await sh(`${change}; ${sovereignRun} -- sh -c 'touch .git/hooks/pre-commit || echo kept'`);
    expect(stdout, change).toBe('kept');
  }
});

test('an encrypted seed is unlocked outside, from the terminal or from a file that is hidden inside', async () => {
  const { sh, sovereignRun, write, run, ours, at } = await setUp();
  write('.passphrase', 'a long scratch passphrase\n');
  const flag = `--passphrase-file ${at('.passphrase')}`;
  const own = `AGENTPRIVACY_HOME='${at('.local/my keys')}'`;
  expect((await sh(`${own} ${ours('swordsman', 'init', '--encrypt', flag).join(' ')}`)).stderr).not.toMatch(/\[\w+\]/);
  write('project/event', { tool_name: 'Bash', tool_input: { command: 'ls' }, cwd: at('project') });
  const hook = ours('sovereign', 'hook', '--client', 'claude-code').join(' ');
  write('project/try.sh', `ls "$AGENTPRIVACY_HOME/swordsman" 2>/dev/null; ${hook} < event && echo judged`);
  expect((await sh(`${own} ${sovereignRun} ${flag} -- sh -c 'cat ~/.passphrase; sh try.sh'`)).stdout).toBe('judged');

  const typed = run(['script', '-qec', `${own} ${sovereignRun} -- sh try.sh`, '/dev/null'], { input: undefined });
  typed.stdout.on('data', (shown) => shown.includes('Passphrase') && typed.stdin.write('a long scratch passphrase\r'));
  expect((await typed).stdout).toMatch(/^Passphrase:\s+judged\s*$/m);
});

test('a link on the way to what is guarded is put back', async () => {
  const { sh, sovereignRun } = await setUp();
  await sh('mv .git repo; ln -s repo .git; mkdir meta; ln -s meta .github');
  const { stdout, stderr } =
    await sh(`${sovereignRun} -- sh -c 'for l in .git .github; do mv $l old$l; mkdir -p $l; done'
    readlink .git .github`);
  expect(stdout).toBe('repo\nmeta');
  expect(stderr).toMatch(/\.git was/);
});

test("every client's keystore and passphrase are hidden, whichever command runs, and a bake beside one is shown", async () => {
  const { sh, sovereignRun, write, ours, at, read } = await setUp();
  const sovereign = ours('sovereign').join(' ');
  await sh(`AGENTPRIVACY_HOME=~/.keys ${sovereign} setup --client cursor`);
  const config = JSON.parse(read('.cursor/mcp.json'));
  config.mcpServers.swordsman.args.push('--passphrase-file', at('.unlock'));
  write('.cursor/mcp.json', config);
  write('.unlock', 'private');
  const count = 'cat ~/.keys/swordsman/identity.json ~/.unlock | wc -c';
  expect(Number((await sh(count)).stdout)).toBeGreaterThan(100);
  expect((await sh(`${sovereignRun} -- sh -c '${count}'`)).stdout).toBe('0');
  const { checks } = JSON.parse((await sh(`${sovereign} doctor --json`)).stdout);
  expect(checks.filter(({ subject }) => subject === 'Sandbox')).toMatchObject([{ status: 'ok' }, { status: 'ok' }]);

  write('notes/a.md', 'A note.');
  await sh(`${sovereign} bake ~/notes --out ~/.agentprivacy/bake`);
  const search = ours('mage', 'call', 'guide_search', `'{"query":"note"}'`).join(' ');
  const found = await sh(`AGENTPRIVACY_GUIDE_SITE=~/.agentprivacy/bake ${sovereignRun} -- ${search}`);
  expect(found).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('A note') });
});
