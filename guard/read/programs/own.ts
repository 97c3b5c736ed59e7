// The agent may ask the Swordsman for a signature. It may not reach the key, or act as the Swordsman's owner.

import { isOwnerGroup, ownerCommandIn } from '../../../shared/owner-commands.ts';
import { setOf } from '../../rules/rule.ts';
import { isUnresolved } from '../marks.ts';
import { childOf, resolve, type Scope } from '../scope.ts';
import { hasFlag, operandsOf, type ProgramCall } from './call.ts';

const SUBCOMMANDS = setOf(
  'init adopt repair passphrase export restore import approve deny serve setup envoy proxy sessions calls show forget share report record recovery rotate policy salt witness changes undo redo diff commits blame attest events key ledger city system uninstall',
);
const SCRIPT_RUNNERS = setOf('npm pnpm yarn bun');
const READ_ONLY = setOf('status log verify checkpoint prove keys help');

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

/** A session's page holds its details. Matches `--session=last` and `--sess*`, not `--limit`. */
const mayNameSession = (arg: string): boolean => /^--session|[*?[]/.test(arg) || isUnresolved(arg);

/** Whether `sovereign FIRST SECOND` is for the owner alone. */
function isOwnersInSovereign(call: ProgramCall, first: string, second: string, setsUp: boolean): boolean {
  const [, passedOn] = ownerCommandIn([first, second]) ?? [];
  if (passedOn) return !READ_ONLY.has(passedOn);
  if (isOwnerGroup(first)) return !['', 'help'].includes(second);
  switch (first) {
    case 'setup':
      return hasFlag(call, '--remove') || (setsUp && hasFlag(call, '--hook'));
    case 'report':
      return call.args.some(mayNameSession);
    case 'witness':
      return !['', 'list', 'help'].includes(second);
    case 'system':
      return !['', 'status', 'help'].includes(second);
    case 'proxy':
      return hasFlag(call, '--accept');
    case 'envoy':
      return second === 'login' || second === 'logout' || isUnresolved(second);
    default:
      return isUnresolved(first) || /^(diff|undo|redo|blame|attest|uninstall)$/.test(first);
  }
}

/** Reads a call to one of our own commands, and says whether it was one. */
export function readOwnCommand(call: ProgramCall, scope: Scope): boolean {
  const { reading } = scope;
  const name = ownCommand(call.program === 'main.js' ? resolve(scope, call.path) : call.path);
  if (!name) {
    // In our own checkout this is `sovereign setup`. Elsewhere it may be any project's script, so a person decides.
    const isScript = SCRIPT_RUNNERS.has(call.program) && call.args.includes('setup');
    if (isScript && call.args.some((arg) => arg === '--remove' || arg === '--hook')) reading.danger('files.startup');
    return false;
  }
  const served = call.args.indexOf('--');
  if (served >= 0) reading.run(call.args.slice(served + 1), childOf(scope), '');
  const [first = '', second = ''] = operandsOf(call, '--toolsets', '--user');
  // After another flag, `--help` could be that flag's value.
  const help = call.args.findIndex((arg) => arg === '--help' || arg === '-h');
  if (hasFlag(call, '--help', '-h') && help >= 0 && !call.args[help - 1]?.startsWith('-')) return true;
  // Setting up again can point a client, or its hook, at a Swordsman of the agent's own.
  const print = call.args.indexOf('--print');
  const onlyPrints = print >= 0 && !/^--(socket|client)$/.test(call.args[print - 1] ?? '');
  const setsUp = name === 'sovereign' && first === 'setup' && !onlyPrints;
  const isOwners =
    name === 'swordsman'
      ? !READ_ONLY.has(first) && !(first === '' && hasFlag(call, '--list', '--version', '-V'))
      : isOwnersInSovereign(call, first, second, setsUp);
  if (isOwners) reading.danger('keystore.owner-command');
  else if (setsUp) reading.danger('files.startup');
  return true;
}
