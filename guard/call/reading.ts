// Reads each argument for what it is, going by its name, its schema and the tool's name.
import { isObject, type JsonObject } from '../../shared/json.ts';
import { wordsOf } from '../../shared/secrets.ts';
import { shellWord } from '../../shared/text.ts';
import type { ArgumentPath } from './rules.ts';

/** `content` is what a file will hold, `code` is run by the tool, and `data` is only ever text. */
export type Role = 'command' | 'query' | 'code' | 'url' | 'prompt' | 'path' | 'patch' | 'content' | 'data';

export interface ArgumentText {
  role: Role;
  text: string;
  trail: ArgumentPath;
  /** A command that was given as a list of arguments, which no shell reads. */
  isArgv?: true;
}

const TRAITS = {
  // Matches `run in terminal`, not `run tests`.
  shell:
    /\b(bash|sh|zsh|shell|terminal|powershell|pwsh|cmd|command|ssh|stdin|(start|with) process)\b|^(exec|execute|run|system)$|\bexec$/,
  runsCode: /\b(run|exec|execute|eval|evaluate|repl|python|node|interpreter)\b/,
  // Matches `postgres query`, not `search postgres docs`.
  database:
    /^(?!.*\b(search|docs)\b).*\b((sql|db|database|postgres|postgresql|pg|mysql|sqlite|mongo|mongodb|bigquery|snowflake|supabase)\b|query$)/,
  // Matches `web fetch`, not `read file`.
  network:
    /\b(https?|fetch|webfetch|web|browser|navigate|request|curl|download|url|webhook|api|network|crawl|scrape)\b/,
  // Matches `browser navigate`, not `http request`.
  browses:
    /\b(fetch|webfetch|browser?|navigate|playwright|puppeteer|selenium|chrome|firefox|devtools|page|tab|preview|screenshot|lighthouse|(open|read|get) url)\b/,
  // Matches `create issue`, not `list comment`.
  sends:
    /^(?!(get|list|read|search) ).*\b((send|post|upload|publish|reply|forward|tweet|share|submit)\b|(create|add) (\w+ )?(issue|comment|gist|pull)\b|comment$)/,
  remote: /\b(github|gitlab|drive|gdrive|s3|slack|dropbox|notion)\b/,
  // Matches `read file`, not `read profile`.
  files:
    /\b(files?|fs|filesystem|dir|directory|folder|notebook|editor|patch)\b|^(multi ?)?(read|write|edit|replace|create|view|delete|grep|glob|ls)$/,
  // Matches `edit file`, not `read file`.
  writes: /\b(write|edit|multiedit|create|append|save|replace|patch|insert|update|move|rename|mkdir|chmod|touch)\b/,
  deletes: /\b(delete|remove|rm|rmdir|unlink)\b/,
  lists: /\b(glob|ls|list|stat|info|exists|tree)\b/,
  searches: /\b(grep|rg)\b/,
  descends: /\b(copy|move|rename|zip|archive|compress|upload|sync)\b/,
  /** A coding agent's own planning tools, which hand text only to the agent and its user. */
  // Matches `todo write`, not `todo delete`.
  internal:
    /^(task( \w+)?|agent|todo write|send message|ask user question|exit plan mode|update plan|skill|slash command)$/,
};

export type Traits = Record<keyof typeof TRAITS, boolean>;

/** What is done is in the tool's own name. A server's name says only what it is done to. */
const FROM_SERVER_TOO = new Set(['database', 'network', 'browses', 'remote', 'files']);

export function traitsOf(tool: string): Traits {
  const whole = wordsOf(tool).join(' ');
  const own = tool.startsWith('mcp__') ? wordsOf(tool.slice(tool.lastIndexOf('__'))).join(' ') : whole;
  const traits = Object.entries(TRAITS).map(([trait, words]) => [
    trait,
    words.test(FROM_SERVER_TOO.has(trait) || trait === 'internal' ? whole : own),
  ]);
  return Object.fromEntries(traits);
}

const COMMAND = /(^| )(commands?|cmds?|cmdline|command line|argv)$/;
const SHELL_INPUT = /^(script|code|input|chars|line|args|arguments|exec|run|)$/;
// Matches `new string`, not `file path`.
const CONTENT = /^((file|new|old) )?(contents?|text|string|str|source|data|body|code|lines)$|^(code edit|insert text)$/;
// Matches `commit message`, not `message id`.
const PROSE =
  /(^| )(contents?|text|body|message|description|title|prompt|comment|summary|notes?|query|pattern|regex|string|str|code|explanation|justification|reason|plan|subject|value)$/;
const URL_NAME = /(^| )(urls?|uris?|href|endpoint|links?|webhook|host|hostname|proxy)$/;
// Matches `file path`, not `path style`.
const PATH_NAME = /(^| )(paths?|files?|filenames?|filepath|file name|dirs?|directory|directories|folder|cwd|workdir)$/;
// Matches `destination`, not `destination id`.
const EITHER_END = /^(source|src|destination|dest|dst|target|from|to|location|address|resource|output|attachments?)$/;
const WHOLE_URL = /^\s*[a-z][a-z\d+.-]{1,20}:\/\/\S+\s*$/i;
const ROOTED_PATH = /^(\/|~[/\\]|\.\.[/\\]|[a-z]:[/\\])[^\n]*$/i;
const PATCH = /^\s*\*\*\* Begin Patch/;

