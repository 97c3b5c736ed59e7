// Commands, paths and addresses here are only classified. None is run or opened.
import { describe, expect, test } from 'vitest';
import { judgeCall } from '../../guard/judge.ts';
import { DECISIONS } from '../../shared/call.ts';
import { digest } from '../../shared/crypto.ts';
import { parsePolicy } from '../../swordsman/keystore/policy.ts';
import { evidencePolicy } from '../../swordsman/kinds/evidence/rules.ts';
import { underOrganisation } from '../../swordsman/kinds/organisation.ts';
import { KINDS } from '../../swordsman/kinds/registry.ts';
import { loosened } from '../../swordsman/kinds/stricter.ts';
import { PLACE } from '../guard/support.ts';

const SHOP = PLACE.workingDir;
const BLOG = '/home/dev/code/blog';
const parsed = (policy) => parsePolicy(KINDS, JSON.stringify(policy), 'policy.json');
const between = (before, after) => loosened(parsed(before), parsed(after));
const permitting = (...permissions) => ({ guard: { permissions } });

describe('each member', () => {
  // biome-ignore format: a table reads best with a row to a line
  test.each([
    ['guard.mode', { guard: { mode: 'audit' } }, {}],
    ['recordCalls', {}, { recordCalls: true }],
    ['requireConsent', {}, { requireConsent: ['key'] }],
    ['approvalMinutes', {}, { approvalMinutes: 5 }],
    ['allowKeyEdits', { allowKeyEdits: true }, {}],
    ['trustedCounterparts', { trustedCounterparts: ['a', 'b'] }, { trustedCounterparts: ['b'] }],
    ['guard.allowed_tools', {}, { guard: { allowed_tools: ['Read'] } }],
    ['guard.cost_budget', { guard: { cost_budget: 0 } }, {}],
    ['guard.origins', { guard: { origins: { trusted: ['wiki.example.org'] } } }, { guard: { origins: { strict: true } } }],
    ['guard.permissions', {}, permitting({ action: 'deny', path: 'data', project: SHOP })],
    ['guard.permissions', permitting({ action: 'allow', command: 'make' }), {}],
    ['guard.permissions', permitting({ action: 'ask', host: 'a.example' }), permitting({ action: 'deny', host: 'a.example' })],
    ['guard.command_rules', {}, { guard: { command_rules: { override: { 'files.delete': 'ask' } } } }],
    ['guard.trusted_files', { guard: { trusted_files: [{ project: SHOP, hash: digest('{}') }] } }, {}],
  ])('%s tightens one way, and loosens the other', (member, looser, stricter) => {
    expect(between(looser, stricter)).toEqual([]);
    expect(between(stricter, looser)).toEqual([member]);
  });

  test('a member with no rule loosens both ways, and a note does neither', () => {
    const changed = { maxEvidencePerMinute: 1, guard: { tool_schemas: { Bash: {} } }, note: 'Mine.' };
    const members = ['maxEvidencePerMinute', 'guard.tool_schemas'];
    expect([between({}, changed), between(changed, {})]).toEqual([members, members]);
  });

  test("a project's stop that would hide a wider one loosens", () => {
    const general = { action: 'deny', path: 'data/customers' };
    expect(between(permitting(general), permitting(general, { ...general, project: SHOP }))).not.toEqual([]);
  });

  test('a setting loosens even while an organisation overrides it', () => {
    const under = (own) =>
      underOrganisation(parsed(own), { kind: 'sovereign-suite.team-policy/1', mode: 'block', permissions: [] });
    expect(loosened(under({}), under({ guard: { mode: 'audit' } }))).toEqual(['guard.mode']);
    expect(loosened(under({}), parsed({}))).toEqual([]);
  });
});

const TEAM = JSON.stringify({
  permissions: [
    { action: 'allow', command: 'git reset --hard' },
    { action: 'ask', rule: 'path.above-keystore' },
    { action: 'allow', rule: 'files.delete' },
  ],
});
const bash = (command) => ['Bash', { command }];

