// Cmdlets that pass objects along a pipeline, or keep them.
import { show } from '../../files.ts';
import { ENVIRONMENT } from '../../marks.ts';
import { type Bound, type Cmdlet, given } from '../binding.ts';
import { typeName } from '../expressions.ts';
import { applyTest, narrow } from '../filters.ts';
import { lookUp, runBlock, setVariable } from '../frame.ts';
import { callMethod, property } from '../members.ts';
import { fileAt, isKind, itemsOf, linesOf, madeFrom, NOT_KNOWN, tableOf, textsOf, type Value } from '../values.ts';

const inputOf = ({ input, values }: Bound): Value => input ?? values.get('inputobject') ?? NOT_KNOWN;

/** Runs the blocks among a call's arguments on its input, those of calculated properties included. */
export function runBlocks(call: Bound): Value {
  const items = itemsOf([...call.values.values()].flat());
  const inner = items.filter(isKind('table')).flatMap(({ entries }) => [...entries.values()].flat());
  return [...items, ...inner]
    .filter(isKind('block'))
    .flatMap((block) => runBlock(block, call.frame, { input: inputOf(call) }));
}

function forEach(call: Bound): Value {
  const [member, ...args] = itemsOf(call.values.get('process') ?? []);
  if (typeof member !== 'string') return runBlocks(call);
  // `ForEach-Object Delete` calls a method, and `ForEach-Object Name` gives a property.
  const [target, name] = [inputOf(call), member.toLowerCase()];
  callMethod({ type: undefined, target, name, args: args.map((arg) => [arg]) }, call.frame);
  return property(target, name);
}

function where(call: Bound): Value {
  runBlocks(call);
  const [condition] = itemsOf(call.values.get('property') ?? []);
  if (typeof condition !== 'string')
    return narrow(inputOf(call), condition?.kind === 'block' ? condition.body.at(-1) : undefined, call.frame);
  const operator = [...call.values.keys()].find((name) => !/^(property|value|erroraction)$/.test(name));
  return applyTest(inputOf(call), {
    property: condition.toLowerCase(),
    operator: `-${operator}`,
    values: given(call, 'value').slice(0, 32),
  });
}

function select(call: Bound): Value {
  const calculated = runBlocks(call);
  const [expanded] = given(call, 'expandproperty');
  if (expanded) return property(inputOf(call), expanded.toLowerCase());
  const onlyNames = call.name !== 'sort-object' && /^(name|key)$/i.test(given(call, 'property').join());
  if (onlyNames && linesOf(inputOf(call)).includes(ENVIRONMENT)) return NOT_KNOWN;
  return calculated.length > 0 ? [...inputOf(call), tableOf([['', calculated]])] : inputOf(call);
}

function showAll(call: Bound): void {
  show(linesOf([...(call.input ?? []), ...[...call.values.values()].flat()]), call.scope);
}

function newObject(call: Bound): Value {
  const args = itemsOf(call.values.get('argumentlist') ?? []).map((item) => [item]);
  const type = typeName(given(call, 'typename')[0] ?? 'object');
  return call.values.get('property') ?? callMethod({ type, target: [], name: 'new', args }, call.frame);
}

export const OBJECT_CMDLETS: Record<string, Cmdlet> = {
  'foreach-object': {
    positional: 'process...',
    valued: 'begin end parallel membername=process inputobject throttlelimit',
    run: forEach,
  },
  'where-object': {
    positional: 'property value',
    switches: 'in',
    valued: 'filterscript=property inputobject',
    run: where,
  },
  'select-object sort-object get-unique format-table format-list format-wide out-string': {
    positional: 'property...',
    valued: 'expandproperty excludeproperty first last skip skiplast index inputobject width groupby',
    run: select,
  },
  'measure-object get-member out-null': {
    run: (call) => {
      runBlocks(call);
      return call.name === 'out-null' ? [] : NOT_KNOWN;
    },
  },
  'write-output': { positional: 'inputobject...', run: ({ values, input }) => values.get('inputobject') ?? input },
  'write-host write-warning write-error write-verbose write-information write-debug write-progress out-host': {
    run: showAll,
  },
  'convertto-json convertfrom-json convertto-csv convertfrom-csv convertto-securestring': {
    run: ({ input = [], values }) => madeFrom(input, ...values.values()),
  },
  'new-object': { positional: 'typename argumentlist...', valued: 'comobject=typename property', run: newObject },
  'set-variable new-variable': {
    positional: 'name value',
    valued: 'scope option',
    run: (call) => {
      for (const name of given(call, 'name'))
        setVariable(call.frame, name.toLowerCase(), call.values.get('value') ?? call.input ?? []);
    },
  },
  'get-variable': {
    positional: 'name',
    run: (call) => given(call, 'name').flatMap((name) => lookUp(call.frame, name.toLowerCase())),
  },
  'set-alias new-alias': {
    positional: 'name value',
    valued: 'scope option',
    run: (call) =>
      void call.frame.session.aliases.set(
        given(call, 'name').join().toLowerCase(),
        given(call, 'value').join().toLowerCase(),
      ),
  },
  'get-command': {
    positional: 'name',
    valued: 'commandtype module',
    run: ({ values }) => textsOf(values.get('name') ?? NOT_KNOWN).map(fileAt),
  },
};
