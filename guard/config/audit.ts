// Audits the servers in an MCP config. A reported issue quotes only names from the config, and never values.

import { findSecret, redact } from '../../shared/secrets/issuers.ts';
import { isPlaceholder, isSecretName } from '../../shared/secrets.ts';
import { printable } from '../../shared/text.ts';
import { classifyHost } from '../address.ts';
import { SEVERITIES, type Severity } from '../patch/rules.ts';
import { normalisePath, reachOf } from '../paths.ts';
import type { Surroundings } from '../situation.ts';
import { type ServerEntry, serversIn } from './servers.ts';

// biome-ignore format: a table reads best with a rule to a line
export const CONFIG_RULES = {
  'config.no-transport': ['high', 'no command or url', 'Add one, or remove the entry.'],
  'config.plain-http': ['high', 'HTTP url (not HTTPS)', 'Use https, unless the server is on this machine.'],
  'config.weak-secret': ['medium', 'weak', 'Use a longer secret, and keep it out of this file.'],
  'config.plaintext-secret': ['high', 'plaintext secret in', "Refer to a variable or the client's secret input, and revoke this one."],
  'config.tls-off': ['critical', 'TLS verification disabled', "Trust the server's certificate instead, as with NODE_EXTRA_CA_CERTS."],
  'config.unpinned': ['medium', 'unpinned package', 'Name an exact version, so that a new release cannot run unseen.'],
  'config.shell-wrapper': ['medium', 'started through a shell', 'Name the program in command, and its arguments in args.'],
  'config.download-and-run': ['critical', 'runs a download', 'Install a version that you have checked, and start that.'],
  'config.keystore-exposed': ['critical', 'its root holds the keystore', 'Give it a narrower folder.'],
} satisfies Record<string, [Severity, issue: string, fix: string]>;

type ConfigRule = keyof typeof CONFIG_RULES;
type Found = [rule: ConfigRule, subject?: string];

export interface ConfigIssue {
  server: string;
  project?: string;
  severity: Severity;
  issue: string;
  rule: ConfigRule;
  fix: string;
}

export interface ConfigAudit {
  total_servers: number;
  issues: ConfigIssue[];
  risk: Severity;
  /** How many issues there are beyond those listed. The gravest are listed. */
  omitted?: number;
}

const MAX_ISSUES = 60;
const TLS_OFF = new RegExp(
  '^((NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY|\\w*(STRICT_SSL|(SSL|TLS)_VERIFY|VERIFY_(SSL|TLS|CERTS?)))=(0|false|no|off)' +
    '|\\w*(NO_VERIFY|SKIP_(SSL_|TLS_)?VERIFY|SKIP_(SSL|TLS)|INSECURE)=(1|true|yes|on)|(CURL|REQUESTS)_CA_BUNDLE=)$',
  'i',
);
// Matches `a --insecure`, not `a --secure`.
const TLS_FLAG =
  /(^|\s)(-k|--(insecure[\w-]*|no-verify[\w-]*|no-check-certificate|ignore-certificate-errors|(tls-skip|skip-tls)-verify|strict-ssl=false))(=true)?(\s|$)/i;
