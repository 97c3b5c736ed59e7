import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { maskWith } from '../../guard/secrets/mask.ts';
import { JOBS } from '../../swordsman/examiner/jobs.ts';
import { keptArguments, keptResult } from '../../swordsman/examiner/keep.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;
const mask = maskWith();
const [BEGIN, END] = ['BEGIN', 'END'].map((edge) => `-----${edge} PRIVATE KEY-----`);

test.each([
  [`gh auth login --with-token ${TOKEN} && ls`, 'gh auth login --with-token [secret] && ls'],
  ['psql postgres://app:hunter2@db/shop', 'psql postgres://app:[secret]@db/shop'],
  ['curl -H "Authorization: Bearer abcdefghij" x', 'curl -H "Authorization: Bearer [secret]" x'],
  ['PGPASSWORD=horsebattery npm start', 'PGPASSWORD=[secret] npm start'],
  ['mysql --password=hunter22 shop', 'mysql --password=[secret] shop'],
  ['{"api_key":"abc123def"}', '{"api_key":"[secret]"}'],
  ['curl https://example.com/?token=abc123def&x=1', 'curl https://example.com/?token=[secret]&x=1'],
  ['run --env=API_KEY=abc123def', 'run --env=API_KEY=[secret]'],
  [`${BEGIN}\n${'A'.repeat(64)}\nAB==\n${END}\nls`, `${BEGIN}\n[secret]\n[secret]\n${END}\nls`],
  ['curl -d "{\\"password\\":\\"hunter22\\"}" x', 'curl -d "{\\"password\\":\\"[secret]\\"}" x'],
  ['{\\"Authorization\\": \\"Bearer abcdefghij\\"}', '{\\"Authorization\\": \\"Bearer [secret]\\"}'],
  [`{"text":"Your token:\\n${TOKEN}"}`, '{"text":"Your token:\\n[secret]"}'],
  [`${BEGIN}\nComment: Ann's key\n\n${'A'.repeat(64)}\n${END}`, `${BEGIN}\nComment: Ann's key\n\n[secret]\n${END}`],
])('%j is masked', (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test.each([
  `echo "${BEGIN}"; rm -rf build`,
  `# ${BEGIN}\nmake clean`,
  'curl https://a:$(id)@example.com',
  'TOKEN=$(cat file) run',
  'const token = readToken(file); <li key="item12345">',
])('nothing in %j is hidden', (text) => {
  expect(mask(text)).toBe(text);
});

test('a long content is kept as its ends and a hash, which is of the masked text', () => {
  const content = (secret) => `${'x'.repeat(229)} ${secret} ${'y'.repeat(5000)}`;
  const command = `echo ${'z'.repeat(5000)}`;
  const kept = keptArguments({ command, edits: [{ content: content(TOKEN) }], headers: { Cookie: 'abcdefgh' } }, mask);
  const hash = `sha256:${createHash('sha256').update(content('[secret]')).digest('hex')}`;
  expect(kept).toMatchObject({ masked: true, cut: [{ path: 'edits[0].content', bytes: 5239, hash }] });
  expect(kept.arguments).toMatchObject({ command, headers: { Cookie: '[secret]' } });
  expect(kept.arguments.edits[0].content).toMatch(/^x{229} \[secret\] y \[…\] y{160}$/);
  expect(keptResult({ stdout: 'out', stderr: TOKEN, interrupted: false }, mask).excerpt).toBe('out\n[secret]');
});

test('a command is kept whole as far as the guard reads, and a cut beyond that says what is missing', () => {
  const command = (half) => `echo ${'a '.repeat(half)}; touch middle; echo ${'b '.repeat(half)}`;
  expect(keptArguments({ command: command(16_000) }, mask)).toEqual({ arguments: { command: command(16_000) } });
  expect(keptArguments({ command: command(25_000) }, mask).arguments.command).toContain('20,026 characters NOT KEPT');
});

test('colour codes are dropped from a result', () => {
  const link = '\x1b]8;;https://example.com\x07docs\x1b]8;;\x07';
  expect(keptResult({ stdout: `\x1b[1;32mok\x1b[0m\x1b[K ${link}` }, mask).excerpt).toBe('ok docs');
});

test.each([
  ['ok 1 - handles an error', 'not ok 41 - adds tax\n  expected: 12\n  actual: 10', '# pass 80\n# fail 1'],
  [
    ' ✓ rounds',
    ' FAIL  price.test.js > adds tax\nAssertionError: expected 10 to be 12',
    ' Tests  1 failed | 80 passed',
  ],
  ['test_a.py::test_rounds PASSED', 'E   assert 10 == 12', '=== 1 failed, 80 passed in 0.1s ==='],
  [
    'test rounds ... ok',
    "thread 'tax' panicked at src/a.rs:4:\n  left: 10",
    'test result: FAILED. 80 passed; 1 failed',
  ],
  ['--- PASS: TestRounds', '--- FAIL: TestTax\n    a_test.go:9: got 10', 'FAIL\texample.com/shop\t0.01s'],
])('among lines such as %j, the excerpt keeps the failure and the totals', (passing, failure, totals) => {
  const many = `${passing}\n`.repeat(40);
  const { excerpt } = keptResult(`${many}${failure}\n${many}${totals}\n${'npm notice\n'.repeat(40)}`, mask);
  expect([excerpt.includes(failure), excerpt.includes(totals), excerpt.length < 600]).toEqual([true, true, true]);
});

test('many small arguments are bounded too', () => {
  const kept = keptArguments({ rows: Array.from({ length: 50_000 }, (_, i) => i) }, mask);
  expect([kept.cut[0].path, JSON.stringify(kept).length < 90_000]).toEqual(['', true]);
});

test.each([
  ['NotebookEdit', { notebook_path: 'a.ipynb' }, ['/p/a.ipynb']],
  ['edit', { filePath: '/q/a' }, ['/q/a']],
  ['apply_patch', { patchText: '*** Begin Patch\r\n*** Update File: a\r\n*** Move to: b\r\n' }, ['/p/a', '/p/b']],
  ['mcp__fs__move_file', { source: 'a', destination: 'b' }, ['/p/a', '/p/b']],
  ['mcp__wiki__create_page', { path: 'a' }, undefined],
  ['Read', { file_path: 'a' }, undefined],
  ['str_replace_editor', { command: 'view', path: 'a' }, undefined],
  ['mcp__fs__write_file', { command: 'view', path: 'a' }, ['/p/a']],
])('the files that %s changes', async (tool, given, files) => {
  const around = { home: '/home/dev', privateFolders: [], workingDir: '/p' };
  expect((await JOBS.outcome({ tool, arguments: given }, around, undefined)).kept.files).toEqual(files);
});
