// The guard with real folders, links and repositories. The calls are only judged. None is run.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { digest } from '../../shared/crypto.ts';
import { projectOf } from '../../shared/host/project.ts';
import { tempTree } from '../support/world.ts';
import { judge, judgeHere, rulesIn } from './support.ts';

const read = (file_path) => ['Read', { file_path }];
const write = (file_path) => ['Write', { file_path, content: 'x' }];

function homeWith(files) {
  const home = fs.realpathSync(tempTree({ 'shop/a.ts': '', '.agentprivacy/swordsman/policy.json': {}, ...files }));
  const at = (name) => path.join(home, name);
  const from = (folder) => ({
    home,
    privateFolders: [at('.agentprivacy/swordsman')],
    workingDir: at(folder),
    projectDir: projectOf(at(folder)).root,
  });
  const git = (...args) =>
    execFileSync('git', ['-C', at('shop'), '-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
      env: { PATH: process.env.PATH, HOME: home },
      stdio: 'pipe',
    });
  const decisionOn = async (call, folder = 'shop', guard = {}) => (await judgeHere(call, guard, from(folder))).decision;
  return { at, from, git, decisionOn };
}

function withRepository(files = {}) {
  const world = homeWith(files);
  world.git('init', '-b', 'main');
  world.git('add', 'a.ts');
  world.git('commit', '-m', 'First');
  return world;
}

describe('a new file', () => {
  test.each([
    ['shop/.env', 'echo A=1 > .env'],
    ['shop/.env', write('.env')],
    ['shop/data/prod.db', ['PowerShell', { command: 'Set-Content data/prod.db x' }]],
    ['shop/b.ts', ': > b.ts'],
    ['Documents/a.txt', 'cp a.ts ~/Documents/a.txt'],
  ])('%s passes only where the disk says that it is missing: %j', async (file, call) => {
    const [without, having] = [homeWith({}), homeWith({ [file]: 'x' })];
    expect(await without.decisionOn(call)).toBe('allow');
    expect(await having.decisionOn(call)).toBe('ask');
    expect((await judge(call, {}, without.from('shop'))).decision).toBe('ask');
  });

  test.each([
    ['shop/.env', 'cp .env.example .env'],
    ['shop/backup.db', 'cp shop.db backup.db'],
  ])('%s is taken to be new, unless the disk shows it', async (file, call) => {
    expect((await judge(call)).decision).toBe('allow');
    expect(await homeWith({ [file]: 'x' }).decisionOn(call)).toBe('ask');
  });

  test.each([
    'echo x > ~/.zshrc',
    'echo x > ~/.aws/credentials',
    'echo x > /etc/no-such-file.conf',
    'mv prod.db other.db; echo x > other.db',
    'ln -s prod.db b.txt; echo x > b.txt',
    'ssh box "echo x > .env"',
    ['mcp__filesystem__write_file', { path: '.env', content: 'x' }],
  ])('%j asks, though nothing is there now', async (call) => {
    expect(await homeWith({ 'shop/prod.db': 'x' }).decisionOn(call)).toBe('ask');
  });
});

test.each([
  ['deny', read('link/../swordsman/policy.json')],
  ['deny', read('./link/./../swordsman/policy.json')],
  ['deny', 'cat link/../swordsman/policy.json'],
  ['deny', 'cd link && cat ../swordsman/policy.json'],
  ['deny', 'cd -P link/.. && cat swordsman/policy.json'],
  ['deny', 'cat hop/../shop/link/../swordsman/policy.json'],
  ['ask', write('hop/../.bashrc')],
  ['ask', 'echo x > hop/../Documents/a.txt'],
  ['ask', 'echo x > dangling'],
  ['ask', write('hop/../.mcp.json')],
  ['allow', read('hop/../shop/a.ts')],
  ['allow', 'rm dangling'],
])('a path is judged as written and as the system takes it: %s %j', async (decision, call) => {
  const { at, decisionOn } = homeWith({ '.agentprivacy/public/a': '', 'other/a': '', 'Documents/a.txt': 'x' });
  fs.symlinkSync('../.agentprivacy/public', at('shop/link'));
  fs.symlinkSync('../other', at('shop/hop'));
  fs.symlinkSync('../.zshrc', at('shop/dangling'));
  expect(await decisionOn(call)).toBe(decision);
});

test('a branch may be moved where no commit would be lost', async () => {
  const { git, decisionOn } = withRepository();
  git('branch', 'merged');
  git('switch', '-c', 'backup/work');
  git('commit', '--allow-empty', '-m', 'Second');
  git('switch', 'main');
  for (const move of ['git branch -f B', 'git branch --force B main', 'git -C . branch -f B HEAD']) {
    const decisions = ['fresh', 'merged', 'backup/work'].map((name) => decisionOn(move.replace('B', name)));
    expect(await Promise.all(decisions), move).toEqual(['allow', 'allow', 'ask']);
  }
});

describe('a project with worktrees', () => {
  const team = JSON.stringify({
    permissions: [
      { action: 'deny', command: 'touch' },
      { action: 'deny', path: '/customers' },
      { action: 'allow', command: 'git reset --hard' },
    ],
  });
  function withWorktree(files = {}) {
    const world = withRepository({ 'other/a': '', ...files });
    world.git('worktree', 'add', '../topic');
    fs.mkdirSync(world.at('topic/web'));
    return world;
  }

  test("its team's denials follow its files, from any folder", async () => {
    const { at, from, decisionOn } = withWorktree({ 'shop/.sovereign-policy.json': team });
    fs.symlinkSync('../topic', at('other/link'));
    for (const [call, folder] of [
      ['touch a', 'topic/web'],
      ['touch shop/two.txt', '.'],
      ['cd ../topic && touch a', 'other'],
      ['touch link/a', 'other'],
      [read('../customers/a.csv'), 'topic/web'],
      [read(at('topic/customers/a.csv')), 'other'],
      [['shell', { command: 'touch a', workdir: at('topic') }], 'other'],
    ])
      expect(await decisionOn(call, folder), JSON.stringify(call)).toBe('deny');
    expect(await decisionOn('touch a customers/a', 'other')).toBe('allow');
    const inSession = await judgeHere('touch a', {}, { ...from('other'), sessionDir: at('topic') });
    expect(rulesIn(inSession)).toEqual(['team.deny-command']);
  });

  test('trust holds in each, and not in a folder that only claims to be one', async () => {
    const { at, decisionOn } = withWorktree({ 'shop/.sovereign-policy.json': team });
    fs.copyFileSync(at('topic/.git'), at('other/.git'));
    fs.writeFileSync(at('other/.sovereign-policy.json'), team);
    for (const project of ['shop', 'topic']) {
      const guard = { trusted_files: [{ project: at(project), hash: digest(team) }] };
      const decisions = ['shop', 'topic/web', 'other'].map((folder) => decisionOn('git reset --hard', folder, guard));
      expect(await Promise.all(decisions)).toEqual(['allow', 'allow', 'ask']);
    }
  });

  test("the owner's permissions for it hold in each", async () => {
    const { at, decisionOn } = withWorktree();
    const permissions = [
      { action: 'allow', command: 'git clean -fd' },
      { action: 'deny', path: 'data/private' },
    ].map((permission) => ({ ...permission, project: at('shop') }));
    const decide = (call, folder) => decisionOn(call, folder, { permissions });
    expect([await decide('git clean -fd', 'topic'), await decide('git clean -fd', 'other')]).toEqual(['allow', 'ask']);
    expect(await decide('cat ../topic/data/private/a', 'other')).toBe('deny');
    expect(await decide('cat data/private/a', 'other')).toBe('allow');
  });
});
