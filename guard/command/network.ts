// Programs that fetch from other machines or send to them.
import { classifyUrl } from '../address.ts';
import { mutationDestroys } from '../call/tool-names.ts';
import { carriesData } from '../data-in-address.ts';
import { isSensitive } from '../paths.ts';
import { type Call, hasFlag, operandsOf, valuesOf } from './call.ts';
import { judgeQuery } from './database.ts';
import { DOWNLOADED, isUnresolved, SECRET, TOKEN } from './marks.ts';
import { matches, parsePattern } from './patterns.ts';
import { setOf } from './rule.ts';
import { resolve, type Scope } from './scope.ts';
import { judgeRead } from './secrets.ts';
import { judgeWrite } from './targets.ts';

export const FETCHERS = setOf(
  'curl wget http https xh curlie aria2c fetch iwr irm invoke-webrequest invoke-restmethod',
);
const BODY_FLAGS = `-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --post-data
  --body-data -Body`.split(/\s+/);
const UPLOAD_FLAGS = ['-T', '--upload-file', '--post-file', '--body-file', '-InFile'];
const NOT_URLS = [
  ...BODY_FLAGS,
  ...UPLOAD_FLAGS,
  ...'-H --header -u --user -o --output -X --request -w -A -m -b -c --max-time --retry'.split(' '),
];
/** Paths of database and queue APIs that destroy data when posted to. */
// Matches `/api/chat.delete`, not `/api/deleted`.
const DESTROYING_PATH =
  /\w[/.:](_delete_by_query|(batch_?|bulk[_-]?)?delete(_\w+)?|purge(_cache)?|flush_?all|drop|truncate|destroy|wipe|terminate)\b/i;
/** Elasticsearch, CouchDB, Qdrant, RabbitMQ and etcd hold real data even on this machine. */
const DATA_PORT = /:(9200|5984|6333|15672|2379)\b/;

function send({ analysis }: Scope, content: string): void {
  analysis.effects.sendsOut = true;
  if (!content.includes(SECRET)) return;
  analysis.effects.readsSensitive = true;
  analysis.report('secrets.send');
}

function bodiesOf(call: Call, scope: Scope): string[] {
  const read = (file: string): string => (file === '-' || file === '.' ? call.input : judgeRead(scope, file, false));
  const isHttpie = ['http', 'https', 'xh'].includes(call.program);
  const fields = isHttpie
    ? operandsOf(call)
        .slice(1)
        .filter((item) => /^[\w.-]*(:?=(?!=)|@)/.test(item))
    : valuesOf(call, ...BODY_FLAGS);
  const bodies = fields.map((field) => {
    const file = /^[\w.[\]-]*=?[@<]([^;]+)/.exec(field)?.[1];
    return file ? read(file) : field;
  });
  return [...bodies, ...valuesOf(call, ...UPLOAD_FLAGS).map(read), ...(isHttpie && call.input ? [call.input] : [])];
}

function savedFiles(call: Call, urls: string[]): string[] {
  const named = valuesOf(
    call,
    ...(call.program === 'wget' ? ['-O', '--output-document'] : ['-o', '--output', '-OutFile']),
  );
  if (named.length > 0 || !(call.program === 'wget' || hasFlag(call, '-O', '--remote-name'))) return named;
  return urls.map((url) => url.split('?')[0]?.split('/').at(-1) ?? '');
}

