// Takes out of a state what costs tokens and tells a model nothing.
import { isObject, type JsonObject } from '../json.ts';
import { MAX_DEPTH, tooLarge } from '../limits.ts';
import { collapseSpaces, pythonJsonLength } from './python.ts';

export interface PruneOptions {
  /** Also drop the items of an array that end up null, `""` or `{}`. Default: false. */
  pruneLists?: boolean;
  /** Trim one-line strings, and make each run of whitespace in them one space. Default: true. */
  collapseWhitespace?: boolean;
}

const isBlank = (value: unknown): boolean =>
  value === null || value === '' || (isObject(value) && Object.keys(value).length === 0);
const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

const isSpare = (member: unknown): boolean => isBlank(member) || isEmptyList(member);

function prunedText(text: string, { collapseWhitespace = true }: PruneOptions): string {
  return collapseWhitespace && !/[\n\r]/.test(text) ? collapseSpaces(text) : text;
}

/** With `shares`, a list or plain object that pruning leaves as it was is returned itself, and not a copy. */
function pruned(state: unknown, options: PruneOptions, shares: boolean): unknown {
  const enclosing: object[] = [];

  function pruneItems(items: unknown[]): unknown[] {
    const all = Array.from(items, prune);
    const kept = options.pruneLists ? all.filter((item) => !isBlank(item)) : all;
    return shares && kept.length === items.length && kept.every((item, at) => item === items[at]) ? items : kept;
  }

  function pruneMembers(object: JsonObject): unknown {
    if (typeof object.toJSON === 'function') return prune(object.toJSON());
    const names = Object.keys(object);
    const children = names.map((name) => prune(object[name]));
    const isSame = (name: string, at: number): boolean => children[at] === object[name] && !isSpare(children[at]);
    if (shares && Object.getPrototypeOf(object) === Object.prototype && names.every(isSame)) return object;
    return Object.fromEntries(names.map((name, at) => [name, children[at]]).filter(([, child]) => !isSpare(child)));
  }

  function prune(value: unknown): unknown {
    if (typeof value === 'string') return prunedText(value, options);
    if (typeof value === 'bigint') return String(value);
    if (typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (typeof value !== 'object' || value === null) return null;
    if (enclosing.includes(value)) return '<cyclic_ref>';
    if (enclosing.length >= MAX_DEPTH) throw tooLarge('The nesting of state', `${MAX_DEPTH} levels`);
    enclosing.push(value);
    const result = Array.isArray(value) ? pruneItems(value) : pruneMembers(value as JsonObject);
    enclosing.pop();
    return result;
  }

  return prune(state);
}

/** A copy that is plain JSON, without empty members. A reference to an enclosing value becomes `<cyclic_ref>`. */
export function pruneState(state: unknown, options: PruneOptions = {}): unknown {
  return pruned(state, options, false);
}

/** The same value, sharing its unchanged parts with `state`. Copying millions of small objects takes as much again. */
export function pruneSharing(state: unknown, options: PruneOptions): unknown {
  return pruned(state, options, true);
}

/** A rough count: four characters a token. */
export function estimateTokens(value: unknown): number {
  let length = 0;
  if (typeof value === 'string') for (const _ of value) length++;
  else length = pythonJsonLength(value);
  return Math.max(1, Math.floor(length / 4));
}
