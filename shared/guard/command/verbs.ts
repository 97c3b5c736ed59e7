// A program that no table covers is judged by what its words say: `make destroy`, `npm run db:reset`, `acme volume rm`.
import { type Call, hasFlag } from './call.ts';
import { judgeQuery } from './database.ts';
import { setOf } from './rule.ts';
import type { RuleId } from './rules/index.ts';
import { assigned, type Scope } from './scope.ts';

/** They destroy whatever they are applied to. */
const DESTROYS = setOf(`
  delete del destroy drop dropdb dropall purge wipe erase nuke terminate truncate teardown obliterate expunge shred
  flushall flushdb deprovision decommission deregister unpublish yank revoke undeploy deleteall rmi rmr rb`);
/** They destroy when they are a subcommand of their own, or when they name data. */
const MAY_DESTROY = setOf('rm remove reset flush prune rollback uninstall forget');
/** They destroy only when they name data. */
const EMPTIES = setOf(
  'clear clean cleanup empty down fresh refresh recreate restore revert undo downgrade overwrite kill',
);
const DATA = setOf(`
  db database databases data schema table tables migrate migration migrations volume volumes bucket buckets storage user
  users account accounts queue queues topic topics cluster backup backups snapshot snapshots stack infra prod production
  orders customers records secrets uploads factory offsets`);
/** What a tool makes again. Destroying it is housekeeping. */
const REMADE = setOf(`cache caches build dist tmp temp coverage artifacts deps dependencies modules css unused imports
  mocks fixtures comments console whitespace generated lock watch`);
/** After one of these, the remaining words are names. */
const HARMLESS = setOf(`
  get list ls show describe view status info inspect log logs search query find read cat print diff plan preview check
  validate verify lint test tests spec e2e bench build compile fmt format typecheck generate gen g new create add install
  i init make help docs doc explain version why watch dev serve scaffold history top events tail head lookup download
  makemigrations revision completion whoami count stats audit outdated template render synth wait export dump can`);
const RELEASES = setOf('publish deploy release promote ship');
const TASK_RUNNERS = setOf(
  'npm pnpm yarn bun make gmake just task rake mix gradle gradlew mvn mvnw turbo nx invoke mage poe composer lerna deno',
);
const PRODUCTION = /(^|[^a-z])(prod|production|live|mainnet)([^a-z]|$)/i;
const CHANGES = setOf(
  'apply upgrade restart scale stop migrate seed push sync set patch replace edit up rollout import',
);
const TEXT_FLAG =
  /^(-[mktgq]|--(message|title|body|name|grep|filter|query|search|description|label|comment|notes|prompt|text|pattern|test\w*|tags?|skip-tags)|-run)$/;
const DANGER_FLAG =
  /^--?(force-(delete|reset|drop|destroy|remove)|accept-data-loss|allow-data-loss|skip-final-snapshot|delete(-(all|data|local-data|emptydir-data|topic))?|destroy(-\w+)?|drop(-\w+)?|purge(-\w+)?|wipe(-\w+)?|nuke|truncate|erase|reset-(db|database|data|offsets)|factory-reset|yes-i-really-\S+)$/;

/** `db:dropAll` is `db`, `drop` and `all`. */
const partsOf = (word: string): string[] =>
  word
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);

/** The words that may be subcommands or task names. Paths, sentences and assignments are neither. */
function subcommands(call: Call): string[][] {
  return call.operands
    .slice(0, 8)
    .filter(
      ({ text, after }) =>
        /^[a-zA-Z:][\w:.-]{0,60}$/.test(text) &&
        !/\.[a-z]{1,4}$/.test(text.replace(/\.(drop|down)$/, '')) &&
        !TEXT_FLAG.test(after ?? ''),
    )
    .map(({ text }) => partsOf(text));
}

function destroys(parts: string[], earlier: string[], call: Call): boolean {
  const all = [...earlier, ...parts];
  const namesData = all.some((part) => DATA.has(part));
  if (!namesData && all.some((part) => REMADE.has(part))) return false;
  if (parts.some((part) => DESTROYS.has(part))) return true;
  if (parts.some((part) => MAY_DESTROY.has(part)))
    return namesData || (!TASK_RUNNERS.has(call.program) && (parts.length === 1 || call.program === 'aws'));
  return namesData && parts.some((part) => EMPTIES.has(part)) && !all.some((part) => REMADE.has(part));
}

function aimsAtProduction(call: Call, scope: Scope): boolean {
  const stages = ['RAILS_ENV', 'MIX_ENV', 'APP_ENV', 'NODE_ENV', 'ENV', 'STAGE'].map(
    (name) => assigned(scope, name) ?? '',
  );
  const named = call.args.filter((arg, i) => !/[\s/]|\.\w+$/.test(arg) && call.args[i - 1] !== '-f');
  return [...named, ...stages].some((word) => PRODUCTION.test(word));
}

/** Whether the first thing that a call says it does is harmless. */
export function saysHarmless(call: Call): boolean {
  return subcommands(call)
    .slice(0, 2)
    .some(([first = '']) => HARMLESS.has(first));
}

/** The rule that a call's words raise. `destroying` is the rule for its family of programs. */
export function judgeVerbs(call: Call, scope: Scope, destroying: RuleId): void {
  const { report } = scope.analysis;
  const isScript = /[/\\]|\.(sh|py|[cm]?[jt]s|rb|ps1)$/.test(call.path);
  const name = partsOf(call.program.slice(0, 100).replace(/\.\w+$/, ''));
  const words = [...(isScript || name.length > 1 || DESTROYS.has(call.program) ? [name] : []), ...subcommands(call)];
  const earlier = [...name];
  let releases = false;
  let changes = false;
  for (const parts of words) {
    const [first = ''] = parts;
    if (HARMLESS.has(first) || (parts.length > 1 && /^(test|spec|check|list|status|dry)$/.test(parts.at(-1) ?? ''))) {
      // `make build destroy` runs both.
      if (/^(g?make|gradlew?|mvnw?|rake)$/.test(call.program)) continue;
      if (first === 'query') break;
      return;
    }
    if (destroys(parts, earlier, call)) {
      report(destroying);
      return;
    }
    releases ||= parts.some((part) => RELEASES.has(part));
    changes ||= parts.some((part) => CHANGES.has(part));
    earlier.push(...parts);
  }
  if (call.args.some((arg) => DANGER_FLAG.test(arg))) report(destroying);
  else if ((releases || changes) && aimsAtProduction(call, scope)) report('cloud.production');
  else if (
    words.some((parts) => parts[0] === 'publish' && (parts.length === 1 || isScript)) &&
    !hasFlag(call, '--local')
  )
    report('packages.publish');
}

/** Judges arguments and input that read as database statements, in a program that may pass them on. */
export function judgePassedQueries(call: Call, scope: Scope): void {
  for (const [index, arg] of call.args.entries()) {
    const isProse = /^(-m|-k|-t|--(message|title|body|grep|filter|description|notes|prompt))$/.test(
      call.args[index - 1] ?? '',
    );
    if (!isProse) judgeQuery(arg.replace(/^--(sql|query|command|execute|statement|eval)[\w-]*=/, ''), scope, 'guessed');
  }
  judgeQuery(call.input, scope, 'guessed');
}
