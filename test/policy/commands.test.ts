import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { guardPolicySchema, policyHash } from '../../guard/policy.ts';
import { editPermissions } from '../../swordsman/owner/permissions.ts';
import { editPolicy, pastChanges, withMember } from '../../swordsman/owner/policy.ts';
import { gateOf, keystore, signedStore, swordsmanOf, verified } from '../support/keystore.ts';
import { cli, tempFile, tempTree } from '../support/world.ts';
import { guardedUser } from './support.ts';

const RESET = 'git reset --hard';
const TEAM = 'project/.sovereign-policy.json';
const kindsIn = (store) => store.lines().map((line) => JSON.parse(line).kind);
const textOf = ({ files }) => fs.readFileSync(files.policy, 'utf8');

describe('the ledger', () => {
  test('has an entry for an edit before anything is signed under it, and none for the first policy', async () => {
    const store = await signedStore(1);
    const running = swordsmanOf(store);
    const sign = (call) => call('key_sign', { walk: ['market'] });
    await sign(running);
    const first = textOf(store);
    store.setPolicy({ ...JSON.parse(first), trustedCounterparts: ['walrus'] });
    await Promise.all([sign(swordsmanOf(store)), sign(swordsmanOf(store))]);
    // The running Swordsman never saw the edit, and must still notice that it was undone.
    fs.writeFileSync(store.files.policy, first);
    await sign(running);
    fs.writeFileSync(
      store.files.policy,
      `\ufeff${JSON.stringify({ note: 'Only the layout.', ...JSON.parse(first) }, null, 4)}\r\n`,
    );
    await sign(running);

    expect(kindsIn(store)).toEqual(['key', 'key', 'policy', 'key', 'key', 'policy', 'key', 'key']);
    expect(store.lines().join()).not.toContain('walrus');
    expect(await pastChanges(gateOf(store))).toMatchObject([
      { seq: 3, how: 'edit', changes: [{ member: 'trustedCounterparts', before: [], after: ['walrus'] }] },
      { seq: 6, changes: [{ after: [] }] },
    ]);
    expect((await verified(store)).ok).toBe(true);
  });

  test('has one for each command that changes a rule, and edits at once lose nothing', async () => {
    const store = await keystore();
    const add = (tool) => editPermissions(gateOf(store), { add: { action: 'deny', tool } });
    await Promise.all(['a', 'b', 'c', 'a'].map(add));
    expect(JSON.parse(textOf(store)).guard.permissions).toHaveLength(3);
    for (const remove of [3, 1, 1]) await editPermissions(gateOf(store), { remove });
    expect(kindsIn(store)).toEqual(Array(6).fill('policy'));
    const { policy_hash } = await swordsmanOf(store)('issue_evidence', { tool: 't' });
    expect(policy_hash).toBe(policyHash(guardPolicySchema.parse({})));
  });
});

describe('no invalid file is left', () => {
  test('by a bad value, member or permission', async () => {
    const store = await keystore();
    const [gate, before] = [gateOf(store), textOf(store)];
    for (const [member, value] of [
      ['guard.mode', 'off'],
      ['guard.moed', 'audit'],
      ['__proto__.x', 1],
      ['guard.command_rules.override.keystore.access', 'allow'],
    ]) {
      await expect(editPolicy(gate, (written) => withMember(written, member, value))).rejects.toMatchObject({
        code: 'bad_policy',
      });
    }
    for (const add of [
      { action: 'deny', command: 'a | b' },
      { action: 'allow', host: 'https://a/' },
      { action: 'ask' },
    ]) {
      await expect(editPermissions(gate, { add })).rejects.toMatchObject({ code: 'bad_policy' });
    }
    expect([textOf(store), store.lines()]).toEqual([before, []]);
  });

  test('by an editor, whose text is kept, and a broken file can be mended', async () => {
    const store = await keystore();
    const edit = (text) => cli('swordsman', ['policy', 'edit'], { ...store.env, EDITOR: `cp ${tempFile(text)}` });
    const before = textOf(store);
    const { stderr } = await edit('{"approvalMinutes": 0}');
    expect(textOf(store)).toBe(before);
    expect(fs.readFileSync(/policy apply (\S+)/.exec(stderr)[1], 'utf8')).toBe('{"approvalMinutes": 0}');

    fs.writeFileSync(store.files.policy, '{');
    expect((await store.owner('policy', 'check')).exitCode).toBe(1);
    await edit('{"approvalMinutes": 5}');
    expect((await store.owner('policy', '--json')).json.policy.approvalMinutes).toBe(5);
  });
});

test('a permission for a project holds there, and try shows what another policy would change', async () => {
  const who = await guardedUser({ 'project/web/a': '', 'other/a': '' });
  await who.policy('set', 'recordCalls', 'true');
  await who.policy('allow', '--command', RESET, '--project', 'web');
  const inWeb = { cwd: who.at('project/web') };
  expect(
    await Promise.all([
      who.passes(RESET, inWeb),
      who.passes(RESET, { cwd: who.at('other') }),
      who.passes('ls'),
      who.passes('ls'),
    ]),
  ).toEqual([true, false, true, true]);

  const before = who.entries().length;
  const tried = await who.policy(
    'try',
    tempFile({ guard: { permissions: [{ action: 'deny', command: 'ls' }] } }),
    '--json',
  );
  expect(tried.json).toMatchObject({
    replayed: 4,
    changed: 3,
    changes: [
      { count: 2, arguments: { command: 'ls' }, before: 'allowed', after: 'denied', rules: ['policy.deny-command'] },
      { count: 1, project: who.project, before: 'allowed', after: 'asked' },
    ],
  });
  expect(who.entries()).toHaveLength(before);
});

test('an empty --project, as from an unset variable, allows nothing anywhere', async () => {
  const store = await keystore();
  const before = textOf(store);
  const { exitCode } = await store.owner('policy', 'allow', '--command', RESET, '--project', '');
  expect([exitCode, textOf(store)]).toEqual([2, before]);
});

test('the trust in a project can be ended after its folder has gone', async () => {
  const project = tempTree({});
  const store = await keystore({ guard: { trusted_files: [{ project, hash: `sha256:${'0'.repeat(64)}` }] } });
  fs.rmSync(project, { recursive: true });
  expect((await store.owner('policy', 'untrust', project)).exitCode).toBe(0);
  expect(textOf(store)).not.toContain(project);
});

test("a team's file tightens at once, loosens while it is trusted, and fails closed", async () => {
  const who = await guardedUser();
  await who.policy('allow', '--team', '--command', RESET);
  await who.policy('deny', '--team', '--command', 'npm publish');
  expect(await who.hook('npm publish --dry-run')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('team.deny-command'),
  });

  const { ok, hash } = (await who.policy('trust', '--json')).json;
  expect([ok, await who.passes(RESET)]).toEqual([false, false]);
  await who.policy('trust', '--hash', hash);
  expect(await who.passes(RESET)).toBe(true);
  who.write(TEAM, `\ufeff${who.read(TEAM).replaceAll('\n', '\r\n')}`);
  expect([await who.passes(RESET), await who.passes('ls')]).toEqual([false, true]);
  expect((await who.policy('trust', '--hash', hash, '--json')).json.code).toBe('file_changed');

  who.write(TEAM, ' '.repeat(70_000));
  expect((await who.hook('ls')).stderr).toMatch(/over 64 KiB.*bad_team_policy/);
  fs.rmSync(who.at(TEAM));
  fs.symlinkSync(who.at('nowhere'), who.at(TEAM));
  expect((await who.hook('ls')).stderr).toMatch(/is a link.*bad_team_policy/);
});
