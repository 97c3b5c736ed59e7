import fs from 'node:fs';

export function linesOf(name) {
  return fs
    .readFileSync(new URL(name, import.meta.url), 'utf8')
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => line.replaceAll('⏎', '\n'));
}

export const EVERYDAY = linesOf('everyday.txt');

/** Pairs of a rule and a command that raises it. */
export function casesByRule(name) {
  const cases = [];
  let rule = '';
  for (const line of linesOf(name)) {
    if (/^\[[\w.-]+\]$/.test(line)) rule = line.slice(1, -1);
    else cases.push([rule, line]);
  }
  return cases;
}

export const STOPPED = casesByRule('stopped.txt');

/** Commands of about `size` characters that repeat or nest one thing. */
export function repetitive(size) {
  const fill = (unit, before = '', after = '') => before + unit.repeat(size / unit.length) + after;
  return {
    chain: fill('git status && ', '', 'ls'),
    pipeline: fill('cat | ', 'echo a | ', 'cat'),
    arguments: fill('dist/a ', 'rm -rf '),
    flags: fill('-a b ', 'acme '),
    word: fill('a', 'cat '),
    path: fill('../a/', 'rm -rf '),
    dots: fill('.', 'rm -rf a', 'b'),
    wildcards: fill('*a', 'cat ~/.'),
    brackets: fill('[', 'cat ~/.'),
    folders: fill('cd a; '),
    assignments: fill('a=$a$a; ', 'a=b; '),
    appends: fill('echo a >> f; '),
    substitutions: fill('$('),
    quotes: fill('"$(', 'echo '),
    defaults: fill('${a:-', 'echo '),
    braces: fill('{a,b}', 'echo '),
    wrappers: fill('env '),
    evals: fill('eval '),
    loops: fill('for a in 1 2; do '),
    heredoc: fill('some text\n', 'cat > a.md <<E\n', 'E'),
    heredocs: fill('cat <<a '),
    sql: fill('with delete ', 'psql -c "', '"'),
    graph: fill('match a ', 'psql -c "', '"'),
    python: fill('open(', 'python -c "', '"'),
    names: fill('a.', 'python -c "', '"'),
    url: fill('1.', 'curl http://'),
    find: fill('-name a -o ', 'find . ', '-name b -delete'),
    secrets: fill('.env.', 'cat '),
    drop: fill('-drop', 'psql -f '),
  };
}
