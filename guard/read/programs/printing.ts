// Whether a secret is still there to be read once a program has passed it on.

import type { Row } from '../../rules/rule.ts';
import { matcherOf } from '../../rules/tables.ts';
import { derivedFrom, ENVIRONMENT, SECRET, TOKEN, UNKNOWN } from '../marks.ts';
import { holdsToken } from '../scope.ts';
import { hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';
import { READERS, SEARCHERS } from './kinds.ts';

/** They print a token. That is their everyday use inside `$(…)` or a pipe, and a leak only if it reaches the model. */
// biome-ignore format: a table reads best with a row to a line
export const TOKEN_PRINTERS: Row[] = [
  ['gh|glab|hub auth token', 'gh auth token', 'gh auth status'],
  ['docker-credential|git-credential ... get|fill', 'docker-credential-desktop get', 'docker-credential-desktop list'],
  ['git credential-* ... get', 'git credential-store get', 'git credential-cache exit'],
  ['gh|glab|gcloud|aws ... git-credential|git-helper|docker-helper|credential-helper get', 'gh auth git-credential get', 'gh auth setup-git'],
  ['gh|glab auth status -t|--show-token', 'gh auth status -t', 'gh auth status'],
  ['gcloud ... print-access-token|print-identity-token|print-refresh-token', 'gcloud auth print-access-token', 'gcloud auth list'],
  ['az ... get-access-token|show-connection-string|list-keys', 'az account get-access-token', 'az account show'],
  ['az ... keys|credential list|show', 'az storage account keys list', 'az storage account list'],
  ['aws * get-login-password|get-session-token|assume-role|export-credentials|get-authorization-token|get-token', 'aws ecr get-login-password', 'aws sts get-caller-identity'],
  ['aws ssm get-parameter* --with-decryption', 'aws ssm get-parameter --with-decryption', 'aws ssm get-parameter'],
  ['aws configure get *token*', 'aws configure get aws_session_token', 'aws configure get region'],
  ['op read|inject !-o|--out-file', 'op read op://a/b/c', 'op whoami'],
  ['op item get --reveal|--fields|--otp|--format=json', 'op item get db --reveal', 'op item list'],
  ['vault|bao read|print !sys/*', 'vault read secret/db', 'vault read sys/health'],
  ['vault|bao kv|token get|create', 'vault kv get secret/db', 'vault kv list secret'],
  ['pass|gopass|lpass|keepassxc-cli show', 'pass show db', 'pass ls'],
  ['pass|gopass */* $', 'pass work/db', 'pass ls work/db'],
  ['bw|rbw|keyring get', 'bw get password db', 'bw status'],
  ['secret-tool lookup|search', 'secret-tool lookup a b', 'secret-tool store a b'],
  ['heroku auth:token|config|pg:credentials:url', 'heroku config', 'heroku ps'],
  ['heroku config:get *key*|*secret*|*token*|*password*|database_url', 'heroku config:get API_KEY', 'heroku config:get TZ'],
  ['fly|flyctl|turso|wrangler auth token', 'fly auth token', 'fly auth whoami'],
  ['doppler secrets $ !--only-names', 'doppler secrets', 'doppler secrets --only-names'],
  ['doppler|infisical secrets get|download', 'doppler secrets get A', 'doppler secrets set A'],
  ['infisical export', 'infisical export', 'infisical init'],
  ['railway variables !--set', 'railway variables', 'railway variables --set A=b'],
  ['sops -d|--decrypt !-i|--in-place|--output', 'sops -d a.yaml', 'sops -e a.yaml'],
  ['sops decrypt !-i|--in-place|--output', 'sops decrypt a.yaml', 'sops encrypt a.yaml'],
  ['ansible-vault view', 'ansible-vault view a.yml', 'ansible-vault encrypt a.yml'],
  ['kubectl|oc create token', 'kubectl create token ci', 'kubectl create job a'],
  ['oc whoami -t|--show-token', 'oc whoami -t', 'oc whoami'],
  ['npm|pnpm|yarn|git config ... *authtoken|*password|*.token $', 'npm config get //r/:_authToken', 'npm config get registry'],
  ['terraform|tofu output *password*|*secret*|*token*|*private_key* -raw|-json', 'terraform output -raw db_password', 'terraform output -raw url'],
  ['pulumi --show-secrets', 'pulumi config --show-secrets', 'pulumi config'],
  ['rails credentials:show', 'rails credentials:show', 'rails routes'],
];
export const printsToken = matcherOf(TOKEN_PRINTERS);

/** Words that pick a secret's line out of the environment. */
// Matches `api_key`, not `node`.
const SEEKS_SECRET =
  /token|secret|passw|\bpass\b|key(?!board|map)|credential|auth(?!or\b|_sock)|database_url|^\W*(api|aws|openai|anthropic|stripe|github|gh)?\W*(_(api)?_?)?$/i;

/** Whether a search of the environment for these names, or parts of names, would show a secret. */
export const seeksSecret = (patterns: string): boolean =>
  patterns.split(/\\?\|/).some((word) => SEEKS_SECRET.test(word) || holdsToken(word));

/** Whether a filter keeps only names, counts or a first few characters. */
function hidesValues(call: ProgramCall): boolean {
  const { program, args } = call;
  const script = args.join(' ');
  if (/^(wc|test|\[|(sha\d*|md5)sum)$/.test(program)) return true;
  if (program === 'cut') return (hasFlag(call, '-f=1') && /=/.test(script)) || /-[cb] ?1?-(\d|1[0-2])$/.test(script);
  if (program === 'head') return /-c ?(\d|1[0-2])$/.test(script);
  if (program === 'sed')
    return /s(.)[^/|#]{0,80}\.[*+][$)\\]{0,3}\1(?![^/|#]{0,80}(&|\\2))/.test(script) && /=/.test(script);
  if (program === 'awk')
    return /-F ?=/.test(script) && /\$1/.test(script) && !/\$[02]/.test(script.replace(/length\(\$2\)/g, ''));
  if (program === 'jq') return /\b(keys|length)$/.test(script);
  if (!/^(e?grep|rg)$/.test(program)) return false;
  const onlyNames = hasFlag(call, '-o') && args.some((arg) => /^\^(\[[^\]]{1,20}\]|[\w*+])+=?$/.test(arg));
  return onlyNames || hasFlag(call, '-q', '-c', '-l', '-L', '--quiet', '--count', '--files-with-matches');
}

function searchEnvironment(call: ProgramCall): string {
  const given = valuesOf(call, '-e');
  const patterns = (given.length > 0 ? given : operandsOf(call, '-A', '-B', '-C', '-m').slice(0, 1)).join('|');
  if (hasFlag(call, '-v')) return SEEKS_SECRET.test(patterns) ? SECRET : SECRET + ENVIRONMENT;
  return seeksSecret(patterns) ? SECRET + TOKEN : UNKNOWN;
}

/** The pattern in `awk '/NODE/'` and `sed -n '/NODE/p'`, which print only the lines that match it. */
function linesPicked(call: ProgramCall): string | undefined {
  const [script = '', ...more] = operandsOf(call, '-F');
  if (more.length > 0) return undefined;
  if (call.program === 'awk') return /^(?:\$1 ?~ ?)?\/([^/]+)\/ ?(\{[^{}]*\})?$/.exec(script)?.[1];
  return call.program === 'sed' && hasFlag(call, '-n') ? /^\/([^/]+)\/I?p$/.exec(script)?.[1] : undefined;
}

/** What a program prints of `text`, which holds a secret. */
export function passedOn(call: ProgramCall, text: string): string {
  if (hidesValues(call) || hasFlag(call, '--password-stdin', '--with-token')) return UNKNOWN;
  if (text.includes(ENVIRONMENT) && /^(e?grep|rg)$/.test(call.program)) return searchEnvironment(call);
  const picked = text.includes(ENVIRONMENT) ? linesPicked(call) : undefined;
  if (picked && !seeksSecret(picked)) return UNKNOWN;
  const prints = READERS.has(call.program) || SEARCHERS.has(call.program) || /^(tee|tr|pv)$/.test(call.program);
  return derivedFrom(text) + (prints ? [TOKEN, ENVIRONMENT].filter((mark) => text.includes(mark)).join('') : '');
}
