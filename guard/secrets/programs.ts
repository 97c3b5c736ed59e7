// Lists the programs that take a secret in an argument with no revealing name, such as `mysql -pX`. A flag such as
// `--password` needs no row here, because named.ts finds it.
import { callOf, hasFlag, type ProgramCall, programName, valuesOf } from '../read/programs/call.ts';
import { isMadeUp, isPath, isStandIn } from './looks.ts';
import { gradeOf } from './names.ts';
import { cookiesIn } from './phrases.ts';

type Pick = (call: ProgramCall) => (string | undefined)[];

/** Picks the values of these flags. A value may be the next word or be attached, as in `-pass=X` or `/p:X`. */
const flags =
  (...names: string[]): Pick =>
  ({ args }) =>
    args.flatMap((arg, index) => {
      if (names.includes(arg)) return /^-[a-z-]/i.test(args[index + 1] ?? '') ? [] : args[index + 1];
      const name = names.find(
        (one) => arg.startsWith(one) && (/^-\w$/.test(one) || /[=:]/.test(arg[one.length] ?? '')),
      );
      return name ? arg.slice(name.length).replace(/^[=:]/, '') : [];
    });
/** Picks only an attached value, as in `-pX`. With a space after `-p`, the next word is a database or a file. */
const joined =
  (flag: string): Pick =>
  ({ args }) =>
    args.filter((arg) => arg.startsWith(flag)).map((arg) => arg.slice(flag.length));
/** What follows a separator in each value, as in `user:X`. */
const after =
  (separator: string, pick: Pick): Pick =>
  (call) =>
    pick(call).map((value) => (value?.includes(separator) ? value.slice(value.indexOf(separator) + 1) : undefined));
/** Picks the operand that comes `distance` places after a subcommand. */
const operand =
  (subcommand: RegExp, distance = 1): Pick =>
  ({ operands }) => {
    const at = operands.findIndex(({ text }) => subcommand.test(text));
    const found = at < 0 ? undefined : operands[at + distance];
    return [found?.after || /^\w+=./.test(found?.text ?? '') ? undefined : found?.text];
  };
/** Applies `pick` only after a subcommand, because `-p` is a password in `docker login` but a port in `docker run`. */
const within =
  (subcommand: RegExp, pick: Pick): Pick =>
  (call) => {
    const at = call.args.slice(0, 6).findIndex((arg) => subcommand.test(arg));
    return at < 0 ? [] : pick({ ...call, args: call.args.slice(at + 1) });
  };
const first =
  (pick: Pick): Pick =>
  (call) =>
    pick(call).slice(0, 1);

const logins: Pick = (call) =>
  valuesOf(call, '-u', '--user', '-U', '--proxy-user', '-a', '--auth').map((login) => {
    const password = login.slice(login.indexOf(':') + 1);
    // An API key is often given as the user name, with an empty or dummy password.
    return login.includes(':') ? (/^(x|X|api_token)?$/.test(password) ? login.split(':')[0] : password) : undefined;
  });
const cookies: Pick = (call) =>
  valuesOf(call, '-b', '--cookie').flatMap((all) => cookiesIn(all).map(({ value }) => value));
const oracle: Pick = ({ args }) => args.map((arg) => /^(?:userid=)?\w+\/([^@/\s]+)(@|$)/i.exec(arg)?.[1]);
const openssl: Pick = ({ args }) => args.map((arg) => /^(?:pass|key|hexkey):(.+)/.exec(arg)?.[1]);
const lastOperand: Pick = ({ operands }) => [operands.length > 1 ? operands.at(-1)?.text : undefined];
const htpasswd: Pick = (call) => (hasFlag(call, '-b') ? lastOperand(call) : []);
const netUse: Pick = ({ args }) => {
  const plain = args.filter((arg) => !/^\/|^\\|^[a-z]:$|^\*$/i.test(arg));
  return [/^user$/i.test(plain[0] ?? '') ? plain[2] : /^use$/i.test(plain[0] ?? '') ? plain[1] : undefined];
};

