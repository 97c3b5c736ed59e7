// What is kept of arguments, results and prompts: no secret of a known form, and of anything long only its two ends.
import { digest } from '../../../shared/crypto.ts';
import type { CallDetails, OutcomeDetails, PromptDetails, Whole } from '../../../shared/formats/account/details.ts';
import { canonical, isObject, type JsonObject } from '../../../shared/json.ts';
import { isPlaceholder, isSecretName, MASK, maskSecrets } from '../../../shared/secrets.ts';

const EXCERPT = 400;
const LONGEST_TEXT = 1000;
/** What will run is the point of the account, so far more of it is kept. */
const LONGEST_COMMAND = 32_000;
const LONGEST_PROMPT = 8000;
const LONGEST_ARGUMENTS = 64_000;
const COMMAND_NAME = /^(command|commands|cmd|script|code|sql|query|url)$/i;

const wholeOf = (text: string): Whole => ({ bytes: Buffer.byteLength(text), hash: digest(text) });

/** The start and the end, since a command's verdict is usually its last line. */
function excerptOf(text: string, most: number): string {
  if (text.length <= most) return text;
  const tail = Math.floor(most * 0.4);
  return `${text.slice(0, most - tail)} […] ${text.slice(-tail)}`;
}

/** A copy with each text changed. `name` is that of the nearest member. */
function mapTexts(
  value: unknown,
  change: (text: string, name: string, path: string) => string,
  name = '',
  path = '',
): unknown {
  if (typeof value === 'string') return change(value, name, path);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, name, `${path}[${index}]`));
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(([given, member]) => {
    const key = maskSecrets(given);
    return [key, mapTexts(member, change, key, path ? `${path}.${key}` : key)];
  });
  return Object.fromEntries(members);
}

/** A member named `key` alone is more often a map's or a keyboard's than a secret. */
const holdsSecret = (name: string, text: string): boolean =>
  text.length >= 6 && !/^key$/i.test(name) && isSecretName(name) && !isPlaceholder(text);

export const withoutSecrets = (value: unknown): unknown =>
  mapTexts(value, (text, name) => (holdsSecret(name, text) ? MASK : maskSecrets(text)));

export function keptArguments(given: JsonObject): Pick<CallDetails, 'arguments' | 'masked' | 'cut'> {
  const safe = withoutSecrets(given);
  const whole = canonical(safe);
  const masked = whole !== canonical(given) || undefined;
  const cut: NonNullable<CallDetails['cut']> = [];
  const kept = mapTexts(safe, (text, name, path) => {
    const isCommand = COMMAND_NAME.test(name) && !text.startsWith('*** Begin Patch');
    if (text.length <= (isCommand ? LONGEST_COMMAND : LONGEST_TEXT)) return text;
    cut.push({ path: excerptOf(path, EXCERPT), ...wholeOf(text) });
    return excerptOf(text, isCommand ? LONGEST_COMMAND : EXCERPT);
  }) as JsonObject;
  if (JSON.stringify([kept, cut]).length > LONGEST_ARGUMENTS) {
    const excerpt = excerptOf(JSON.stringify(kept), LONGEST_COMMAND);
    return { arguments: { excerpt }, masked, cut: [{ path: '', ...wholeOf(whole) }] };
  }
  return { arguments: kept, masked, cut: cut.length > 0 ? cut : undefined };
}

/** Where clients and MCP put the part of a result that a person would read. */
const READABLE = ['stdout', 'stderr', 'output', 'llmContent', 'textResultForLlm', 'file', 'content', 'text', 'message'];

function readableIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(readableIn);
  return isObject(value) ? READABLE.flatMap((name) => readableIn(value[name])) : [];
}

export function keptResult(given: unknown): OutcomeDetails['result'] {
  if (given == null) return undefined;
  const safe = withoutSecrets(given);
  const whole = typeof safe === 'string' ? safe : canonical(safe);
  const readable = readableIn(safe);
  const text = readable.length > 0 ? readable.filter(Boolean).join('\n') : whole;
  return { excerpt: excerptOf(text, EXCERPT), ...wholeOf(whole) };
}

export function keptPrompt(given: string): Pick<PromptDetails, 'prompt' | 'cut'> {
  const safe = maskSecrets(given);
  return { prompt: excerptOf(safe, LONGEST_PROMPT), cut: safe.length > LONGEST_PROMPT ? wholeOf(safe) : undefined };
}
