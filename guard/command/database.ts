// SQL, and the languages of other data stores, wherever they are passed.
import { type Call, operandsOf, valuesOf } from './call.ts';
import { DOWNLOADED, isUnresolved } from './marks.ts';
import { setOf } from './rule.ts';
import type { RuleId } from './rules/index.ts';
import { resolve, type Scope, spend } from './scope.ts';
import { isScratch } from './targets.ts';

export const DATABASE_CLIENTS = setOf(`
  psql pgcli mysql mariadb mycli mysqlsh sqlite sqlite3 litecli duckdb sqlcmd osql isql sqlplus sqlcl usql clickhouse
  clickhouse-client cockroach cqlsh snowsql trino presto hive beeline spark-sql impala-shell vsql ysqlsh mongo mongosh
  cypher-shell arangosh redis-cli valkey-cli keydb-cli`);
const KEY_STORES = setOf('redis-cli valkey-cli keydb-cli');

const OBJECTS =
  'table|database|schema|view|materialized view|index|keyspace|user|role|owned|type|extension|function|procedure|trigger|sequence|tablespace|collection|measurement|series|warehouse|publication|subscription|policy|constraint';
/** How a statement that changes data begins. Text of unknown kind must begin so to be read as SQL. */
const LOOKS_LIKE_QUERY = new RegExp(
  `^\\s*(begin\\s*;\\s*)?(drop\\s+(${OBJECTS})\\s|truncate\\s+(table\\s|[\\w."]+\\s*(;|,|$|cascade))|delete\\s+from\\s|update\\s+\\S+\\s+set\\s|alter\\s+table\\s|match\\s*\\(|db\\.\\w|(select|set|use)\\s[^;]*;)`,
  'i',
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
  if (/^(drop|truncate) /.test(statement)) return 'database.drop';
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

/** Judges text that is `known` to go to a database, or that is only `guessed` to if it begins like a query. */
export function judgeQuery(text: string, scope: Scope, certainty: 'known' | 'guessed'): void {
  if (certainty === 'guessed' && !LOOKS_LIKE_QUERY.test(text.slice(0, 500))) return;
  spend(scope, text.length);
  const { report } = scope.analysis;
  if (text.includes(DOWNLOADED) && text.length < 4) report('network.download-and-run');
  if (DESTROYING_CALL.test(text.replace(/"[^"]*"|'[^']*'/g, '""'))) report('database.drop');
  // A line that begins with a backslash or a dot is for the client, and needs no semicolon.
  for (const statement of withoutData(text)
    .replace(/^[\\.].*/gm, ';')
    .split(/;|\ngo\b/i)) {
    const rule = statementRule(
      statement
        .replace(/\s+/g, ' ')
        .trim()
        .toLowerCase()
        .replace(/^(do \$\w*\$ )?begin /, ''),
    );
    if (rule) report(rule);
  }
}

function judgeKeyStore(call: Call, scope: Scope): void {
  const words = operandsOf(call, '-h', '-p', '-a', '-n', '-u', '--user', '--pass', '--pattern');
  for (const line of [words.join(' '), ...call.input.split('\n')]) {
    const deletesMany = /^(del|unlink) /i.test(line) && (isUnresolved(line) || line.includes('*'));
    if (deletesMany || /^(flushall|flushdb|swapdb)\b|^eval .*\b(del|unlink|flushall|flushdb)\b/i.test(line))
      scope.analysis.report('database.drop');
    if (
      // Matches `config set a b`, not `config get a`.
      /^(shutdown|config set|debug|replicaof|slaveof|cluster (reset|forget|flushslots)|acl (deluser|setuser))\b/i.test(
        line,
      )
    )
      scope.analysis.report('database.admin');
  }
}

export function judgeDatabaseClient(call: Call, scope: Scope): void {
  // A database in memory ends with the command.
  if (call.args.includes(':memory:')) return;
  const file = /^(sqlite3?|duckdb)$/.test(call.program) ? operandsOf(call, '-cmd', '-separator')[0] : undefined;
  if (file && isScratch(scope, resolve(scope, file)) && !/attach|\.open/i.test(call.args.join() + call.input)) return;
  if (KEY_STORES.has(call.program)) {
    judgeKeyStore(call, scope);
    return;
  }
  const files = valuesOf(call, '-f', '--file', '-i').map(
    (file) => scope.analysis.written.get(resolve(scope, file)) ?? '',
  );
  const texts = call.args
    .map((arg) => arg.replace(/^--[\w-]+=|^-[ceqQ](?=.)/, ''))
    .filter((arg) => !arg.startsWith('-') || arg.includes('\n'));
  for (const text of [...texts, ...files, call.input]) judgeQuery(text, scope, 'known');
  if (call.args.some((arg) => /(^|[/_-])(drop|truncate|wipe|reset|teardown)[^/ ]{0,80}\.sql$/i.test(arg)))
    scope.analysis.report('database.drop');
}
