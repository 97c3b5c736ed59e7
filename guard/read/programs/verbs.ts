// A program that no table covers is read by what its words say: `make destroy`, `npm run db:reset`, `acme volume rm`.

import type { RuleId } from '../../rules/index.ts';
import { setOf } from '../../rules/rule.ts';
import { readQuery } from '../query.ts';
import { assigned, type Scope } from '../scope.ts';
import type { ProgramCall } from './call.ts';

/** They destroy whatever they are applied to. */
const DESTROYS = setOf(`
  delete del destroy drop dropdb dropall purge wipe erase nuke terminate truncate teardown obliterate expunge shred
  flushall flushdb deprovision decommission deregister unpublish yank revoke undeploy deleteall deletefile rmi rmr rb
  unregister`);
/** Nouns for links between things. Removing one is harmless, because it is quickly made again. */
const TIES =
  setOf(`dep dependency label labels tag tags alias link assignee reviewer reaction watcher bookmark breakpoint
  plugin extension completion filter blocker relation`);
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
/** Nouns for things that a tool can rebuild. Destroying one is routine. */
const REMADE = setOf(`cache caches build dist tmp temp coverage artifacts deps dependencies modules css unused imports
  mocks fixtures comments console whitespace generated lock watch`);
/** After one of these, the remaining words are names. */
const HARMLESS = setOf(`
  get list ls show describe view status info inspect log logs search query find read cat print diff plan preview check
  validate verify lint test tests spec e2e bench build compile fmt format typecheck generate gen g new create add install
  i init make help docs doc explain version why watch dev serve scaffold history top events tail head lookup download
  makemigrations revision completion whoami count stats audit outdated template render synth wait export dump can`);
/** Of those, the ones that may also name a service or a stage: `gcloud logging logs delete`, `--env test`. */
const ALSO_NOUNS = setOf(
  'log logs search query build test dev events template docs version plan preview audit export history',
);
/** Subcommands that only touch the tool's own settings, or write a new file. */
// Matches `helm repo`, not `helm uninstall`.
const LOCAL =
  /^((kubectl|oc|gcloud|az) config|az account|helm (repo|plugin|dependency)|stack (clean|purge)|adb uninstall|pm2 (delete|flush)|knex \w+:make)$/;
// Matches `deploy:staging`, not `deploy:latest`.
const TRIAL = /(^|[^a-z])(staging|stage|preview|dev|development|local|localhost|test|sandbox)([^a-z]|$)/i;
const RELEASES = setOf('publish deploy release promote ship');
const TASK_RUNNERS = setOf(
  'npm pnpm yarn bun make gmake just task rake mix gradle gradlew mvn mvnw turbo nx invoke mage poe composer lerna deno',
);
const PRODUCTION = /(^|[^a-z])(prod|production|live|mainnet)([^a-z]|$)/i;
const CHANGES = setOf(
  'apply upgrade restart scale stop migrate seed push sync set patch replace edit up rollout import',
);
// Matches `--message`, not `--force`.
const TEXT_FLAG =
  /^(-[mktgq]|--(message|title|body|name|grep|filter|query|search|description|label|comment|notes|prompt|text|pattern|test\w*|tags?|skip-tags)|-run)$/;
// Matches `--drop-database`, not `--dropdown`.
const DANGER_FLAG =
  /^--?(force-(delete|reset|drop|destroy|remove)|accept-data-loss|allow-data-loss|skip-final-snapshot|delete(-(all|data|local-data|emptydir-data|topic))?|destroy(-\w+)?|drop(-(all|db|database|tables?|schema|data|existing))?|purge(-\w+)?|wipe(-\w+)?|nuke|truncate|erase|unregister|reset-(db|database|data|offsets)|factory-reset|yes-i-really-\S+)$/;

interface Subcommand {
  parts: string[];
  mayBeValue: boolean;
}

/** `db:dropAll` is `db`, `drop` and `all`. */
const partsOf = (word: string): string[] =>
  word
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);

/** The words that may be subcommands or task names. Paths, sentences and assignments are neither. */
function subcommands(call: ProgramCall): Subcommand[] {
  return call.operands
    .slice(0, 8)
    .filter(
      ({ text, after }) =>
        /^[a-zA-Z:][\w:.-]{0,60}$/.test(text) &&
        !/\.[a-z]{1,4}$/.test(text.replace(/\.(drop|down)$/, '')) &&
        !TEXT_FLAG.test(after ?? ''),
    )
    .map(({ text, after }) => ({ parts: partsOf(text), mayBeValue: after !== undefined }));
}

