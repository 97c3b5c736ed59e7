// Makes the copies of arguments, results and prompts that are recorded. Secrets are masked, and long texts are
// shortened.
import type { Narrowest } from '../../guard/permissions/narrowest.ts';
import { withoutColours } from '../../guard/secrets/colours.ts';
import type { Mask } from '../../guard/secrets/mask.ts';
import { maskMembers } from '../../guard/secrets/members.ts';
import type { ToolCall } from '../../shared/call.ts';
import { digest } from '../../shared/crypto.ts';
import type { CallDetails, OutcomeDetails, PromptDetails, Whole } from '../../shared/formats/account/details.ts';
import { canonical, isObject, type JsonObject, objectIn } from '../../shared/json.ts';
import { counted } from '../../shared/text.ts';
import { commandExcerpt, excerptOf, failureExcerpt } from './excerpt.ts';

const EXCERPT = 400;
const LONGEST_TEXT = 1000;
/** This fits the longest command that the default policy lets the guard read, even after masking has lengthened it. */
const LONGEST_COMMAND = 80_000;
const LONGEST_PROMPT = 8000;
const LONGEST_ARGUMENTS = 120_000;
const MOST_FILES = 100;
const LONGEST_PATH = 1024;
const MOST_SEARCHED = 1_000_000;
const COMMAND_NAME = /^(command|commands|cmd|script|code|sql|query|url)$/i;

const wholeOf = (text: string): Whole => ({ bytes: Buffer.byteLength(text), hash: digest(text) });

/** Masks only the two ends of a huge text, so that the job meets its deadline. Excerpts are taken from those ends. */
function atEnds(mask: Mask): Mask {
  const half = MOST_SEARCHED / 2;
  return (text) => {
    if (text.length <= MOST_SEARCHED) return mask(text);
    const [head, tail] = [mask(text.slice(0, half)), mask(text.slice(-half))];
    // If masking has shortened an end a lot, an excerpt could reach the unmasked middle, so the middle is dropped.
    const middle = Math.min(head.length, tail.length) > half * 0.7 ? text.slice(half, -half) : ' […] ';
    return head + middle + tail;
  };
}

/**
 * Copies a JSON value, passing each string through `change`. `name` is the name of the member that holds the string.
 */
function mapTexts(
  value: unknown,
  change: (text: string, name: string, path: string) => string,
  name = '',
  path = '',
): unknown {
  if (typeof value === 'string') return change(value, name, path);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, name, `${path}[${index}]`));
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(([key, member]) => [
    key,
    mapTexts(member, change, key, path ? `${path}.${key}` : key),
  ]);
  return Object.fromEntries(members);
}

export function keptArguments(given: JsonObject, mask: Mask): Pick<CallDetails, 'arguments' | 'masked' | 'cut'> {
  const safe = maskMembers(given, atEnds(mask));
  const whole = canonical(safe);
  const masked = whole !== canonical(given) || undefined;
  const cut: NonNullable<CallDetails['cut']> = [];
  const kept = mapTexts(safe, (text, name, path) => {
    const isCommand = COMMAND_NAME.test(name) && !text.startsWith('*** Begin Patch');
    if (text.length <= (isCommand ? LONGEST_COMMAND : LONGEST_TEXT)) return text;
    cut.push({ path: excerptOf(path, EXCERPT), ...wholeOf(text) });
    return isCommand ? commandExcerpt(text, LONGEST_COMMAND) : excerptOf(text, EXCERPT);
  }) as JsonObject;
  if (JSON.stringify([kept, cut]).length > LONGEST_ARGUMENTS) {
    const excerpt = commandExcerpt(JSON.stringify(kept), LONGEST_COMMAND);
    return { arguments: { excerpt }, masked, cut: [{ path: '', ...wholeOf(whole) }] };
  }
  return { arguments: kept, masked, cut: cut.length > 0 ? cut : undefined };
}

export type KeptCall = Pick<CallDetails, 'tool' | 'arguments' | 'masked' | 'cut' | 'files' | 'checks' | 'bringsIn'>;

export function keptCall({ tool, arguments: given }: ToolCall, changed: string[], mask: Mask): KeptCall {
  const files = [...new Set(changed)].filter(({ length }) => length <= LONGEST_PATH).slice(0, MOST_FILES);
  return {
    tool: mask(tool),
    ...keptArguments(objectIn(given), mask),
    files: files.length > 0 ? files.map(mask) : undefined,
  };
}

/** The labelled lines that the owner reads before approving a call. */
export type Shown = [label: string, text: string][];

/** What the owner is shown of a call that waits for approval. `always` is the permission that "always" would add. */
export interface ShownCall {
  lines: Shown;
  always: Narrowest;
}

function shownArgument([name, value]: [string, unknown]): Shown[number] {
  const isPlain = /^\w{1,20}$/.test(name) && typeof value === 'string';
  const text = isPlain ? value : JSON.stringify({ [name]: value });
  const more =
    text.length > LONGEST_COMMAND ? ` [and ${counted(text.length - LONGEST_COMMAND, 'character')} NOT SHOWN]` : '';
  return [isPlain ? `with ${name}` : 'with', text.slice(0, LONGEST_COMMAND) + more];
}

export function shownCall({ arguments: given, working_dir }: ToolCall, mask: Mask): Shown {
  const lines = Object.entries(objectIn(maskMembers(Array.isArray(given) ? { items: given } : given, mask))).map(
    shownArgument,
  );
  return working_dir ? [['in', mask(working_dir)], ...lines] : lines;
}

/** Where clients and MCP put the part of a result that a person would read. */
const READABLE = ['stdout', 'stderr', 'output', 'llmContent', 'textResultForLlm', 'file', 'content', 'text', 'message'];

function readableIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(readableIn);
  return isObject(value) ? READABLE.flatMap((name) => readableIn(value[name])) : [];
}

export function keptResult(given: unknown, mask: Mask): OutcomeDetails['result'] {
  if (given == null) return undefined;
  const plain = mapTexts(given, withoutColours);
  const json = JSON.stringify(plain);
  // A huge result may consist of a million short strings, so they are joined and searched for secrets at once.
  const safe = maskMembers(json.length > MOST_SEARCHED ? readableIn(plain).join('\n') || json : plain, atEnds(mask));
  const whole = typeof safe === 'string' ? safe : canonical(safe);
  const readable = readableIn(safe);
  const text = readable.length > 0 ? readable.filter(Boolean).join('\n') : whole;
  const failures =
    text.length > EXCERPT && failureExcerpt(text.length > MOST_SEARCHED ? excerptOf(text, MOST_SEARCHED / 2) : text);
  return { excerpt: failures || excerptOf(text, EXCERPT), ...wholeOf(whole) };
}

export function keptPrompt(given: string, mask: Mask): Pick<PromptDetails, 'prompt' | 'cut'> {
  const safe = atEnds(mask)(given);
  return { prompt: excerptOf(safe, LONGEST_PROMPT), cut: safe.length > LONGEST_PROMPT ? wholeOf(safe) : undefined };
}
