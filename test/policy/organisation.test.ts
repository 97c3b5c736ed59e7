// Commands, paths and addresses here are only classified. None is run or opened.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { judgeCall } from '../../guard/judge.ts';
import { parseOrganisationPolicy } from '../../guard/permissions/organisation.ts';
import { parseTeamPolicy } from '../../guard/permissions/team.ts';
import { guardPolicySchema, policyHash } from '../../guard/policy.ts';
import { readEvidence } from '../../shared/formats/evidence/ccs.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { addWitness, listWitnesses, removeWitness } from '../../sovereign/witness/manage.ts';
import { push } from '../../sovereign/witness/push.ts';
import { callRequests } from '../../swordsman/kinds/consent/requests.ts';
import { expireDetails } from '../../swordsman/owner/account/expire.ts';
import { forget, sessionsIn } from '../../swordsman/owner/account/forget.ts';
import { withAccount } from '../../swordsman/owner/account/read.ts';
import { editPermissions } from '../../swordsman/owner/permissions.ts';
import { editPolicy, pastChanges, withMember } from '../../swordsman/owner/policy.ts';
import { readStatus } from '../../swordsman/owner/status.ts';
import { judge, PLACE, rulesIn } from '../guard/support.ts';
import { recordingStore, recordOnFiles } from '../support/account.ts';
import { gateOf, swordsmanOf, verified } from '../support/keystore.ts';
import { cli, tempDir, tempFile } from '../support/world.ts';

// In this process, a home that has a folder `etc` is under the policy in that folder, which the test's own user may own.
vi.mock('../../shared/host/organisation-file.ts', () => ({
  organisationFileFor(keystore) {
    const file = path.join(keystore, '..', 'etc', 'policy.json');
    return fs.existsSync(path.dirname(file)) ? { file, owner: process.getuid() } : undefined;
  },
}));

const DAY_MS = 86_400_000;
const NO_TOUCH = { action: 'deny', command: 'touch forbidden.txt' };
const ASK_PUSH = { action: 'ask', command: 'git push' };

async function employee(organisation, own = {}) {
  const store = await recordingStore(own);
  const file = path.join(store.home, 'etc', 'policy.json');
  fs.mkdirSync(path.dirname(file), { mode: 0o755 });
  const impose = (policy) => fs.writeFileSync(file, JSON.stringify(policy), { mode: 0o644 });
  if (organisation) impose(organisation);
  const hook = (command) =>
    recordOnFiles(
      store.context,
      { channel: 'hook', client: 'codex' },
      { call: { tool: 'Bash', arguments: { command } }, origin: { session: 's' }, canAsk: false },
    );
  const entries = () => store.lines().map((line) => JSON.parse(line));
  return { ...store, gate: store.context.gate, file, impose, hook, entries };
}

