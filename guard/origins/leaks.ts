// Finds the known secrets that a call would send, by searching for their values. It also reports which outgoing data
// was searched in full.

import { findSecret } from '../../shared/secrets/issuers.ts';
import type { KnownSecret } from '../../shared/secrets/known.ts';
import { wordsOf } from '../../shared/secrets.ts';
import { classifyHost, hostOf } from '../address.ts';
import type { Effect, Run, Send } from '../effects.ts';
import { reachOf } from '../paths.ts';
import { isUnresolved, TOKEN } from '../read/marks.ts';
import { programName } from '../read/programs/call.ts';
import { takesOnlyData } from '../read/programs/kinds.ts';
import { FETCHERS } from '../read/programs/network.ts';
import { setOf } from '../rules/rule.ts';
import { valueFinder } from '../secrets/values.ts';
import type { Situation } from '../situation.ts';
import type { Memory } from './memory.ts';
import type { Reach } from './reach.ts';

/** The hosts that take each issuer's tokens. */
const ISSUERS: [token: RegExp, domains: string[]][] = [
  [/^(gh[pousr]_|github_pat_)/, ['api.github.com', 'uploads.github.com']],
  [/^glpat-/, ['gitlab.com']],
  [/^xox[abeprs]-/, ['slack.com']],
  [/^[sr]k_(live|test)_/, ['api.stripe.com']],
  [/^sk-ant-/, ['api.anthropic.com']],
  [/^sk-(proj|svcacct|admin)-/, ['api.openai.com']],
  [/^hf_/, ['huggingface.co']],
  [/^npm_/, ['registry.npmjs.org']],
];
/** Words that are common in variable names, and so do not tell us which company a secret belongs to. */
const GENERIC =
  setOf(`api key token secret password pass db database app auth admin access private client server service
  session jwt test prod live dev my the user root master signing webhook smtp mail email cookie encryption`);
/** Other people can read what is posted to these hosts, so a token may go to them only in a header. */
const PUBLISHES = /(^|\.)(github\.com|gitlab\.com|slack\.com|discord\.com|huggingface\.co)$/;

/** One request or command by which a call sends data off the machine. */
interface Exit {
  hosts: string[];
  /** The parts that only the receiving service reads: addresses, headers and logins. */
  head: string;
  body: string;
  at?: string | undefined;
}

function belongsAt({ value, name, hosts }: Pick<KnownSecret, 'value' | 'name' | 'hosts'>, host: string): boolean {
  const company = wordsOf(name).find((word) => !GENERIC.has(word));
  const issuer = ISSUERS.find(([token]) => token.test(value))?.[1] ?? [];
  // Customers often get a name of their own under a company's domain, so only its `api` host counts.
  return [...hosts, ...issuer, ...(company ? [`api.${company}.com`] : [])].includes(host);
}

