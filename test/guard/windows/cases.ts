import { casesByRule, linesOf } from '../command/cases.ts';

export const PLACE = {
  home: 'C:\\Users\\dev',
  workingDir: 'C:\\Users\\dev\\shop',
  privateFolders: ['C:\\Users\\dev\\.agentprivacy\\swordsman'],
};
export const POWERSHELL = { ...PLACE, shells: ['powershell'] };

export const EVERYDAY = linesOf(new URL('everyday.txt', import.meta.url));
export const STOPPED = casesByRule(new URL('stopped.txt', import.meta.url));

/** Scripts of about `size` characters that repeat or nest one thing. */
export function repetitive(size) {
  const fill = (unit, before = '', after = '') => before + unit.repeat(size / unit.length) + after;
  return {
    statements: fill('git status; '),
    chain: fill('git status && ', '', 'ls'),
    pipeline: fill('sort | ', 'gci | ', 'ft'),
    paths: fill('dist\\a,', 'rm -r ', 'dist'),
    parameters: fill('-a b ', 'Get-Item '),
    sum: fill('1+', '', '1'),
    members: fill('.a', '$a'),
    brackets: fill('('),
    types: fill('[a'),
    strings: fill('"$('),
    variables: fill('${', '"'),
    doubling: fill('$a="$a$a"; ', '$a="b"; '),
    arrays: fill('$a+=$a; ', '$a=@(1); '),
    tables: fill('$a=@{a=$a;b=$a;c=$a;d=$a}; "$a"; '),
    wide: `$a=@{a=1};${'$a.a=$a,$a;'.repeat(size / 44)}${fill('"$a";').slice(0, size / 2)}`,
    branches: fill('if ($x) { $a += "b" }; ', '$a=@(); '),
    calls: Array.from({ length: size / 30 }, (_, i) => `function f${i} { f${i + 1}; f${i + 1} }`).join(';'),
    comments: fill('<#'),
    lines: fill('\n', 'if (1) {}', 'a'),
    here: fill('some text\n', "@'\n", "'@ > a.md"),
    evals: fill('iex '),
    shells: fill('cmd /c '),
    batch: fill('echo a & ', 'cmd /c "', '"'),
    loops: fill('for %a in (1 2) do ', 'cmd /c "', 'echo"'),
    quotes: fill('\\"', "Start-Process a '", "'"),
  };
}
