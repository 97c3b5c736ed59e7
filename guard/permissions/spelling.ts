// Reads the patterns in permissions as people tend to write them. A pattern with an obvious intended meaning matches
// both by that meaning and literally, so a stored permission keeps matching everything that it did. A pattern that
// could never match is refused when it is added.
import { CodedError } from '../../shared/errors.ts';
import { sameJson } from '../../shared/json.ts';
import { quoted } from '../../shared/text.ts';
import { type Permission, plainWords, type Subject, subjectOf, unwrapped } from './schema.ts';

const MAX_READINGS = 64;
/** A path that starts with one of these folders is meant as an absolute path. */
// Matches `/etc/ssl`, not `/data/customers`.
const SYSTEM_ROOT =
  /^\/(bin|boot|dev|etc|home|lib|media|mnt|opt|private|proc|root|run|sbin|srv|sys|tmp|usr|var|users|volumes|library|\*+)(\/|$)/i;

/** Undoes what a word processor does to quotes, dashes and spaces, and takes off quotes around the whole pattern. */
function asTyped(pattern: string): string {
  return pattern
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[‘’‚]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/(?<=^|\s)[–—−](?=[\w-])(\w\w\w)?/g, (_, long) => (long ? `--${long}` : '-'))
    .replace(/[‐‑–]/g, '-')
    .replace(/[\p{Zs}\t]/gu, ' ')
    .replace(/^(["'`])([^"'`]*)\1$/, '$2')
    .trim();
}

/** `data/{a,b}` is `data/a` and `data/b`. */
function withChoices(pattern: string): string[] {
  let all = [pattern];
  for (let round = 0; round < 8 && all.length <= MAX_READINGS; round++) {
    all = all.flatMap((text) => {
      const [whole, choices] = /\{([^{}]*,[^{}]*)\}/.exec(text) ?? [];
      return whole && choices ? choices.split(',').map((choice) => text.replace(whole, () => choice.trim())) : text;
    });
  }
  return all.slice(0, MAX_READINGS + 1);
}

const MEANINGS: Record<Subject, (pattern: string, stops: boolean, inProject: boolean) => string[]> = {
  command: (pattern) => withChoices(unwrapped(pattern)).flatMap((text) => [text, text.replace(/:\*$/, ' *')]),
  path(pattern, stops, inProject) {
    // A character class is read as any character. That matches too much, so it is safe only for `ask` and `deny`.
    const paths = withChoices(unwrapped(pattern)).map((path) =>
      stops ? path.replace(/\[[^\]/]*[-!^\d][^\]/]*\]/g, '?') : path,
    );
    // In .gitignore, a slash in front means the top of the project.
    const anchored = paths.filter((path) => stops && /^\/[^/]/.test(path) && (inProject || !SYSTEM_ROOT.test(path)));
    return [...paths, ...anchored.map((path) => `.${path}`)];
  },
  host: (pattern) => (pattern.startsWith('.') ? [pattern.slice(1), `*${pattern}`] : []),
  // A server's name alone stands for all its tools.
  tool: (pattern) => (/^mcp__(?!.*(__.|\*))/.test(pattern) ? [`${pattern.replace(/__$/, '')}__*`] : []),
  rule: () => [],
};

/** Returns the pattern as it was written, followed by the other readings that its author evidently meant. */
export function readingsOf(permission: Permission, inProject: boolean): string[] {
  const subject = subjectOf(permission);
  const written = permission[subject] ?? '';
  return [
    ...new Set([written, ...MEANINGS[subject](asTyped(written), permission.action !== 'allow', inProject)]),
  ].filter(Boolean);
}

/** Patterns that could never match a call, each with advice on what to write instead. */
// biome-ignore format: a table reads best with a row to a line
const NEVER: [Subject, RegExp, advice: string][] = [
  ['command', /^\^|\.\*|\\[sdwb][+*]/, 'A command is not a regular expression. Write its words, with * for any text, as in "git push *".'],
  ['command', /\p{Cc}/u, 'A command cannot hold a control character, such as a colour code. Type it again.'],
  ['path', /\p{Cc}/u, 'A path cannot hold a control character, such as a colour code. Type it again.'],
  ['command', /(^|\s)#/, 'A command cannot hold a comment. Give that as the reason.'],
  ['command', /^-/, "A command starts with its program's name, as in \"git push --force\"."],
  ['path', /^!/, 'A path cannot be negated. Leave out the !, and name what the permission is for.'],
  ['path', /^\^|.\$$|\.[*+]\\\.|\(.*\|.*\)/, 'A path is not a regular expression. Write * within a name and ** across folders, as in "**/*.pem".'],
  ['path', /^\$(?!\{?(HOME|env:\w+)\b)/, "No variable but $HOME is known. Start from the project's top, as in \"data/customers\"."],
  ['path', /^(?!file:)[a-z][\w+.-]+:\/\//i, 'That is an address. Give its host with --host.'],
  ['path', /\{[^,}]*\.\.[^,}]*\}/, 'A range is not understood. Write * or {a,b}.'],
  ['host', /:(0|6553[6-9]|655[4-9]\d|65[6-9]\d\d|6[6-9]\d{3}|[7-9]\d{4})$|\.\./, 'No host has that name or port. Write one such as "localhost:3000".'],
];

/** Why a permission could never match, and how to write it. Undefined if it can. */
function whyNeverMatches(permission: Permission): string | undefined {
  const subject = subjectOf(permission);
  const pattern = unwrapped(asTyped(permission[subject] ?? ''));
  const choices = withChoices(pattern);
  if (choices.length > MAX_READINGS)
    return `Its braces give over ${MAX_READINGS} choices. Write * instead, or several permissions.`;
  // A pipeline or a list is compared as exact text, so it can match whatever characters it contains.
  if (subject === 'command' && !plainWords(pattern)) return undefined;
  const unquoted = subject === 'command' ? pattern.replace(/'[^']*'|"[^"]*"|(?<=\w)\.\*/g, '') : pattern;
  return NEVER.find(([about, form]) => about === subject && form.test(unquoted))?.[2];
}

/** A sentence for each permission that could never match, leaving out those that are `stored` already. */
export function neverMatching(permissions: Permission[], stored: Permission[] = []): string[] {
  return permissions.flatMap((permission) => {
    const why = whyNeverMatches(permission);
    return why && !stored.some((other) => sameJson(other, permission))
      ? `The ${subjectOf(permission)} ${quoted(permission[subjectOf(permission)] ?? '')} could never match. ${why}`
      : [];
  });
}

/**
 * Refuses a new permission that could never match, since its author would think that they were protected. One that is
 * already stored does not block an edit.
 */
export function refuseNeverMatching(permissions: Permission[], stored?: Permission[]): void {
  const [fault] = neverMatching(permissions, stored);
  if (fault) throw new CodedError('bad_policy', fault);
}

/** Corrects the spelling of a new permission before it is stored, for example by straightening curly quotes. */
export function respelt(permission: Permission): Permission {
  const subject = subjectOf(permission);
  const written = permission[subject] ?? '';
  const isLiteral = subject === 'command' && !plainWords(unwrapped(asTyped(written)));
  // A file's own name may have a dash or a quote of any kind, so a path keeps those.
  return isLiteral || subject === 'path' ? permission : { ...permission, [subject]: unwrapped(asTyped(written)) };
}
