// The commands that are judged here are never run.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { COMMIT, numbered, project } from './support.ts';

const SHOP = {
  'src/cart.js': numbered('cart'),
  'src/price.js': numbered('price'),
  '.gitignore': 'data/\n__pycache__/\n',
};

async function shop(policy = {}) {
  const p = await project(SHOP, { policy });
  const agent = p.agent();
  await agent.script(() =>
    p.sh('mkdir -p probe/__pycache__; touch probe/__pycache__/p.pyc; echo p > probe/p.js; echo try >> src/cart.js'),
  );
  /** `allow`, or else what the question adds. */
  async function says(command, by = agent) {
    const { decision, findings } = await by.begin(command);
    return findings.find((finding) => finding.private)?.private ?? decision;
  }
  async function expectAll(expected, ...commands) {
    for (const command of commands) expect([command, await says(command)]).toEqual([command, expected]);
  }
  return { ...p, other: p.agent(), agent, says, expectAll };
}

test("what is committed, or is the session's own saved work, may go unasked", async () => {
  const p = await shop();
  await p.expectAll(
    'allow',
    'rm -rf probe',
    'rm -rf probe/*',
    'rm -r src',
    'git checkout -- src/cart.js',
    'git restore .',
  );
  await p.expectAll('allow', 'git reset --hard && git clean -fd', 'cd src && git reset --hard HEAD', ': > probe/p.js');
  await p.agent.run('git add -A');
  await p.agent.script(() => p.sh('echo again >> src/cart.js'));
  await p.expectAll('allow', 'git reset --hard');
  expect(await p.says('rm -rf probe', p.other)).toContain('probe/p.js');
});

test('a call that may meet other files than those that were looked at keeps its question', async () => {
  const p = await shop();
  await p.expectAll(
    'ask',
    'git reset --hard HEAD~1',
    'git stash pop && git reset --hard',
    'git add -A && git reset --hard',
  );
  await p.expectAll(
    'ask',
    'mv ../a probe && rm -rf probe',
    'rm -rf probe & mv ../a probe/',
    'rm .gitignore; git clean -fd',
    'rm -rf .git',
    'rm -rf "$DIR"',
    'rm -rf gone',
  );
  await p.expectAll(
    'ask',
    'git --work-tree=.. reset --hard',
    'git reset --hard --recurse-submodules',
    'git checkout -f topic',
    'git clean -fd ":/"',
  );
  await p.expectAll(
    'deny',
    'sovereign undo --yes',
    'sovereign redo',
    'sovereign diff',
    'swordsman changes',
    `ls ${p.home}/watch`,
  );
});

test("the question names the person's work, and the ledger does not", async () => {
  const p = await shop();
  p.sh('echo mine >> src/price.js; mkdir data; echo 1 > data/orders.csv');
  await p.agent.script(() => p.sh('echo more >> src/price.js'));
  await p.expectAll('This discards your uncommitted changes to src/price.js.', 'git reset --hard', 'git checkout src');
  await p.expectAll('This deletes data/, which git cannot bring back.', 'git clean -fdx', 'rm -rf data');
  await p.expectAll('allow', 'git clean -fd', 'git checkout -- src/cart.js');
  expect(await p.says('rm -rf ./*')).not.toBe('allow');
  expect(p.lines().join()).not.toContain('price.js');

  // Once it is committed, only the agent's later edit is left to lose.
  p.sh(COMMIT);
  await p.agent.script(() => p.sh('echo last >> src/price.js'));
  await p.expectAll('allow', 'git reset --hard');
  p.sh('chmod +x src/cart.js');
  await p.expectAll('This discards your uncommitted changes to src/cart.js.', 'git reset --hard');
  p.sh(
    'chmod -x src/cart.js; echo staged >> src/cart.js; git add src/cart.js; git show HEAD:src/cart.js > src/cart.js',
  );
  await p.expectAll('This discards your uncommitted changes to src/cart.js.', 'git reset --hard');
});

test.each([
  'mv draft.md probe/',
  'mv draft.md probe/p.js',
  'cp draft.md probe/',
  'sed s/draft/x/ draft.md > probe/x.md; rm draft.md',
  'mv data/notes.md probe/',
])("the person's file is still theirs after: %s", async (command) => {
  const p = await shop();
  p.put('draft.md', numbered('draft'));
  p.put('data/notes.md', numbered('notes'));
  await sleep(50);
  await p.agent.script(() => p.sh(command));
  await p.agent.script(() => p.sh('for f in probe/*.*; do echo edit >> $f; done'));
  expect(await p.says('rm -rf probe')).toMatch(/^This deletes probe\//);
});

test("the owner's permissions hold, and erased work is no longer saved", async () => {
  const p = await shop();
  await p.owner('policy', 'ask', '--rule', 'git.clean');
  await p.expectAll('ask', 'git clean -fd');
  await p.owner('forget', '--all', '--yes');
  expect(await p.says('rm -rf probe')).toContain('probe/p.js');
});
