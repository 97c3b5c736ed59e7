// Finds a secret by the name before it, in whatever notation: a shell, JSON, YAML, XML, INI, code, a table or a sentence.
import type { Span } from '../../shared/secrets.ts';
import { isGenerated, isMadeUp, isRandom, isUuid } from './looks.ts';
import { type Grade, gradeOf, isProse, isSecretValue, NAME_HINT } from './names.ts';

const LONGEST_NAME = 100;
const LONGEST_VALUE = 8000;
const Q = String.raw`\\{0,3}["'\x60]`;
const GAP = String.raw`[ \t]{0,60}`;
/** Matches the gap up to the text of the next line, including a line number or a diff's sign. */
const NEXT_LINE = String.raw`[ \t\r\v]{0,9}\n\s{0,40}(?:\d{1,7}[\t→|:])?[\s+>-]{0,60}`;

/**
 * The ways in which a name can be joined to its value. After `assigns`, an unquoted word may be code. After `gives`, it
 * is a literal. With `quotes` the value counts only if it is quoted, and with `hints` only if it looks made up.
 */
type Join = 'assigns' | 'gives' | 'quotes' | 'hints';
const JOINS: [Join, RegExp][] = (
  [
    // `name: X` above `value: Y`, `{"name": "X", "value": "Y"}`, `key="X" value="Y"` and `--name X --value Y`.
    [
      'gives',
      String.raw`(?:${Q},?|,(?=\w))?(?:${NEXT_LINE}|${GAP})(?:--?|${Q})?(?:parameter|secret-?)?(?:value|string|body)(?:${Q})?(?:${GAP}[:=]${GAP}| )`,
    ],
    ['quotes', String.raw`" \{[^{}]{0,200}?\bdefault${GAP}=${GAP}`],
    [
      'gives',
      String.raw`</key>\s{0,60}<string>|(?:"| [\w:]{1,20}="[^"<>]{0,200}")?>(?:<!\[CDATA\[|\s{0,60}<value>)?(?=[^<>\n]{1,${LONGEST_VALUE}}(?:</|\]\]>))`,
    ],
    ['gives', String.raw`: [|>][+-]?${NEXT_LINE}|:[-=](?=[^\s{}]{1,500}\})`],
    // A type may come between the name and the value, and so may a call that wraps the literal, such as `Buffer.from(`.
    ['quotes', String.raw`\??:? ?&?[A-Za-z][\w.]{1,20}(?:\[\])? = |(?:${Q})?[\])]{0,2} ?(?:\|\||\?\?|\bor\b) ?`],
    [
      'quotes',
      String.raw`(?:${Q})?\]? ?:?[=:] ?(?:[bru@N]|\[\]byte\(|(?:String::from|Secret(?:Str)?|Buffer\.from)\()(?=["'])`,
    ],
    ['assigns', String.raw`(?:${Q})?\]?\*{0,2}${GAP}(?::=|=>|\?=|<-|=(?!=)|:(?!:))(?:\*\*(?= ))?${GAP}`],
    ['quotes', String.raw`${GAP}[=!]==?${GAP}|\(|(?:${Q})\]?(?:\)\.(?:fill|type|send_?keys)\(|, ?)`],
    ['hints', String.raw`\x60? ${GAP}[|│┃] ${GAP}`],
    [
      'hints',
      String.raw`(?: (?:for|of|to|is) [^\n:]{1,60}?(?=:| is )| (?:for|of) [^\n:]{1,60}?| \d| \([^\n()]{1,40}\))?(?: (?:is|was|(?:is |has been )?(?:set|reset|changed) to|is now|will be|to|generated|created):?|:)(?:${NEXT_LINE}|[ \t]{1,9})`,
    ],
    ['hints', String.raw`["']?[ \t]{1,60}`],
  ] as const
).map(([join, source]) => [join, new RegExp(source, 'iy')]);

const isNamePart = (character: string | undefined): boolean => character !== undefined && /[\w.-]/.test(character);

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

const OPENING = new RegExp(`"""|'''|${Q}`, 'y');
const BARE = new RegExp(String.raw`(?:[^\s"'\x60\\]|\\[^\s"']){1,${LONGEST_VALUE}}`, 'y');
const WORDS = /(?: [a-z]{2,12}){1,24}(?=[ \t\r\v]{0,9}(?:\n|$))/y;