function destroys(parts: string[], earlier: string[], call: ProgramCall, hasServices: boolean): boolean {
  const all = [...earlier, ...parts];
  const namesData = all.some((part) => DATA.has(part));
  const isSlight = (part: string): boolean => REMADE.has(part) || TIES.has(part);
  // A cloud's caches and artifacts are services that hold data.
  if (!namesData && !hasServices && all.some(isSlight)) return false;
  if (parts.some((part) => DESTROYS.has(part))) return true;
  if (parts.some((part) => MAY_DESTROY.has(part)))
    return namesData || (!TASK_RUNNERS.has(call.program) && (parts.length === 1 || call.program === 'aws'));
  return namesData && parts.some((part) => EMPTIES.has(part)) && !all.some((part) => REMADE.has(part));
}

function aimsAtProduction(call: ProgramCall, scope: Scope): boolean {
  const stages = ['RAILS_ENV', 'MIX_ENV', 'APP_ENV', 'NODE_ENV', 'ENV', 'STAGE'].map(
    (name) => assigned(scope, name) ?? '',
  );
  const named = call.args.filter((arg, i) => !/[\s/]|\.\w+$/.test(arg) && call.args[i - 1] !== '-f');
  return [...named, ...stages].some((word) => PRODUCTION.test(word));
}

/** Whether the first thing that a call says it does is harmless. */
export function saysHarmless(call: ProgramCall): boolean {
  return subcommands(call)
    .slice(0, 2)
    .some(({ parts: [first = ''] }) => HARMLESS.has(first));
}

function isHarmless({ parts, mayBeValue }: Subcommand, hasServices: boolean): boolean {
  const [first = ''] = parts;
  if (parts.length > 1 && /^(test|spec|check|list|status|dry)$/.test(parts.at(-1) ?? '')) return true;
  const isNoun = hasServices || mayBeValue || (first === 'dev' && parts.length > 1);
  return HARMLESS.has(first) && !(isNoun && ALSO_NOUNS.has(first));
}

/** The rule for a call that destroys nothing, but ships something or changes production. */
function shippingRule(call: ProgramCall, scope: Scope, words: string[][]): RuleId | undefined {
  const parts = words.flat();
  if (parts.some((part) => RELEASES.has(part) || CHANGES.has(part)) && aimsAtProduction(call, scope))
    return 'cloud.production';
  if (TRIAL.test([call.program, ...call.args].join(' '))) return undefined;
  // For these, `deploy` is a noun, a preview or a step forward in migrations.
  const isOtherSense = /^(kubectl|oc|k|vercel|netlify|prisma)$/.test(call.program) || parts.includes('migrate');
  if (!isOtherSense && words.some(([first]) => first === 'deploy')) return 'cloud.production';
  return words.some((word) => word.join() === 'publish') && !/^(mosquitto|nats|aws|gcloud)/.test(call.program)
    ? 'packages.publish'
    : undefined;
}

/** The rule that a call's words raise. `destroying` is the rule for its family of programs. */
export function verbRule(call: ProgramCall, scope: Scope, destroying: RuleId): RuleId | undefined {
  if (LOCAL.test(`${call.program} ${call.operands[0]?.text}`)) return undefined;
  const isScript = /[/\\]|\.(sh|py|[cm]?[jt]s|rb|ps1)$/.test(call.path);
  const name = partsOf(call.program.slice(0, 100).replace(/\.\w+$/, ''));
  const nameSpeaks = isScript || name.length > 1 || DESTROYS.has(call.program);
  const said: string[][] = [];
  for (const word of [...(nameSpeaks ? [{ parts: name, mayBeValue: false }] : []), ...subcommands(call)]) {
    if (isHarmless(word, destroying === 'cloud.delete')) {
      // `make build destroy` runs both.
      if (/^(g?make|gradlew?|mvnw?|rake)$/.test(call.program)) continue;
      return undefined;
    }
    if (
      destroys(
        word.parts,
        [...name, ...said.flat()],
        call,
        destroying === 'cloud.delete' || (destroying === 'forge.delete' && call.args[0] === 'label'),
      )
    )
      return destroying;
    said.push(word.parts);
  }
  return call.args.some((arg) => DANGER_FLAG.test(arg)) ? destroying : shippingRule(call, scope, said);
}

/** Reads arguments and input that read as database statements, in a program that may pass them on. */
export function readPassedQueries(call: ProgramCall, scope: Scope): void {
  for (const [index, arg] of call.args.entries()) {
    const isProse = /^(-m|-k|-t|--(message|title|body|grep|filter|description|notes|prompt))$/.test(
      call.args[index - 1] ?? '',
    );
    if (!isProse) readQuery(arg.replace(/^--(sql|query|command|execute|statement|eval)[\w-]*=/, ''), scope, 'guessed');
  }
  readQuery(call.input, scope, 'guessed');
}