/** Returns the text as written, percent-decoded, and without spaces, dots or slashes, since each may hide a secret. */
function readingsOf(text: string): string {
  const decoded = text.replace(/%([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
  return [...new Set([text, decoded, decoded.replace(/[\s./]/g, '')])].join('\n');
}

function exitOf(run: Run & Effect, own: Effect[], { contents }: Situation): Exit | undefined {
  const program = programName(run.words[0] ?? '');
  const sends = own.filter((effect) => effect.kind === 'send');
  const urls = own.flatMap((effect) => (effect.kind === 'connect' && !effect.url.startsWith(':') ? effect.url : []));
  const isFar = urls.some((url) => classifyHost(url) !== 'loopback');
  const isLookup = /^(dig|nslookup|host|ping|gh|glab)$/.test(program);
  const hasRemote = program === 'git' && run.words.some((word) => /^https?:\/\//.test(word));
  if (!isFar && sends.length === 0 && !isLookup && !hasRemote) return undefined;
  const words = run.words.join(' ');
  const body = sends
    .flatMap(({ body = '', files = [] }) => [body, ...files.map((file) => contents.get(file) ?? '')])
    .join('\n');
  // The output of a program such as `base64` is unknown, so search the command's own text for the secret instead.
  const made = isUnresolved(words + body) ? (run.script?.text ?? '') : '';
  if (!FETCHERS.has(program)) return { hosts: [], head: '', body: [words, body, made].join('\n'), at: run.at };
  return { hosts: urls.map((url) => hostOf(url) ?? ''), head: `${words}\n${made}`, body, at: run.at };
}

function exitsOf(effects: Effect[], { isRemote, given }: Reach, situation: Situation): Exit[] {
  const byRun = new Map<Run | undefined, Effect[]>([[undefined, []]]);
  for (const effect of effects) {
    if (effect.kind === 'run') byRun.set(effect, []);
    else byRun.get(effect.by)?.push(effect);
  }
  const exits = effects.flatMap(
    (effect) => (effect.kind === 'run' && exitOf(effect, byRun.get(effect) ?? [], situation)) || [],
  );
  const loose = byRun.get(undefined) ?? [];
  const sends = loose.filter((effect) => effect.kind === 'send').filter(({ carries }) => carries !== 'literal');
  const urls = loose.flatMap((effect) => (effect.kind === 'connect' && !effect.script ? effect.url : []));
  const staysHere = urls.length > 0 && urls.every((url) => classifyHost(url) === 'loopback');
  if (sends.length === 0 && (!isRemote || staysHere)) return exits;
  const isHead = ({ role, trail }: (typeof given.pieces)[number]): boolean =>
    role === 'url' || /^(headers?|auth)/i.test(String(trail[0]));
  const texts = (wanted: boolean): string[] =>
    given.pieces.filter((piece) => isHead(piece) === wanted).map(({ text }) => text);
  const files = sends.flatMap(({ files = [] }) => files.map((file) => situation.contents.get(file) ?? ''));
  const hosts = urls.map((url) => hostOf(url) ?? '');
  return [...exits, { hosts, head: texts(true).join('\n'), body: [...texts(false), ...files].join('\n') }];
}

const MOST_FILES = 8;

/**
 * The files that a call would send and that the caller has not read yet. A file that is never read counts as unchecked.
 */
export function filesToSearch(effects: Effect[], { memory, contents, privateFolders }: Situation): string[] {
  const files = effects.flatMap((effect) => (effect.kind === 'send' && memory && effect.files) || []);
  const mayRead = (file: string): boolean => !isUnresolved(file) && reachOf(file, privateFolders) === 'apart';
  return [...new Set(files)].slice(0, MOST_FILES).filter((file) => mayRead(file) && !contents.has(file));
}

/** Whether the call may change a file before it sends it. */
function mayChangeFiles(effects: Effect[]): boolean {
  const senders = new Set(effects.map((effect) => effect.kind === 'send' && effect.by));
  return effects.some((effect) =>
    effect.kind === 'run'
      ? !senders.has(effect) && !takesOnlyData(programName(effect.words[0] ?? ''))
      : effect.kind === 'write' && !senders.has(effect.by),
  );
}

export interface Leaks {
  /** Each known secret that would go where it does not belong. */
  found: { secret: KnownSecret; at?: string | undefined }[];
  /** Whether everything that an effect sends was searched for every secret that the session may know. */
  isChecked(effect: Send): boolean;
  /** True if an address or a header contains a program's output, which the guard cannot see in advance. */
  hidesData: boolean;
}

export function leaksIn(effects: Effect[], reach: Reach, situation: Situation & { memory: Memory }): Leaks {
  const { memory, secrets, contents } = situation;
  const exits = exitsOf(effects, reach, situation);
  const known = [...(secrets?.values ?? []), ...memory.secrets];
  const find = valueFinder(exits.length > 0 ? known : []);
  const isHome = (secret: Parameters<typeof belongsAt>[0], { hosts }: Exit, inBody: boolean): boolean =>
    hosts.length > 0 && hosts.every((host) => belongsAt(secret, host) && !(inBody && PUBLISHES.test(host)));
  const strays = (exit: Exit, inBody: boolean): Leaks['found'] =>
    find(readingsOf(inBody ? exit.body : exit.head))
      .filter(({ secret }) => !isHome(secret, exit, inBody))
      .map(({ secret }) => ({ secret, at: exit.at }));
  const found = exits.flatMap((exit) => [...strays(exit, false), ...strays(exit, true)]);

  /** A token that was recognised only by its form may be sent in a header to the service that issued it. */
  function tokensAreHome(): boolean {
    const tokensIn = (text: string): string[] => text.split(/[\s"'=:&?]+/).filter(findSecret);
    const all = reach.given.pieces.flatMap(({ text }) => tokensIn(text));
    const isRight = (value: string, exit: Exit): boolean =>
      isHome(known.find((secret) => secret.value === value) ?? { value, name: '', hosts: [] }, exit, false);
    return (
      all.length > 0 &&
      exits.length > 0 &&
      exits.every((exit) => !findSecret(exit.body) && all.every((value) => isRight(value, exit)))
    );
  }
  const knowsValues = !memory.hasUnknownSecret && (memory.gap !== 'lost' || known.length > 0);
  const isStale = exits.length > 0 && mayChangeFiles(effects);
  const isSeen = ({ body, files = [] }: Send): boolean =>
    body !== undefined &&
    !isUnresolved(body) &&
    files.every((file) => !isStale && typeof contents.get(file) === 'string' && !findSecret(contents.get(file) ?? ''));
  const hidesData = effects.some(
    (effect) =>
      effect.kind === 'run' &&
      FETCHERS.has(programName(effect.words[0] ?? '')) &&
      /\$\(|`/.test(effect.script?.text ?? '') &&
      effect.words.some(
        (word) => isUnresolved(word.slice(1)) && !isUnresolved(word.charAt(0)) && !word.includes(TOKEN),
      ),
  );
  return {
    found,
    isChecked: (effect) => (effect.carries === 'literal' ? tokensAreHome() : knowsValues && isSeen(effect)),
    hidesData: hidesData && exits.length > 0,
  };
}
