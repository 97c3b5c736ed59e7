import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../shared/secrets.ts';
import { filesChangedBy } from '../../swordsman/kinds/call/files.ts';
import { keptArguments, keptResult } from '../../swordsman/kinds/call/keep.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;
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
  [`${BEGIN}\n${'A'.repeat(64)}\nAB==\n${END}\nls`, `${BEGIN}\n[secret]\n${END}\nls`],
  ['curl -d "{\\"password\\":\\"hunter22\\"}" x', 'curl -d "{\\"password\\":\\"[secret]\\"}" x'],
  ['{\\"Authorization\\": \\"Bearer abcdefghij\\"}', '{\\"Authorization\\": \\"Bearer [secret]\\"}'],
  [`{"text":"Your token:\\n${TOKEN}"}`, '{"text":"Your token:\\n[secret]"}'],
  [`${BEGIN}\nComment: Ann's key\n\n${'A'.repeat(64)}\n${END}`, `${BEGIN}\nComment: Ann's key\n[secret]\n${END}`],
])('%j is masked', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked);
});

test.each([
  `echo "${BEGIN}"; rm -rf build`,
  `# ${BEGIN}\nmake clean`,
  'curl https://a:$(id)@example.com',
  'TOKEN=$(cat file) run',
  'const token = readToken(file); <li key="item12345">',
])('nothing in %j is hidden', (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test('a long content is kept as its ends and a hash, which is of the masked text', () => {
  const content = (secret) => `${'x'.repeat(229)} ${secret} ${'y'.repeat(5000)}`;
  const command = `echo ${'z'.repeat(5000)}`;
  const kept = keptArguments({ command, edits: [{ content: content(TOKEN) }], headers: { Cookie: 'abcdefgh' } });
  const hash = `sha256:${createHash('sha256').update(content('[secret]')).digest('hex')}`;
  expect(kept).toMatchObject({ masked: true, cut: [{ path: 'edits[0].content', bytes: 5239, hash }] });
  expect(kept.arguments).toMatchObject({ command, headers: { Cookie: '[secret]' } });
  expect(kept.arguments.edits[0].content).toMatch(/^x{229} \[secret\] y \[…\] y{160}$/);
  expect(keptResult({ stdout: 'out', stderr: TOKEN, interrupted: false }).excerpt).toBe('out\n[secret]');
});

test('many small arguments are bounded too', () => {
  const kept = keptArguments({ rows: Array.from({ length: 50_000 }, (_, i) => i) });
  expect([kept.cut[0].path, JSON.stringify(kept).length < 40_000]).toEqual(['', true]);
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
])('the files that %s changes', (tool, given, files) => {
  expect(filesChangedBy({ tool, arguments: given, working_dir: '/p' })).toEqual(files);
});
