// Takes out of a state what costs tokens and tells a model nothing.
import { isObject } from '../json.ts';
import { MAX_DEPTH, tooLarge } from '../limits.ts';
import { collapseSpaces, pythonJson } from './python.ts';

export interface PruneOptions {
  /** Also drop the items of an array that end up null, `""` or `{}`. Default: false. */
  pruneLists?: boolean;
  /** Trim one-line strings, and make each run of whitespace in them one space. Default: true. */
  collapseWhitespace?: boolean;
}

const isBlank = (value: unknown): boolean =>
  value === null || value === '' || (isObject(value) && Object.keys(value).length === 0);
const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

/** A copy that is plain JSON, without empty members. A reference to an enclosing value becomes `<cyclic_ref>`. */
export function pruneState(
  state: unknown,
  { pruneLists = false, collapseWhitespace = true }: PruneOptions = {},
): unknown {
  const enclosing = new Set<object>();

  function pruneChildren(value: object): unknown {
    if (Array.isArray(value)) return Array.from(value, prune).filter((item) => !pruneLists || !isBlank(item));
    if ('toJSON' in value && typeof value.toJSON === 'function') return prune(value.toJSON());
    const members = Object.entries(value).map(([name, child]) => [name, prune(child)]);
    return Object.fromEntries(members.filter(([, child]) => !isBlank(child) && !isEmptyList(child)));
  }

  function prune(value: unknown): unknown {
    if (typeof value === 'string') return collapseWhitespace && !/[\n\r]/.test(value) ? collapseSpaces(value) : value;
    if (typeof value === 'bigint') return String(value);
    if (typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (typeof value !== 'object' || value === null) return null;
    if (enclosing.has(value)) return '<cyclic_ref>';
    if (enclosing.size >= MAX_DEPTH) throw tooLarge('The nesting of state', `${MAX_DEPTH} levels`);
    enclosing.add(value);
    const pruned = pruneChildren(value);
    enclosing.delete(value);
    return pruned;
  }

  return prune(state);
}

/** A rough count: four characters a token. */
export function estimateTokens(value: unknown): number {
  const text = typeof value === 'string' ? value.replace(/[\u{10000}-\u{10ffff}]/gu, '.') : pythonJson(value);
  return Math.max(1, Math.floor(text.length / 4));
}
