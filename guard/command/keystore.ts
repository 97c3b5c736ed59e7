// The agent may ask the Swordsman for a signature. It may not reach the key, or act as the Swordsman's owner.

import { followLinks, isRecoveryFile, reachOf } from '../paths.ts';
import { type Call, hasFlag, operandsOf } from './call.ts';
import { isUnresolved } from './marks.ts';
import { applyPathPermits } from './permits.ts';
import { setOf } from './rule.ts';
import { childOf, resolve, type Scope } from './scope.ts';

/** The keystore by its usual names, for a path whose start is not known or is on another machine. */
const USUAL_FOLDERS = /\/\.agentprivacy\/(swordsman|envoy|proxy)(\/|$)/i;
const USUAL_FILES = /\/swordsman\/(identity\.json|ledger\.jsonl)$/i;
const SUBCOMMANDS = setOf(
  'init adopt repair passphrase export restore import approve deny serve setup envoy proxy sessions calls show forget share report record recovery rotate policy salt witness',
);
const SCRIPT_RUNNERS = setOf('npm pnpm yarn bun');
const READ_ONLY = setOf('status log verify checkpoint prove keys help');

/** Denies a resolved path that is private or, if the command goes down into folders, that holds something private. */
export function guardPrivate(scope: Scope, path: string, recursive: boolean): boolean {
  const real = followLinks(path, scope.analysis.links);
  applyPathPermits(scope, [path, real], recursive);
  return guardName(scope, path, recursive) || (real !== path && guardName(scope, real, recursive));
}

function guardName({ analysis }: Scope, path: string, recursive: boolean): boolean {
  const reach = reachOf(path, analysis.privateFolders);
  const reaches =
    reach === 'inside' ||
    (recursive && reach !== 'apart') ||
    USUAL_FOLDERS.test(path) ||
    isRecoveryFile(path) ||
    (isUnresolved(path) && (USUAL_FILES.test(path) || (recursive && /\/\.agentprivacy(\/\*)?$/i.test(path))));
  if (reaches) analysis.report('keystore.access');
  return reaches;
}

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

/** Judges a call to one of our own commands, and says whether it was one. */
export function judgeOwnCommand(call: Call, scope: Scope): boolean {
  const { analysis } = scope;
  const name = ownCommand(call.program === 'main.js' ? resolve(scope, call.path) : call.path);
  if (!name) {
    // In our own checkout this is `sovereign setup`. Elsewhere it may be any project's script, so a person decides.
    const isScript = SCRIPT_RUNNERS.has(call.program) && call.args.includes('setup');
    if (isScript && call.args.some((arg) => arg === '--remove' || arg === '--hook')) analysis.report('files.startup');
    return false;
  }
  const served = call.args.indexOf('--');
  if (served >= 0) analysis.run(call.args.slice(served + 1), childOf(scope), '');
  const [first = '', second = ''] = operandsOf(call, '--toolsets');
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
      : isUnresolved(first) ||
        (first === 'setup' && (hasFlag(call, '--remove') || (setsUp && hasFlag(call, '--hook')))) ||
        (first === 'report' && call.args.some(mayNameSession)) ||
        (first === 'witness' && !['', 'list', 'help'].includes(second)) ||
        (first === 'proxy' && hasFlag(call, '--accept')) ||
        (first === 'envoy' && (second === 'login' || second === 'logout' || isUnresolved(second)));
  if (isOwners) analysis.report('keystore.owner-command');
  else if (setsUp) analysis.report('files.startup');
  return true;
}
