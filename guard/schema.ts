// Validates against a JSON Schema that may be hostile. The validator generates no code and fetches nothing. It gets a
// copy of the schema with no pattern on which JavaScript's engine could backtrack, and each value that it reads counts
// against a budget.

import { dereference, format, type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import { isObject, type JsonObject } from '../shared/json.ts';
import type { Effect } from './effects.ts';
import { budgetOf, type Compile, loadPatterns, type Spend } from './linear-pattern.ts';
import { locate } from './rules/calls.ts';

const STEPS = 3_000_000;
const STEPS_TO_PREPARE_A_SCHEMA = 100;
const STRING_CHECK = 'sovereign-suite-string-';

const words = (text: string): Set<string> => new Set(text.split(' '));
const DATA = words('const enum required dependentRequired type');
const MAPS = words('properties patternProperties dependentSchemas $defs definitions');
/** Annotations, `format` among them as in draft 2020-12, and the keywords that are rewritten. */
const LEFT_OUT = words('title description default examples id format pattern minLength maxLength dependencies');

interface SchemaContext {
  spend: Spend;
  /** Undefined for a pattern that is passed over. */
  matcher(source: unknown): ((text: string) => boolean) | undefined;
  /** Every member name in the arguments. */
  names(): string[];
  stringChecks: ((text: string) => boolean)[];
}

function mapValues(object: unknown, change: (value: unknown, name: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object ?? {}).map(([name, value]) => [name, change(value, name)]));
}

function namesIn(value: unknown, names = new Set<string>()): Set<string> {
  if (isObject(value)) for (const name of Object.keys(value)) names.add(name);
  if (value && typeof value === 'object') for (const child of Object.values(value)) namesIn(child, names);
  return names;
}

/** A custom format is the validator's one hook, so the checks that read a whole string go through it. */
function stringFormat({ pattern, minLength, maxLength }: JsonObject, context: SchemaContext): string | undefined {
  if (pattern === undefined && minLength === undefined && maxLength === undefined) return undefined;
  const fits = pattern === undefined ? undefined : context.matcher(pattern);
  const count = context.stringChecks.push((text) => {
    context.spend(text.length / 16);
    let length = 0;
    for (const _ of text) length++;
    return length >= Number(minLength ?? 0) && length <= Number(maxLength ?? length) && (fits?.(text) ?? true);
  });
  return STRING_CHECK + (count - 1);
}