/** The text between a pair of quotes on one line. A line break that was written as `\n` has a `\v` before it. */
function quotedAt(text: string, at: number): Span | undefined {
  const quote = matchAt(OPENING, text, at);
  if (!quote) return undefined;
  const start = at + quote.length;
  for (let end = start; end < Math.min(text.length, start + LONGEST_VALUE); end++) {
    if (text.startsWith("'\\''", end) && quote === "'") end += 3;
    else if (text.startsWith(quote, end)) return { start, end };
    else if (text[end] === '\\' && quote === '"') end++;
    else if (text[end] === '\n' && text[end - 1] !== '\v') break;
  }
  return undefined;
}

/** A value with no quotes ends at a space, or where the next field of a query, a list or a connection string begins. */
function bareAt(text: string, at: number, isInQuery: boolean): Span {
  const start = at + (matchAt(OPENING, text, at)?.length ?? 0);
  const word = matchAt(BARE, text, start) ?? '';
  const next = word.search(isInQuery ? /[&#<>]/ : /[;&,][\w.[\]-]{1,40}=|&&|\|\||<\/|\]\]>|;[A-Z][a-z]{2,12}$/);
  let end = next < 0 ? word.length : next;
  const opens = /[([{]/.test(word.slice(0, end));
  while (end > 0 && (opens ? /[,;.:]/ : /[,;.:)\]}]/).test(word[end - 1] as string)) end--;
  return { start, end: start + end };
}

interface Name {
  name: string;
  grade: Grade;
  /** Up to 60 characters of the text that comes before the name. */
  before: string;
}

const startsLine = ({ before }: Name): boolean => /(^|\n)[\s\d+>→|:#-]*(export )?$/.test(before);
/** Whether the next word is the name's value, as in `--password X` or a command that sets a variable with no `=`. */
const takesNextWord = ({ name, before }: Name): boolean =>
  /^--?\w/.test(name) ||
  /^(requirepass|masterauth|rootpw)$/i.test(name) ||
  /\b(set|setx|setenv|ENV|config|login \S+)( -[\w-]+){0,3} ["']?(\S*[:/])?$/.test(before);

/** Whether a bare value after `=` or `:` is a literal. In `password = request.form` and `token: string` it is code. */
function isLiteral(named: Name, join: string, value: string, after: string): boolean {
  const { name, grade } = named;
  if (/^[a-z_][a-z_.]*[([]/.test(value) && join !== '=') return false;
  // Matches `getPassword(user)`, not `hunter2`.
  if (/^[A-Za-z_$][\w$.:?!>-]*[([<]([A-Za-z_.$]*([)\]>,(].*)?)$|^[([{/<]|^(process\.env|os\.environ)\b/.test(value))
    return isRandom(value) && !/^[A-Za-z_.]+\(/.test(value);
  if (/^[A-Za-z_$][\w$]*([?!]?\.[A-Za-z_$][\w$]*)+!?$/.test(value) && !isGenerated(value))
    return /^[A-Z\d_]+=$/.test(name + join) || /^[A-Za-z]+\.[A-Za-z]*\d{2,}!?$/.test(value);
  if (/^(PASS|pass)$/.test(name) && join.includes(':') && /^([Tt]est|Example|Benchmark|\d+$)/.test(value)) return false;
  if (!/^[A-Za-z_$][\w$]*$/.test(value) || isGenerated(value)) return true;
  const isSetting = join === '=' && (/^[A-Z\d_]+$|^-|\./.test(name) || /[?&;=]$/.test(named.before));
  if (isSetting) return true;
  if (/^[,;)>]/.test(after) && /^\D+\d?$/.test(value) && (join !== '=' || after[0] !== ';')) return false;
  if (/\d/.test(value)) return !/^(u?int|[uif]|float|sha|base|utf)\d+$/i.test(value);
  const isVariable = /_|^[a-z]+[A-Z]|Str/.test(value) || /^(pass|pwd?|secret|token|key)$|hash|Pass|Secret/.test(value);
  return (
    grade === 'password' && !isVariable && /^\s*$|^["']?[;&]\w|^["']/.test(after) && (join === '=' || startsLine(named))
  );
}

/** In a sentence or a table, the word after a name is seldom the secret, so it counts only if it looks like one. */
function standsOut({ grade }: Name, value: string): boolean {
  if (isGenerated(value) || isUuid(value)) return true;
  // Matches `sha256`, not `Plum4417!`.
  const isWordOrCode =
    /^[a-z]+(-[a-z]+)*-?\d?$|^[a-z]+_[a-z_]+\d*$|^v?\d+\.\d|^[\w.$]*[([{]|^(sha|argon|pbkdf|base|utf|aes|oauth)-?\d|[=:]/i;
  return grade === 'password' && value.length >= 6 && isMadeUp(value) && !isWordOrCode.test(value);
}

function valueAfter(text: string, at: number, named: Name): Span[] {
  const { name, grade, before } = named;
  for (const [kind, pattern] of JOINS) {
    const join = matchAt(pattern, text, at);
    if (join === undefined) continue;
    const quoted = quotedAt(text, at + join.length);
    if (kind === 'quotes' && !quoted) continue;
    const isElement = kind === 'gives' && /[>[]$/.test(join) && !join.startsWith(':');
    const span = quoted ?? bareAt(text, at + join.length, /[?&]$/.test(before));
    if (isElement) span.end = span.start + text.slice(span.start, span.start + LONGEST_VALUE).search(/<\/|\]\]>|$/);
    const value = text.slice(span.start, span.end);
    const after = text.slice(span.end, span.end + 40).split(/[\r\n\v]| #/, 1)[0] as string;

    // A passphrase without quotes runs to the end of its line.
    const more = !quoted && kind === 'assigns' && grade === 'password' && startsLine(named) && /^[a-z]+$/.test(value);
    const words = more ? (matchAt(WORDS, text, span.end) ?? '') : '';
    const isCommand = join === '=' && (words.split(' ').length < 4 || / (run|exec|compose) /.test(words));
    if (words.split(' ').length > 2 && !isCommand && !isProse(value + words))
      return [{ ...span, end: span.end + words.length }];

    // The quote may close the text that the name is in, as in `echo "Password: " && read -r "x"`.
    if (quoted && /^[\s,;)]|\s$/.test(value)) return [];
    // Skip a regular expression, as in `sed 's/PASSWORD=.*/…/'`, and the headers that phrases.ts handles.
    if (/^\.[*+]|^\/\/|^(Bearer|Basic) /.test(value) || (/cookie$/i.test(name) && value.includes('='))) return [];
    if (!isSecretValue(name, grade, value)) {
      if (kind === 'assigns' && value === '') continue;
      return [];
    }
    // In `a ? 'secret' : 'data'`, the colon assigns nothing.
    if (/\? ['"][\w.-]*$/.test(before)) return [];
    if (kind === 'assigns') return quoted || isLiteral(named, join, value, after) ? [span] : [];
    // `["password", "email"]` is a list of names.
    const isArgument = (isMadeUp(value) && !/\s/.test(value)) || (/^[A-Z_]+$|^-/.test(name) && /["']$/.test(before));
    if (kind === 'quotes') return !/[,(]/.test(join) || isArgument ? [span] : [];
    const isGiven =
      /^["']?[ \t]+$/.test(join) && (takesNextWord(named) || (quoted && /^PASSWORD$|^wpa-psk$/.test(name)));
    return kind === 'gives' || isGiven || standsOut(named, value) ? [span] : [];
  }
  return [];
}

export function namedSecrets(text: string): Span[] {
  const spans: Span[] = [];
  const hints = new RegExp(NAME_HINT);
  const grades = new Map<string, Grade | undefined>();
  for (let hint = hints.exec(text); hint; hint = hints.exec(text)) {
    let [start, end] = [hint.index, hints.lastIndex];
    while (isNamePart(text[start - 1]) && hint.index - start <= LONGEST_NAME) start--;
    while (isNamePart(text[end])) end++;
    hints.lastIndex = end;
    const before = text.slice(Math.max(0, start - 60), start);
    // A diff's minus sign is no part of the name.
    const name = text.slice(start, end).replace(/(^|\n)$/.test(before) ? /^-(?!-)/ : /^$/, '');
    // People write `API key` and `Secret Access Key`.
    const spoken = /^(key|phrase)$/i.test(name) ? (/[A-Za-z]{2,12} $/.exec(before)?.[0] ?? '') + name : name;
    if (!grades.has(spoken)) grades.set(spoken, gradeOf(spoken));
    const grade = grades.get(spoken);
    // Skip a name that is the end of a path or an address, because the text after it is not its value.
    if (!grade || (/[\w.]\/$/.test(before) && !/^["']? ?(=|--value)/.test(text.slice(end, end + 10)))) continue;
    const found = valueAfter(text, end, { name, grade, before });
    spans.push(...found);
    hints.lastIndex = Math.max(end, found.at(-1)?.end ?? 0);
  }
  return spans;
}
