// Walks a cmd script in the order that it would run. Each step gives what that part would print.

import { leaveBranch } from '../files.ts';
import { UNKNOWN } from '../marks.ts';
import { isUnreadable } from '../programs/interpreters.ts';
import { childOf, type Scope, spend } from '../scope.ts';
import { readFiles, writeFile } from '../windows/files.ts';
import { runCmdCommand } from './commands.ts';
import { parseCmd, type Statement } from './parse.ts';
import { expandPercents } from './variables.ts';

const unquoted = (word: string): string =>
  word.replace(/"([^"]*)"?|\^([\s\S]?)/g, (_, quoted, escaped) => quoted ?? escaped);

/** An unquoted variable is split into words, unless it holds an absolute path, which its author meant as one word. */
function expand(word: string, scope: Scope): string[] {
  const text = expandPercents(unquoted(word), scope);
  const isSplit = /^[%!]\w+[%!]$/.test(word) && !/^[a-z]:|^\//i.test(text);
  return isSplit ? text.split(/\s+/) : [text];
}

/** Walks code that may not run. A change of folder inside it must not make a later command look safer. */
function perhaps(scope: Scope, steps: (branch: Scope) => string): string {
  const branch = childOf(scope, { variables: scope.variables });
  const output = steps(branch);
  leaveBranch(scope, branch);
  return output;
}

function loopValues({ options, set }: Extract<Statement, { kind: 'for' }>, scope: Scope): string[] {
  const has = (name: string): boolean => options.some((option) => option.toLowerCase() === name);
  const [, command] = /^\s*['`](.*)['`]/s.exec(set) ?? [];
  const words = (set.match(/"[^"]*"|[^\s,;]+/g) ?? []).flatMap((word) => expand(word, scope));
  if (has('/f')) {
    const text = command
      ? walkCmd(command.replaceAll('^', ''), childOf(scope, { nested: true }))
      : readFiles(scope, words);
    return text.split('\n').filter(Boolean);
  }
  const [root = '.'] = options.filter((option) => !option.startsWith('/')).flatMap((word) => expand(word, scope));
  return has('/r') ? words.map((word) => `${root}/**/${word}`) : words;
}

function walk(statement: Statement, scope: Scope, input: string): string {
  spend(scope, 1);
  switch (statement.kind) {
    case 'command':
      if (!scope.nested) scope.reading.moveTo(statement.at);
      spend(scope, statement.words.join('').length >> 1);
      return runCmdCommand(
        statement.words.flatMap((word) => expand(word, scope)),
        scope,
        input,
      );
    case 'group':
      return statement.body.map((inner) => walk(inner, scope, input)).join('');
    case 'branch':
      return perhaps(scope, (branch) => walk(statement.body, branch, input));
    case 'pipeline':
      return statement.stages.reduce((piped, stage) => walk(stage, scope, piped), input);
    case 'for': {
      const values = loopValues(statement, scope);
      const round = (value: string): string => {
        scope.variables.set(`%${statement.variable}`, value);
        return perhaps(scope, (branch) => walk(statement.body, branch, input));
      };
      return (values.length > 0 ? values : [UNKNOWN]).map(round).join('');
    }
    case 'redirected': {
      const targets = statement.redirections.map(({ operator, target }) => ({
        operator,
        path: expand(target, scope).join(' '),
      }));
      const sources = targets.filter(({ operator, path }) => operator.endsWith('<') && !/^nul$/i.test(path));
      const output = walk(
        statement.body,
        scope,
        readFiles(
          scope,
          sources.map(({ path }) => path),
        ) || input,
      );
      const isOutput = (operator: string): boolean => /^1?>/.test(operator);
      for (const { operator, path } of targets.filter((target) => target.operator.endsWith('>')))
        writeFile(scope, path, isOutput(operator) ? output : UNKNOWN, operator.endsWith('>>'));
      return targets.some(({ operator }) => isOutput(operator)) ? '' : output;
    }
  }
}

export function walkCmd(code: string, scope: Scope, input = ''): string {
  spend(scope, code.length);
  return isUnreadable(code, scope) ? UNKNOWN : walk(parseCmd(code), scope, input);
}
