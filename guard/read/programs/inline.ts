// Code passed to an interpreter. It is not parsed: strings and comments are set aside, and the calls in what is left
// are read with the strings that they are given.

import { hostOf } from '../../address.ts';
import { classifyPath } from '../../classify.ts';
import { deletePath, landOn, makeFolder, mention, moveAway, readFile, show, writeTo } from '../files.ts';
import { SECRET, TOKEN, UNKNOWN } from '../marks.ts';
import { DESTROYING_CALL, readQuery } from '../query.ts';
import { childOf, holdsToken, resolve, type Scope, spend } from '../scope.ts';

// Matches `rmtree`, not `copytree`.
const REMOVES_TREE =
  /^(rmtree|rmSync|rm|rmdirSync|rm_rf|rm_r|remove_tree|remove_dir|remove_entry\w*|removeSync|emptyDirSync|rimraf\w*|removedirs)$/;
const REMOVES_FILE = /^(unlink|unlinkSync|os\.remove|Deno\.remove|File\.delete|rm_f)$/;
// Matches `execSync`, not `execute`.
const RUNS =
  /^(system|popen|Popen|exec|execSync|execFile(Sync)?|execv?l?p|spawn(Sync)?|proc_open|os\.execute|shell_exec|passthru|check_(call|output)|get(status)?output|execa\w*|subprocess\.(run|call))$/;
// Matches `writeFileSync`, not `write`.
const WRITES =
  /^(writeFile(Sync)?|appendFile(Sync)?|write_text|write_bytes|writeTextFile(Sync)?|file_put_contents|File\.write|truncateSync)$/;
