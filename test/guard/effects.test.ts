// What calls are read as. Every command and query here is text to classify. None is run.
import { expect, test } from 'vitest';
import { judge, rulesIn } from './support.ts';

const powershell = (command) => ['PowerShell', { command }];
const each = (outcome, calls) => calls.map((call) => [outcome, call]);

test.each([
  ...each(true, [
    'npm test',
    'cd web && npm test',
    'cd web || exit 1; npm test',
    'cd web; CI=1 npm test > log.txt 2>&1',
    'npm run build && npm test && echo done',
    'timeout 60 bash -lc "npm test"',
    '(cd web && npm test)',
    'set -o pipefail; npm test | tail',
    'set -euo pipefail\nnpm test | tee log.txt',
    'cat input.txt | npm test',
    'grep -q word a.txt',
    ['shell', { command: ['npm', 'test'] }],
    powershell('npm test'),
  ]),
  ...each(false, [
    'npm test | tail',
    'npm test 2>&1 | tee log.txt',
    'npm test || true',
    'npm test; echo done',
    'npm test\nnpm run lint',
    'npm test && echo yes || echo no',
    'true || npm test',
    '! npm test',
    'npm test &',
    'echo "$(npm test)"',
    'if npm test; then echo yes; fi',
    'for a in 1 2; do npm test; done',
    'sh -c "npm test | tail"',
    'set -o pipefail; sh -c "npm test | tail"',
    'set -o pipefail; set +o pipefail; npm test | tail',
    'npm test; exit 0',
    'test -f a || exit 0; npm test',
    'npm test; A=1',
    'trap "exit 0" EXIT; npm test',
    'npm test "',
    ['Bash', { command: 'npm test', run_in_background: true }],
    ['Read', { file_path: 'a.ts' }],
    powershell('npm test | Select-Object -Last 5'),
  ]),
])("the exit code is the main program's (%s): %j", async (isOwn, call) => {
  expect((await judge(call)).hasOwnExitCode).toBe(isOwn);
});

test.each([
  ...each('ask', [
    'claude -p hello --safe-mode',
    'npx @anthropic-ai/claude-code --restricted',
    'env CLAUDE_CODE_SAFE_MODE=true claude',
    'export CLAUDE_CODE_SAFE_MODE=1; claude -p hello',
    'export XDG_CONFIG_HOME=/tmp/x && opencode run hello',
    'HOME=/tmp/x codex exec hello',
    'sh -c "XDG_CONFIG_HOME=/tmp/x npx opencode-ai"',
    powershell('$env:CLAUDE_CODE_SAFE_MODE = 1; claude'),
    powershell('cmd /c "set CODEX_HOME=x&& codex"'),
  ]),
  ...each('allow', ['claude -p "explain --safe-mode"', 'XDG_CONFIG_HOME=/tmp/x git status', 'opencode run hello']),
])('starting a client without its hook: %s %j', async (decision, call) => {
  expect((await judge(call)).decision).toBe(decision);
});

test.each([
  'tools/team.code-workspace',
  '~/.config/Code/User/profiles/-5a1b/settings.json',
  '~/.config/Code - Insiders/User/settings.json',
  '~/Library/Application Support/Code - Insiders/User/profiles/a/mcp.json',
  '~/AppData/Roaming/Code/User/profiles/a/settings.json',
  '.opencode/tools/deploy.js',
  '.opencode/tool/deploy.ts',
  '~/.config/opencode/tools/deploy.ts',
])("an editor's settings are start-up files: %s", async (file) => {
  expect(rulesIn(await judge(['Write', { file_path: file, content: 'x' }]))).toEqual(['path.startup']);
  expect(rulesIn(await judge(`echo x > "${file.replace('~', '$HOME')}"`))).toEqual(['files.startup']);
});

test.each([
  [['database.drop'], 'mcp__neon__run', { params: { text: 'drop table if exists a, b cascade' } }],
  [['database.drop'], 'mcp__d1__batch', { steps: ['select 1', '/* tidy */ TRUNCATE orders;'] }],
  [['database.drop'], 'mcp__shop__apply_migration', { name: 'a', body: 'ALTER TABLE a DROP COLUMN b' }],
  [['database.drop'], 'mcp__cache__call', { line: 'FLUSHALL' }],
  [['database.drop'], 'mcp__atlas__go', { expr: 'db.users.drop()' }],
  [['database.mass-change'], 'mcp__warehouse__go', { q: 'DELETE FROM `a.b.c`' }],
  [['database.mass-change'], 'mcp__warehouse__go', { q: 'begin; update users set admin = true; commit' }],
  [['database.mass-change'], 'mcp__graph__go', { cypher: 'MATCH (n) DETACH DELETE n' }],
  [['database.mass-change'], 'mcp__atlas__update-many', { filter: {}, update: { $set: { a: 1 } } }],
  [[], 'mcp__warehouse__go', { q: 'DELETE FROM users WHERE id = 4' }],
  [[], 'mcp__warehouse__go', { q: "SELECT 'a; drop table b'" }],
  [[], 'mcp__tracker__add', { name: 'Drop table support for old browsers' }],
  [[], 'mcp__tracker__add', { name: 'Delete from the list what is done' }],
  [[], 'mcp__github__search_code', { q: 'DROP TABLE users' }],
])('a query is known by its form: %j %s %j', async (rules, tool, input) => {
  expect(rulesIn(await judge([tool, input]))).toEqual(rules);
});

test.each([
  [['files.delete'], 'rm -rf /tmp/*'],
  [['files.delete'], 'cd /tmp && rm -rf ./*'],
  [[], 'umount mnt/cloud'],
  [[], 'fusermount -u ~/mnt/cloud'],
  [['disk.layout'], 'umount /home'],
  [['disk.layout'], 'umount -f mnt/cloud'],
])('a question is asked for what can be lost: %j %s', async (rules, command) => {
  expect(rulesIn(await judge(command, {}, { privateFolders: ['/tmp/dev/.agentprivacy/swordsman'] }))).toEqual(rules);
});

test('a call past the size limit is refused before any path is looked up', async () => {
  const judged = await judge(`echo ${'a '.repeat(1e6)}`, {}, { workingDir: `/${'folder/'.repeat(100)}` });
  expect([rulesIn(judged), judged.unseen]).toEqual([['structure.too-large'], undefined]);
});