// biome-ignore format: a table reads best with a row to a line
const ROWS: [programs: string, ...picks: Pick[]][] = [
  ['curl', logins, cookies, after(':', flags('-E', '--cert'))],
  ['http https xh grpcurl hurl', logins],
  ['ab', after(':', flags('-A', '-P'))],
  ['mysql mysqldump mysqlimport mysqlcheck mysqlshow mysqlsh mysqlpump mysqlbinlog mariadb mariadb-dump', joined('-p')],
  ['mysqladmin mariadb-admin', joined('-p'), operand(/^password$/)],
  ['7z 7za 7zz rar unrar', joined('-p'), joined('-hp')],
  ['zip unzip zipcloak sqlcmd bcp osql tsql mssql-cli isql ipmitool mosquitto_pub mosquitto_sub snowsql', flags('-P')],
  ['sshpass', first(flags('-p'))],
  ['mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell couchbase-cli', flags('-p')],
  ['rabbitmqadmin mydumper myloader useradd usermod rdesktop evil-winrm psexec mqttx ncftpput ncftpget', flags('-p')],
  ['docker podman nerdctl buildah skopeo oras crane helm az oc cf fly argocd sf', within(/^login$/, flags('-p'))],
  ['skopeo podman buildah', after(':', flags('--creds', '--src-creds', '--dest-creds'))],
  ['redis-cli valkey-cli keydb-cli redis-benchmark', flags('-a'), operand(/^auth$/i)],
  ['ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami', flags('-w')],
  ['ldappasswd slappasswd', flags('-w', '-s', '-a')],
  ['smbclient rpcclient smbget', after('%', flags('-U', '--user'))],
  ['lftp', after(',', flags('-u'))],
  ['etcdctl', after(':', flags('--user'))],
  ['plink pscp psftp putty', flags('-pw')],
  ['xfreerdp wfreerdp signtool', flags('/p')],
  ['cmdkey schtasks', flags('/pass', '/rp', '/RP')],
  ['net', netUse],
  ['sqlplus rman expdp impdp sqlldr', oracle],
  ['openssl', openssl, flags('-k', '-K', '-hmac'), within(/^passwd$/, (call) => call.args.slice(-1))],
  ['ssh-keygen', flags('-N', '-P')],
  ['security', within(/^(add-\w+-password)$/, flags('-w')), within(/-keychain$/, flags('-p')), within(/^import$/, flags('-P')), within(/^set-key-/, flags('-k'))],
  ['snmpwalk snmpget snmpset snmpbulkwalk', flags('-c', '-A', '-X')],
  ['htpasswd', htpasswd],
  ['mosquitto_passwd', htpasswd],
  ['wpa_passphrase', lastOperand],
  ['nmcli', operand(/^(password|wifi-sec\.psk)$/)],
  ['rabbitmqctl', operand(/^(add_user|change_password|authenticate_user)$/, 2)],
  ['mc', operand(/^set$/, 4)],
  ['rclone', operand(/^(obscure|pass)$/)],
  ['neo4j-admin grafana-cli grafana', operand(/^(set-initial-password|reset-admin-password)$/)],
  ['cargo vault bao wandb', operand(/^(login|unseal)$/)],
  ['ngrok snyk', operand(/^(add-authtoken|authtoken|add-api-key|auth)$/)],
  ['poetry', operand(/^pypi-token\./), operand(/^http-basic\./, 2)],
  ['composer', operand(/^(github-oauth|gitlab-token|bearer)\./), operand(/^http-basic\./, 2)],
  ['twine influx altool', flags('-p')],
  ['doctl doppler vercel codecov', flags('-t')],
  ['dotnet nuget', within(/^push$/, flags('-k')), operand(/^setapikey$/i)],
  ['gh', within(/^secret$/, flags('-b', '--body'))],
  ['az wrangler', within(/^secret$/, flags('--value'))],
  ['aws', (call) => (call.args.includes('SecureString') ? flags('--value')(call) : [])],
  ['kubectl oc', within(/^secret$/, after('=', flags('--from-literal')))],
  ['fly flyctl supabase', within(/^secrets$/, after('=', (call) => call.args))],
  ['pulumi', (call) => (hasFlag(call, '--secret') ? lastOperand(call) : [])],
  ['ansible-vault', operand(/^encrypt_string$/)],
];

