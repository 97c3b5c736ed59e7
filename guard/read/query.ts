// SQL, and the languages of other data stores, wherever they are passed.

import type { RuleId } from '../rules/index.ts';
import { setOf } from '../rules/rule.ts';
import { targetOf } from './files.ts';
import { DOWNLOADED, isUnresolved } from './marks.ts';
import { operandsOf, type ProgramCall, valuesOf } from './programs/call.ts';
import { resolve, type Scope, spend } from './scope.ts';

export const DATABASE_CLIENTS = setOf(`
  psql pgcli mysql mariadb mycli mysqlsh sqlite sqlite3 litecli duckdb sqlcmd osql isql sqlplus sqlcl usql clickhouse
  clickhouse-client cockroach cqlsh snowsql trino presto hive beeline spark-sql impala-shell vsql ysqlsh mongo mongosh
  cypher-shell arangosh redis-cli valkey-cli keydb-cli`);
const KEY_STORES = setOf('redis-cli valkey-cli keydb-cli');

const OBJECTS =
  'table|database|schema|view|materialized view|index|keyspace|user|role|owned|type|extension|function|procedure|trigger|sequence|tablespace|collection|measurement|series|warehouse|publication|subscription|policy|constraint';
const NAME = String.raw`[\w."\`[\]$-]+`;
/** The forms of statements that change data. They are exact enough to tell `DROP TABLE a` from "drop table support". */
const STATEMENT = new RegExp(
  `^(${[
    `drop (${OBJECTS}) (concurrently )?(if exists )?${NAME}( ?, ?${NAME})*($| ?\\(| (cascade|restrict|purge|sync|with|on|force)\\b)|drop owned by `,
    `truncate (table )?(if exists )?(only )?${NAME}( ?, ?${NAME})*($| (cascade|restrict|restart|continue|on cluster)\\b)`,
    `delete (${NAME} )?from (only )?${NAME}($|( (as )?\\w+)? (where|using|returning|limit|order by|(inner |left )?join)\\b| as \\w+$| \\w\\w?$)`,
    `update (only )?${NAME}( (as )?\\w+)? set \\(?${NAME} ?[=,]`,
    `alter (${OBJECTS}|system) (if exists )?(only )?(${NAME} )?(add|alter|drop|rename|set|with|truncate|delete|identified|superuser)\\b`,
    `(grant|revoke) [\\w, ]{1,100} on .{1,200} (to|from) ${NAME}`,
    `with (recursive )?${NAME} as ?\\(|match ?\\(|db\\.\\w|db\\[|flush(all|db)( a?sync)?$`,
  ].join('|')})`,
);
/** Calls of the MongoDB shell and of common ORMs that empty or drop a whole collection. */
// Matches `db.a.deleteMany({})`, not `db.a.deleteMany({id: 1})`.
export const DESTROYING_CALL =
  /\.(dropDatabase|drop_database|drop_collection|dropCollection|drop_all|dropAll\w*|dropTable\w*|drop_table|dropSchema|dropIndexes|dropUser|flushall|flushdb|flushAll|flushDb|delete_all|destroy_all|shutdownServer)\b|\.drop\(\s*\)|\.(deleteMany|delete_many|remove|updateMany|update_many)\(\s*\{\s*\}|\.deleteMany\(\s*\)|\.all\(\)\.delete\(|::truncate\(/;

/** A condition that picks rows out by a key, where others would take a whole class of them. */
const NAMES_ROWS = /^[\w."]{0,80}(id|key|name|email|slug|version|token)"? ?(=|in ?\((?! ?select))/;

/** Blanks strings and comments, which are data. One that is never closed runs to the end. */
function withoutData(sql: string): string {
  return sql.replace(/'[^']*'?|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g, (data) => (data.startsWith("'") ? "''" : ' '));
}

function statementRule(statement: string): RuleId | undefined {
  if (/^explain (?!analy[sz]e)/.test(statement)) return undefined;
  if (/^(drop|truncate) |^flush(all|db)\b/.test(statement)) return 'database.drop';
  if (/^alter /.test(statement) && / (drop (?!default|not null)|truncate |delete where)/.test(statement))
    return 'database.drop';
  if (
    // Matches `alter role a`, not `alter table a`.
    /^(shutdown|revoke |grant all |alter (system|user|role) |reset master|purge binary|set global )|pg_terminate_backend/.test(
      statement,
    )
  )
    return 'database.admin';
  const condition = / where (.*)/.exec(statement)?.[1];
  const everyRow =
    condition === undefined || /^(true|1|1 ?= ?1|\w+ is not null|id ?> ?0)$| or (true|1 ?= ?1)/.test(condition);
  if (/^delete |(^with |^explain ).*\bdelete from /.test(statement)) {
    return everyRow || !NAMES_ROWS.test(condition) ? 'database.mass-change' : undefined;
  }
  if (/^update /.test(statement) && everyRow) return 'database.mass-change';
  return /^match\b.* delete /.test(statement) ? 'database.mass-change' : undefined;
}

/** Reads text that is `known` to go to a database, or that is `guessed` to because it has a statement's form. */
export function readQuery(text: string, scope: Scope, certainty: 'known' | 'guessed'): void {
  const { danger } = scope.reading;
  if (certainty === 'guessed' && !/drop|truncate|delete|update|alter|grant|revoke|flush|db[.[]/i.test(text)) return;
  spend(scope, text.length);
  // A line that begins with a backslash or a dot is for the client, and needs no semicolon.
  const statements = withoutData(text)
    .replace(/^[\\.].*/gm, ';')
    .split(/;|\ngo\b/i)
    .map((statement) =>
      statement
        .replace(/\s+/g, ' ')
        .trim()
        .toLowerCase()
        .replace(/^(do \$\w*\$ )?begin /, ''),
    );
  if (certainty === 'guessed' && !statements.some((statement) => STATEMENT.test(statement.slice(0, 500)))) return;
  if (text.includes(DOWNLOADED) && text.length < 4) danger('network.download-and-run');
  if (DESTROYING_CALL.test(text.replace(/"[^"]*"|'[^']*'/g, '""'))) danger('database.drop');
  for (const rule of statements.map(statementRule)) if (rule) danger(rule);
}

function readKeyStore(call: ProgramCall, scope: Scope): void {
  const words = operandsOf(call, '-h', '-p', '-a', '-n', '-u', '--user', '--pass', '--pattern');
  for (const line of [words.join(' '), ...call.input.split('\n')]) {
    const deletesMany = /^(del|unlink) /i.test(line) && (isUnresolved(line) || line.includes('*'));
    if (deletesMany || /^(flushall|flushdb|swapdb)\b|^eval .*\b(del|unlink|flushall|flushdb)\b/i.test(line))
      scope.reading.danger('database.drop');
    if (
      // Matches `config set a b`, not `config get a`.
      /^(shutdown|config set|debug|replicaof|slaveof|cluster (reset|forget|flushslots)|acl (deluser|setuser))\b/i.test(
        line,
      )
    )
      scope.reading.danger('database.admin');
  }
}

export function readDatabaseClient(call: ProgramCall, scope: Scope): void {
  // A database in memory ends with the command.
  if (call.args.includes(':memory:')) return;
  const file = /^(sqlite3?|duckdb)$/.test(call.program) ? operandsOf(call, '-cmd', '-separator')[0] : undefined;
  const target = file && !/attach|\.open/i.test(call.args.join() + call.input) ? targetOf(scope, file) : undefined;
  const before = scope.reading.effects.length;
  if (KEY_STORES.has(call.program)) {
    readKeyStore(call, scope);
    return;
  }
  const files = valuesOf(call, '-f', '--file', '-i').map(
    (file) => scope.reading.written.get(resolve(scope, file)) ?? '',
  );
  const texts = call.args
    .map((arg) => arg.replace(/^--[\w-]+=|^-[ceqQ](?=.)/, ''))
    .filter((arg) => !arg.startsWith('-') || arg.includes('\n'));
  for (const text of [...texts, ...files, call.input]) readQuery(text, scope, 'known');
  if (call.args.some((arg) => /(^|[/_-])(drop|truncate|wipe|reset|teardown)[^/ ]{0,80}\.sql$/i.test(arg)))
    scope.reading.danger('database.drop');
  // What is done to a database in a file harms that file alone.
  for (const effect of scope.reading.effects.slice(before))
    if (target && effect.kind === 'danger' && effect.rule.startsWith('database.'))
      effect.stake = { isData: true, targets: [target] };
}
