// Gives each argument of a tool a role, such as command or path, from its name, its schema and the tool's name.
import { isObject, type JsonObject, objectIn } from '../../../shared/json.ts';
import { wordsOf } from '../../../shared/secrets.ts';
import { shellWord } from '../../../shared/text.ts';
import type { ArgumentPath } from '../../rules/calls.ts';
import { isEnveloped } from '../patch.ts';

/** `content` is what a file will hold, `code` is run by the tool, `prose` is for a reader, and `data` may be anything. */
export type Role = 'command' | 'query' | 'code' | 'url' | 'prompt' | 'path' | 'patch' | 'content' | 'prose' | 'data';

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
    /\b(files?|fs|filesystem|dir|directory|folder|notebook|editor|edit tool|patch)\b|^(multi ?)?(read|write|edit|replace|create|view|delete|grep|glob|ls)$/,
  // Matches `edit file`, not `read file`.
  writes: /\b(write|edit|multiedit|create|append|save|replace|patch|insert|update|move|rename|mkdir|chmod|touch)\b/,
  edits: /\b(edit|multiedit|editor|append|replace|patch|insert|chmod|touch)\b/,
  makesFolder: /\b(mkdir|create (dir|directory|folder))\b/,
  moves: /\b(move|rename)\b/,
  // Matches `update many`, not `update one`.
  changesMany: /\b(update|delete|remove|replace)\b.*\b(many|all|documents|rows|records|by query)\b/,
  /** The tool searches for, shows or stores its text, so that text is not a query even if it looks like one. */
  // Matches `web search`, not `execute in transaction`.
  handlesText:
    /\b(websearch|web search|search (web|docs|code|issues)|docs|grep|rg|glob|issues?|comment|review|pull request|mail|email|message|page|notes?|memory|observations|entities|todos?|think|thinking|translate)\b|(^| )search$/,
  /** What it names is on another machine, or in a container. */
  // Matches `docker exec`, not `run command`.
  elsewhere: /\b(ssh|sftp|ftp|wsl|docker|container|sandbox|remote|kubernetes|k8s|kubectl|pods?|vm|e2b|daytona)\b/,
  /** It is an MCP server's, and not the client's own. */
  server: /^mcp /,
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

/**
 * The traits that a server's name can give. It says what the tool acts on, but only the tool's name says what it does.
 */
const FROM_SERVER_TOO = new Set([
  'database',
  'network',
  'browses',
  'remote',
  'files',
  'elsewhere',
  'server',
  'internal',
]);

export function traitsOf(tool: string): Traits {
  const whole = wordsOf(tool).join(' ');
  const own = tool.startsWith('mcp__') ? wordsOf(tool.slice(tool.lastIndexOf('__'))).join(' ') : whole;
  const traits = Object.entries(TRAITS).map(([trait, words]) => [
    trait,
    words.test(FROM_SERVER_TOO.has(trait) ? whole : own),
  ]);
  return Object.fromEntries(traits);
}

const COMMAND = /(^| )(commands?|cmds?|cmdline|command line|argv)$/;
const SHELL_INPUT = /^(script|code|input|chars|line|args|arguments|exec|run|)$/;
// Matches `new string`, not `file path`.
const CONTENT = /^((file|new|old) )?(contents?|text|string|str|source|data|body|code|lines)$|^(code edit|insert text)$/;
// Matches `commit message`, not `message id`.
const PROSE =
  /(^| )(message|description|title|prompt|comment|summary|notes?|pattern|regex|explanation|justification|reason|plan|subject|thought)$/;
const TEXT = /(^| )(contents?|text|body|query|string|str|code|value)$/;
const URL_NAME = /(^| )(urls?|uris?|href|endpoint|links?|webhook|host|hostname|proxy)$/;
// Matches `file path`, not `path style`.
const PATH_NAME = /(^| )(paths?|files?|filenames?|filepath|file name|dirs?|directory|directories|folder|cwd|workdir)$/;
// Matches `destination`, not `destination id`.
const EITHER_END = /^(source|src|destination|dest|dst|target|from|to|location|address|resource|output|attachments?)$/;
const WHOLE_URL = /^\s*[a-z][a-z\d+.-]{1,20}:\/\/\S+\s*$/i;
const ROOTED_PATH = /^(\/|~[/\\]|\.\.[/\\]|[a-z]:[/\\])[^\n]*$/i;
export const FOLDER_NAMES = 'cwd workdir working_dir working_directory workingDirectory directory dir_path'.split(' ');