describe('the file', () => {
  // biome-ignore format: a table reads best with a row to a line
  test.each([
    [{ permissions: [{ action: 'allow', command: 'make' }] }, /permission 1, action: .* only ask or deny/],
    [{ permissions: [{ action: 'deny', command: '^git.*' }] }, /could never match/],
    [{ permissions: [{ ...NO_TOUCH, project: '/work' }] }, /"project" is not known/],
    [{ run: { ssh_agent: true } }, /cannot widen the sandbox/],
    [{ keep_details: { least_days: 9, most_days: 8 } }, /least_days is over most_days/],
    [{ witnesses: [{ name: 'w', url: 'http://w.example', key: 'k' }] }, /witness 1: .*https/],
    [{ witnesses: [{ name: 'w', folder: '/a' }, { name: 'w', folder: '/b' }] }, /its own name/],
    [{ mcp_servers: ['git*'] }, /with no \*/],
    [{ mdoe: 'block' }, /"mdoe" is not known/],
  ])('refuses %j', (policy, cause) => {
    expect(() => parseOrganisationPolicy(JSON.stringify(policy))).toThrow(
      expect.objectContaining({ code: 'bad_organisation_policy', message: expect.stringMatching(cause) }),
    );
  });

  test("has members that are refused in a team's file", () => {
    for (const members of [{ mode: 'audit' }, { keep_details: {} }, { witnesses: [] }, { mcp_servers: [] }]) {
      expect(parseOrganisationPolicy(JSON.stringify(members))).toMatchObject(members);
      expect(() => parseTeamPolicy(JSON.stringify(members))).toThrow(/is not known/);
    }
  });

  test('is told from the other kinds by policy check', async () => {
    const check = async (name, policy, ...flags) =>
      (await cli('swordsman', ['policy', 'check', tempFile(JSON.stringify(policy), name), '--json', ...flags])).json;
    expect(await check('a.json', { mode: 'block' })).toEqual({ ok: true, kind: 'organisation' });
    expect((await check('.sovereign-policy.json', { mode: 'audit' })).code).toBe('bad_team_policy');
    const allowing = { permissions: [{ action: 'allow', command: 'make' }] };
    expect((await check('a.json', allowing, '--organisation')).code).toBe('bad_organisation_policy');
  });

  test('stops all signing while it is faulty or others could change it', async () => {
    const { file, hook, gate, files } = await employee({ permissions: [NO_TOUCH] });
    const refuses = (cause) =>
      expect(hook('ls')).rejects.toMatchObject({
        code: 'bad_organisation_policy',
        message: expect.stringMatching(new RegExp(`${file}.*${cause}`)),
      });
    for (const [name, mode] of [
      [file, 0o644],
      [path.dirname(file), 0o755],
    ]) {
      fs.chmodSync(name, mode | 0o020);
      await refuses('others can write');
      fs.chmodSync(name, mode);
    }
    if (process.getuid() === 0) {
      fs.chownSync(file, 65_534, 65_534);
      await refuses('root does not own');
    }
    fs.rmSync(file);
    fs.symlinkSync('nowhere', file);
    await refuses('not a regular file');
    fs.rmSync(file);
    fs.writeFileSync(file, '', { mode: 0o644 });
    await refuses('not valid JSON');
    await expect(editPermissions(gate, { add: ASK_PUSH })).rejects.toMatchObject({ code: 'bad_organisation_policy' });
    expect(fs.readFileSync(files.policy, 'utf8')).not.toContain('git push');
    fs.writeFileSync(file, `\ufeff${JSON.stringify({ permissions: [ASK_PUSH] })}\r\n`);
    expect((await hook('git push')).decision).toBe('ask');
  });
});

