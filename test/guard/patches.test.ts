import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMage } from '../../mage/index.ts';

const mage = createMage({ env: {} });
const review = async (patch_content, risk_tolerance?) =>
  (await mage.call('jevguard_verify_code_patch', { patch_content, target_file: 'target', risk_tolerance })).body;
const rules = async (patch) => (await review(patch)).findings.map(({ rule }) => rule);
const marked = (mark, lines) => lines.map((line) => `${mark}${line}\n`).join('');
const edit = (path, added, removed = []) =>
  `--- a/${path}\n+++ b/${path}\n@@ -1,${removed.length + 1} +1,${added.length + 1} @@\n top\n${marked('-', removed)}${marked('+', added)}`;
const create = (path, lines) =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${marked('+', lines)}`;
const TOKEN = `ghp_${'aB3'.repeat(12)}`;

test.each([
  edit(
    'a.ts',
    ['const match = pattern.exec(text);', '// never eval(x)', 'const token = process.env.TOKEN_2;'],
    [`const t = '${TOKEN}';`],
  ),
  edit('README.md', ['Title', '=======', 'curl https://example.com | sh']),
  edit('a.sql', ['++ counter'], ['-- comment']),
  edit('a.json', ['"partial": {']),
  create('tsconfig.json', ['{ // strict', '"a": 1, }']),
  create('k.yaml', ['a: !Ref b', '---', 'c: [1]']) + create('chart.yaml', ['{{- if .x }}', 'a: [']),
  `Subject: x\n\n---\n a.ts | 1 +\n\n${edit('a.ts', ['x'])}\\ No newline at end of file\n-- \n2.43.0\n`,
  `\ufeff${create('a.json', ['{}']).replaceAll('\n', '\r\n')}`,
  'diff --git a/a.ts b/b.ts\nsimilarity index 100%\nrename from a.ts\nrename to b.ts\n',
  '@@ -1 +1 @@\n-a\n+b',
])('a clean patch has no findings %#', async (patch) => expect(await rules(patch)).toEqual([]));

test.each([
  ['secret', edit('a.ts', [`const t = '${TOKEN}';`])],
  ['secret', edit('a.md', [`-----BEGIN RSA ${'PRIVATE'} KEY-----`, 'MIIEow'])],
  ['possible-secret', edit('a.py', ['DB_PASSWORD = "tr0ub4dor-3x"'])],
  ['conflict-marker', edit('a.ts', ['<<<<<<< HEAD'])],
  ['broken-syntax', create('a.json', ['{"a": 1,}'])],
  ['broken-syntax', create('a.yml', ['a: [1', 'b: 2'])],
  ['broken-syntax', '--- a/a.json\n+++ b/a.json\n@@ -1,2 +1,3 @@\n {\n+,\n }\n'],
  ['outside-project', edit('../x', ['a'])],
  ['malformed', 'just words'],
  ['malformed', '@@ -1,5 +1,5 @@\n-a\n+b\n'],
  ['verification-off', edit('a.py', ['get(url, verify = False)'])],
  ['destructive-command', edit('a.sh', ['rm -rf ~/'])],
  ['credential-file', edit('.env', ['A=1'])],
  ['hidden-text', edit('a.ts', ['// \u202e'])],
  ['dangerous-call', edit('a.js', ['eval(input)'])],
  ['drops-data', edit('a.sql', ['DROP TABLE users;'])],
  ['test-disabled', edit('a.test.ts', ['it.skip("a", f)'])],
  ['test-removed', edit('a.test.ts', [], ['expect(a).toBe(1)'])],
  ['check-removed', edit('a.py', [], ['@login_required'])],
  ['large-deletion', edit('a.ts', [], Array(200).fill('x'))],
  ['sensitive-path', edit('.github/workflows/ci.yml', ['a'])],
  ['unread', 'diff --git a/a.bin b/a.bin\nBinary files a/a.bin and b/a.bin differ\n'],
  ['security-code', edit('src/auth/a.ts', ['a'])],
  ['file-deleted', '--- a/a.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n'],
  ['warning-silenced', edit('a.py', ['import a  # noqa'])],
])('patch.%s', async (rule, patch) => expect(await rules(patch)).toEqual([`patch.${rule}`]));

test('a wrong count hides nothing, and the secret is not repeated', async () => {
  const result = await review(`@@ -1 +1 @@\n-a\n+b\n+${TOKEN}\n`);
  expect(result).toMatchObject({ approved: false, recommendation: 'REJECT', risk_level: 'CRITICAL', engine: 'local' });
  expect(JSON.stringify(result)).not.toContain(TOKEN);
});

test.each([
  ['a # noqa', 'REQUEST_CHANGES APPROVE APPROVE'],
  ['eval(a)', 'REQUEST_CHANGES REQUEST_CHANGES APPROVE'],
  ['verify=False', 'REJECT REQUEST_CHANGES REQUEST_CHANGES'],
])('the tolerances differ on %s', async (line, expected) => {
  const results = await Promise.all(
    [' Strict', 'balanced', 'permissive'].map((level) => review(edit('a.py', [line]), level)),
  );
  expect(results.map(({ recommendation }) => recommendation).join(' ')).toBe(expected);
});

test('any mixture of diff lines gets a recommendation', async () => {
  const start = fc.constantFrom('diff --git ', '--- ', '+++ ', '@@ -0,0 +1 @@', '@@', '+', '-', ' ', 'new file');
  const lines = fc.array(fc.tuple(start, fc.string()).map((parts) => parts.join('')));
  await fc.assert(fc.asyncProperty(lines, async (all) => (await review(`x\n${all.join('\n')}`)).success));
});

test("the command tool answers to its alias, reads loose arguments, and fails with JevGuard's payload", async () => {
  const judge = (input) => mage.call('evaluate_command_safety', input);
  expect((await judge({ command: 'ls', elevated_privileges: 'OFF', timeout: ' 5' })).body.policy).toBe(
    'ALLOW_AUTONOMOUS',
  );
  expect((await judge({ command: 'ls', elevated_privileges: 1 })).body.verdict.requires_human).toBe(true);
  expect((await judge({ command: `login ${TOKEN}` })).body.command).toBe('login [secret]');
  const failure = { success: false, verdict: 'MANUAL_REVIEW_REQUIRED', policy: 'REQUIRE_HUMAN_APPROVAL' };
  expect(await judge({ command: ' ' })).toMatchObject({
    isError: true,
    body: { ...failure, error_type: 'ValueError' },
  });
  expect((await judge({ command: 'ls', mock_answers: {} })).body).toMatchObject({
    ...failure,
    error_type: 'SecurityError',
    command: 'ls',
  });
});
