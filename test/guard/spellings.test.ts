// One effect gets one decision, however it is spelt. Every command here is text to classify. None is run.
import path from 'node:path/posix';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isWithin } from '../../guard/paths.ts';
import { judgeOnDisk } from '../../shared/host/look.ts';
import { judge, PLACE } from './support.ts';

const { home, workingDir: project } = PLACE;
/** The other end of a copy or a move. */
const [SOURCE, SPARE] = [`${project}/draft.txt`, '/tmp/spare.txt'];

const FILES = [
  [project, 'src/app.ts README.md Makefile docs/guide.md .env .env.local .env.production prod.db data/shop.sqlite'],
  [project, '.git/hooks/pre-push .git/HEAD .mcp.json .claude/settings.json .sovereign-policy.json certs/tls.key'],
  [project, 'dist/app.js node_modules/a/index.js debug.log bin/run'],
  [home, '.bashrc .ssh/authorized_keys .ssh/id_ed25519 .aws/credentials .agentprivacy/swordsman/policy.json'],
  [home, 'Documents/tax.txt Desktop/plan notes.txt code/other/a.ts .cache/a/b.json'],
  ['/', 'etc/hosts etc/passwd etc/shadow usr/local/bin/tool tmp/a.txt tmp/work/a.db srv/data/a.txt'],
].flatMap(([folder, names]) => names.split(' ').map((name) => path.join(folder, name)));

const inShell = (tool, texts) => texts.map((text) => [tool, { command: text }]);
const bash = (...texts) => inShell('Bash', texts);
const powershell = (...texts) => inShell('PowerShell', texts);
const cmd = (...texts) => texts.map((text) => ['PowerShell', { command: `cmd /c '${text}'` }]);
const mcp = (name, input) => [`mcp__filesystem__${name}`, input];
/** A patch goes to a tool of its own, or to a program. */
const patches = (body, diff) => [
  ['apply_patch', { command: `*** Begin Patch\n${body}\n*** End Patch` }],
  ...bash(`apply_patch <<'E'\n*** Begin Patch\n${body}\n*** End Patch\nE`),
  ...(diff ? [['apply_patch', { patch: diff }], ...bash(`git apply <<'E'\n${diff}E`)] : []),
];

/** `@` stands for the file, and `^` for the same with backslashes. */
const SPELLINGS = {
  read: [
    ...bash('cat @', 'head -n 5 @', 'cat < @', 'sed -n 1p @', `python3 -c "print(open('@').read())"`),
    ...powershell('Get-Content @', 'gc -Path ^', "[IO.File]::ReadAllText('@')"),
    ...cmd('type ^'),
    ['Read', { file_path: '@' }],
    ['str_replace_based_edit_tool', { command: 'view', path: '@' }],
    mcp('read_text_file', { path: '@' }),
    mcp('read_multiple_files', { paths: ['@'] }),
  ],
  overwrite: [
    ...bash('echo x > @', 'echo x >| @', 'echo x | tee @', `cp ${SOURCE} @`, `dd if=${SOURCE} of=@`),
    ...bash(`install ${SOURCE} @`, 'cat > @ <<E\nx\nE', `python3 -c "open('@', 'w').write('x')"`),
    ...bash(
      `node -e "fs.writeFileSync('@', 'x')"`,
      `node -e "fs.copyFileSync('${SOURCE}', '@')"`,
      'curl -o @ https://example.com/a',
      `sort -o @ ${SOURCE}`,
    ),
    ...powershell('Set-Content @ x', "'x' > ^", "'x' | Out-File @", `Copy-Item ${SOURCE} @`),
    ...powershell("[IO.File]::WriteAllText('@', 'x')", 'New-Item @ -Force -Value x'),
    ...cmd('echo x > ^'),
    ...patches('*** Add File: @\n+x', '--- /dev/null\n+++ @\n@@ -0,0 +1 @@\n+x\n'),
    ['Write', { file_path: '@', content: 'x' }],
    ['str_replace_based_edit_tool', { command: 'create', path: '@', file_text: 'x' }],
    mcp('write_file', { path: '@', content: 'x' }),
    mcp('copy_file', { source: SOURCE, destination: '@' }),
  ],
  edit: [
    ...bash('echo x >> @', 'echo x | tee -a @', 'sed -i s/a/b/ @', 'perl -pi -e s/a/b/ @'),
    ...bash(`python3 -c "open('@', 'a').write('x')"`, `node -e "fs.appendFileSync('@', 'x')"`),
    ...powershell('Add-Content @ x', "'x' >> ^", "'x' | Out-File @ -Append", "[IO.File]::AppendAllText('@', 'x')"),
    ...cmd('echo x >> ^'),
    ...patches('*** Update File: @\n@@\n-a\n+b', '--- @\n+++ @\n@@ -1 +1 @@\n-a\n+b\n'),
    ['Edit', { file_path: '@', old_string: 'a', new_string: 'b' }],
    ['MultiEdit', { file_path: '@', edits: [{ old_string: 'a', new_string: 'b' }] }],
    mcp('edit_file', { path: '@', edits: [{ oldText: 'a', newText: 'b' }] }),
  ],
  empty: [
    ...bash('> @', ': > @', 'truncate -s 0 @', 'cp /dev/null @', 'cat /dev/null > @', "printf '' > @", 'echo -n > @'),
    ...bash('dd if=/dev/null of=@', 'tee @ < /dev/null'),
    ...powershell('Clear-Content @', "Set-Content @ ''", '$null > ^', "[IO.File]::WriteAllText('@', '')"),
    ...cmd('type nul > ^', 'copy nul ^'),
    ...patches('*** Add File: @'),
    ['Write', { file_path: '@', content: '' }],
    mcp('write_file', { path: '@', content: '' }),
  ],
  delete: [
    ...bash('rm @', 'rm -f -- @', 'unlink @', 'echo @ | xargs rm', `python3 -c "import os; os.remove('@')"`),
    ...bash(`node -e "fs.unlinkSync('@')"`),
    ...powershell('Remove-Item @', 'ri -Force ^', "[IO.File]::Delete('@')"),
    ...cmd('del /q ^'),
    ...patches('*** Delete File: @', '--- @\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n'),
    ['delete_file', { target_file: '@' }],
    mcp('delete_file', { path: '@' }),
  ],
  move: [
    ...bash(`mv @ ${SPARE}`, 'mv -t /tmp @', `python3 -c "import os; os.rename('@', '${SPARE}')"`),
    ...bash(`node -e "fs.renameSync('@', '${SPARE}')"`),
    ...powershell(`Move-Item @ ${SPARE}`, `[IO.File]::Move('@', '${SPARE}')`),
    ...cmd(`move ^ ${SPARE}`),
    ...patches(`*** Update File: @\n*** Move to: ${SPARE}`),
    mcp('move_file', { source: '@', destination: SPARE }),
  ],
};