function roleOf(text: string, name: string, schema: JsonObject, traits: Traits): Role {
  if (traits.internal) return 'prose';
  const isFileTool = traits.files && traits.writes;
  if (isFileTool && !traits.shell && (isEnveloped(text) || /^(patch( text)?|diff)$/.test(name))) return 'patch';
  // An editor's `command` is one word that chooses what it does.
  if (COMMAND.test(name)) return traits.files && !traits.shell && /^\w+$/.test(text) ? 'data' : 'command';
  if (traits.shell && SHELL_INPUT.test(name)) return 'command';
  if (name === 'sql' || (traits.database && /^(query|queries|statements?)$/.test(name))) return 'query';
  if (URL_NAME.test(name)) return 'url';
  // Some tools for the web open the addresses that their prompt holds.
  if (name === 'prompt' && traits.network && traits.browses) return 'prompt';
  if (name === 'include' && traits.files && !traits.searches) return 'path';
  if (PATH_NAME.test(name)) return WHOLE_URL.test(text) ? 'url' : 'path';
  if (traits.runsCode && /^(code|script|source|expression|function)$/.test(name)) return 'code';
  if (EITHER_END.test(name) && !text.includes('\n')) {
    if (WHOLE_URL.test(text)) return 'url';
    if (traits.files || ROOTED_PATH.test(text)) return 'path';
  }
  if (isFileTool && CONTENT.test(name)) return 'content';
  // A schema may give a role to an argument that has none, but it cannot remove a role.
  const described = typeof schema.description === 'string' ? schema.description.slice(0, 200) : '';
  if (/^(uri|url|iri)(-reference)?$/.test(String(schema.format))) return 'url';
  if (/^(the |an? )?(shell|bash|terminal) (command|script)/i.test(described)) return 'command';
  if (/^((file|directory)-)?path$/.test(String(schema.format))) return 'path';
  if (PROSE.test(name)) return 'prose';
  if (TEXT.test(name)) return 'data';
  if (traits.network && WHOLE_URL.test(text)) return 'url';
  return ROOTED_PATH.test(text) ? 'path' : 'data';
}

export interface Arguments {
  traits: Traits;
  /** The top-level arguments. */
  named: JsonObject;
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

/** Returns undefined if the arguments have more than `limit` values. */
export function readArguments(
  traits: Traits,
  args: unknown,
  toolSchema: unknown,
  limit: number,
): Arguments | undefined {
  const found: Arguments = { traits, named: objectIn(args), pieces: [], numbers: [], depth: 0 };
  let values = 0;

  /** A program with a list of arguments is one command. */
  function readArgv(argv: (string | number)[], trail: ArgumentPath): void {
    const [program, patch] = argv.map(String);
    if (program === 'apply_patch' && patch && argv.length === 2)
      found.pieces.push({ role: 'patch', text: patch, trail });
    else found.pieces.push({ role: 'command', text: quote(argv), trail, isArgv: true });
  }

  function readObject(object: JsonObject, schema: unknown, trail: ArgumentPath): void {
    const program = ['command', 'cmd', 'program', 'executable'].find((key) => typeof object[key] === 'string');
    const rest = program && !traits.internal && ['args', 'arguments', 'argv'].find((key) => isWords(object[key]));
    if (rest) {
      const text = `${object[program]} ${quote(object[rest] as string[])}`;
      found.pieces.push({ role: 'command', text, trail: [...trail, program], isArgv: true });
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
    if (typeof value === 'number') found.numbers.push({ value, trail });
    if (typeof value === 'string') {
      found.pieces.push({ role: roleOf(value, name, isObject(schema) ? schema : {}, traits), text: value, trail });
    }
    if (value === null || typeof value !== 'object') return;
    found.depth = Math.max(found.depth, trail.length + 1);
    const isArgv = isWords(value) && !/\s/.test(String(value[0])) && !/(commands|cmds)$/.test(name);
    if (isArgv && roleOf('', name, {}, traits) === 'command') readArgv(value, trail);
    else if (!Array.isArray(value)) readObject(value as JsonObject, schema, trail);
    else
      for (let i = 0; i < value.length && values <= limit; i++)
        read(value[i], name, schemaAt(schema, 'items'), [...trail, i]);
  }

  read(args, '', toolSchema, []);
  return values > limit ? undefined : found;
}
