// One program with its arguments, after the shell has expanded them.
import { plainOptions } from './options.ts';

export interface ProgramCall {
  /** The program as written, with its path. */
  path: string;
  /** Its plain name: `/usr/bin/python3.12` is `python`. */
  program: string;
  args: string[];
  operands: Operand[];
  /** Each flag in every form that a rule may name: `-rf` gives `-r` and `-f`, and `-X PUT` gives `-X` and `-X=put`. */
  flags: Set<string>;
  /** What is piped or redirected in, or the empty string. */
  input: string;
}

interface Operand {
  text: string;
  /** Its place in `args`. */
  index: number;
  /** The flag just before it, whose value it may be. */
  after: string | undefined;
}

export function programName(path: string): string {
  const name = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).toLowerCase();
  return name
    .replace(/(?<=.)@[^@]*$|\.(exe|cmd|bat|com)$/, '')
    .replace(/^(python|pypy|pip|ruby|perl|php|lua)[\d.]+$/, '$1')
    .replace(/^((?:docker|git)-credential)-.*/, '$1')
    .replace(/^(mkfs|newfs)[._].*/, '$1')
    .replace(/^g(?=(rm|sed|find|cp|mv|tar|awk|timeout|xargs|dd|shred)$)/, '');
}

function addFlag(flags: Set<string>, arg: string, next: string | undefined): void {
  const equals = arg.indexOf('=');
  const name = equals < 0 ? arg : arg.slice(0, equals);
  const value = (equals < 0 ? next : arg.slice(equals + 1))?.toLowerCase();
  // A flag that is switched off, such as `--dry-run=false`, was not given.
  if (equals < 0 || !['false', 'none', '0'].includes(value ?? ''))
    flags.add(name.length > 2 ? name.toLowerCase() : name);
  if (value !== undefined) flags.add(`${name.length > 2 ? name.toLowerCase() : name}=${value}`);
  if (!/^-[a-zA-Z0-9]{2,12}$/.test(name)) return;
  for (const letter of name.slice(1)) flags.add(`-${letter}`);
  flags.add(`${name.slice(0, 2)}=${name.slice(2).toLowerCase()}`);
  if (value !== undefined) flags.add(`-${name.at(-1)}=${value}`);
}

export function callOf([path = '', ...given]: string[], input: string): ProgramCall {
  const program = programName(path);
  // Git's subcommands are also programs of their own.
  if (/^git-(reset|clean|checkout|restore|push|branch|stash)$/.test(program))
    return callOf(['git', program.slice(4), ...given], input);
  const args = plainOptions(program, given);
  const operands: Operand[] = [];
  const flags = new Set<string>();
  let after: string | undefined;
  let ended = false;
  for (const [index, text] of args.entries()) {
    const isFlag = !ended && text.length > 1 && text.startsWith('-');
    if (!isFlag) operands.push({ text, index, after });
    else if (text === '--') ended = true;
    else addFlag(flags, text, args[index + 1]);
    after = isFlag && !ended && !text.includes('=') ? text : undefined;
  }
  return { path, program, args, operands, flags, input };
}

export function hasFlag(call: ProgramCall, ...names: string[]): boolean {
  return names.some((name) => call.flags.has(name));
}

/** The operands, less the values of the named flags. */
export function operandsOf(call: ProgramCall, ...valued: string[]): string[] {
  return call.operands.filter(({ after }) => !after || !valued.includes(after)).map(({ text }) => text);
}

/** Every value given to the named flags, as `-d x`, `-sd x`, `-dx` or `--data=x`. */
export function valuesOf({ args }: ProgramCall, ...names: string[]): string[] {
  const values: string[] = [];
  for (const [index, arg] of args.entries()) {
    if (!arg.startsWith('-')) continue;
    const last = /^-[a-zA-Z]{2,6}$/.test(arg) ? `-${arg.at(-1)}` : arg;
    const joined = names.find((name) => arg.startsWith(name.length === 2 ? name : `${name}=`));
    if (names.includes(arg) || names.includes(last)) values.push(args[index + 1] ?? '');
    else if (joined) values.push(arg.slice(joined.length).replace(/^=/, ''));
  }
  return values;
}

/** Whether the call only describes itself, or what it would do. */
export function isDryRun(call: ProgramCall): boolean {
  return (
    hasFlag(call, '--help', '-help', '--dry-run', '-dry-run', '--dryrun', '--dry', '--what-if', '-whatif') ||
    hasFlag(call, '--simulate', '--pretend', '--noop', '--no-act', '--preview-only', '--generate-cli-skeleton') ||
    call.args[0] === 'help' ||
    (call.args.at(-1) === '-h' && !/^(shutdown|halt|poweroff|reboot)$/.test(call.program)) ||
    (call.program === 'aws' && call.args.at(-1) === 'help') ||
    (call.args.length === 1 && hasFlag(call, '--version', '-V'))
  );
}