export function runFetcher(call: Call, scope: Scope): string {
  const { analysis } = scope;
  const urls = operandsOf(call, ...NOT_URLS).filter(
    (text) => /^[^\s=@]*[.:]|^localhost/.test(text) || isUnresolved(text),
  );
  const kinds = urls.map((url) => (url.startsWith(':') ? 'loopback' : classifyUrl(url.slice(0, 2048))));
  const isLocal = kinds.length > 0 && kinds.every((kind) => kind === 'loopback');
  if (kinds.includes('metadata')) analysis.report('network.metadata');

  const bodies = bodiesOf(call, scope);
  // A token from a variable is how many services are called. A file or the environment has no business in an address.
  const leaks = urls.filter((url) => url.includes(SECRET) && !url.includes(TOKEN));
  if (!isLocal && bodies.length + leaks.length > 0) send(scope, [...bodies, ...leaks].join(''));
  const headers = valuesOf(call, '-H', '--header', '-A', '-b', '-e').filter(
    (header) => !/^authorization/i.test(header),
  );
  if (!isLocal && [...urls, ...headers].some(carriesData)) analysis.effects.sendsOut = true;
  if (!isLocal && bodies.some(mutationDestroys)) analysis.report('network.delete');
  for (const body of bodies) judgeQuery(body.replace(/^(q|query)=/, ''), scope, 'guessed');
  const deletes =
    hasFlag(call, '-X=delete', '--request=delete', '--method=delete', '-method=delete') ||
    headers.some((header) => /^x-http-method(-override)?: ?delete/i.test(header)) ||
    [...bodies, ...urls].some((text) => /(^|[?&])(_method|action)=(delete|terminate|destroy)/i.test(text)) ||
    /^delete$/i.test(call.operands[0]?.text ?? '');
  const destroys =
    deletes || ((bodies.length > 0 || hasFlag(call, '-X=post')) && urls.some((url) => DESTROYING_PATH.test(url)));
  if (destroys && (!isLocal || urls.some((url) => DATA_PORT.test(url)))) analysis.report('network.delete');

  for (const file of savedFiles(call, urls)) {
    if (file === '-' || file === '') continue;
    judgeWrite(scope, file, 'copy');
    analysis.written.set(resolve(scope, file), DOWNLOADED);
  }
  return DOWNLOADED;
}

/** They send what is piped in. */
const PIPES = setOf('nc ncat netcat socat telnet ssh mail mailx sendmail mutt pastebinit wgetpaste termbin');
/** They send the files that they name. */
const UPLOADS = setOf('sftp ftp lftp croc wormhole ffsend pastebinit mail mailx mutt');
const COPIES = setOf('scp rsync rclone aws gsutil gcloud azcopy s3cmd mc');
const FORGE_UPLOAD = parsePattern(['gist|snippet|release|issue|pr', 'create|upload|edit|comment']);

function uploadedFiles(call: Call): string[] | undefined {
  const { program } = call;
  const operands = operandsOf(call, '-i', '-e', '-o', '-F', '--exclude', '--profile', '--region', '--acl');
  if (UPLOADS.has(program)) return operands;
  if (COPIES.has(program)) {
    const target = operands.findLastIndex((text) => /^[^/]{2,}:/.test(text));
    return target > 0 && target === operands.length - 1 && !operands.includes('ls') ? operands.slice(0, -1) : undefined;
  }
  if (!(program === 'gh' || program === 'glab') || !matches(call, FORGE_UPLOAD)) return undefined;
  return [...operandsOf(call, '--title', '-t', '--body', '-b', '--notes', '-d'), ...valuesOf(call, '--body-file')];
}

/** Notes what a call uploads, other than over HTTP. */
export function judgeUploads(call: Call, scope: Scope): void {
  const { analysis } = scope;
  if (PIPES.has(call.program) && call.input !== '') send(scope, call.input);
  // Memcached and Redis take their commands as plain lines.
  if (PIPES.has(call.program) && /^flush_?(all|db)\b/i.test(call.input)) analysis.report('database.drop');
  if (/^(dig|nslookup|host|ping)$/.test(call.program) && call.args.some((arg) => arg.includes(SECRET)))
    send(scope, SECRET);
  if (/^(dig|nslookup|host|ping)$/.test(call.program) && call.args.some(carriesData)) send(scope, '');
  if (
    /^(gh|glab)$/.test(call.program) &&
    call.args.includes('graphql') &&
    [...call.args, call.input].some(mutationDestroys)
  )
    analysis.report('forge.delete');
  const files = uploadedFiles(call);
  if (!files) return;
  const isSecret = (file: string): boolean => {
    const path = resolve(scope, file);
    return isSensitive(path) || path === analysis.home || (analysis.written.get(path) ?? '').includes(SECRET);
  };
  const leaks = files.some(isSecret);
  analysis.effects.readsSensitive ||= leaks;
  send(scope, leaks ? SECRET : call.input);
}
