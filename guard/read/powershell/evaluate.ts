// Walks a PowerShell script in the order that it would run. Each step gives what that part would put out.

import { writeTo } from '../files.ts';
import { DECODED, UNKNOWN } from '../marks.ts';
import { isUnreadable } from '../programs/interpreters.ts';
import { childOf, type Scope, spend } from '../scope.ts';
import { writeFile } from '../windows/files.ts';
import { runCommand } from './commands.ts';
import { evaluateAll, type Frame, lookUp, perhaps, runBlock, type Session, setVariable } from './frame.ts';
import { callMethod, property } from './members.ts';
import { concatenate, join, operate } from './operators.ts';
import { parsePowerShell } from './parse.ts';
import type { Member, Node, Stage } from './tree.ts';
import {
  arrayOf,
  fileAt,
  fromOutput,
  isKind,
  itemsOf,
  linesOf,
  madeFrom,
  marksOf,
  NOT_KNOWN,
  sizeOf,
  tableOf,
  textsOf,
  type Value,
} from './values.ts';

const MAX_DEPTH = 400;

function runStage({ node, redirections }: Stage, frame: Frame, input: Value | undefined): Value {
  spend(frame.scope, sizeOf(input ?? []) >> 2);
  const output = node.kind === 'command' ? runCommand(node, frame, input) : evaluate(node, frame);
  for (const { target, append, isOutput } of redirections) {
    const content = isOutput ? linesOf(output) || UNKNOWN : UNKNOWN;
    const isEmptied = isOutput && node.kind !== 'command' && linesOf(output) === '';
    for (const path of textsOf(evaluate(target, frame))) writeFile(frame.scope, path, isEmptied ? '' : content, append);
  }
  return redirections.some(({ isOutput }) => isOutput) ? [] : output;
}

/** `Get-Content a.txt > a.txt` empties the file before it is read. */
function readOwnInput(stages: Stage[], scope: Scope): void {
  const [first, last] = [stages[0]?.node, stages.at(-1)?.redirections.find(({ append }) => !append)?.target];
  if (first?.kind !== 'command' || first.name.kind !== 'text' || last?.kind !== 'text') return;
  const reads = /^(get-content|gc|cat|type|select-string|sls|jq|sed)$/i.test(first.name.value);
  if (reads && first.args.some((arg) => arg.kind === 'text' && arg.value === last.value))
    writeTo(scope, last.value, 'empty');
}

function assign(target: Node, value: Value, frame: Frame): void {
  if (target.kind === 'cast') assign(target.operand, cast(target.type, value), frame);
  else if (target.kind === 'list') for (const item of target.items) assign(item, itemsOf(value), frame);
  else if (target.kind === 'variable') {
    // `${C:\file} = …` writes the file.
    if (/^[a-z]:[\\/]/.test(target.name)) writeFile(frame.scope, target.name, linesOf(value), false);
    else setVariable(frame, target.name, value);
  } else if (target.kind === 'member' || target.kind === 'index') {
    const key = linesOf(evaluate(target.kind === 'member' ? target.name : target.index, frame)).toLowerCase();
    for (const table of evaluate(target.target, frame).filter(isKind('table'))) {
      // The assignment may be in a branch that does not run, so keep the entry's earlier values too.
      const held = [...new Set(itemsOf([...(table.entries.get(key) ?? []), ...value]))];
      spend(frame.scope, held.length);
      table.entries.set(key, held);
      table.marks = marksOf([table.marks, ...value]);
    }
  }
}

function cast(type: string, value: Value): Value {
  if (type === 'void') return [];
  if (/^(bool|boolean|u?int\d*|long|double|decimal)$/.test(type)) return NOT_KNOWN;
  if (/^io\.(file|directory)info$/.test(type)) return textsOf(value).map(fileAt);
  // `[char]114` spells a letter by its number.
  return /^char\b/.test(type) && /^\d/.test(linesOf(value)) ? [DECODED] : value;
}

function index(target: Value, key: Value): Value {
  const text = linesOf(key);
  return target.flatMap((item) => {
    if (typeof item === 'string') return madeFrom([item]);
    if (item.kind === 'table') return item.entries.get(text.toLowerCase()) ?? [...item.entries.values()].flat();
    return (item.kind === 'array' && /^-?\d+$/.test(text) && item.items.at(Number(text))) || itemsOf([item]);
  });
}

function member(node: Member, frame: Frame): Value {
  const type = node.target.kind === 'type' ? node.target.name : undefined;
  const target = type ? [] : evaluate(node.target, frame);
  const name = linesOf(evaluate(node.name, frame)).toLowerCase();
  if (!node.args && !type) return property(target, name);
  // Represent a member of an enumeration, such as `[Environment+SpecialFolder]::UserProfile`, by its name.
  if (!node.args)
    return name === 'currentdirectory'
      ? [frame.scope.cwd]
      : /specialfolder|target$|method$/.test(type ?? '')
        ? [name]
        : NOT_KNOWN;
  const args = node.args.map((arg) => evaluate(arg, frame));
  if (
    node.target.kind === 'variable' &&
    /^(add|addrange|insert|enqueue|push)$/.test(name) &&
    target.some(isKind('array'))
  ) {
    setVariable(frame, node.target.name, operate('+', target, args.flat(), frame.scope));
    return [];
  }
  return callMethod({ type, target, name, args }, frame);
}

