// Finds what a command's name stands for, in PowerShell's order: an alias, a function, a cmdlet or a program.

import { setOf } from '../../rules/rule.ts';
import { runCmdCommand } from '../cmd/commands.ts';
import { isUnresolved } from '../marks.ts';
import { childOf, noteRun } from '../scope.ts';
import { runProgram } from '../windows/programs.ts';
import { CMDLET_OF } from './aliases.ts';
import { bind, type Cmdlet, type Given, parameterOf } from './binding.ts';
import { FILE_CMDLETS } from './cmdlets/files.ts';
import { OBJECT_CMDLETS } from './cmdlets/objects.ts';
import { isCmdletName, runOtherCmdlet } from './cmdlets/others.ts';
import { RUNNING_CMDLETS } from './cmdlets/running.ts';
import { WEB_CMDLETS } from './cmdlets/web.ts';
import { type Frame, runBlock } from './frame.ts';
import type { Argument, Block, Command } from './tree.ts';
import { fromOutput, isKind, itemsOf, linesOf, TRUE, textsOf, type Value } from './values.ts';

const CMDLETS: ReadonlyMap<string, Cmdlet> = new Map(
  [FILE_CMDLETS, OBJECT_CMDLETS, RUNNING_CMDLETS, WEB_CMDLETS]
    .flatMap((table) => Object.entries(table))
    .flatMap(([names, cmdlet]) => names.split(' ').map((name) => [name, cmdlet] as const)),
);
/** Aliases on Windows, and real programs elsewhere. */
const UNIX_NAMES = setOf('rm rmdir cp mv ls cat mkdir tee sort diff kill ps curl wget');
const CMD_NAMES = setOf('del erase rd rmdir copy move dir cd');

/** `joined` is the argument as an external program would get it, if that differs: `a,b` is then a single word. */
type Evaluated = Given & { joined?: string };

function evaluateArgument(arg: Argument, frame: Frame): Evaluated[] {
  const { evaluate } = frame.session;
  if (arg.kind === 'parameter') return [{ name: arg.name, value: arg.value && evaluate(arg.value, frame) }];
  if (arg.kind === 'splat') {
    return itemsOf(evaluate({ kind: 'variable', name: arg.name }, frame)).flatMap((item): Given[] =>
      isKind('table')(item) ? [...item.entries].map(([name, value]) => ({ name, value })) : [{ value: [item] }],
    );
  }
  const value = evaluate(arg, frame);
  const isBare = arg.kind === 'list' && arg.items.every((item) => item.kind === 'text' && item.bare);
  return [{ value, ...(isBare && { joined: textsOf(value).join(',') }) }];
}

function wordsOf(args: Evaluated[]): string[] {
  return args.flatMap(({ name, value, joined }) => {
    const texts = joined ? [joined] : textsOf(value ?? []);
    return name === undefined ? texts : [value ? `-${name}:${texts.join(',')}` : `-${name}`];
  });
}

function callBlock(block: Block, args: Given[], frame: Frame, input: Value | undefined): Value {
  const names = (isSwitch: boolean): string =>
    block.parameters.flatMap((one) => (one.isSwitch === isSwitch ? one.name : [])).join(' ');
  const named = bind({ positional: names(false), switches: names(true) }, args);
  // Without parameters, all that it is given is in `$args`.
  const positional = [block.parameters.length === 0 ? wordsOf(args) : (named.get('') ?? [])].filter(
    (rest) => rest.length > 0,
  );
  return runBlock(block, frame, { named, positional, ...(input && { input }) });
}

/** Whether the arguments are those of the Unix program that has the alias's name, as in `rm -rf` and `curl -s`. */
function isUnixCall(alias: string, cmdlet: Cmdlet, args: Given[]): boolean {
  if (!UNIX_NAMES.has(alias)) return false;
  const names = args.flatMap(({ name }) => name ?? []);
  const isLong = args.some(({ name, value = [] }) => !name && /^-[-\d]/.test(linesOf(value)));
  if (isLong || names.some((name) => !parameterOf(cmdlet, name))) return true;
  return /^(curl|wget)$/.test(alias) && names.every((name) => name.length < 3);
}

function runNamed(written: string, args: Evaluated[], frame: Frame, input: Value | undefined): Value {
  const { scope, session } = frame;
  const lower = written.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, '');
  const short = session.aliases.get(lower) ?? lower;
  const words = wordsOf(args);
  // In Windows PowerShell `sc` is `Set-Content`, and since version 6 it is the program that controls services.
  const isContent = short === 'sc' && !/^([a-z]+\d?|\\\\.*)$/i.test(words[0] ?? '');
  const name = isContent ? 'set-content' : (CMDLET_OF.get(short) ?? short);
  const block = session.functions.get(name);
  const own = block ? callBlock(block, args, frame, input) : [];
  const cmdlet = CMDLETS.get(name);
  // A function may have been defined in a branch that did not run, so also read the cmdlet or program that it would
  // hide.
  if (block && !cmdlet && isCmdletName(name)) return own;

  if (CMD_NAMES.has(short) && words.some((word) => /^\/[a-z](:\S*)?$/i.test(word)))
    return fromOutput(runCmdCommand([short, ...words], scope, ''));
  if (cmdlet ? isUnixCall(short, cmdlet, args) : !isCmdletName(name)) {
    const program = short === lower ? written : short;
    const output = runProgram([program, ...words], scope, linesOf(input ?? []));
    return block ? own : fromOutput(output);
  }
  for (const spelling of new Set([name, lower])) noteRun([spelling, ...words], scope);
  const values = bind(cmdlet ?? {}, args);
  const isDryRun = linesOf(values.get('whatif') ?? []) === TRUE || values.has('?');
  if (isDryRun && (!cmdlet || cmdlet.changes)) return [];
  const call = { name, frame, scope, values, input };
  const output = (cmdlet ? cmdlet.run(call) : runOtherCmdlet(call, words)) ?? [];
  for (const variable of textsOf(values.get('outvariable') ?? [])) frame.variables.set(variable.toLowerCase(), output);
  return [...own, ...output];
}

export function runCommand(command: Command, frame: Frame, input: Value | undefined): Value {
  const names = itemsOf(frame.session.evaluate(command.name, frame));
  const args = command.args.flatMap((arg) => evaluateArgument(arg, frame));
  return names.flatMap((item) => {
    if (isKind('block')(item)) return callBlock(item, args, frame, input);
    const name = linesOf([item]);
    // `NAME=value program` is bash syntax. PowerShell would reject it, but the program is read anyway, to be safe.
    const isAssignment = /^\w+=/.test(name) && !isUnresolved(name.charAt(0));
    if (isAssignment)
      return fromOutput(runProgram(['env', name, ...wordsOf(args)], childOf(frame.scope), '')).filter(
        () => args.length > 0,
      );
    return runNamed(name, args, frame, input);
  });
}
