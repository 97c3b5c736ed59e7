// The secrets that a project's own files hold. The hook reads the files, since the Swordsman may be a user who cannot.
// None of this may enter a hash, a log, an error or a result.

export interface SecretFile {
  /** Its absolute path. */
  file: string;
  text: string;
}

export interface KnownSecret {
  value: string;
  /** The variable that holds it, such as `STRIPE_KEY`. */
  name: string;
  /** The absolute path of the file in which it was last seen. It may have left that file since. */
  file: string;
  /** The hosts that the file itself ties it to: that of the URL it is part of, or of `SHOP_URL` beside `SHOP_KEY`. */
  hosts: string[];
}

export interface KnownSecrets {
  /** One for each value, the newest first. */
  values: KnownSecret[];
  /** The files that were read for this event. What any other file holds is not known. */
  files: string[];
}

export const MOST_SECRET_FILES = 64;
/** The most that is read for one event, in all files together. */
export const MOST_SECRET_BYTES = 256 * 1024;

const SAMPLE = /[._-](?:example|sample|template|tpl|dist|defaults|schema|enc|md|[cm]?[jt]s|py|rb|go)(?:\.|$)/;
const SECRETS = [
  String.raw`^\.env(?:rc|[._-].*)?$|\.env$|^\.(?:dev\.vars(?:\..*)?|flaskenv|renviron|secrets?)$`,
  String.raw`^\.?(?:secrets?|credentials?)(?:[._-][\w.-]*)?\.(?:json|ya?ml|toml|ini|properties|txt)$`,
];
const ONE_VALUE = String.raw`^(?:master|production|staging|development)\.key$|^\.vault[_-](?:token|pass(?:word)?)(?:\.txt)?$`;
const SETTINGS = [
  String.raw`^[._](?:npmrc|yarnrc\.yml|pypirc|netrc|pgpass|my\.cnf|git-credentials|sentryclirc|mcp\.json)$`,
  String.raw`\.tfvars(?:\.json)?$|^(?:service[-_]?account|client[-_]secret).*\.json$`,
  String.raw`^(?:local\.settings|auth|appsettings\.\w+)\.json$|^database\.ya?ml$`,
  String.raw`^(?:local|key|keystore|gradle|sentry|application-local)\.properties$`,
];
/**
 * Matches lower-case names. It is a single pattern because a newly started hook spends more time compiling than
 * matching.
 */
const KINDS = new RegExp(`(${SECRETS.join('|')})|(${ONE_VALUE})|${SETTINGS.join('|')}`);

/**
 * What a file of this name holds, if it is one that is read. In `secrets`, such as `.env`, any value may be secret. In
 * `settings`, such as `.npmrc`, only one whose name or form says so. A `value` file holds one secret and nothing else.
 */
export function secretFileKind(path: string): 'secrets' | 'settings' | 'value' | undefined {
  const name = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  const match = name.length <= 255 && KINDS.exec(name.toLowerCase());
  if (!match || SAMPLE.test(match.input)) return undefined;
  if (match[1]) return 'secrets';
  return match[2] ? 'value' : 'settings';
}
