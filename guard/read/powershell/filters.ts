// Works out which files or processes a `Where-Object` keeps. If the condition is not understood, it keeps all of them.

import { setOf } from '../../rules/rule.ts';
import { ENVIRONMENT, isUnresolved, UNKNOWN } from '../marks.ts';
import { seeksSecret } from '../programs/printing.ts';
import { spend } from '../scope.ts';
import type { Frame } from './frame.ts';
import type { Node } from './tree.ts';
import { fileAt, type Item, itemsOf, madeFrom, textsOf, type Value } from './values.ts';

/** A filter on one of these properties picks out specific processes, and not every process with some name. */
const IDENTIFYING = setOf('id processid parentprocessid path executablepath commandline mainwindowtitle starttime');

/** A condition on one property, such as `Name -like '*.log'`. */
export interface Test {
  property: string;
  operator: string;
  values: string[];
}

/** `\.(log|tmp)$` is `*.log` and `*.tmp`. Undefined for a pattern that is more than words and choices. */
function globsOf(pattern: string): string[] | undefined {
  const [, before = '', choices = '', after = ''] = /^([^()]*)\((?:\?:)?([^()]*)\)([^()]*)$/.exec(pattern) ?? [
    '',
    '',
    pattern,
  ];
  const globs = choices.split('|').map((choice) =>
    `*${before}${choice}${after}*`
      .replace(/^\*\^|\$\*$/g, '')
      .replace(/\.[*+]|\\d\+?/g, '*')
      .replaceAll('\\.', '.')
      .replace(/\*+/g, '*'),
  );
  return globs.every((glob) => /^[\w.* -]+$/.test(glob)) ? globs : undefined;
}

/** The names that pass a test, as wildcards. */
function namesPassing({ property, operator, values }: Test): string[] | undefined {
  if (
    !/^(name|processname|extension|fullname)$/.test(property) ||
    values.some((value) => value.length > 200 || isUnresolved(value))
  )
    return undefined;
  const names = /^-[ic]?match$/.test(operator)
    ? globsOf(values[0] ?? '(')
    : /^-[ic]?(eq|like|in)$/.test(operator)
      ? values
      : undefined;
  return names?.map((name) => (property === 'extension' && name.startsWith('.') ? `*${name}` : name));
}

export function applyTest(input: Value, test: Test): Value {
  const names = namesPassing(test);
  return itemsOf(input).flatMap((item): Item[] => {
    if (typeof item === 'string') {
      const wantsSecrets =
        item.includes(ENVIRONMENT) && (/^-[ic]?n/.test(test.operator) || test.values.some(seeksSecret));
      return item.includes(ENVIRONMENT) && !wantsSecrets
        ? [UNKNOWN]
        : item.includes(ENVIRONMENT) || !isUnresolved(item)
          ? [item]
          : madeFrom([item]);
    }
    if (item.kind === 'process') {
      if (IDENTIFYING.has(test.property) && !/^-[ic]?n/.test(test.operator)) return [UNKNOWN];
      return names && item.name === '*' ? names.map((name) => ({ kind: 'process', name })) : [item];
    }
    if (item.kind !== 'file' || !names || !/\/\*\*?$/.test(item.path)) return [item];
    const folder = item.path.endsWith('**') ? `${item.path}/` : item.path.slice(0, -1);
    return names.map((name) => fileAt(folder + name));
  });
}

/** The name in `$_.Name`. */
function propertyOf(node: Node): string | undefined {
  if (node.kind !== 'member' || node.target.kind !== 'variable' || node.target.name !== '_') return undefined;
  return node.name.kind === 'text' ? node.name.value.toLowerCase() : undefined;
}

export function narrow(input: Value, condition: Node | undefined, frame: Frame): Value {
  if (condition?.kind === 'pipeline' && condition.stages.length === 1)
    return narrow(input, condition.stages[0]?.node, frame);
  if (condition?.kind === 'group' && condition.body.length === 1) return narrow(input, condition.body[0], frame);
  if (condition?.kind !== 'binary') return input;
  const { operator, left, right } = condition;
  spend(frame.scope, input.length);
  if (operator === '-and') return narrow(narrow(input, left, frame), right, frame);
  if (operator === '-or') return [...new Set([...narrow(input, left, frame), ...narrow(input, right, frame)])];
  const property = propertyOf(left);
  if (!property) return input;
  return applyTest(input, { property, operator, values: textsOf(frame.session.evaluate(right, frame)).slice(0, 32) });
}