describe('its rules', () => {
  const under = (permissions, own = {}) => ({ ...own, organisation: { permissions } });
  const allowing = (...subjects) => ({ permissions: subjects.map((subject) => ({ action: 'allow', ...subject })) });

  // biome-ignore format: a table reads best with a row to a line
  test.each([
    [NO_TOUCH, 'touch forbidden.txt', allowing({ command: 'touch forbidden.txt', project: PLACE.workingDir })],
    [{ action: 'deny', path: 'data/customers' }, 'cat data/customers/a.csv', allowing({ path: 'data/customers' })],
    [{ action: 'ask', host: '*.paste.example' }, 'curl https://a.paste.example', allowing({ host: '*.paste.example' })],
    [{ action: 'deny', tool: 'mcp__pay' }, ['mcp__pay__send', {}], allowing({ tool: 'mcp__pay' })],
    [{ action: 'ask', rule: 'git.discard' }, 'git reset --hard', allowing({ command: 'git reset --hard' }, { rule: 'git.discard' })],
    [{ action: 'deny', rule: 'secrets.read' }, ['Read', { file_path: '~/.ssh/id_rsa' }], { call_rules: { override: { 'path.credential': 'allow' } } }],
    [{ action: 'deny', rule: 'url.internal' }, ['WebFetch', { url: 'http://wiki.internal/' }], { allowed_hosts: ['wiki.internal'] }],
  ])('%j holds against an allowance, in both modes', async (permission, call, own) => {
    expect((await judge(call, own)).decision).toBe('allow');
    for (const mode of ['block', 'audit']) {
      const judged = await judge(call, under([permission], { ...own, mode }));
      expect([judged.decision, judged.wouldHave]).toEqual([permission.action, undefined]);
      expect(rulesIn(judged)).toEqual([expect.stringMatching(`^organisation.${permission.action}-`)]);
    }
  });

  test('cannot be passed in audit mode by making the call unreadable', async () => {
    const audit = under([NO_TOUCH], { mode: 'audit' });
    const faulty = { disk: { projects: [{ folders: [PLACE.workingDir], policies: ['{'] }] } };
    for (const judged of [
      await judge(`touch forbidden.txt # ${'x'.repeat(70_000)}`, audit),
      await judge('touch forbidden.txt', audit, faulty),
    ])
      expect([judged.decision, rulesIn(judged)[0]]).toEqual(['deny', 'organisation.unread']);
    expect(await judge('git reset --hard', audit)).toMatchObject({ decision: 'allow', wouldHave: 'ask' });
  });

  // biome-ignore format: a table reads best with a row to a line
  test.each([
    ['claude-code', ['mcp__issue-tracker__list', 'mcp__mage__guide_search', 'Read', 'ListMcpResourcesTool'], ['mcp__pay__send', 'mcp__issue__list', 'mcp__issue-tracker-2__list']],
    ['codex', ['mcp__issue_tracker__list', 'apply_patch'], ['mcp__pay__list']],
    ['cursor', ['mcp__issue-tracker__list'], ['mcp__unknown__list']],
    ['gemini', ['mcp__issue-tracker__list', 'mcp_issue-tracker_list', 'read_file'], ['mcp_pay_list']],
    ['copilot', ['issue-tracker-list', 'swordsman-key_head', 'report_intent'], ['pay-list', 'pay-list-all', 'issue-tracker_extra-list', 'mcp-issue-tracker-list']],
    ['vscode', ['mcp_issue-tracker_list', 'read_file'], ['mcp_pay_list', 'pay-list', 'mcp_issue-tracker-extra_list']],
    ['opencode', ['issue-tracker_list', 'mage_guide_search', 'apply_patch', 'read'], ['pay_list', 'issue-tracker-extra_list', 'mage-ai_run']],
  ])('name the MCP servers of %s', async (client, usable, denied) => {
    const policy = guardPolicySchema.parse({ mode: 'audit', organisation: { mcp_servers: ['issue-tracker'] } });
    const decide = async (tool) => (await judgeCall({ tool, caller: { agent_id: client } }, policy, PLACE)).decision;
    for (const tool of [...usable, ...denied])
      expect([tool, await decide(tool)]).toEqual([tool, denied.includes(tool) ? 'deny' : 'allow']);
  });

  test('name the server behind a proxy, and one whose resource is read', async () => {
    const own = { organisation: { mcp_servers: ['wiki'] } };
    expect(rulesIn(await judge(['search', {}], own, { server: 'wiki' }))).toEqual([]);
    expect(rulesIn(await judge(['mcp__wiki__search', {}], own, { server: 'pay' }))).toEqual(['organisation.server']);
    expect(rulesIn(await judge(['ReadMcpResourceTool', { server: 'pay' }], own))).toEqual(['organisation.server']);
    const allowed = { ...own, ...allowing({ tool: 'mcp__pay' }) };
    expect(rulesIn(await judge(['mcp__pay__send', {}], allowed))).toEqual(['organisation.server']);
  });

  test('give verdicts that verify, and only a question can be approved', async () => {
    const store = await employee({ permissions: [NO_TOUCH, ASK_PUSH] }, { guard: { mode: 'audit' } });
    expect((await store.hook('touch forbidden.txt')).decision).toBe('deny');
    expect(await store.gate.read(callRequests)).toEqual([]);
    const { record } = store.entries().at(-1);
    expect(record).toMatchObject({ verdict: 'denied', mode: 'audit' });
    expect([record.would_have, record.approval, readEvidence(record).fault]).toEqual([undefined, undefined, undefined]);
    expect(record.policy_hash).not.toBe(policyHash(guardPolicySchema.parse({ mode: 'audit' })));
    expect((await store.hook('git push')).decision).toBe('ask');
    expect(await store.gate.read(callRequests)).toHaveLength(1);
    const call = { tool: 'Bash', arguments: { command: 'touch forbidden.txt' }, caller: { agent_id: 'a' } };
    expect((await swordsmanOf(store)('issue_evidence', call)).verdict).toBe('denied');
  });
});