const PICKS = new Map<string, Pick[]>();
for (const [programs, ...picks] of ROWS)
  for (const program of programs.split(' ')) PICKS.set(program, [...(PICKS.get(program) ?? []), ...picks]);

export const PROGRAMS = [...PICKS.keys()];

const isLiteral = (value: string | undefined): value is string =>
  value !== undefined && value.length > 1 && !isStandIn(value) && !/^[~.]{0,2}\/[a-z]+\//.test(value);

/** Finds the secrets among a command's words. A listed program counts at any position, as after `docker exec db`. */
export function secretArguments(words: string[]): string[] {
  const seen = new Set<string>();
  return words.flatMap((word, index) => {
    const program = word.length < 200 && programName(word);
    const picks = program && !seen.has(program) && PICKS.get(program);
    if (!program || !picks) return [];
    seen.add(program);
    const call = callOf(words.slice(index), '');
    // A program's name in a later position may really be an image or a user, so ignore values that look like ports.
    const fits = (value: string): boolean => index === 0 || !/^[\d.]+(:\d+)+$/.test(value);
    return picks.flatMap((pick) => pick(call).filter(isLiteral).filter(fits));
  });
}

/** Whether a command reads a secret from its input, as `docker login --password-stdin` does. */
function takesSecret(words: string[]): boolean {
  const line = words.slice(0, 40).join(' ').slice(0, 2000);
  if (/^(e?grep|rg|sed|awk|tee|cat|jq|xargs)$/.test(programName(words[0] ?? ''))) return false;
  return (
    // Matches `docker login --password-stdin`, not `docker run -i`.
    /--?(\w+-stdin|with-(api-key|token)|passphrase-fd|stdin)\b|\bsudo (-\w+ )?-\w?S\b|\bpass(in)? stdin\b/.test(line) ||
    // Matches `gh secret set NAME`, not `gh secret list`.
    /\b(login|(ch|smb|vnc)?passwd|kinit|cryptsetup|secret-tool store|pass insert|keyring set|secrets? (put|set|create|versions add)|secrets:set|env add)\b/.test(
      line,
    )
  );
}

/** The secrets in a text that is piped or redirected into a command. */
export function secretInput(input: string, words: string[]): string[] {
  const lines = input.split(/[\v ]?\n/, 20).map((line) => line.replace(/[\v\r]/g, '').trim());
  const isEncoded =
    /^base64$/.test(programName(words[0] ?? '')) && !words.some((word) => /^-[dD]|^--decode/.test(word));
  const pairs = isEncoded || words.includes('chpasswd');
  if (!pairs && !takesSecret(words)) return [];
  const values = pairs ? lines.map((line) => /^[\w.@-]+:(\S+)$/.exec(line)?.[1]) : lines;
  return values
    .filter(isLiteral)
    .filter((value) => value.length > 3 && !isPath(value) && (!isEncoded || isMadeUp(value)));
}

/** Finds the value in a list such as `["--password", "X"]`, where the name and the value are separate strings. */
export const secretsAfterFlags = (words: string[]): string[] =>
  words.filter((word, index) => {
    const flag = words[index - 1] ?? '';
    return (
      flag.startsWith('--') && !flag.includes('=') && gradeOf(flag) === 'password' && isMadeUp(word) && isLiteral(word)
    );
  });
