import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { commandPath } from '../../shared/host/settings.ts';
import { verified } from '../support/keystore.ts';
import { cli, tempDir, tempTree } from '../support/world.ts';
import { COMMIT, filesIn, numbered, project } from './support.ts';

const FILES = {
  '.gitattributes': '* text=auto\n',
  'windows.txt': 'one\r\ntwo\r\n',
  'latin.txt': Buffer.from('caf\xe9\nno end', 'latin1'),
  'logo.bin': Buffer.from([0, 255, 13, 10, 0]),
  'odd "é" name.txt': 'odd\n',
  'docs/old.md': 'Old.\n',
  'run.sh': 'true\n',
};
const EVERYTHING = `rm windows.txt odd* docs/old.md; mkdir docs/old.md; echo in > docs/old.md/in.txt; chmod +x run.sh
  printf ' yet' >> latin.txt; head -c 200 /dev/urandom >> logo.bin; ln -s run.sh link; touch empty`;

test('git applies the diff, and undo and redo restore bytes, modes and links', async () => {
  const p = await project(FILES);
  const before = filesIn(p.root);
  await p.agent().script(() => p.sh(EVERYTHING));
  const after = filesIn(p.root);

  const copy = tempTree(FILES);
  p.sh(`cd ${copy} && git apply 2>&1`, await p.patch());
  expect(filesIn(copy)).toEqual(after);

  expect((await p.sovereign('undo')).exitCode).toBe(2);
  expect((await p.sovereign('undo', '--dry-run')).stdout).toContain('restore  windows.txt');
  expect(filesIn(p.root)).toEqual(after);
  expect((await p.sovereign('undo', '--yes')).exitCode).toBe(0);
  expect(filesIn(p.root)).toEqual(before);
  expect(await p.undo()).toMatchObject({ ok: true, written: false });
  await p.redo();
  expect(filesIn(p.root)).toEqual(after);
  expect(p.lines().filter((line) => line.includes('"sovereign-suite.undo/1"'))).toHaveLength(4);
  expect(p.lines().join()).not.toContain('windows.txt');
  expect((await verified(p)).ok).toBe(true);
});

test('--via reaches a keystore that the home does not have', async () => {
  const p = await project(FILES);
  await p.agent().script(() => p.put('run.sh', 'false\n'));
  const via = `env AGENTPRIVACY_HOME=${p.home} ${process.execPath} ${commandPath('swordsman')}`;
  const undone = await cli('sovereign', ['undo', '--yes', '--json', '--via', via], {}, { cwd: p.root });
  expect([undone.json.written, p.read('run.sh')]).toEqual([true, 'true\n']);
});

test('a conflict, or a link in the way, writes nothing, and --except undoes the rest', async () => {
  const p = await project({ 'a.txt': numbered('a'), 'b.txt': 'b\n', 'docs/c.txt': 'c\n' });
  await p.agent().run('sed -i.x s/a.3/agent/ a.txt && rm a.txt.x docs/c.txt && echo more >> b.txt');
  const outside = tempDir();
  p.sh(`sed s/agent/mine/ a.txt > t && mv t a.txt && rmdir docs && ln -s ${outside} docs`);
  const before = filesIn(p.root);
  expect(await p.undo()).toMatchObject({
    ok: false,
    obstacles: [
      { path: 'a.txt', why: 'conflict' },
      { path: 'docs/c.txt', why: 'blocked' },
    ],
  });
  expect([filesIn(p.root), filesIn(outside)]).toEqual([before, {}]);
  await p.undo({ except: [p.at('a.txt'), p.at('docs/c.txt')] });
  expect(p.read('b.txt')).toBe('b\n');
});

test('a forged record leads no write out of the project or into .git', async () => {
  const p = await project(FILES);
  await p.swordsman.call('save_files', { root: p.root, contents: [''] });
  const before = { mode: 0o755, size: 0, hash: 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855' };
  const notice = { type: 'outcome', origin: { session: 's' }, call: { tool: 'x', arguments: {} }, outcome: 'ran' };
  const files = ['../out', '.git/hooks/pre-commit', '/abs'].map((path) => ({ path, before }));
  await p.swordsman.call('record_notice', { client: 'x', notice, changes: { root: p.root, files } });
  expect((await p.undo()).obstacles.map(({ why }) => why)).toEqual(['outside', 'outside', 'outside']);
  await p.swordsman.call('record_notice', {
    client: 'x',
    notice: { ...notice, origin: { session: 'other', callId: '1' } },
    changes: { root: tempDir(), files: [{ path: 'a', before }] },
  });
  await expect(p.undo({ session: 'other' })).rejects.toMatchObject({ code: 'wrong_project' });
});

test.each(['undo', 'redo'])('an undo that is cut short is settled by %s', async (action) => {
  const p = await project({ 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
  const before = filesIn(p.root);
  await p.agent().script(() => p.sh('for f in a b c; do echo agent >> $f.txt; done'));
  const after = filesIn(p.root);
  const rename = fs.renameSync;
  vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (to === p.at('b.txt')) throw new Error('The machine stops.');
    rename(from, to);
  });
  await expect(p.undo()).rejects.toThrow('stops');
  vi.restoreAllMocks();
  p.put('.sovereign-undo.draft', 'half');
  expect([p.read('a.txt'), p.read('c.txt')]).toEqual(['a\n', 'c\nagent\n']);
  await p[action]();
  expect(filesIn(p.root)).toEqual(action === 'undo' ? before : after);
});

test('a file that was moved in stays, and a removed repository gives back its files', async () => {
  const p = await project(FILES);
  const downloads = tempTree({ 'only.txt': 'the only copy' });
  p.sh(`mkdir lib && cd lib && git init -q && echo lib > lib.js && sleep 0.05 && ${COMMIT}`);
  await sleep(50);
  await p.agent().run(`mv ${downloads}/only.txt . && rm -rf lib`);
  expect((await p.undo()).notes.join()).toContain('only.txt stays');
  expect([p.read('only.txt'), p.read('lib/lib.js')]).toEqual(['the only copy', 'lib\n']);
});

test('the commands that undo prints bring back a lost commit and a deleted branch', async () => {
  const p = await project({ 'a.txt': 'a\n' });
  p.sh(`git branch topic && echo b > b.txt && ${COMMIT} && git pack-refs --all`);
  const state = () => p.sh('git show-ref; git status --porcelain');
  const before = state();
  await p.agent().run('git reset -q --hard HEAD~1 && git branch -qD topic');
  const { notes } = await p.undo();
  for (const note of notes) p.sh(/: (git .*)$/.exec(note)?.[1] ?? 'true');
  expect(state()).toBe(before);
});
