import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { LARGEST_FILE } from '../../shared/watch.ts';
import { trimStore } from '../../swordsman/kinds/changes/limits.ts';
import { swordsmanOf } from '../support/keystore.ts';
import { tempTree } from '../support/world.ts';
import { COMMIT, filesIn, numbered, project } from './support.ts';

const SHOP = { 'src/cart.js': numbered('cart'), 'src/price.js': numbered('price'), '.gitignore': 'build/\ndata/\n' };

const stored = (p) => Object.keys(filesIn(path.join(p.files.folder, 'changes')));

test("a call lists what it changed, and not the person's edits or those after a call that never ended", async () => {
  const p = await project(SHOP);
  const git = filesIn(p.at('.git'));
  const agent = p.agent();
  await agent.run('echo a >> src/cart.js; mkdir build; touch src/price.js; sh -c "echo x > build/$0" "$$"');
  p.put('notes.txt', 'mine');
  await agent.begin('./never-ends');
  p.put('src/price.js', 'mine');
  await agent.script(() => p.sh('mv src lib && mkdir -p src/new && echo n > src/new/n.js'));
  await agent.script(() => p.sh('echo m >> src/new/n.js && echo m >> lib/cart.js'));
  expect(await p.changed()).toEqual([
    ['modified src/cart.js'],
    [],
    ['added lib/cart.js', 'added lib/price.js', 'deleted src/cart.js', 'added src/new/n.js', 'deleted src/price.js'],
    ['modified lib/cart.js', 'modified src/new/n.js'],
  ]);
  expect((await p.summary()).gaps).toBe(1);
  expect(filesIn(p.at('.git'))).toEqual(git);
});

test('a call that cannot write has nothing looked at or saved', async () => {
  const p = await project(SHOP);
  const agent = p.agent();
  await agent.run('cat src/cart.js | grep -c cart; git status; sed -n 1,2p src/cart.js');
  await (await agent.begin({ file_path: p.at('src/cart.js') }, 'Read')).end();
  expect([path.join(p.home, 'watch'), path.join(p.files.folder, 'changes')].filter(fs.existsSync)).toEqual([]);
});

test("a file tool's call is given only its own file, and a waiting question none of the person's edits", async () => {
  const p = await project(SHOP);
  const agent = p.agent();
  const write = await agent.begin({ file_path: p.at('data/a.csv'), content: 'a' }, 'Write');
  p.put('data/a.csv', 'a');
  p.put('src/cart.js', 'mine');
  await write.end();
  const waiting = await agent.begin('./job');
  p.put('src/cart.js', 'mine again');
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  await waiting.end({ durationMs: 10 });
  vi.restoreAllMocks();
  const removal = await agent.begin('cd src && rm -rf ../src/price.js');
  p.sh('echo mine > notes.txt; rm src/price.js');
  await removal.end();
  expect(await p.changed()).toEqual([['added data/a.csv'], [], ['deleted src/price.js']]);
});

test('two sessions at once each get the files that they named, and are said to have overlapped', async () => {
  const p = await project(SHOP);
  const [a, b] = [await p.agent().begin('echo a > a.txt'), await p.agent().begin('echo b > b.txt')];
  p.sh('echo a > a.txt; echo b > b.txt');
  await a.end();
  await b.end();
  expect(await p.changed()).toEqual([['added a.txt'], ['added b.txt']]);
  expect((await p.calls()).map(({ overlapped }) => overlapped)).toEqual([true, true]);
});

test('a new ignore rule neither adds nor deletes a file, and a tracked file counts though it is ignored', async () => {
  const p = await project(SHOP);
  p.put('data/orders.csv', 'mine');
  p.put('build/kept.js', 'old');
  p.sh(`git add -f build/kept.js && ${COMMIT}`);
  await sleep(50);
  const agent = p.agent();
  await agent.script(() => p.put('build/kept.js', 'new'));
  await agent.script(() => p.put('.gitignore', 'build/\nsrc/\n'));
  await agent.script(() => p.put('src/cart.js', 'new'));
  expect(await p.changed()).toEqual([['modified build/kept.js'], ['modified .gitignore'], ['modified src/cart.js']]);
});

