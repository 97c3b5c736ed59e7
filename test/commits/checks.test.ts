import fs from 'node:fs';
import { expect, test } from 'vitest';
import { checksIn } from '../../guard/checks.ts';
import { judgeCall } from '../../guard/judge.ts';
import { guardPolicySchema } from '../../guard/policy.ts';
import { maskWith } from '../../guard/secrets/mask.ts';
import { snapshotOf, unchangedTree } from '../../sovereign/commits/working-tree.ts';
import { project } from '../changes/support.ts';

const AROUND = { home: '/home/dev', workingDir: '/home/dev/shop', projectDir: '/home/dev/shop', privateFolders: [] };
const judge = (call) => judgeCall({ ...call, caller: { agent_id: 'a' } }, guardPolicySchema.parse({}), AROUND);

test.each([
  ['npm test', ['npm test']],
  ['npm test 2>&1', ['npm test']],
  ['API_KEY=hunter2 timeout 60 npm test', ['npm test']],
  [
    'cd /home/dev/shop && npm run lint && npx vitest run src/cart.test.js && git commit -am x',
    ['npm run lint', 'npx vitest run src/cart.test.js'],
  ],
  ['cd api && uv run pytest /home/dev/shop/api/a.py', ['api: uv run pytest a.py']],
  ['/home/dev/shop/npm test', ['./npm test']],
  [`pytest cart.py db.acme.de '{"a":"/srv/x"}' '"box.lan"' "it's"`, [`pytest cart.py${' [withheld]'.repeat(4)}`]],
  ['go test ./...', ['go test ./...']],
  ['make test DB=prod', ['make test [withheld]']],
  [
    'pytest -c ~/x.ini ../other --base-url=http://box --host box db.corp',
    ['pytest -c [withheld] [withheld] --base-url=[withheld] --host [withheld] [withheld]'],
  ],
  ['npm test -- --password hunter2hunter2', ['npm test -- --password [secret]']],
  ...[
    'npm test | tail',
    'npm test || true',
    'npm test; true',
    'npm test &',
    '! npm test',
    'exit 0 && npm test',
    'true || npm test',
  ].map((command) => [command, []]),
  ...[
    'cd .. && npm test',
    'PATH=/x npm test',
    'PYTHONPATH=/x pytest',
    'CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=true cargo test',
    'CDPATH=/x cd api && cd .. && npm test',
    'cd .*/.. && npm test',
    './prepare && npm test',
    'npm test $FLAGS',
    'npm test --help',
    'ssh box npm test',
    'ls',
  ].map((command) => [command, []]),
])('%s counts as %j', async (command, expected) => {
  const call = { tool: 'Bash', arguments: { command } };
  const { effects } = await judge(call);
  const runs = checksIn(call, effects, AROUND, maskWith([], effects))?.runs ?? [];
  expect(runs.map(({ command, folder }) => (folder ? `${folder}: ${command}` : command))).toEqual(expected);
});

test.each([
  ['sovereign blame a.js', 'deny'],
  ['sovereign attest --push', 'deny'],
  ['swordsman commits', 'deny'],
  ['sovereign verify --commits main..HEAD --trust team.json', 'allow'],
])('an agent that runs %s gets %s', async (command, decision) => {
  expect((await judge({ tool: 'Bash', arguments: { command } })).decision).toBe(decision);
});

test.each(['sha1', 'sha256'])("the working tree gets git's own id for it in a %s repository", async (hash) => {
  const files = {
    'a.b': '1',
    'a/b': '2',
    a0: '3',
    'é x': '4',
    gone: '5',
    '.gitignore': 'out\n',
    '.gitattributes': '*.txt text\n',
  };
  const { root, sh, put, at } = await project(files, { git: false });
  sh(`git init -q --object-format=${hash} && git add -A && rm gone && chmod +x a0 && ln -s a.b link`);
  for (const name of ['new/crlf.txt', 'crlf.bin', 'out', 'a/b']) put(name, 'one\r\ntwo\r\n');
  const before = await snapshotOf(root);
  expect(before.tree).toBe(sh('git add -A 2>/dev/null && git write-tree').trim());
  expect(await unchangedTree(root, before)).toBe(before.tree);
  fs.writeFileSync(at('a.b'), '1');
  expect(await unchangedTree(root, before)).toBeUndefined();
});
