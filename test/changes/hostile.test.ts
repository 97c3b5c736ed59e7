// A project's files, and what a sandbox says of them, may be a stranger's. The commands that are judged are never run.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLIENT_NAMES } from '../../shared/formats/evidence/client-names.ts';
import { sha256Of } from '../../shared/host/node-crypto.ts';
import { git } from '../../sovereign/changes/git.ts';
import { linkTo } from '../../sovereign/swordsman/link.ts';
import { createSwordsman } from '../../swordsman/index.ts';
import { serveSocket } from '../../swordsman/serve/socket.ts';
import { tempDir } from '../support/world.ts';
import { project } from './support.ts';

test('a repository inside a tracked folder, and a pattern that can match "..", keep their questions', async () => {
  const p = await project({ 'lib/inner/a.js': 'a', 'docs/b.md': 'b' });
  p.sh('git -C lib/inner init -q');
  const agent = p.agent();
  expect((await agent.begin('rm -rf docs')).decision).toBe('allow');
  expect((await agent.begin('rm -rf lib')).findings[0]?.private).toContain('lib/inner/.git');
  expect((await agent.begin('rm -rf docs/.?/*')).decision).toBe('ask');
});

test("a project's own program named git is not run", async () => {
  const p = await project({ git: '#!/bin/sh\necho impostor\n' });
  fs.chmodSync(p.at('git'), 0o755);
  const before = process.cwd();
  process.chdir(p.root);
  vi.stubEnv('PATH', `.${path.delimiter}${process.env.PATH}`);
  onTestFinished(() => {
    process.chdir(before);
    vi.unstubAllEnvs();
  });
  expect(String(await git(p.root, ['--version']))).toContain('git version');
});

test('undo does not write what a sandbox guards on the word of that sandbox', async () => {
  const p = await project({ 'a.js': 'a' });
  const socket = path.join(tempDir(), 's');
  const { server } = await serveSocket(
    createSwordsman({ env: p.env, confined: `sha256:${'a'.repeat(64)}` }),
    socket,
    false,
  );
  const inside = linkTo({ socket, home: p.home }, CLIENT_NAMES.hook);
  onTestFinished(() => {
    inside.close();
    server.close();
  });
  const bytes = Buffer.from('{}');
  const before = { mode: 0o644, size: bytes.length, hash: sha256Of(bytes) };
  const guarded = ['.claude/settings.json', 'web/.mcp.json'];
  await inside.call('save_files', { root: p.root, contents: [bytes.toString('base64')] });
  await inside.call('record_notice', {
    client: 'claude-code',
    notice: { type: 'outcome', origin: { session: 's' }, call: { tool: 'Bash', arguments: {} }, outcome: 'ran' },
    changes: { root: p.root, files: [...guarded, 'b.json'].map((name) => ({ path: name, before })) },
  });
  const obstacles = guarded.map((name) => ({ path: name, why: 'guarded' }));
  expect(await p.undo()).toMatchObject({ written: false, obstacles });
  await p.undo({ except: guarded.map(p.at) });
  expect([...guarded, 'b.json'].map(p.read)).toEqual([undefined, undefined, '{}']);
});

test("an undo's entry holds nothing that tests a guess at its files, or after forget at its project", async () => {
  const p = await project({ 'pin.txt': '1234' });
  await p.agent().script(() => p.put('pin.txt', '5678'));
  for (const step of [p.undo, p.redo, p.undo]) await step();
  await p.owner('forget', '--all', '--yes');
  await p.agent().script(() => p.put('pin.txt', '5678'));
  await p.undo();
  const undos = p
    .lines()
    .map((line) => JSON.parse(line))
    .filter(({ record }) => record?.plan);
  expect(new Set(undos.map(({ record }) => record.plan)).size).toBe(4);
  expect(undos[2].tags).toEqual(undos[0].tags);
  expect(undos[3].tags).not.toEqual(undos[0].tags);
});