/** Patterns that bear on each other, with calls that they bear on. A small world makes them meet often. */
const TOPICS = [
  {
    patterns: [{ command: 'git reset --hard' }, { command: 'git *' }, { rule: 'git.discard' }],
    calls: [bash('git reset --hard'), bash(`cd ${BLOG} && git reset --hard`)],
  },
  {
    patterns: [{ path: 'data/customers' }, { path: 'data' }, { rule: 'files.delete' }],
    calls: [bash('rm -r data/customers'), bash(`cat ${BLOG}/data/customers/a`), bash(`rm -r ${BLOG}/data`)],
  },
  {
    patterns: [{ command: 'sudo *' }, { command: 'sudo rm -r data' }, { command: 'rm -r data' }],
    calls: [bash('sudo rm -r data')],
  },
  {
    patterns: [{ rule: 'path.disk' }, { rule: 'disk.overwrite' }, { rule: 'path.above-keystore' }],
    calls: [bash('dd if=a of=/dev/sda'), ['Write', { file_path: '/dev/sda' }], ['Grep', { path: '/home/dev' }]],
  },
  {
    patterns: [{ rule: 'secrets.read' }, { rule: 'path.credential' }, { path: '~/.ssh' }],
    calls: [bash('cat ~/.ssh/id_rsa'), ['Read', { file_path: '/home/dev/.ssh/id_rsa' }]],
  },
  {
    patterns: [{ host: 'wiki.internal' }, { rule: 'url.internal' }, { tool: 'mcp__db__*' }],
    calls: [
      ['mcp__db__drop_table', { url: 'http://wiki.internal/a' }],
      ['WebFetch', { url: 'http://wiki.internal/a' }],
    ],
  },
];

/** The Park-Miller generator, so that a failure comes back on every run. */
function dice(seed: number) {
  let state = seed;
  return <Item>(items: readonly Item[]): Item => {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length] as Item;
  };
}

function changed(guard, { patterns }, pick) {
  const { permissions = [] } = guard;
  const added = { action: pick(DECISIONS), ...pick(patterns), project: pick([undefined, undefined, SHOP, BLOG]) };
  const add = () => ({ permissions: [...permissions, added] });
  const remove = () => ({ permissions: permissions.toSpliced(pick([0, 1, 2, 3]), 1) });
  function override() {
    const { rule = 'files.delete' } = pick(patterns);
    const member = /^(path|url)\./.test(rule) ? 'call_rules' : 'command_rules';
    const action = pick([...DECISIONS, undefined]);
    return { [member]: { ...guard[member], override: { ...guard[member]?.override, [rule]: action } } };
  }
  const rule = { id: 'a', program: pick(['git', 'rm']), action: pick(['ask', 'deny']), reason: 'No.' };
  const setting = () =>
    pick([
      { mode: pick(['block', 'audit']) },
      { allowed_hosts: pick([[], ['wiki.internal']]) },
      { allowed_tools: pick([[], ['Bash'], ['Bash', 'Read']]) },
      { denied_tools: pick([[], ['Read']]) },
      { max_argument_bytes: pick([30, 65_536]) },
      { trusted_files: pick([[], [{ project: SHOP, hash: digest(TEAM) }]]) },
      { command_rules: { ...guard.command_rules, add: pick([[], [rule]]) } },
    ]);
  const reorder = () => ({ permissions: permissions.toReversed() });
  return { ...guard, ...pick([add, add, add, remove, remove, reorder, override, setting])() };
}

test('whenever nothing is loosened, the guard decides no call more leniently', async () => {
  const pick = dice(28);
  const projects = [
    { folders: [SHOP], policies: [TEAM] },
    { folders: [BLOG], policies: [] },
  ];
  async function strictness({ calls }, policy) {
    const found: number[] = [];
    for (const [tool, input] of calls)
      for (const workingDir of [SHOP, BLOG]) {
        const call = { tool, arguments: input, caller: { agent_id: 'a' } };
        const around = { ...PLACE, workingDir, disk: { projects } };
        found.push(DECISIONS.indexOf((await judgeCall(call, evidencePolicy.of(policy).guard, around)).decision));
      }
    return found;
  }
  const seen = { tightened: 0, loosened: 0 };
  for (let walk = 0; walk < 240; walk++) {
    const topic = pick(TOPICS);
    let [guard, policy] = [{}, parsed({})];
    let decisions = await strictness(topic, policy);
    for (let step = 0; step < 12; step++) {
      const next = changed(guard, topic, pick);
      const nextPolicy = parsed({ guard: next });
      const nextDecisions = await strictness(topic, nextPolicy);
      const members = loosened(policy, nextPolicy);
      if (nextDecisions.some((decision, at) => decision < decisions[at])) {
        expect(members, JSON.stringify([guard, next])).not.toEqual([]);
        seen.loosened++;
      } else if (members.length === 0 && nextDecisions.join() !== decisions.join()) seen.tightened++;
      [guard, policy, decisions] = [next, nextPolicy, nextDecisions];
    }
  }
  expect(Math.min(seen.tightened, seen.loosened)).toBeGreaterThan(100);
});