/** A pattern for names becomes a list of the names in the arguments that it matches. */
function withLiterals(rules: object, { matcher, names, spend }: SchemaContext): JsonObject {
  const rewritten = Object.entries(rules).map(([source, rule], index) => {
    const fits = matcher(source);
    if (!fits) return ['', true];
    const literals = names()
      .filter(fits)
      .map((name) => name.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&'));
    spend((names().length * (literals.length + 16)) / 16);
    // The group's name keeps apart two patterns that match the same names.
    return [`^(?<p${index}>${literals.length > 0 ? literals.join('|') : '[]'})$`, rule];
  });
  return Object.fromEntries(rewritten);
}

/** `place` is the length of this schema's address, which the validator stores for each. */
function prepare(schema: unknown, place: number, context: SchemaContext): unknown {
  context.spend(STEPS_TO_PREPARE_A_SCHEMA + place);
  if (Array.isArray(schema)) return schema.map((item) => prepare(item, place + 4, context));
  if (!isObject(schema)) return schema;
  if ('$dynamicRef' in schema) throw new Error('The validator would ignore $dynamicRef.');
  const here = place + String(schema.$id ?? '').length;
  const below = (child: unknown, name: string): unknown => prepare(child, here + name.length + 1, context);
  const kept = Object.entries(schema).filter(([keyword]) => !LEFT_OUT.has(keyword));
  const copy = mapValues(Object.fromEntries(kept), (value, keyword) => {
    if (DATA.has(keyword)) return value;
    return MAPS.has(keyword) ? mapValues(value, below) : below(value, keyword);
  });
  // OpenAPI's keyword, which many servers' schemas come with.
  if (schema.nullable === true) {
    if (copy.type !== undefined) copy.type = [copy.type, 'null'].flat();
    if (Array.isArray(copy.enum)) copy.enum = [...copy.enum, null];
  }
  copy.format = stringFormat(schema, context);
  if (copy.patternProperties) copy.patternProperties = withLiterals(copy.patternProperties, context);
  if (isObject(schema.dependencies)) {
    const dependentSchemas = mapValues(schema.dependencies, (rule, name) =>
      below(Array.isArray(rule) ? { required: rule } : rule, name),
    );
    copy.allOf = [copy.allOf ?? [], { dependentSchemas }].flat();
  }
  return copy;
}

/** Wraps a value so that each read counts against the budget. This limits looping references and `uniqueItems`. */
function meter(spend: Spend): <T>(value: T) => T {
  const proxies = new WeakMap<object, object>();
  const handler: ProxyHandler<Record<string | symbol, unknown>> = {
    get(target, name) {
      const value = target[name];
      spend(1 + (String(name).length + (typeof value === 'string' ? value.length : 0)) / 64);
      return metered(value);
    },
    ownKeys(target) {
      const names = Reflect.ownKeys(target);
      spend(4 * names.length);
      return names;
    },
  };
  function metered<T>(value: T): T {
    if (value === null || typeof value !== 'object') return value;
    const proxy = proxies.get(value) ?? new Proxy(value, handler as ProxyHandler<object>);
    proxies.set(value, proxy);
    return proxy as T;
  }
  return metered;
}

/** The validator's own messages quote the arguments, so only a keyword and a place are taken from it. */
function mismatch(errors: OutputUnit[]): Effect {
  const { keyword, instanceLocation, error } = errors.findLast((unit) => unit.keyword !== 'false') ?? errors[0] ?? {};
  const name = /^(?:Instance does not have required property|Property) "(.{1,40}?)"/.exec(error ?? '')?.[1];
  const trail = [...(instanceLocation ?? '').split('/').slice(1), ...(name ? [name] : [])];
  const detail = `See its ${keyword === 'format' ? 'pattern or length' : keyword} rule.`;
  return { kind: 'danger', rule: 'schema.mismatch', at: locate(trail.slice(0, 1)), detail };
}

function draftOf({ $schema }: JsonObject): '4' | '7' | '2020-12' {
  if (String($schema).includes('draft-04')) return '4';
  return /draft-0[67]/.test(String($schema)) ? '7' : '2020-12';
}

/**
 * A pattern that RE2 cannot run makes the owner's schema unusable. In the tool's own schema it is passed over, since
 * look-ahead is common there, and the tool checks its own patterns.
 */
export async function checkSchema(schema: unknown, args: unknown, whose: 'owner' | 'tool'): Promise<Effect[]> {
  const compile: Compile | undefined = JSON.stringify(schema).includes('"pattern') ? await loadPatterns() : undefined;
  const spend = budgetOf(STEPS);
  let names: string[] | undefined;
  const context: SchemaContext = {
    spend,
    stringChecks: [],
    names: () => (names ??= [...namesIn(args)]),
    matcher(source) {
      const fits = compile?.(source, spend);
      if (!fits && whose === 'owner') throw new Error('The pattern cannot run in linear time.');
      return fits;
    },
  };
  try {
    if (!isObject(schema)) return [{ kind: 'danger', rule: 'schema.unusable' }];
    const prepared = prepare(schema, 0, context) as Schema;
    for (const [index, check] of context.stringChecks.entries()) format[STRING_CHECK + index] = check;
    const metered = meter(spend);
    const { valid, errors } = validate(
      metered(args),
      metered(prepared),
      draftOf(schema),
      metered(dereference(prepared)),
    );
    return valid ? [] : [mismatch(errors)];
  } catch {
    return [{ kind: 'danger', rule: 'schema.unusable' }];
  } finally {
    for (const index of context.stringChecks.keys()) delete format[STRING_CHECK + index];
  }
}