function evaluateNode(node: Node, frame: Frame): Value {
  const { scope, session } = frame;
  switch (node.kind) {
    case 'text':
      return [node.value];
    case 'template':
      return node.parts.reduce<Value>((text, part) => concatenate(text, evaluate(part, frame), scope), ['']);
    case 'variable':
      // `${C:\file}` reads the file.
      return /^[a-z]:[\\/]/.test(node.name)
        ? [scope.reading.run(['cat', node.name], scope, '')]
        : lookUp(frame, node.name);
    case 'type':
      return NOT_KNOWN;
    case 'cast':
      return cast(node.type, evaluate(node.operand, frame));
    case 'list':
      return arrayOf(evaluateAll(node.items, frame));
    case 'group':
      return evaluateAll(node.body, frame);
    case 'branch':
      return perhaps(frame, new Map(), (branch) => evaluateAll(node.body, branch));
    case 'table': {
      const keyOf = (key: Node): string => linesOf(evaluate(key, frame)).toLowerCase();
      return [tableOf(node.entries.map(([key, value]) => [keyOf(key), evaluate(value, frame)]))];
    }
    case 'unary': {
      const operand = evaluate(node.operand, frame);
      if (node.operator === '-join') return join(operand, [], scope);
      return node.operator === '++' ? [] : NOT_KNOWN;
    }
    case 'binary':
      return operate(node.operator, evaluate(node.left, frame), evaluate(node.right, frame), scope);
    case 'index':
      return index(evaluate(node.target, frame), evaluate(node.index, frame));
    case 'member':
      return member(node, frame);
    case 'assignment': {
      const value = evaluate(node.value, frame);
      const operator = node.operator.slice(0, -1);
      assign(node.target, operator ? operate(operator, evaluate(node.target, frame), value, scope) : value, frame);
      return [];
    }
    case 'each': {
      // The variable is bound to all of the items at once, so that the body is walked once.
      const items = itemsOf(evaluate(node.items, frame));
      const own = new Map([[node.variable, items.length > 0 ? items : NOT_KNOWN]]);
      return perhaps(frame, own, (branch) => evaluateAll(node.body, branch));
    }
    case 'function':
      session.functions.set(node.name, node.block);
      session.unrun.set(node.block, frame);
      return [];
    case 'block':
      session.unrun.set(node, frame);
      return [node];
    case 'command':
      return runCommand(node, frame, undefined);
    case 'pipeline':
      if (!scope.nested) scope.reading.moveTo(node.at);
      readOwnInput(node.stages, scope);
      return node.stages.reduce<Value | undefined>((input, stage) => runStage(stage, frame, input), undefined) ?? [];
  }
}

function evaluate(node: Node, frame: Frame): Value {
  if (++frame.session.depth > MAX_DEPTH) throw new RangeError('The script nests too deeply.');
  const value = evaluateNode(node, frame);
  spend(frame.scope, 1 + (sizeOf(value) >> 1));
  frame.session.depth--;
  return value;
}

/** Matches `Get-Item`, `[IO.File]::`, `$env:TEMP` and `src\app`, and not `git cherry-pick` or `grep 'a\|b'`. */
const ONLY_POWERSHELL = /\b[A-Z][a-z]+-[A-Z][a-z]|\]::|\$env:|[\w~]\\[\w.*]/;

/**
 * Reads text that did not parse, which may be bash that an agent gave to PowerShell. The fault may also be our
 * parser's. So the text is read as bash only if parsing stopped at `<`, which PowerShell reserves, or if it has no
 * PowerShell syntax.
 */
function readFaulty(code: string, faultAt: number, scope: Scope): Value {
  if (/^<(?!#)/.test(code.slice(faultAt, faultAt + 2)) || !ONLY_POWERSHELL.test(code))
    return fromOutput(scope.reading.bash(code, childOf(scope)));
  if (!scope.nested) scope.reading.moveTo(faultAt);
  scope.reading.danger('shell.unparsed');
  return NOT_KNOWN;
}

/** Reads code in an existing frame, as `Invoke-Expression` would run it. */
function script(code: string, frame: Frame): Value {
  const { scope } = frame;
  spend(scope, code.length);
  if (isUnreadable(code, scope)) return NOT_KNOWN;
  const { block, faultAt } = parsePowerShell(code);
  for (const { name, initial } of block.parameters)
    setVariable(frame, name, initial ? evaluate(initial, frame) : NOT_KNOWN);
  const output = evaluateAll(block.body, frame);
  return faultAt === undefined ? output : [...output, ...readFaulty(code, faultAt, scope)];
}

/** Reads a script as a new PowerShell process would run it, and returns what it would print. */
export function walkPowerShell(code: string, scope: Scope, input = ''): string {
  const session: Session = {
    functions: new Map(),
    aliases: new Map(),
    unrun: new Map(),
    running: new Set(),
    depth: 0,
    evaluate,
    script,
  };
  const frame: Frame = { session, scope, variables: new Map(input ? [['input', [input]]] : []) };
  const output = script(code, frame);
  // Now judge the blocks that were never seen to run. Their arguments are unknown, so give them a harmless one.
  const harmless = ['/tmp/argument'];
  for (const [block, where] of session.unrun) runBlock(block, where, { input: harmless }, harmless);
  return linesOf(output);
}
