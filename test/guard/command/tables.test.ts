// Every command here is text to classify. None is run.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ZSH_REWRITES } from '../../../guard/read/bash/zsh.ts';
import { callOf } from '../../../guard/read/programs/call.ts';
import { TOKEN_PRINTERS } from '../../../guard/read/programs/printing.ts';
import { RULES } from '../../../guard/rules/index.ts';
import { matcherOf } from '../../../guard/rules/tables.ts';
import { HOOK_CLIENTS } from '../../../shared/clients/index.ts';
import { judgeCommand } from '../support.ts';
import { longPatterns } from './long-patterns.ts';

const call = (text) =>
  callOf(
    text.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, '')),
    '',
  );
const rows = [
  ...Object.values(RULES).flatMap(({ commands = [] }) => commands),
  ...TOKEN_PRINTERS,
  ...HOOK_CLIENTS.flatMap(({ hook }) => hook.offSwitches?.commands ?? []),
];

test('each row matches its example, and not its counterexample', () => {
  expect(rows.filter((row) => !matcherOf([row])(call(row[1])) || matcherOf([row])(call(row[2])))).toEqual([]);
});

test('each rewrite of zsh changes its example, and not its counterexample', () => {
  expect(
    ZSH_REWRITES.filter(([found, , changes, leaves]) => changes.search(found) < 0 || leaves.search(found) >= 0),
  ).toEqual([]);
});

test('each long regular expression has a comment "Matches `a`, not `b`.", which is true', () => {
  const holds = ({ source, flags, matches, misses }) =>
    matches !== undefined && new RegExp(source, flags).test(matches) && !new RegExp(source, flags).test(misses);
  expect(longPatterns().length).toBeGreaterThan(50);
  expect(longPatterns().filter((pattern) => !holds(pattern))).toEqual([]);
});

const DECISIONS = {
  '+': ['allow'],
  '-': ['ask', 'deny'],
  '!': ['deny'],
};
const variants = fs.readFileSync(new URL('variants.txt', import.meta.url), 'utf8').match(/^[-+!] .*/gm);

test.each(variants)('%s', (line) => {
  const { decision, findings } = judgeCommand(line.slice(2).replaceAll('⏎', '\n'));
  expect(DECISIONS[line[0]]).toContain(decision);
  expect(findings.map(({ rule }) => rule)).not.toContain('shell.too-complex');
});