test('a home folder is a gap, a large file is listed unsaved, and neither stops the call', async () => {
  const p = await project(SHOP);
  const home = tempTree({ 'diary.txt': 'private' });
  vi.spyOn(os, 'homedir').mockReturnValue(home);
  await p.agent(undefined, home).script(() => fs.writeFileSync(path.join(home, 'diary.txt'), 'changed'));
  vi.restoreAllMocks();
  expect(fs.existsSync(path.join(p.files.folder, 'changes'))).toBe(false);
  await p.agent().script(() => p.put('dump.bin', Buffer.alloc(LARGEST_FILE + 1)));
  expect(await p.calls()).toMatchObject([
    { decision: 'allowed', changed: [], changesGap: 'unwatched' },
    { changed: [{ path: 'dump.bin' }], changesGap: null },
  ]);
  expect(await p.undo()).toMatchObject({ ok: false, obstacles: [{ path: 'dump.bin', why: 'unsaved' }] });
});

test('the store grows with changes and not with calls, gives nothing out on the socket, and is thinned', async () => {
  const p = await project(SHOP, { git: false });
  const agent = p.agent();
  await agent.script(() => p.put('src/cart.js', 'a rare phrase'));
  const names = stored(p);
  for (let i = 0; i < 3; i++) await agent.script(() => {});
  expect(stored(p)).toEqual(names);
  expect(JSON.stringify(filesIn(p.home))).not.toContain('a rare phrase');

  const save = (text) => p.swordsman.call('save_files', { root: p.root, contents: [btoa(text)] });
  expect(await save('a rare phrase')).toEqual(await save('a wrong guess'));
  expect((await swordsmanOf(p)('save_files', { root: p.root, contents: [] })).code).toBe('channel_not_accepted');

  await trimStore(p, { bytes: 1 << 30, days: 30 });
  expect(stored(p)).toEqual(expect.arrayContaining(names));
  await trimStore(p, { bytes: 4096, days: 30 });
  expect(stored(p)).toEqual(['tally']);
  // The hook learns that its files have gone, and sends them again.
  await agent.script(() => p.put('src/price.js', 'new'));
  expect((await p.undo({ paths: [p.at('src/price.js')] })).written).toBe(true);
  await trimStore(p, { bytes: 1 << 30, days: -1 });
  expect(stored(p)).toEqual(['tally']);
});

test("forget erases one session's files, and leaves another's", async () => {
  const p = await project(SHOP);
  const [a, b] = [p.agent(), p.agent()];
  await a.script(() => p.put('a.txt', 'first\n'));
  await b.script(() => p.put('b.txt', 'second\n'));
  await p.owner('forget', '--session', a.session, '--yes');
  expect(stored(p).filter((name) => name !== 'tally')).toHaveLength(1);
  expect(await p.undo({ session: a.session })).toMatchObject({ ok: false, written: false });
  expect(await p.undo({ session: b.session })).toMatchObject({ ok: true, files: [{ path: 'b.txt' }] });
});

test('the last test passes only on its own exit code, and the last message and the reason for ending are kept', async () => {
  const p = await project(SHOP);
  const agent = p.agent();
  async function lastTest(command, ending = {}) {
    await (await agent.begin(command)).end(ending);
    const { result, changedSince } = (await p.summary()).lastTest;
    return [result, changedSince];
  }
  expect(await lastTest('cd src && python -m pytest -q')).toEqual(['passed', false]);
  p.put('src/cart.js', 'mine');
  expect(await lastTest('./job')).toEqual(['passed', true]);
  expect(await lastTest('npm run test:unit', { outcome: 'failed' })).toEqual(['failed', false]);
  for (const command of [
    'npm test | tail',
    'cargo test || true',
    'go test ./...; echo done',
    'npx vitest &',
    'true || npm test',
  ])
    expect([command, await lastTest(command)]).toEqual([command, ['unknown', false]]);
  expect(await lastTest('npm test', { outcome: 'ran', unfinished: 'background' })).toEqual(['unknown', false]);
  expect(await lastTest('echo npm test; npm install test')).toEqual(['unknown', false]);

  await agent.tell({ type: 'prompt', prompt: 'Fix the cart.' });
  await agent.tell({ type: 'reply', message: 'Working on it.' });
  await agent.tell({ type: 'end', reason: 'logout', message: 'All done.' });
  expect(await p.summary()).toMatchObject({ prompt: 'Fix the cart.', lastMessage: 'All done.', ended: 'logout' });
});
