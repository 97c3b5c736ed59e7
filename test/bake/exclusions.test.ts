import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempTree } from '../support/world.ts';
import { baked, codeOf, filesIn, newFolder } from './support.ts';

const filters = (...userIgnoreFilters) => ({ '.obsidian/app.json': { userIgnoreFilters } });

test.each([
  ['a folder', filters('Private/'), ['Private/a.md', 'private/b/c.txt'], ['Work/Private/d.md', 'Privateer.md']],
  ['the start of a path', filters(' Arch ', 'Work/Pay.md', ''), ['Archive/a.md', 'Work/Pay.md'], ['Work/Plan.md']],
  ['a name with accents and brackets', filters('Été (old)/'), ['Été (old)/a.md'.normalize('NFD')], []],
  ['a regular expression', filters('/draft-\\d+/', '/\\.txt$/'), ['a/DRAFT-1.md', 'b.txt'], ['draft-x.md']],
  ['a lookahead', filters('/^docs\\/(?!open\\/)/'), ['docs/a.md'], ['docs/open/b.md']],
  ['a broken expression beside a sound one', filters('/(/', 'x/'), ['x/a.md'], []],
  ['another settings folder', { '.mobile/app.json': { userIgnoreFilters: ['x/'] } }, ['x/a.md'], []],
  [
    'an inner vault',
    { 'v/.obsidian/app.json': { userIgnoreFilters: ['x/'] } },
    ['v/x/a.md', 'v/Trash/a.md'],
    ['x/b.md'],
  ],
  [
    'Logseq',
    {
      'logseq/config.edn':
        '{;; :hidden ["/pages"]\n :hidden ["/old" ; "journals"\n #_"pages" "pages/x.md"] :a ["bak"]}',
    },
    ['logseq/bak/pages/a/2024.md', 'logseq/version-files/local/a.md', 'logseq/.recycle/a.md', 'old/a.md', 'pages/x.md'],
    ['pages/a.md', 'journals/b.md', 'bak/c.md'],
  ],
  [
    'conflict copies',
    {},
    [
      'Plan.sync-conflict-20240102-030405-ABCDEFG.md',
      "Plan (Ann's conflicted copy 2024-01-02).md",
      "Plan (Ann's conflicted copy 2024-01-02 (1)).md",
      'Plan (Conflicted copy iPhone 202401020304).md',
      'Work (conflicted copy 2024-01-02 030405)/a.md',
      'Plan (Case Conflict).md',
      'Plan_conflict-20240102-030405.md',
      'Plan (SFConflict ann@example.org 2024-01-02-03-04-05).md',
      'Plan_PC_Jan-03-0901-2024_CaseConflict_1.md',
      'Plan.Conflict.md',
      'Plan [conflicted].md',
      'Plan-DESKTOP-1A2B3C4.md',
      'Plan_REMOTE_1234.md',
    ],
    ['Plan.md', 'Plan 2.md', 'Conflict.md', 'Merge conflict.md', 'Sudan (conflict).md', 'Plan-desktop-app.md'],
  ],
  [
    'trash',
    {},
    ['Trash/a.md', '$RECYCLE.BIN/a.md', 'a/#recycle/a.md', '.stversions/a.md'],
    ['City/Trash/Days.md', 'Trash.md'],
  ],
])('%s: what is excluded is named, and none of it is baked', (_, settings, excluded, kept) => {
  const notes = [...excluded.map((name) => [name, 'SECRET']), ...[...kept, 'live.md'].map((name) => [name, name])];
  const { out, pages, skipped } = baked({ ...settings, ...Object.fromEntries(notes) });
  expect(JSON.stringify(filesIn(out))).not.toMatch(/secret/i);
  expect(pages).toBe(kept.length + 1);
  for (const name of excluded)
    expect(skipped.some(({ file }) => name.toLowerCase().startsWith(file.toLowerCase()))).toBe(true);
});

test("a vault's exclusions hold for a folder inside it", () => {
  const vault = tempTree({ ...filters('Work/Pay'), 'Work/Pay.md': '', 'Work/Plan.md': '' });
  expect(baked(path.join(vault, 'Work')).guide.pages).toMatchObject([{ slug: 'plan' }]);
});

test.each([
  { '.obsidian/app.json': '{"userIgnoreFilters": ["Priv' },
  { 'logseq/config.edn': '{:hidden ["Priv"' },
  { ...filters('/^(a+)+$/'), [`${'a'.repeat(60)}.md`]: '' },
])('settings that cannot be used stop the bake: %j', (settings) => {
  expect(codeOf(() => baked({ ...settings, 'a.md': '' }))).toBe('bad_source');
});

test('a numbered copy gives a warning, and a numbered chapter does not', () => {
  const { warnings } = baked({ 'Plan.md': 'Same', 'Plan 2.md': 'Same', 'Part.md': 'One', 'Part 2.md': 'Two' });
  expect(warnings).toMatchObject([{ file: 'Plan 2.md' }]);
});

test('a bake ends by saying what it left out and why', async () => {
  const pictures = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`${i}.png`, '']));
  const source = tempTree({ ...filters('x/'), ...pictures, 'x/a.md': '', 'x/b.md': '', 'c.md': 'One\n\n%% two %%' });
  const { stdout } = await cli('sovereign', ['bake', source, '--out', newFolder()]);
  expect(stdout).toMatch(
    /Left out 32 files and 1 folder:.*2 files: Obsidian's[^\n]*\n +x\/a\.md.*30 files: .*and 20 more/s,
  );
  expect(stdout).toMatch(/c\.md \(line 3\)\nAdd --json to list them all\.\s*$/);
});
