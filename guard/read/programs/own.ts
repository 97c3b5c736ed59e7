// The agent may ask the Swordsman for a signature. It may not reach the key, or act as the Swordsman's owner.

import { isOwnerGroup, ownerCommandIn } from '../../../shared/owner-commands.ts';
import { setOf } from '../../rules/rule.ts';
import { isUnresolved } from '../marks.ts';
import { childOf, resolve, type Scope } from '../scope.ts';
import type { ProgramCall } from './call.ts';

const SUBCOMMANDS = setOf(
  'init adopt repair passphrase export restore import approve deny serve setup envoy proxy sessions calls show forget share report record recovery rotate policy salt witness changes undo redo diff commits blame attest events key ledger city system uninstall trust answer expire run --user',
);
const SCRIPT_RUNNERS = setOf('npm pnpm yarn bun');
const READ_ONLY = setOf('status log verify checkpoint prove keys help');
/** The flags of `swordsman` alone, `run`, `proxy` and `setup` that take the next word as their value, whatever it is. */
const VALUED = setOf('--toolsets --connect --passphrase-file --socket --read --write --env --client --bake');

/** Which of our commands a path starts: by its name, its built script or its source. */
function ownCommand(path: string): string | undefined {
  // Matches `dist/swordsman/main.js`, not `swordsman/gate`.
  return /(?:^|[/\\])(swordsman|sovereign)(?:[/\\]main\.js|\.(?:[cm]?[jt]s|cmd|exe|ps1))?(?:@[^/\\]*)?$/i
    .exec(path)?.[1]
    ?.toLowerCase();
}

/** Whether two words among another program's arguments start one of our commands, and do not just name a folder. */
export function startsOwnCommand(word: string, next = ''): boolean {
  return ownCommand(word) !== undefined && SUBCOMMANDS.has(next);
}

/** Whether the shell may turn a word into another, as it may `$STEP` and `appr?ve`. */
const isUnknown = (word: string): boolean => /[*?[]/.test(word) || isUnresolved(word);

/** Splits arguments at the first one that is neither a flag nor a flag's value. `flags` leaves the values out. */
function leadingFlags(args: string[]): { flags: string[]; rest: string[] } {
  const flags: string[] = [];
  let at = 0;
  for (let word = args[0]; word?.startsWith('-') && word !== '--'; word = args[at]) {
    flags.push(word);
    at += VALUED.has(word) ? 2 : 1;
  }
  return { flags, rest: args.slice(args[at] === '--' ? at + 1 : at) };
}

/** After another flag, `--help` could be that flag's value. After `--`, it is no flag at all. */
function asksForHelp(args: string[]): boolean {
  const at = args.findIndex((arg) => arg === '--help' || arg === '-h');
  if (at < 0 || args[at - 1]?.startsWith('-')) return false;
  return !args.slice(0, at).some((arg) => arg === '--' || isUnknown(arg));
}

type Danger = 'keystore.owner-command' | 'files.startup' | undefined;

const ownersIf = (isOwners: boolean): Danger => (isOwners ? 'keystore.owner-command' : undefined);

function dangerInSwordsman(args: string[]): Danger {
  if (asksForHelp(args)) return undefined;
  const { flags, rest } = leadingFlags(args);
  const [command] = rest;
  if (command !== undefined) return ownersIf(!READ_ONLY.has(command));
  return ownersIf(!flags.some((flag) => /^(--list|--version|-V)$/.test(flag)));
}

/** Setting up again can point a client, or its hook, at a Swordsman of the agent's own. */
function dangerInSetup(args: string[]): Danger {
  if (args.includes('--remove')) return 'keystore.owner-command';
  if (leadingFlags(args).flags.includes('--print')) return undefined;
  return ownersIf(args.some((arg) => arg.startsWith('--hook'))) ?? 'files.startup';
}

/** Whether `sovereign FIRST ARGS…` is for the owner alone. */
function isOwnersInSovereign(first: string, args: string[]): boolean {
  const [second = ''] = leadingFlags(args).rest;
  const [, passedOn] = ownerCommandIn([first, second]) ?? [];
  if (passedOn) return !READ_ONLY.has(passedOn);
  if (isOwnerGroup(first)) return !['', 'help'].includes(second);
  switch (first) {
    case 'report':
      // A session's page holds its details.
      return args.some((arg) => arg.startsWith('--session') || isUnknown(arg));
    case 'witness':
      return !['', 'list', 'help'].includes(second);
    case 'system':
      return !['', 'status', 'help'].includes(second);
    case 'envoy':
      return second === 'login' || second === 'logout' || isUnknown(second);
    default:
      return isUnknown(first) || /^(diff|undo|redo|blame|attest|uninstall)$/.test(first);
  }
}

/** Reads the arguments as bin/sovereign.ts does, where `--user NAME` can only come first. */
function dangerInSovereign(given: string[], scope: Scope): Danger {
  const [first = '', ...args] = given[0] === '--user' ? given.slice(2) : given;
  if (first === 'run' || first === 'proxy') {
    // With or without `--`, all that follows their own flags is the command that they start.
    const { flags, rest } = leadingFlags(args);
    if (rest.length > 0) scope.reading.run(rest, childOf(scope), '');
    return ownersIf(flags.includes('--accept') && !flags.includes('--help'));
  }
  if (asksForHelp(given)) return undefined;
  return first === 'setup' ? dangerInSetup(args) : ownersIf(isOwnersInSovereign(first, args));
}

/** Reads a call to one of our own commands, and says whether it was one. */
export function readOwnCommand(call: ProgramCall, scope: Scope): boolean {
  const { args, program } = call;
  const name = ownCommand(program === 'main.js' ? resolve(scope, call.path) : call.path);
  if (!name) {
    // In our own checkout this is `sovereign setup`. Elsewhere it may be any project's script, so a person decides.
    const isScript = SCRIPT_RUNNERS.has(program) && args.includes('setup');
    if (isScript && args.some((arg) => arg === '--remove' || arg === '--hook')) scope.reading.danger('files.startup');
    return false;
  }
  const danger = name === 'sovereign' ? dangerInSovereign(args, scope) : dangerInSwordsman(args);
  if (danger) scope.reading.danger(danger);
  return true;
}
