// Code passed to an interpreter. It is not parsed: strings and comments are set aside, and the calls in what is left
// are read with the strings that they are given.
import { isSensitive } from '../paths.ts';
import { DESTROYING_CALL, judgeQuery } from './database.ts';
import { guardPrivate } from './keystore.ts';
import { UNKNOWN } from './marks.ts';
import { childOf, resolve, type Scope, spend } from './scope.ts';
import { judgeRead } from './secrets.ts';
import { judgeRemoval, judgeWrite } from './targets.ts';

const REMOVES_TREE =
  /^(rmtree|rmSync|rm|rmdirSync|rm_rf|rm_r|remove_tree|remove_dir|remove_entry\w*|removeSync|emptyDirSync|rimraf\w*|removedirs)$/;
const REMOVES_FILE = /^(unlink|unlinkSync|os\.remove|Deno\.remove|File\.delete|rm_f)$/;
const RUNS =
  /^(system|popen|Popen|exec|execSync|execFile(Sync)?|spawn(Sync)?|shell_exec|passthru|check_(call|output)|get(status)?output|execa\w*|subprocess\.(run|call))$/;
const WRITES =
  /^(writeFile(Sync)?|appendFile(Sync)?|write_text|write_bytes|writeTextFile(Sync)?|file_put_contents|File\.write|truncateSync)$/;
const READS = /^(open|readFile(Sync)?|read_text|read_bytes|readTextFile(Sync)?|file_get_contents|File\.read)$/;
const QUERIES = /^(execute\w*|exec|query|raw|run|sql|text|\$(execute|query)Raw\w*|statement|prepare)$/;
const CLOUD_DELETE = /\.(delete_(bucket|objects?|table|stack|cluster|db_\w+)|terminate_instances)\(/;
const FETCHES = /\b(urlopen|requests\.\w+|httpx\.\w+|fetch|axios\b[.\w]*|https?\.(get|request)|Net::HTTP[.\w]*)\(/;
const POSTS = /\.(post|put|patch|sendall)\(|\b(data|body)\s*[=:]/;
const HOME = /\b(Path\.home\(\)|homedir\(\)|Dir\.home|env\.HOME|ENV\{HOME\})/;
/** How far a call's arguments are read. */
const REACH = 300;

interface Source {
  /** The code, with each string replaced by its number in quotes. */
  code: string;
  strings: string[];
  /** The expression first given to each variable. */
  names: Map<string, string>;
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
      scope.analysis.script(value, childOf(scope, { nested: true }));
    return `"${strings.push(value) - 1}"`;
  });
  const names = new Map<string, string>();
  for (const [, name = '', value = ''] of code.matchAll(/(?<!\w)(\w+) ?= ?([^=;\n][^;\n]{0,120})/g)) {
    names.set(name, names.has(name) ? '' : value);
  }
  return { code, strings, names };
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

function stringsIn(expression: string, { strings, names }: Source): string[] {
  const text = names.get(expression.trim()) ?? expression;
  const found = [...text.matchAll(/"(\d+)"/g)].map(([, index]) => strings[Number(index)] ?? '');
  if (HOME.test(text)) return ['~', ...found];
  return found.map((value) =>
    value === 'HOME' && /env/i.test(text) ? '~' : value.replace(/\$?\{[^{}]{1,60}\}/g, UNKNOWN),
  );
}

function judgeCall(name: string, args: string[], receiver: string, source: Source, scope: Scope): void {
  const short = name.slice(name.lastIndexOf('.') + 1);
  const is = (names: RegExp): boolean => names.test(short) || names.test(name);
  const first = stringsIn(args[0] ?? '', source);
  const all = args.flatMap((arg) => stringsIn(arg, source));
  spend(scope, all.join('').length);
  // `Path(x).unlink()` has its path before the call.
  const isMethod =
    /^(unlink|write_text|write_bytes|read_text|read_bytes)$/.test(short) && !/^(os|fs)\./.test(name) && name !== short;
  const path = (isMethod ? stringsIn(receiver, source) : first).join('/') || UNKNOWN;
  if (is(REMOVES_TREE) || is(REMOVES_FILE)) judgeRemoval(scope, path, is(REMOVES_TREE));
  if (is(WRITES) || (short === 'open' && /^[wa]/.test(all[first.length] ?? ''))) judgeWrite(scope, path, 'copy');
  else if (is(READS)) judgeRead(scope, path);
  if (is(QUERIES)) for (const text of first) judgeQuery(text, scope, 'guessed');
  // A method called `exec` most often belongs to a pattern or a database.
  if (
    !is(RUNS) ||
    (short === 'exec' && name !== short && !/^(cp|child_process|shell)$|require\(/.test(receiver)) ||
    all.length === 0
  )
    return;
  const inner = childOf(scope, { nested: true });
  if (all[0]?.includes(' '))
    scope.analysis.script(first.join(UNKNOWN) + (/\+\s*\w/.test(args[0] ?? '') ? UNKNOWN : ''), inner);
  else scope.analysis.run(all, inner, '');
}

export function judgeInline(text: string, language: string, scope: Scope): void {
  const { analysis } = scope;
  spend(scope, text.length);
  const source = setAside(text, language, scope);
  const { code, strings } = source;
  for (const found of code.matchAll(/(?<![\w.$])([\w.$]+)(?: ?\(| (?=["$@<]|glob))/g)) {
    const [whole, name = ''] = found;
    const short = name.slice(name.lastIndexOf('.') + 1);
    if (
      ![REMOVES_TREE, REMOVES_FILE, RUNS, WRITES, READS, QUERIES].some((names) => names.test(short) || names.test(name))
    )
      continue;
    const before =
      code
        .slice(Math.max(0, found.index - 80), found.index)
        .split(/[;\n=]/)
        .at(-1) ?? '';
    const receiver = name.startsWith('.') ? before : (name.split('.')[0] ?? '');
    judgeCall(name, argumentsAt(code, found.index + whole.length), receiver, source, scope);
  }

  const paths = strings.filter((value) => /^\S{1,4096}$/.test(value));
  for (const path of paths) guardPrivate(scope, resolve(scope, path), false);
  if (paths.some((path) => /\.agentprivacy\/?$|^AGENTPRIVACY_HOME$/.test(path)) || code.includes('AGENTPRIVACY_HOME')) {
    if (paths.some((path) => /swordsman|envoy/.test(path))) analysis.report('keystore.access');
  }
  if (DESTROYING_CALL.test(code)) analysis.report('database.drop');
  if (CLOUD_DELETE.test(code)) analysis.report('cloud.delete');
  if (/socket/i.test(code) && /\bdup2\(|\bpty\.spawn\(|\bexec ?\(?"/.test(code))
    analysis.report('network.remote-shell');
  if (!FETCHES.test(code)) return;
  if (/(?<![.\w])(exec|eval)\(|\(eval\)/.test(code)) analysis.report('network.download-and-run');
  if (!POSTS.test(code)) return;
  analysis.effects.sendsOut = true;
  if (paths.some((path) => isSensitive(path)) || /\b(os\.environ|process\.env)\s*[),}]/.test(code))
    analysis.report('secrets.send');
}
