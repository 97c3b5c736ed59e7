// Splits a result into short fields, which a service filled in, and prose, which anyone may have written.
import { isObject, repeatsMember, tryJson, valuesIn } from '../../shared/json.ts';
import { wordsOf } from '../../shared/secrets.ts';

export interface Parts {
  prose: string[];
  /** Values such as an id, or an address in a list of contacts. */
  fields: string[];
  /** Values that whoever wrote a message also chose, such as its sender. */
  claims: string[];
}

/** YAML is slow to parse, so a text longer than this is treated as prose. */
const LONGEST_YAML = 128 * 1024;
const MAX_DEPTH = 32;
// Matches `issue body`, not `body id`.
const PROSE_NAME =
  /\b(body|text|contents?|subject|title|description|summary|snippet|comments?|messages?|notes?|reviews?|bio|memo|html|stdout|stderr|output|result|error)$/;
const SENDER_NAME = /\b(from|sender|author|reply to|organi[sz]er|creator|reporter|user)\b/;
/** These fields are short, but whoever wrote the message can put anything in them. */
const CHOSEN_NAME = /\b(name|filename|labels?|tags?|location|url|link|href|website|homepage)$/;
const HEADER = /^[ \t*-]{0,8}(?:from|sender|reply-to|to|cc)\**: (.{1,300})$/gim;

/** Every text in a result, whatever its shape. The data of a picture or a sound is left out. */
export function textsIn(result: unknown): string[] {
  const isData = (text: string): boolean => text.length > 4096 && /^[\w+/]{4096}/.test(text) && !text.includes(' ');
  return [...valuesIn(result)].reverse().flatMap((value) => {
    if (isObject(value)) return Object.keys(value).filter((name) => name.includes(' '));
    return typeof value === 'string' && value !== '' && !isData(value) ? value : [];
  });
}

/** The part of an MCP result or a command's result that the tool itself wrote. */
function unwrapped(result: unknown): unknown[] {
  if (Array.isArray(result) && result.every((item) => isObject(item) && item.type === 'text'))
    return result.map(({ text }) => text);
  if (!isObject(result)) return [result];
  if (Array.isArray(result.content)) return [...unwrapped(result.content), result.structuredContent];
  const written = ['stdout', 'stderr', 'llmContent', 'textResultForLlm'].filter((name) => name in result);
  return written.length > 0 ? written.map((name) => result[name]) : [result];
}

/** Parses a text as JSON or YAML, or else returns it as it is. YAML comments are kept, since the model reads them. */
async function parsed(text: string): Promise<unknown> {
  const json = /^\s*[[{]/.test(text) ? tryJson(text) : undefined;
  // If a member appears twice, the parser keeps one copy but the model reads both, so treat the whole text as prose.
  if (json !== undefined) return repeatsMember(text, json) ? text : json;
  if (text.length > LONGEST_YAML || !/^\s*([[{]|- |\w{1,40}: .*\n(.*\n){0,400}?\w{1,40}:\s)/.test(text)) return text;
  const { parseAllDocuments, visit } = await import('../yaml.ts');
  try {
    const [document, ...more] = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
    if (!document || more.length > 0 || document.errors.length > 0) return text;
    // Look for repeated keys here, because the parser's own check takes quadratic time.
    let repeats = false;
    visit(document, {
      Map(_, { items }) {
        repeats ||= new Set(items.map(({ key }) => String(key))).size < items.length;
      },
    });
    if (repeats) return text;
    return [document.toJS({ maxAliasCount: 0 }), { notes: text.match(/(?<=^|\s)#.*/g) }];
  } catch {
    return text;
  }
}

function sort(value: unknown, name: string, isClaimed: boolean, parts: Parts, depth: number): void {
  if (depth > MAX_DEPTH) for (const text of textsIn(value)) parts.prose.push(text);
  else if (Array.isArray(value)) for (const item of value) sort(item, name, isClaimed, parts, depth + 1);
  else if (isObject(value)) {
    const members = Object.entries(value).map(([key, member]) => ({
      key,
      member,
      own: wordsOf(key.slice(-64)).join(' '),
    }));
    // Whoever sends a message also chooses whom it names in `to` and `cc`.
    const isMessage = isClaimed || members.some(({ own }) => /^(from|sender)\b/.test(own));
    for (const { key, member, own } of members) {
      if (key.split(' ', 4).length > 3 && typeof member === 'string') parts.prose.push(`${key}: ${member}`);
      else {
        if (/[\s@]/.test(key)) sort(key, name, isMessage, parts, depth + 1);
        sort(member, own, isMessage || SENDER_NAME.test(own), parts, depth + 1);
      }
    }
  } else if (typeof value === 'string' || typeof value === 'number') {
    const text = String(value).trim();
    // Some servers write a list inside a string.
    const isList = /^\[[^\s]{1,200}(, [^\s]{1,200}){0,200}\]$/.test(text);
    const isShort = isList || (text.length <= 200 && !text.includes('\n') && text.split(' ', 4).length <= 3);
    if (!isShort || PROSE_NAME.test(name)) parts.prose.push(text);
    else parts[isClaimed || CHOSEN_NAME.test(name) ? 'claims' : 'fields'].push(text);
  }
}

/** Splits a service's answer into parts. Do not use it on a page or a file, whose author also chose its structure. */
export async function partsOf(result: unknown): Promise<Parts> {
  const parts: Parts = { prose: [], fields: [], claims: [] };
  for (const given of unwrapped(result)) {
    const data = typeof given === 'string' ? await parsed(given) : given;
    if (typeof data === 'string') for (const [, names = ''] of data.matchAll(HEADER)) parts.claims.push(names);
    sort(data, typeof data === 'string' && /\S\s+\S/.test(data) ? 'text' : '', false, parts, 0);
  }
  return parts;
}