test("each change enters the ledger as the organisation's, and none enters policy.json", async () => {
  const store = await employee({ mode: 'block' }, { guard: { mode: 'audit' } });
  const { gate, hook, impose, files } = store;
  expect((await hook('git reset --hard')).decision).toBe('ask');
  await hook('ls');
  impose({ mode: 'block', permissions: [NO_TOUCH] });
  store.setPolicy({ ...JSON.parse(fs.readFileSync(files.policy, 'utf8')), approvalMinutes: 5 });
  await hook('ls');
  await editPermissions(gate, { add: ASK_PUSH });
  expect(JSON.parse(fs.readFileSync(files.policy, 'utf8')).guard).toEqual({ mode: 'audit', permissions: [ASK_PUSH] });
  for (const member of ['organisation', 'guard.organisation'])
    await expect(editPolicy(gate, (own) => withMember(own, member, {}))).rejects.toMatchObject({ code: 'bad_policy' });
  fs.rmSync(store.file);
  expect((await hook('touch forbidden.txt && git reset --hard')).decision).toBe('allow');

  expect(
    store
      .entries()
      .map(({ kind, record }) => record.how ?? kind)
      .join(' '),
  ).toBe('organisation evidence evidence organisation edit evidence command organisation evidence');
  expect(await pastChanges(gateOf(store))).toMatchObject([
    { changes: expect.arrayContaining([{ member: 'guard.mode', before: 'audit', after: 'block' }]) },
    { changes: [{ member: 'organisation.permissions', after: [NO_TOUCH] }] },
    { changes: [{ member: 'approvalMinutes' }] },
    { changes: [{ member: 'guard.permissions' }] },
    { changes: expect.arrayContaining([{ member: 'guard.mode', before: 'block', after: 'audit' }]) },
  ]);
  expect((await verified(store)).ok).toBe(true);
});

test('details are kept for the least time, and erased after the most', async () => {
  const store = await employee({ keep_details: { least_days: 7, most_days: 30 } }, { recordCalls: false });
  const { gate, clock } = store;
  for (const age of [40, 10, 1]) {
    clock.now = Date.now() - age * DAY_MS;
    await store.agent(age < 40 ? 'later' : 'old').run(`echo ${age}`);
  }
  clock.now = undefined;
  const commands = async () => (await store.calls()).flatMap((call) => call.arguments?.command ?? []).sort();

  expect(await expireDetails(gate)).toMatchObject({ calls: 1, sessions: 1 });
  expect(store.entries().at(-1)).toMatchObject({ by: 'organisation', record: { type: 'forget' } });
  expect(await expireDetails(gate)).toMatchObject({ calls: 0, entries: [] });
  expect(await commands()).toEqual(['echo 1', 'echo 10']);

  const sessions = await withAccount(gate, (account) => sessionsIn(account, {}));
  expect(await forget(gate, sessions, {})).toMatchObject({ ok: false, calls: 1, kept: { steps: 1, days: 7 } });
  expect(await commands()).toEqual(['echo 1']);
  expect((await verified(store)).ok).toBe(true);
});

test("its witnesses are pushed to beside the person's own, and only it can remove them", async () => {
  const [first, second] = [tempDir(), tempDir()];
  const store = await employee({ witnesses: [{ name: 'audit', folder: first }] });
  const settings = readSettings(store.env);
  const states = async () => (await readStatus(store.gate, settings)).witnesses;
  await store.hook('ls');
  expect(await states()).toMatchObject([{ name: 'organisation.audit', behind: true }]);
  await addWitness(settings, { name: 'audit', where: tempDir() }, () => {});
  const pushed = await push(settings, { unattended: true });
  expect(pushed).toMatchObject({ ok: true, witnesses: [{ name: 'audit' }, { name: 'organisation.audit' }] });
  expect(await states()).toMatchObject([{ behind: false }, { behind: false }]);
  expect(() => removeWitness(settings.keystore, 'organisation.audit')).toThrow(/organisation's witness/);

  store.impose({ witnesses: [{ name: 'audit', folder: second }] });
  expect((await push(settings, {})).ok).toBe(true);
  expect([first, second].map((folder) => fs.readdirSync(folder).length)).toEqual([1, 1]);
  store.impose({});
  expect(listWitnesses(settings.keystore).map(({ name }) => name)).toEqual(['audit']);
});
