// Programs that fetch from other machines or send to them.

import { classifyHost, hostOf } from '../../address.ts';
import { classifyPath } from '../../classify.ts';
import { matches, parsePattern } from '../../rules/patterns.ts';
import { setOf } from '../../rules/rule.ts';
import { carriesData } from '../data-in-address.ts';
import { readFile, writeTo } from '../files.ts';
import { DOWNLOADED, isUnresolved, SECRET, TOKEN, UNKNOWN } from '../marks.ts';
import { readQuery } from '../query.ts';
import { resolve, type Scope } from '../scope.ts';
import { mutationDestroys } from '../tools/names.ts';
import { hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';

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

function send({ reading }: Scope, addresses: string[], body: string, files: string[] = []): void {
  const to = addresses
    .slice(0, 100)
    .flatMap((address) => hostOf(address.slice(0, 2048).replace(/:(?![/\d]{2}).*/, '')) ?? []);
  reading.add({ kind: 'send', to, carries: body.includes(SECRET) ? 'secret' : 'data', body, files });
}

/** What a file that is sent holds. If only the disk can say, the file is added to `files` instead. */
function contentOf(scope: Scope, file: string, files: string[]): string {
  const [content, path] = [readFile(scope, file, 'load'), resolve(scope, file)];
  if (content !== UNKNOWN || scope.reading.written.has(path) || scope.remote) return content;
  files.push(path);
  return '';
}

function bodiesOf(call: ProgramCall, scope: Scope, files: string[]): string[] {
  const read = (file: string): string => (file === '-' || file === '.' ? call.input : contentOf(scope, file, files));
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

function savedFiles(call: ProgramCall, urls: string[]): string[] {
  const named = valuesOf(
    call,
    ...(call.program === 'wget' ? ['-O', '--output-document'] : ['-o', '--output', '-OutFile']),
  );
  if (named.length > 0 || !(call.program === 'wget' || hasFlag(call, '-O', '--remote-name'))) return named;
  return urls.map((url) => url.split('?')[0]?.split('/').at(-1) ?? '');
}

export function runFetcher(call: ProgramCall, scope: Scope): string {
  const { reading } = scope;
  const urls = operandsOf(call, ...NOT_URLS).filter(
    (text) => /^[^\s=@]*[.:]|^localhost/.test(text) || isUnresolved(text),
  );
  const kinds = urls.map((url) => (url.startsWith(':') ? 'loopback' : classifyHost(url.slice(0, 2048))));
  const isLocal = kinds.length > 0 && kinds.every((kind) => kind === 'loopback');
  for (const url of urls) reading.add({ kind: 'connect', url: url.slice(0, 2048), isOrdinary: true });

  const files: string[] = [];
  const bodies = bodiesOf(call, scope, files);
  // Many services are called with a token from a variable. A secret file or the whole environment in a URL is a leak.
  const leaks = urls.filter((url) => url.includes(SECRET) && !url.includes(TOKEN));
  if (!isLocal && bodies.length + leaks.length > 0) send(scope, urls, [...bodies, ...leaks].join('\n'), files);
  const headers = valuesOf(call, '-H', '--header', '-A', '-b', '-e').filter(
    (header) => !/^authorization/i.test(header),
  );
  if (!isLocal && [...urls, ...headers].some(carriesData)) send(scope, urls, '');
  if (!isLocal && bodies.some(mutationDestroys)) reading.danger('network.delete');
  for (const body of bodies) readQuery(body.replace(/^(q|query)=/, ''), scope, 'guessed');
  const deletes =
    hasFlag(call, '-X=delete', '--request=delete', '--method=delete', '-method=delete') ||
    headers.some((header) => /^x-http-method(-override)?: ?delete/i.test(header)) ||
    [...bodies, ...urls].some((text) => /(^|[?&])(_method|action)=(delete|terminate|destroy)/i.test(text)) ||
    /^delete$/i.test(call.operands[0]?.text ?? '');
  const destroys =
    deletes || ((bodies.length > 0 || hasFlag(call, '-X=post')) && urls.some((url) => DESTROYING_PATH.test(url)));
  if (destroys && (!isLocal || urls.some((url) => DATA_PORT.test(url)))) reading.danger('network.delete');

  for (const file of savedFiles(call, urls)) {
    if (file === '-' || file === '') continue;
    writeTo(scope, file, 'replace');
    reading.written.set(resolve(scope, file), DOWNLOADED);
  }
  return DOWNLOADED;
}

/** They send what is piped in. */
const PIPES = setOf('nc ncat netcat socat telnet ssh mail mailx sendmail mutt pastebinit wgetpaste termbin');
/** They send the files that they name. */
const UPLOADS = setOf('sftp ftp lftp croc wormhole ffsend pastebinit mail mailx mutt');
const COPIES = setOf('scp rsync rclone aws gsutil gcloud azcopy s3cmd mc');
const FORGE_UPLOAD = parsePattern(['gist|snippet|release|issue|pr', 'create|upload|edit|comment']);

function uploadedFiles(call: ProgramCall): string[] | undefined {
  const { program } = call;
  const operands = operandsOf(call, '-i', '-e', '-o', '-F', '--exclude', '--profile', '--region', '--acl');
  if (UPLOADS.has(program)) return operands;
  if (COPIES.has(program)) {
    const target = operands.findLastIndex((text) => /^[^/]{2,}:/.test(text));
    return target > 0 && target === operands.length - 1 && !operands.includes('ls') ? operands.slice(0, -1) : undefined;
  }
  if (!(program === 'gh' || program === 'glab') || !matches(call, FORGE_UPLOAD)) return undefined;
  const [group, , ...named] = operandsOf(
    call,
    '--title',
    '-t',
    '--body',
    '-b',
    '--notes',
    '-d',
    '--desc',
    '-R',
    '--repo',
  );
  // A release's first operand is its tag, and an issue's is its number.
  const attached = group === 'release' ? named.slice(1) : /^(gist|snippet)$/.test(group ?? '') ? named : [];
  return [...attached, ...valuesOf(call, '--body-file', '--notes-file', '-F')];
}

/** The fields of `gh api` are a request's body. */
function readForgeRequest(call: ProgramCall, scope: Scope): void {
  const files: string[] = [];
  const read = (file: string): string => (file === '-' ? call.input : contentOf(scope, file, files));
  const fields = valuesOf(call, '-f', '-F', '--field', '--raw-field').map((field) =>
    /^[\w.[\]-]{1,100}=@/.test(field) ? read(field.slice(field.indexOf('@') + 1)) : field,
  );
  const bodies = [...fields, ...valuesOf(call, '--input').map(read)];
  if (bodies.length > 0 && !hasFlag(call, '-X=get', '--method=get')) send(scope, [], bodies.join('\n'), files);
}

/** Notes what a call uploads, other than over HTTP. */
export function readUploads(call: ProgramCall, scope: Scope): void {
  const { reading } = scope;
  const addresses = operandsOf(call).filter((text) => /^[\w.+-]+[@:]|^[\w-]+(\.[\w-]+)+$/.test(text));
  if (PIPES.has(call.program) && call.input !== '') send(scope, addresses.slice(0, 1), call.input);
  // Memcached and Redis take their commands as plain lines.
  if (PIPES.has(call.program) && /^flush_?(all|db)\b/i.test(call.input)) reading.danger('database.drop');
  const isLookup = /^(dig|nslookup|host|ping)$/.test(call.program);
  if (isLookup && call.args.some((arg) => arg.includes(SECRET) || carriesData(arg)))
    send(scope, addresses, call.args.join());
  if (
    /^(gh|glab)$/.test(call.program) &&
    call.args.includes('graphql') &&
    [...call.args, call.input].some(mutationDestroys)
  )
    reading.danger('forge.delete');
  const files = uploadedFiles(call);
  if (/^(gh|glab)$/.test(call.program) && call.args[0] === 'api') readForgeRequest(call, scope);
  if (!files) return;
  const isSecret = (file: string): boolean => {
    const path = resolve(scope, file);
    return classifyPath(path).sensitive || path === reading.home || (reading.written.get(path) ?? '').includes(SECRET);
  };
  const recipients = addresses.filter((text) => /[@:]/.test(text));
  const paths = files
    .filter((file) => file !== '-' && !/^\w+:\/\/|^(s3|cp|sync)$/.test(file))
    .map((file) => resolve(scope, file));
  const body = [...call.args, call.input, ...paths.flatMap((path) => reading.written.get(path) ?? [])].join('\n');
  // A secret among the arguments may be the program's own login, so it only makes the data unknown.
  const sent = files.some(isSecret) || call.input.includes(SECRET) ? SECRET : body.replaceAll(SECRET, UNKNOWN);
  send(
    scope,
    recipients,
    sent,
    paths.filter((path) => !reading.written.has(path)),
  );
}
