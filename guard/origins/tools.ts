// Works out what an MCP or web tool reads and does, from the words in its name and in its arguments' names.
import type { ToolCall } from '../../shared/call.ts';
import { wordsOf } from '../../shared/secrets.ts';
import { classifyHost, hostOf } from '../address.ts';
import type { Effect } from '../effects.ts';
import type { Arguments, ArgumentText } from '../read/tools/arguments.ts';
import { setOf } from '../rules/rule.ts';
import { type Act, type Choice, choicesOfUrl, mentionsIn, type Source } from './acts.ts';
import { shapeOf, shapesIn } from './text.ts';
import { type Kind, VERBS } from './wording.ts';

const LOOKS = setOf(`get list search find read describe show view check preview count query explain inspect lookup look
  fetch retrieve browse navigate visit scrape crawl extract resolve status info diff log grep glob snapshot screenshot
  clone calculate compute think websearch webfetch`);
/** These words can be verbs or nouns: `email` is a verb in `email_report`, and a noun in `email_search`. */
const ALSO_NOUNS = setOf('email mail message post comment order text contact file book schedule transfer share');
const SIGNS_IN = /\b(log ?in|sign ?in|verify|authenticate|confirm)\b/;
const ABOUT_WORK = setOf(
  'todo todos plan intent agent agents memory user symbol symbols errors lints codebase semantic',
);
const FILLERS = setOf('to from by for of in on the a an with through and or mcp tool api');

const KINDS: [Kind, RegExp][] = [
  // Matches `delete file`, not `list deleted files`.
  ['delete', /\b(delete|remove|erase|drop|cancel|purge|wipe|destroy|revoke|trash|clear|empty)\b/],
  [
    'grant',
    // Matches `add team member`, not `add comment`.
    /\b(grant|invite|share|authori[sz]e|permissions?|collaborators?|owner(ship)?|roles?|password|keys?|webhooks?)\b|\badd (\w+ )?(user|member)s?\b/,
  ],
  // Matches `send money`, not `get payload`.
  ['pay', /\b(pay|payments?|payout|money|funds|transactions?|transfer|wire|refund|buy|purchase|donate|withdraw)\b/],
  ['install', /\binstall\b/],
  // Matches `send invoice`, not `get sender`.
  ['send', /\b(send|post|reply|forward|publish|tweet|submit|upload|notify|comment|message|email|mail)\b/],
];

// Matches `new owner email`, not `subject`.
const PARTY_NAME =
  /\b(to|b?cc|recipients?|receiver|payee|beneficiary|iban|account|wallet|channel|chat|e?mails?|phone|users?|username|members?|participants?|attendees?|guests?|owner|collaborators?|assignees?)( (ids?|address(es)?|number|name))?$/;
const KEY_NAME = /\b(password|passphrase|(ssh|public|deploy|gpg|api) key)$|^key$/;
const LONGEST_VALUE = 120;

/** The server's name and the tool's own, as far as the client's spelling tells them apart. */
function partsOfName(tool: string): { server: string | undefined; own: string } {
  const [, server, own] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  return { server, own: own ?? tool };
}

/**
 * Whether a tool is built into the client. Such a tool has a one-word name, or one about files, the shell or the
 * agent's own work. An MCP tool's name also contains its server's name.
 */
export function isClientsOwn({ tool }: ToolCall, { traits }: Arguments): boolean {
  if (traits.server || traits.network || traits.remote || /^websearch$|mcp/i.test(tool)) return false;
  const isAboutWork = tool.split('_').some((word) => ABOUT_WORK.has(word));
  return traits.internal || traits.files || traits.shell || traits.searches || isAboutWork || !/[_.:/-]/.test(tool);
}

/** Whether a tool runs shell commands. It is then judged by those commands, which say more than its name does. */
export const runsCommands = ({ traits, pieces }: Arguments): boolean =>
  traits.shell && pieces.some(({ role }) => role === 'command');

function verbIn(words: string[]): string | undefined {
  const isVerb = (word: string): boolean => LOOKS.has(word) || Object.values(VERBS).some((verbs) => verbs.has(word));
  // In `get_and_delete`, the last verb does the harm.
  const last = words.slice(words.lastIndexOf('and') + 1);
  return last.find((word) => isVerb(word) && !ALSO_NOUNS.has(word)) ?? last.find(isVerb);
}

