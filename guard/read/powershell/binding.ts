// Binds a cmdlet's arguments to its parameters, as PowerShell does: by name, by a prefix of a name, or by position.

import type { Scope } from '../scope.ts';
import type { Output } from '../windows/output.ts';
import type { Frame } from './frame.ts';
import { FALSE, linesOf, TRUE, textsOf, type Value } from './values.ts';

/** An argument once it is evaluated. `-Force` has no value, and `src` has no name. */
export interface Given {
  name?: string;
  value?: Value | undefined;
}

/** Each member is a space-separated list of lower-case names. `a=b` makes `a` an alias for `b`. */
export interface Signature {
  /** In order. One that ends in `...` also takes the arguments that are left over. */
  positional?: string;
  valued?: string;
  switches?: string;
}

export interface Bound {
  /** The cmdlet's full name, in lower case. */
  name: string;
  frame: Frame;
  scope: Scope;
  values: Map<string, Value>;
  /** Undefined at the start of a pipeline. */
  input: Value | undefined;
}

export interface Cmdlet extends Signature {
  /** Gives its output, if it has any. */
  run(call: Bound): Output<Value>;
  /** Set if the cmdlet changes something, and so does nothing when it is given `-WhatIf`. */
  changes?: true;
}

const COMMON_SWITCHES = 'whatif wi=whatif confirm cf=confirm verbose vb=verbose debug db=debug';
const COMMON_VALUED = `erroraction ea=erroraction errorvariable ev=errorvariable warningaction wa=warningaction
  warningvariable informationaction outvariable ov=outvariable outbuffer pipelinevariable pv=pipelinevariable progressaction`;

interface Declared {
  spelling: string;
  name: string;
  isSwitch: boolean;
}

const wordsOf = (list = ''): string[] => list.split(/\s+/).filter(Boolean);
const declarations = new WeakMap<Signature, Declared[]>();

function declared(signature: Signature): Declared[] {
  const declare = (list: string | undefined, isSwitch: boolean): Declared[] =>
    wordsOf(list).map((word) => {
      const [spelling = '', name = spelling] = word.replace('...', '').split('=');
      return { spelling, name, isSwitch };
    });
  const all = declarations.get(signature) ?? [
    ...declare(signature.positional, false),
    ...declare(signature.switches, true),
    ...declare(signature.valued, false),
    ...declare(COMMON_SWITCHES, true),
    ...declare(COMMON_VALUED, false),
  ];
  declarations.set(signature, all);
  return all;
}

/**
 * Finds a parameter by a prefix of its name. PowerShell refuses an ambiguous prefix, so taking the first is harmless.
 */
export function parameterOf(signature: Signature, written: string): Declared | undefined {
  const start = written.toLowerCase();
  const all = declared(signature);
  return all.find(({ spelling }) => spelling === start) ?? all.find(({ spelling }) => spelling.startsWith(start));
}

/** The arguments that no parameter takes are under the empty name. */
export function bind(signature: Signature, args: Given[]): Map<string, Value> {
  const values = new Map<string, Value>();
  const unnamed: Value[] = [];
  for (let index = 0; index < args.length; index++) {
    const { name, value } = args[index] ?? {};
    if (name === undefined) {
      unnamed.push(value ?? []);
      continue;
    }
    const parameter = parameterOf(signature, name);
    const takesNext = !value && parameter?.isSwitch === false && args[index + 1]?.name === undefined;
    values.set(parameter?.name ?? name.toLowerCase(), value ?? (takesNext ? (args[++index]?.value ?? []) : [TRUE]));
  }
  const positional = wordsOf(signature.positional);
  for (const name of positional.map((word) => word.replace('...', ''))) {
    const value = values.has(name) ? undefined : unnamed.shift();
    if (value) values.set(name, value);
  }
  const rest = positional.find((word) => word.endsWith('...'))?.slice(0, -3) ?? '';
  if (unnamed.length > 0) values.set(rest, [...(values.get(rest) ?? []), ...unnamed.flat()]);
  return values;
}

export const given = ({ values }: Bound, name: string): string[] => textsOf(values.get(name) ?? []);

/** Whether a switch is on. A switch whose value is unknown counts as on. */
export const isOn = ({ values }: Bound, name: string): boolean =>
  ![FALSE, '0', ''].includes(linesOf(values.get(name) ?? []));