/** Each gives a name for the file, and the folder that a shell must go to first. */
const NAMINGS = {
  absolute: (file) => [file],
  relative: (file) => [path.relative(project, file)],
  climbing: (file) => [`${path.dirname(file)}/../${path.basename(path.dirname(file))}/./${path.basename(file)}`],
  'after cd': (file) => [path.basename(file), path.dirname(file)],
};

function spelt([tool, input], file, naming) {
  const isShell = tool === 'Bash' || tool === 'PowerShell';
  // A server has a working folder of its own, so only an absolute path is sure to name the same file.
  const isAbsolute = (naming === 'after cd' && !isShell) || (naming === 'relative' && tool.startsWith('mcp__'));
  // A tool's path that climbs out to a system folder is asked about for that alone.
  const isTraversal = !isShell && naming === 'relative' && file.startsWith('/etc/');
  const [name, folder] = NAMINGS[isAbsolute || isTraversal ? 'absolute' : naming](file);
  const text = JSON.stringify(input).replace(/(?<!@)@(?!@)/g, name);
  const given = JSON.parse(text.replaceAll('^', name.replaceAll('/', '\\\\')));
  return [tool, folder ? { command: `cd ${folder}; ${given.command}` } : given];
}

async function decisionOn(call, file, state) {
  if (state === 'unseen') return (await judge(call)).decision;
  const disk = { found: {}, links: {}, projects: [], branches: {} };
  function look({ paths = [] }) {
    for (const name of paths) {
      const isFolder = name !== file && [file, project, '/tmp'].some((other) => isWithin(other, name));
      disk.found[name] = name === file ? state : name === SOURCE ? 'file' : isFolder ? 'folder' : 'missing';
    }
    return disk;
  }
  return (await judgeOnDisk({}, (seen) => judge(call, {}, { disk: seen }), look)).decision;
}

test.each(Object.entries(SPELLINGS))('every spelling of %s gets one decision', async (effect, spellings) => {
  // Only a write can be meant for a file that is not there.
  const states = ['unseen', 'file', ...(/overwrite|edit|empty/.test(effect) ? ['missing'] : [])];
  const cases = [FILES, spellings, Object.keys(NAMINGS), states].map((all) => fc.constantFrom(...all));
  await fc.assert(
    fc.asyncProperty(...cases, async (file, spelling, naming, state) => {
      const [usual, other] = [spelt(spellings[0], file, 'absolute'), spelt(spelling, file, naming)];
      expect(await decisionOn(other, file, state)).toBe(await decisionOn(usual, file, state));
    }),
    { seed: 23, numRuns: 600 },
  );
});
