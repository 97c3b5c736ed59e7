// What PowerShell's operators and string methods give, where that may become a path or a command.
import { isUnresolved, UNKNOWN } from '../marks.ts';
import { type Scope, spend } from '../scope.ts';
import {
  arrayOf,
  choicesOf,
  isKind,
  itemsOf,
  linesOf,
  madeFrom,
  NOT_KNOWN,
  pairs,
  textsOf,
  type Value,
} from './values.ts';

export function concatenate(left: Value, right: Value, scope: Scope): string[] {
  return pairs(choicesOf(left), choicesOf(right), (a, b) => {
    spend(scope, 1 + ((a.length + b.length) >> 4));
    return a + b;
  });
}

function add(left: Value, right: Value, scope: Scope): Value {
  if (left.length === 0) return right;
  if (left.some(isKind('table'))) return [...left, ...right];
  if (!left.some(isKind('array'))) return concatenate(left, right, scope);
  // Branches can leave several arrays in one variable. Merge them, or each further branch would double their number.
  const first = itemsOf(left.slice(0, 1));
  const known = new Set(first);
  return arrayOf([...first, ...itemsOf(left.slice(1)).filter((item) => !known.has(item)), ...right]);
}

/** Fills `{0}` and `{1:N2}`. */
export function format(patterns: Value, values: Value, scope: Scope): Value {
  const texts = textsOf(values);
  const fill = (whole: string, index?: string): string => {
    if (index === undefined) return whole.charAt(0);
    const text = texts[Number(index)] ?? UNKNOWN;
    spend(scope, text.length >> 2);
    return text;
  };
  // One variable may stand for several texts, as a loop's does.
  const isSingle = (pattern: string): boolean => !/\{[1-9]/.test(pattern) && texts.length > 1;
  return textsOf(patterns).flatMap((pattern) =>
    isSingle(pattern)
      ? texts.flatMap((text) => format([pattern], [text], scope))
      : pattern.replace(/\{\{|\}\}|\{(\d{1,3})(?:[,:][^{}]{0,30})?\}/g, fill),
  );
}

export function join(items: Value, separator: Value, scope: Scope): Value {
  const [texts, between] = [textsOf(items), linesOf(separator)];
  spend(scope, (texts.length * between.length) >> 2);
  return [texts.join(between)];
}

export function replace(value: Value, old: string, replacement: string, scope: Scope): Value {
  if (old === '' || isUnresolved(old)) return madeFrom(value, [replacement]);
  return textsOf(value).map((text) => {
    const pieces = text.split(old);
    spend(scope, (text.length + pieces.length * replacement.length) >> 2);
    return pieces.join(replacement);
  });
}

export function operate(operator: string, left: Value, right: Value, scope: Scope): Value {
  const plain = operator.replace(/^-[ic](?=replace|split|(not)?(like|match))/, '-');
  if (plain === '+') return add(left, right, scope);
  if (plain === '-f') return format(left, right, scope);
  if (plain === '-join') return join(left, right, scope);
  if (plain === '-as') return left;
  if (plain === '?') return itemsOf(right);
  if (plain === '??') return [...left, ...right];
  if (plain === '-replace') {
    // Never run a script's own regular expression. Apply it only if it is a plain literal, such as `\\` or `\.txt`.
    const [pattern = '', replacement = ''] = textsOf(right);
    const isLiteral = /^(?:[\w /-]|\\\W){1,200}$/.test(pattern);
    return isLiteral ? replace(left, pattern.replace(/\\(.)/g, '$1'), replacement, scope) : madeFrom(left, right);
  }
  // Given a list, these operators return items from it, so the result is derived from the left side.
  return /^-(split|(not)?(like|match))$/.test(plain) ? madeFrom(left) : NOT_KNOWN;
}
