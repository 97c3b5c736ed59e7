// What is known at one point in a PowerShell script.

import { leaveBranch } from '../files.ts';
import { UNKNOWN } from '../marks.ts';
import { childOf, type Scope, spend } from '../scope.ts';
import { environmentVariable } from '../windows/environment.ts';
import type { Block, Node } from './tree.ts';
import { FALSE, fileAt, itemsOf, linesOf, NOT_KNOWN, TRUE, type Value } from './values.ts';

/** The state that is shared across one PowerShell process. */
export interface Session {
  functions: Map<string, Block>;
  aliases: Map<string, string>;
  /**
   * Blocks that were not seen to run. They are read at the end, because code that the guard cannot see may run them.
   */
  unrun: Map<Block, Frame>;
  /** Blocks that are running, so that recursion ends. */
  running: Set<Block>;
  depth: number;
  // Cmdlets can run code. These two functions are passed here to avoid circular imports.
  evaluate(node: Node, frame: Frame): Value;
  script(code: string, frame: Frame): Value;
}

export interface Frame {
  session: Session;
  scope: Scope;
  parent?: Frame;
  variables: Map<string, Value>;
}

function automatic(name: string, scope: Scope): Value {
  const { home } = scope.reading;
  if (name.startsWith('env:')) return [environmentVariable(scope, name.slice(4))];
  if (name === 'null') return [];
  if (name === 'true' || name === 'false') return [name === 'true' ? TRUE : FALSE];
  if (name === 'home') return [home];
  if (name === 'pwd') return [fileAt(scope.cwd)];
  if (name === 'pid') return ['1000'];
  if (name === 'pshome') return ['C:/Program Files/PowerShell/7'];
  if (name === 'profile') return [fileAt(`${home}/Documents/PowerShell/Microsoft.PowerShell_profile.ps1`)];
  return NOT_KNOWN;
}

function assigned(frame: Frame | undefined, name: string): Value | undefined {
  return frame && (frame.variables.get(name) ?? assigned(frame.parent, name));
}

export const lookUp = (frame: Frame, name: string): Value => assigned(frame, name) ?? automatic(name, frame.scope);

export function setVariable(frame: Frame, name: string, value: Value): void {
  // `$home` is read-only. A script that assigns to it goes on with the real home folder.
  if (name === 'null' || name === 'home') return;
  frame.variables.set(name, value);
  // Programs that the script starts see these too.
  if (name.startsWith('env:')) frame.scope.variables.set(name.slice(4).toUpperCase(), linesOf(value));
}

/**
 * Reads code that may not run, with the extra variables in `own`. Afterwards each variable that it assigned holds both
 * its old and its new values, so that the branch cannot make a later command look safer.
 */
export function perhaps(frame: Frame, own: Map<string, Value>, steps: (branch: Frame) => Value): Value {
  const { scope, session } = frame;
  const inner = childOf(scope, { variables: scope.variables });
  const branch: Frame = { session, scope: inner, parent: frame, variables: new Map(own) };
  const output = steps(branch);
  for (const [name, value] of branch.variables) {
    if (own.has(name)) continue;
    const before = assigned(frame, name) ?? automatic(name, scope).filter((item) => item !== UNKNOWN);
    spend(scope, before.length + value.length);
    frame.variables.set(name, [...new Set([...before, ...value])]);
  }
  leaveBranch(scope, inner);
  return output;
}

export function evaluateAll(nodes: Node[], frame: Frame): Value {
  const output: Value = [];
  for (const node of nodes) for (const item of frame.session.evaluate(node, frame)) output.push(item);
  return output;
}

export interface Given {
  input?: Value;
  positional?: Value[];
  named?: Map<string, Value>;
}

/** Runs a block once, with `$_` standing for all of its input. `missing` is what a parameter holds if nothing gives it. */
export function runBlock(block: Block, frame: Frame, given: Given, missing = NOT_KNOWN): Value {
  const { running, unrun, evaluate } = frame.session;
  if (running.has(block)) return NOT_KNOWN;
  const positional = [...(given.positional ?? [])];
  const own = new Map<string, Value>();
  if (given.input) own.set('_', itemsOf(given.input)).set('input', given.input);
  for (const { name, isSwitch, initial } of block.parameters) {
    const value = given.named?.get(name) ?? (isSwitch ? [FALSE] : positional.shift());
    own.set(name, value ?? (initial ? evaluate(initial, frame) : (given.input ?? missing)));
  }
  own.set('args', positional.length > 0 ? positional.flat() : missing);
  unrun.delete(block);
  running.add(block);
  const output = perhaps(frame, own, (inner) => evaluateAll(block.body, inner));
  running.delete(block);
  return output;
}