const FILE_SERVER = /file-?system|(^|[/_-])(fs|files)([/_@-]|$)|desktop-commander/i;
const EXACT_VERSION = /(@|==)v?\d+\.\d+\.\d+[\w.+-]*$|==\d[\w.]*$|[#@][0-9a-f]{40}$/;
/** Flags of npx, uvx and the like whose value is not the package. */
// Matches `--registry`, not `--yes`.
const TAKES_VALUE = /^(--(python|with|index(-url)?|registry|cache|directory|env-file|default-index)|-w)$/;

const shown = (name: string): string => printable(redact(name.slice(0, 400)).slice(0, 80));
const programOf = (path = ''): string => (path.split(/[/\\]/).at(-1) ?? '').toLowerCase().replace(/\.(exe|cmd)$/, '');

/** Named values given as arguments: `--api-key X`, `--token=X`, `-e TOKEN=X`, `--header "Authorization: X"`. */
function valuesIn(argv: string[]): [string, string][] {
  return argv.flatMap((word, index): [string, string][] => {
    const [, name, value = ''] = /^([\w-]{1,80})(?:=|: ?)(.*)$/s.exec(word) ?? [];
    if (name) return [[name, value]];
    const next = argv[index + 1] ?? '-';
    return /^--[\w-]{1,80}$/.test(word) && !next.startsWith('-') ? [[word, next]] : [];
  });
}

function* secretIssues({ argv, url = '', values }: ServerEntry): Generator<Found> {
  const query = [...new URLSearchParams(url.slice(url.indexOf('?') + 1 || url.length))];
  let named = false;
  for (const [name, written] of [...values, ...valuesIn(argv), ...query]) {
    const value = written.replace(/^(Bearer|Basic|Token) +/i, '');
    const isLiteral =
      isSecretName(name) && !isPlaceholder(value) && !/^(true|false|none)$|^(~?\/|\.\/|[a-z]:\\)/i.test(value);
    if (!isLiteral && !findSecret(value)) continue;
    named = true;
    yield [value.length < 8 ? 'config.weak-secret' : 'config.plaintext-secret', name];
  }
  if (!named && findSecret(url)) yield ['config.plaintext-secret', 'url'];
  if (!named && argv.some(findSecret)) yield ['config.plaintext-secret', 'args'];
}

function isUnpinned(words: string[]): boolean {
  const start = words.findIndex(
    (word, index) =>
      /^(npx|uvx|bunx|pnpx)$/.test(programOf(word)) ||
      /^((pnpm|yarn) dlx|npm exec|pipx run|bun x|tool run)$/.test(`${programOf(words[index - 1])} ${word}`),
  );
  if (start < 0) return false;
  const rest = words
    .slice(start + 1)
    .flatMap((word) => (word.startsWith('--') ? word.split(/(?<!=)=(?!=)/, 2) : [word]));
  // In uvx, -p chooses the Python. In npx it names the package.
  const takesValue = (flag = ''): boolean =>
    TAKES_VALUE.test(flag) || (flag === '-p' && programOf(words[start]) === 'uvx');
  const at = rest.findIndex((word, index) => !word.startsWith('-') && !takesValue(rest[index - 1]));
  const name = rest[at];
  if (name === undefined || rest.slice(0, at).some((flag) => /^--(no|no-install|offline)$/.test(flag))) return false;
  return !EXACT_VERSION.test(name.slice(-100)) && !/^([./~]|[a-z]:[/\\]|file:)/i.test(name);
}

/**
 * Returns the script given to `sh -c` or the like. A plain `cmd /c` does not count, as Windows needs it to start npx.
 */
function scriptIn(argv: string[]): string | undefined {
  const at = argv.findIndex((word) => /^((ba|z|da|k|fi)?sh|cmd|powershell|pwsh)$/.test(programOf(word)));
  const flag = argv.findIndex(
    (word, index) => index > at && /^(-[a-z]{0,3}c|\/[ck]|-(encoded)?command|-enc)$/i.test(word),
  );
  if (at < 0 || flag < 0) return undefined;
  const script = argv.slice(flag + 1).join(' ');
  return programOf(argv[at]) === 'cmd' && !/[&|<>^]/.test(script) ? undefined : script;
}

function exposesKeystore({ name, argv, cwd, values }: ServerEntry, words: string[], around: Surroundings): boolean {
  const isContainer = /^(docker|podman)$/.test(programOf(argv[0]));
  if (!isContainer && ![name, ...words].some((word) => FILE_SERVER.test(word))) return false;
  const mounts = words.flatMap((word, index) => {
    if (/^(-v|--volume)$/.test(words[index - 1] ?? '')) return /^(?:[a-z]:)?(?:\$\{env:)?[^:]+/i.exec(word) ?? [];
    return /(?:^|,)(?:src|source)=([^,]+)/.exec(word)?.[1] ?? [];
  });
  const listed = values.filter(([key]) => /DIR|ROOT|ALLOWED/i.test(key)).flatMap(([, value]) => value.split(','));
  const roots = isContainer ? mounts : [...words.slice(1).map((word) => word.replace(/^--[\w-]+=/, '')), ...listed];
  const folders = around.privateFolders.map((folder) => normalisePath(folder, around));
  return roots.some((root) => {
    const written = root.trim().replace(/^\$\{(userHome|env:(HOME|USERPROFILE))\}/, '~');
    const path = normalisePath(written, { home: around.home, workingDir: cwd });
    return written !== '' && /^([a-z]:)?\//i.test(path) && reachOf(path, folders) !== 'apart';
  });
}

function* issuesOf(server: ServerEntry, around: Surroundings): Generator<Found> {
  const { argv, url, values } = server;
  const script = scriptIn(argv);
  const words = script === undefined ? argv : [argv[0] ?? '', ...script.split(/[\s"';&|]+/)];
  const isPlain = (address: string): boolean =>
    /^\s*(http|ws):\/\/(?!\$)/i.test(address) && classifyHost(address) !== 'loopback';
  if (argv.length === 0 && !url) yield ['config.no-transport'];
  // A bridge such as mcp-remote takes the server's address as an argument.
  if ([url ?? '', ...words].some(isPlain)) yield ['config.plain-http'];
  yield* secretIssues(server);
  const settings = [...values, ...valuesIn(words)].map(([name, value]) => `${name.slice(-80)}=${value.trim()}`);
  if (words.some((word) => TLS_FLAG.test(word)) || settings.some((setting) => TLS_OFF.test(setting)))
    yield ['config.tls-off'];
  if (isUnpinned(words)) yield ['config.unpinned'];
  if (script !== undefined) yield ['config.shell-wrapper'];
  if (
    // Matches `curl a | sh`, not `curl a | jq`.
    /\b(curl|wget|iwr|irm) [^|]{1,500}\| ?(sudo )?((ba|z)?sh|iex|node|python3?)\b|[$<]\((curl|wget) /i.test(
      script ?? '',
    )
  ) {
    yield ['config.download-and-run'];
  }
  if (exposesKeystore(server, words, around)) yield ['config.keystore-exposed'];
}

/** `what` names the config in errors. */
export function auditConfig(config: unknown, what: string, around: Surroundings): ConfigAudit {
  const servers = serversIn(config, what);
  const issues = servers.flatMap((server) =>
    [...issuesOf(server, around)].map(([rule, subject]): ConfigIssue => {
      const [severity, wording, fix] = CONFIG_RULES[rule];
      const issue = subject === undefined ? wording : `${wording} ${shown(subject)}`;
      return {
        server: shown(server.name),
        ...(server.project && { project: shown(server.project) }),
        severity,
        issue,
        rule,
        fix,
      };
    }),
  );
  const gravestFirst = SEVERITIES.toReversed().flatMap((level) => issues.filter(({ severity }) => severity === level));
  const audit = { total_servers: servers.length, issues, risk: gravestFirst[0]?.severity ?? 'low' };
  if (issues.length <= MAX_ISSUES) return audit;
  return { ...audit, issues: gravestFirst.slice(0, MAX_ISSUES), omitted: issues.length - MAX_ISSUES };
}