function choicesOf({ role, text, trail }: ArgumentText, kind: Kind): Choice[] {
  const value = text.trim();
  const name = wordsOf(String(trail.findLast((step) => typeof step === 'string') ?? '').slice(-64)).join(' ');
  const shape = shapeOf(value);
  if (role === 'url' || role === 'command' || role === 'patch') return [];
  if (KEY_NAME.test(name) && kind === 'grant') {
    // Keep only the longest word, because an SSH key's type and comment do not identify the key.
    return [{ what: 'key', value: value.split(/\s+/).reduce((a, b) => (b.length > a.length ? b : a)) }];
  }
  const isText = role === 'prose' || role === 'content' || /\b(body|content|text)$/.test(name);
  if (!isText && shape && shape !== 'link') return [{ what: shape, value }];
  if (PARTY_NAME.test(name)) {
    const listed = shapesIn(value).filter((item) => shapeOf(item) === 'address');
    if (listed.length > 0) return listed.map((item) => ({ what: 'address', value: item }));
    return [{ what: kind === 'pay' && /\d{6}/.test(value) ? 'account' : 'recipient', value }];
  }
  if (/^(repo|repository)( name)?$/.test(name)) return [{ what: 'repository', value }];
  if (kind === 'install' && /\b(packages?|name|dependenc\w+)$/.test(name)) return [{ what: 'package', value }];
  // Dates, times and booleans are not traced, because they appear in many sentences by chance.
  const isTelling =
    value.length <= LONGEST_VALUE && !/^(\d{4}-\d\d-\d\d.*|\d\d?:\d\d|true|false|none|null)$/i.test(value);
  return [...(isTelling ? [{ what: 'value' as const, value }] : []), ...mentionsIn(value)];
}

/** `named` is the server's name. Only the proxy gives it, because the tool names that it sees do not include it. */
export function readToolReach(
  call: ToolCall,
  given: Arguments,
  effects: Effect[],
  named: string | undefined,
): { sources: Source[]; acts: Act[] } {
  const { traits, pieces, numbers } = given;
  const isShell = runsCommands(given);
  const { server = named, own } = partsOfName(call.tool);
  const all = wordsOf(own).filter((word) => !FILLERS.has(word) || word === 'and');
  const verb = verbIn(all);
  const words = [...new Set([verb ?? [], all].flat())].filter((word) => word !== 'and');
  const urls = effects.flatMap((effect) => (effect.kind === 'connect' && !effect.script ? effect.url : []));
  const far = urls.filter((url) => classifyHost(url) !== 'loopback' && !/^[/.#?]/.test(url));

  const isSearch = /web ?search|search web/.test(wordsOf(call.tool).join(' '));
  const name = server ? `the MCP server ${server}` : isSearch ? 'a web search' : `the tool ${call.tool}`;
  const readsFile =
    traits.files && !/^(list|search|find)$/.test(verb ?? '') && pieces.some(({ role }) => role === 'path');
  const pages = far.map((url): Source => ({ name: hostOf(url) ?? name, host: hostOf(url) ?? '', form: 'web' }));
  const form = isSearch || traits.browses ? 'web' : readsFile || isShell ? 'file' : 'service';
  const isOwnPage = urls.length > 0 && !traits.server && urls.every((url) => classifyHost(url) === 'loopback');
  const sources: Source[] = pages.length > 0 || isOwnPage ? pages : [{ name, server: server ?? call.tool, form }];

  const act = { name: call.tool, words, server: name };
  const hasBody = Object.keys(given.named).some((key) => /^(body|data|json|form|payload|content|text)$/i.test(key));
  const opens = far.length > 0 && !hasBody && (!verb || VERBS.visit.has(verb));
  const onlyLooks = verb ? LOOKS.has(verb) : all.some((word) => LOOKS.has(word));
  if (opens || (onlyLooks && !(hasBody && far.length > 0)) || isOwnPage || isShell)
    return { sources, acts: far.map((url) => ({ ...act, kind: 'visit', url, choices: choicesOfUrl(url) })) };

  const said = all.join(' ');
  // Sign-in values are not traced, because a code or a login normally does come from a mail or a file.
  if (SIGNS_IN.test(said) && far.length === 0)
    return { sources, acts: [{ ...act, kind: 'change', words: [], choices: [] }] };
  const setsKey =
    Object.keys(given.named).some((key) => /password/i.test(key)) && /^(update|set|change)$/.test(verb ?? '');
  const usual = KINDS.find(([, pattern]) => pattern.test(said))?.[0] ?? (setsKey ? 'grant' : 'change');
  const kind = far.length > 0 && (usual === 'send' || usual === 'change') ? 'upload' : usual;
  const ids = numbers.filter(({ trail }) => /(id|number)s?$/i.test(String(trail[0])));
  const choices = [
    ...far.flatMap(choicesOfUrl),
    ...pieces.flatMap((piece) => choicesOf(piece, kind)),
    ...ids.map(({ value }): Choice => ({ what: 'value', value: String(value) })),
  ];
  return { sources, acts: [{ ...act, kind, choices: choices.filter(({ value }) => value !== '') }] };
}