function roleOf(text: string, name: string, schema: JsonObject, traits: Traits): Role {
  if (traits.internal) return 'data';
  const isFileTool = traits.files && traits.writes;
  if (isFileTool && !traits.shell && (PATCH.test(text) || /^(patch( text)?|diff)$/.test(name))) return 'patch';
  // An editor's `command` is one word that chooses what it does.
  if (COMMAND.test(name)) return traits.files && !traits.shell && /^\w+$/.test(text) ? 'data' : 'command';
  if (traits.shell && SHELL_INPUT.test(name)) return 'command';
  if (name === 'sql' || (traits.database && /^(query|queries|statements?)$/.test(name))) return 'query';
  if (URL_NAME.test(name)) return 'url';
  // Gemini's `web_fetch` opens the addresses that its prompt holds.
  if (name === 'prompt' && traits.network && traits.browses) return 'prompt';
  if (name === 'include' && traits.files && !traits.searches) return 'path';
  if (PATH_NAME.test(name)) return WHOLE_URL.test(text) ? 'url' : 'path';
  if (traits.runsCode && /^(code|script|source|expression|function)$/.test(name)) return 'code';
  if (EITHER_END.test(name) && !text.includes('\n')) {
    if (WHOLE_URL.test(text)) return 'url';
    if (traits.files || ROOTED_PATH.test(text)) return 'path';
  }
  if (isFileTool && CONTENT.test(name)) return 'content';
  // A schema may give a role to an argument that has none. It can take none away.
  const described = typeof schema.description === 'string' ? schema.description.slice(0, 200) : '';
  if (/^(uri|url|iri)(-reference)?$/.test(String(schema.format))) return 'url';
  if (/^(the |an? )?(shell|bash|terminal) (command|script)/i.test(described)) return 'command';
  if (/^((file|directory)-)?path$/.test(String(schema.format))) return 'path';
  if (PROSE.test(name)) return 'data';
  if (traits.network && WHOLE_URL.test(text)) return 'url';
  return ROOTED_PATH.test(text) ? 'path' : 'data';
}

export interface Reading {
  traits: Traits;
  /** Every string. */
  pieces: ArgumentText[];
  numbers: { value: number; trail: ArgumentPath }[];
  depth: number;
}

const isWords = (value: unknown): value is (string | number)[] =>
  Array.isArray(value) && value.length > 0 && value.every((item) => ['string', 'number'].includes(typeof item));
const quote = (words: (string | number)[]): string => words.map((word) => shellWord(String(word))).join(' ');
const schemaAt = (schema: unknown, name: string): unknown =>
  isObject(schema) && Object.hasOwn(schema, name) ? schema[name] : undefined;

/** Stops at `limit` values, and is then undefined. */
export function readCall(traits: Traits, args: unknown, toolSchema: unknown, limit: number): Reading | undefined {
  const reading: Reading = { traits, pieces: [], numbers: [], depth: 0 };
  let values = 0;

  /** A program with a list of arguments is one command. */
  function readArgv(argv: (string | number)[], trail: ArgumentPath): void {
    const [program, patch] = argv.map(String);
    if (program === 'apply_patch' && patch && argv.length === 2)
      reading.pieces.push({ role: 'patch', text: patch, trail });
    else reading.pieces.push({ role: 'command', text: quote(argv), trail, isArgv: true });
  }

  function readObject(object: JsonObject, schema: unknown, trail: ArgumentPath): void {
    const program = ['command', 'cmd', 'program', 'executable'].find((key) => typeof object[key] === 'string');
    const rest = program && !traits.internal && ['args', 'arguments', 'argv'].find((key) => isWords(object[key]));
    if (rest) {
      const text = `${object[program]} ${quote(object[rest] as string[])}`;
      reading.pieces.push({ role: 'command', text, trail: [...trail, program], isArgv: true });
    }
    for (const key of Object.keys(object)) {
      if (values > limit) return;
      if (rest && (key === program || key === rest)) continue;
      const name = wordsOf(key.slice(-64)).join(' ');
      read(object[key], name, schemaAt(schemaAt(schema, 'properties'), key), [...trail, key]);
    }
  }

  function read(value: unknown, name: string, schema: unknown, trail: ArgumentPath): void {
    if (++values > limit) return;
    if (typeof value === 'number') reading.numbers.push({ value, trail });
    if (typeof value === 'string') {
      reading.pieces.push({ role: roleOf(value, name, isObject(schema) ? schema : {}, traits), text: value, trail });
    }
    if (value === null || typeof value !== 'object') return;
    reading.depth = Math.max(reading.depth, trail.length + 1);
    const isArgv = isWords(value) && !/\s/.test(String(value[0])) && !/(commands|cmds)$/.test(name);
    if (isArgv && roleOf('', name, {}, traits) === 'command') readArgv(value, trail);
    else if (!Array.isArray(value)) readObject(value as JsonObject, schema, trail);
    else
      for (let i = 0; i < value.length && values <= limit; i++)
        read(value[i], name, schemaAt(schema, 'items'), [...trail, i]);
  }

  read(args, '', toolSchema, []);
  return values > limit ? undefined : reading;
}