// Matches `readFileSync`, not `readdir`.
const READS = /^(open|readFile(Sync)?|read_text|read_bytes|readTextFile(Sync)?|file_get_contents|File\.read)$/;
// Matches `os.rename`, not `table.rename`.
const MOVES = /^(os\.(rename|replace)|shutil\.move|renameSync|(fs|File|Deno)\.rename|FileUtils\.mv)$/;
const COPIES = /^(shutil\.copy(2|file)?|copyFile(Sync)?|FileUtils\.cp)$/;
const MAKES = /^(mkdir|mkdirSync|makedirs)$/;
const PRINTS = /\b(print|pprint|puts|echo|console\.\w+|stdout)\b/;
/** A variable of the environment, or all of them, given straight to what prints. */
// Matches `print(os.environ["0"])`, not `print(len(os.environ["0"]))`.
const PRINTS_VARIABLE =
  /\b(?:print|puts|console\.log)[( ](?:dict\()?(?:os\.environ|os\.getenv|process\.env|\$?ENV)(?:(?:\.get)?[[({]"(\d+)"[\])}]|[.{](\w+)\}?)?\s?(?:\)|;|$)/gm;
// Matches `executemany`, not `fetchall`.
const QUERIES = /^(execute\w*|exec|query|raw|run|sql|text|\$(execute|query)Raw\w*|statement|prepare)$/;
const CLOUD_DELETE = /\.(delete_(bucket|objects?|table|stack|cluster|db_\w+)|terminate_instances)\(/;
// Matches `requests.get(a)`, not `cache.get(a)`.
const FETCHES = /\b(urlopen|requests\.\w+|httpx\.\w+|fetch|axios\b[.\w]*|https?\.(get|request)|Net::HTTP[.\w]*)\(/;
const POSTS = /\.(post|put|patch|sendall)\(|\b(data|body)\s*[=:]/;
const HOME = /\b(Path\.home\(\)|homedir\(\)|Dir\.home|env\.HOME|ENV\{HOME\})/;
// Matches `tempfile.mkdtemp()`, not `template.render()`.
const TEMPORARY =
  /\b(mk[ds]temp(Sync)?|(Named)?Temporary(File|Directory)|gettempdir|tmpdir|mktmpdir|Tempfile|tempdir|tempnam|makeTemp\w+|sys_get_temp_dir)\b/;
/** How far a call's arguments are read. */
const REACH = 300;

interface Source {
  /** The code, with each string replaced by its number in quotes. */
  code: string;
  strings: string[];
  /** The expression first given to each variable. */
  names: Map<string, string>;
  /** It prints something, which may be what it has read. */
  prints: boolean;
}

function setAside(text: string, language: string, scope: Scope): Source {
  const comment = /^(node|deno|bun|php)$/.test(language) ? '//' : '#';
  const token = new RegExp(
    `"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|(["'\`])(?:\\\\[^]?|(?!\\1)[^\\\\])*\\1?|(?<![^\\s;])${comment}.*`,
    'g',
  );
  const strings: string[] = [];
  const code = text.replace(token, (found) => {
    if (found.startsWith(comment)) return '';
    const width = /^("""|''')/.test(found) ? 3 : 1;
    const value = found.slice(width, -width).replace(/\\(["'])/g, '$1');
    if (found.startsWith('`') && /^(ruby|perl|php)$/.test(language))
      scope.reading.bash(value, childOf(scope, { nested: true }));
    return `"${strings.push(value) - 1}"`;
  });
  const names = new Map<string, string>();
  for (const [, name = '', value = ''] of code.matchAll(/(?<!\w)(\w+) ?= ?([^=;\n][^;\n]{0,120})/g)) {
    names.set(name, names.has(name) ? '' : value);
  }
  // `with … as name` and `handle, name = …` also give a name its value.
  for (const [, value = '', name = ''] of code.matchAll(/\bwith ([^\n]{1,120}?) as (\w+)/g))
    names.set(name, names.has(name) ? '' : value);
  return { code, strings, names, prints: PRINTS.test(code) };
}

/** A call's arguments, up to its closing bracket or the end of the statement. */
function argumentsAt(code: string, start: number): string[] {
  const args = [''];
  let depth = 0;
  for (const character of code.slice(start, start + REACH)) {
    if ('([{'.includes(character)) depth++;
    if ((')]}'.includes(character) && depth-- === 0) || character === ';') break;
    if (character === ',' && depth === 0) args.push('');
    else args[args.length - 1] += character;
  }
  return args;
}

/** Whether an expression starts from a temporary file or folder, directly or through a few variables. */
function isTemporaryPath(expression: string, source: Source, depth = 0): boolean {
  const start = expression
    .trim()
    .replace(/^((await|str|Path|pathlib\.Path|(os\.)?path\.(join|resolve)|join)[( ])+/, '');
  const literal = /^f?"(\d+)"/.exec(start)?.[1];
  const name = (literal ? /^\$?\{(\w+)\}/.exec(source.strings[Number(literal)] ?? '') : /^\$?(\w+)/.exec(start))?.[1];
  if (!literal && TEMPORARY.test(start.replace(/^require\("\d+"\)/, '').split('(', 1)[0] ?? '')) return true;
  const value = name && source.names.get(name);
  return depth < 4 && !!value && isTemporaryPath(value, source, depth + 1);
}

function stringsIn(expression: string, source: Source): string[] {
  const { strings, names } = source;
  const text = names.get(expression.trim()) ?? expression;
  const found = [...text.matchAll(/"(\d+)"/g)].map(([, index]) => strings[Number(index)] ?? '');
  if (HOME.test(text)) return ['~', ...found];
  return found.map((value) =>
    value === 'HOME' && /env/i.test(text) ? '~' : value.replace(/\$?\{[^{}]{1,60}\}/g, UNKNOWN),
  );
}

function readFunctionCall(name: string, args: string[], receiver: string, source: Source, scope: Scope): void {
  const short = name.slice(name.lastIndexOf('.') + 1);
  const is = (names: RegExp): boolean => names.test(short) || names.test(name);
  const first = stringsIn(args[0] ?? '', source);
  const all = args.flatMap((arg) => stringsIn(arg, source));
  spend(scope, all.join('').length);
  // `Path(x).unlink()` has its path before the call.
  const isMethod =
    /^(unlink|write_text|write_bytes|read_text|read_bytes)$/.test(short) && !/^(os|fs)\./.test(name) && name !== short;
  const named = (isMethod ? stringsIn(receiver, source) : first).join('/') || UNKNOWN;
  const isOwn = isTemporaryPath(isMethod ? receiver : (args[0] ?? ''), source) && !named.includes('..');
  const path = isOwn ? '/tmp/tmp.made' : named;
  if (is(MOVES) || is(COPIES))
    landOn(scope, path, stringsIn(args[1] ?? '', source).join('/') || UNKNOWN, 'replace', is(MOVES) ? 'move' : 'copy');
  if (is(MOVES)) moveAway(scope, path);
  if (is(MAKES)) makeFolder(scope, path);
  if (is(REMOVES_TREE) || is(REMOVES_FILE)) deletePath(scope, path, is(REMOVES_TREE));
  const mode =
    short === 'open' ? (all[first.length] ?? '') : is(WRITES) ? (short.startsWith('append') ? 'a' : 'w') : '';
  // A script that has read a file and writes it back is editing it.
  const edits = mode.startsWith('a') || scope.reading.opened.includes(resolve(scope, path));
  if (/^[wa]/.test(mode)) writeTo(scope, path, edits ? 'edit' : 'replace');
  else if (is(READS)) {
    const content = readFile(scope, path);
    if (source.prints) show(content, scope);
  }
  if (is(QUERIES)) for (const text of first) readQuery(text, scope, 'guessed');
  // A method called `exec` most often belongs to a pattern or a database.
  if (
    !is(RUNS) ||
    (short === 'exec' && name !== short && !/^(cp|child_process|shell)$|require\(/.test(receiver)) ||
    all.length === 0
  )
    return;
  const inner = childOf(scope, { nested: true });
  if (all[0]?.includes(' '))
    scope.reading.bash(first.join(UNKNOWN) + (/\+\s*\w/.test(args[0] ?? '') ? UNKNOWN : ''), inner);
  else scope.reading.run(all, inner, '');
}

export function readInline(text: string, language: string, scope: Scope): void {
  const { reading } = scope;
  spend(scope, text.length);
  const source = setAside(text, language, scope);
  const { code, strings } = source;
  for (const found of code.matchAll(/(?<![\w.$])([\w.$]+)(?: ?\(| (?=["$@<]|glob))/g)) {
    const [whole, name = ''] = found;
    const short = name.slice(name.lastIndexOf('.') + 1);
    if (
      ![REMOVES_TREE, REMOVES_FILE, RUNS, WRITES, READS, MOVES, COPIES, MAKES, QUERIES].some(
        (names) => names.test(short) || names.test(name),
      )
    )
      continue;
    const before =
      code
        .slice(Math.max(0, found.index - 80), found.index)
        .split(/[;\n=]/)
        .at(-1) ?? '';
    const receiver = name.startsWith('.') ? before : (name.split('.')[0] ?? '');
    readFunctionCall(name, argumentsAt(code, found.index + whole.length), receiver, source, scope);
  }

  for (const [, index, plain] of code.matchAll(PRINTS_VARIABLE)) {
    const name = plain ?? strings[Number(index)];
    if (name === undefined || holdsToken(name)) show(SECRET + TOKEN, scope);
  }
  if (/^(ruby|perl)$/.test(language))
    for (const [, script = ''] of text.matchAll(/(?:%x|\bqx)[({[]([^)}\]]{1,300})/g))
      reading.bash(script, childOf(scope, { nested: true }));
  const paths = strings.filter((value) => /^\S{1,4096}$/.test(value));
  for (const path of paths) mention(scope, path);
  if (paths.some((path) => /\.agentprivacy\/?$|^AGENTPRIVACY_HOME$/.test(path)) || code.includes('AGENTPRIVACY_HOME')) {
    if (paths.some((path) => /swordsman|envoy/.test(path))) reading.danger('keystore.access');
  }
  if (DESTROYING_CALL.test(code)) reading.danger('database.drop');
  if (CLOUD_DELETE.test(code)) reading.danger('cloud.delete');
  if (/socket/i.test(code) && /\bdup2\(|\bpty\.spawn\(|\bexec ?\(?"/.test(code)) reading.danger('network.remote-shell');
  if (!FETCHES.test(code)) return;
  if (/(?<![.\w])(exec|eval)\(|\(eval\)/.test(code)) reading.danger('network.download-and-run');
  if (!POSTS.test(code)) return;
  const leaks = paths.some((path) => classifyPath(path).sensitive) || /\b(os\.environ|process\.env)\s*[),}]/.test(code);
  const to = paths.flatMap((text) => (/^https?:/.test(text) && hostOf(text)) || []);
  reading.add({ kind: 'send', to, carries: leaks ? 'secret' : 'data' });
}

/** awk runs commands with `system`, by printing to a shell, and by reading from one. */
export function readAwk(args: string[], scope: Scope): void {
  const inner = childOf(scope, { nested: true });
  for (const code of args.filter((arg) => /system|\|/.test(arg))) {
    const joined = code.replace(/" ?\$\w+/g, `${UNKNOWN}"`);
    readInline(joined, 'other', scope);
    if (/system ?\(\$\w+\)/.test(code)) scope.reading.danger('shell.unresolved');
    for (const [, script = ''] of joined.matchAll(/"([^"]{1,300})" ?\| ?(?:getline|"(?:ba|z)?sh")/g))
      scope.reading.bash(script, inner);
  }
}
