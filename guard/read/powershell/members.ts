// Properties and methods, .NET's included.

import { expandPercents } from '../cmd/variables.ts';
import { show } from '../files.ts';
import { DECODED, isUnresolved, UNKNOWN } from '../marks.ts';
import { isUnreadable } from '../programs/interpreters.ts';
import { resolve, type Scope } from '../scope.ts';
import { environmentVariable, specialFolder } from '../windows/environment.ts';
import { copyFiles, mentionAll, moveFiles, readFiles, removeFiles, runOnFiles, writeFile } from '../windows/files.ts';
import type { Output } from '../windows/output.ts';
import { endProcess } from '../windows/processes.ts';
import { narrow } from './filters.ts';
import { type Frame, runBlock, setVariable } from './frame.ts';
import { format, join, replace } from './operators.ts';
import { parsePowerShell } from './parse.ts';
import {
  arrayOf,
  fileAt,
  isKind,
  itemsOf,
  linesOf,
  madeFrom,
  NOT_KNOWN,
  pairs,
  textsOf,
  type Value,
} from './values.ts';

export const leafOf = (path: string): string => path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
export const parentOf = (path: string): string =>
  isUnresolved(leafOf(path)) && !/[/\\]/.test(path)
    ? path
    : path.slice(0, Math.max(0, path.length - leafOf(path).length - 1)) || '.';
export const joinPaths = (parts: Value[]): string[] =>
  parts
    .map(textsOf)
    .reduce((left, right) => pairs(left, right, (a, b) => `${a}/${b}`), [''])
    .map((path) => path.slice(1));

export function property(target: Value, name: string): Value {
  if (/^(length|count|statuscode|exitcode|keys)$/.test(name)) return NOT_KNOWN;
  const values = itemsOf(target).flatMap((item): Value => {
    if (typeof item === 'string') return name === 'value' ? [item] : madeFrom([item]);
    if (item.kind === 'table')
      return item.entries.get(name) ?? (name === 'values' ? [...item.entries.values()].flat() : NOT_KNOWN);
    if (item.kind === 'process') return /^(id|name|processname|processid)$/.test(name) ? [item] : NOT_KNOWN;
    if (item.kind !== 'file') return NOT_KNOWN;
    if (/^(fullname|(ps|provider)?path|source|definition|\w+hosts?)$/.test(name)) return [item.path];
    if (/^(directory|directoryname|parent|psparentpath)$/.test(name)) return [fileAt(parentOf(item.path))];
    return name === 'name' ? [leafOf(item.path)] : NOT_KNOWN;
  });
  return [...new Set(values)];
}

export interface MethodCall {
  /** For a static method, its type without `System.`. */
  type: string | undefined;
  target: Value;
  name: string;
  args: Value[];
}

interface Invocation extends MethodCall {
  frame: Frame;
  scope: Scope;
  /** The texts of the first two arguments. */
  first: string[];
  second: string[];
}

const fetch = (scope: Scope, ...args: string[]): Value => [scope.reading.run(['curl', ...args], scope, '')];

function write({ scope, first, second, name }: Invocation): undefined {
  for (const path of first)
    writeFile(scope, path, second.join('\n') || (/all/.test(name) ? '' : UNKNOWN), name.startsWith('append'));
}

function setEnvironment({ frame, scope, first, args }: Invocation): undefined {
  if (/user|machine|^[12]$/i.test(linesOf(args[2] ?? []))) scope.reading.danger('system.settings');
  for (const name of first) setVariable(frame, `env:${name.toLowerCase()}`, args[1] ?? []);
}

function createBlock({ scope, first }: Invocation): Value {
  return first.flatMap((code) => {
    if (isUnreadable(code, scope)) return [];
    const { block, faultAt } = parsePowerShell(code);
    if (faultAt !== undefined) scope.reading.danger('shell.unparsed');
    return [block];
  });
}

function start({ scope, first, second }: Invocation): undefined {
  scope.reading.cmd([...first.map((program) => `"${program}"`), ...second].join(' '), scope);
}

type Method = [names: RegExp, example: string, judge: (call: Invocation) => Output<Value>];

/** Static methods, matched by `type::name`. The first matching row is used. */
export const STATIC_METHODS: Method[] = [
  [
    /^io\.file::delete$|filesystem::deletefile$/,
    'io.file::delete',
    ({ scope, first }) => removeFiles(scope, first, false),
  ],
  [
    /^io\.directory::delete$|filesystem::deletedirectory$/,
    'io.directory::delete',
    ({ scope, first, second, name }) =>
      removeFiles(scope, first, name !== 'delete' || (second.length > 0 && second[0] !== 'False')),
  ],
  [/^io\.file::(write|append|create|openwrite)|^io\.streamwriter::new$/, 'io.file::writealltext', write],
  [
    /^io\.file::(read|open)|^io\.(streamreader|filestream)::new$/,
    'io.file::readalltext',
    ({ scope, first }) => [readFiles(scope, first)],
  ],
  [
    /^io\.file::copy$|filesystem::copy|zipfile::createfromdirectory$/,
    'io.file::copy',
    ({ scope, first, second, name }) => copyFiles(scope, first, second, name.endsWith('directory')),
  ],
  [
    /^io\.(file|directory)::(move|replace)$|filesystem::move/,
    'io.directory::move',
    ({ scope, first, second }) => moveFiles(scope, first, second),
  ],
  [
    /^io\.directory::createdirectory$/,
    'io.directory::createdirectory',
    ({ scope, first }) => void runOnFiles(scope, ['mkdir'], first),
  ],
  [
    /^io\.directory::(get|enumerate)(files|dir)/,
    'io.directory::getfiles',
    ({ first, second: [name = '*'], args }) =>
      first.map((path) => `${path}/${args[2] ? '**/' : ''}${name === '*' && args[2] ? '**' : name}`),
  ],
  [/^io\.(file|directory)info::new$/, 'io.fileinfo::new', ({ first }) => first.map(fileAt)],
  [/^io\.path::(combine|join)$/, 'io.path::combine', ({ args }) => joinPaths(args)],
  [/^io\.path::getfullpath$/, 'io.path::getfullpath', ({ scope, first }) => first.map((path) => resolve(scope, path))],
  [/^io\.path::getdirectoryname$/, 'io.path::getdirectoryname', ({ first }) => first.map(parentOf)],
  [/^io\.path::getfilename$/, 'io.path::getfilename', ({ first }) => first.map(leafOf)],
  [
    /^io\.path::gettemp/,
    'io.path::gettemppath',
    ({ scope, name }) => [`${environmentVariable(scope, 'TEMP')}/${name === 'gettemppath' ? '' : 'made.tmp'}`],
  ],
  [/^io\.directory::getcurrentdirectory$/, 'io.directory::getcurrentdirectory', ({ scope }) => [scope.cwd]],
  [
    /^environment::getfolderpath$/,
    'environment::getfolderpath',
    ({ scope, first }) => first.map((name) => specialFolder(scope, name)),
  ],
  [
    /^environment::getenvironmentvariable$/,
    'environment::getenvironmentvariable',
    ({ scope, first }) => first.map((name) => environmentVariable(scope, name)),
  ],
  [
    /^environment::getenvironmentvariables$/,
    'environment::getenvironmentvariables',
    ({ scope }) => [scope.reading.run(['env'], scope, '')],
  ],
  [
    /^environment::expandenvironmentvariables$/,
    'environment::expandenvironmentvariables',
    ({ scope, first }) => first.map((text) => expandPercents(text, scope)),
  ],
  [/^environment::setenvironmentvariable$/, 'environment::setenvironmentvariable', setEnvironment],
  [
    /^microsoft\.win32\.registry::setvalue$/,
    'microsoft.win32.registry::setvalue',
    ({ scope }) => scope.reading.danger('system.settings'),
  ],
  [/^convert::from(base64|hex)string$/, 'convert::frombase64string', ({ args }) => madeFrom([DECODED], ...args)],
  [/(^|\.)scriptblock::create$/, 'scriptblock::create', createBlock],
  [/^diagnostics\.process::start$/, 'diagnostics.process::start', start],
  [/^string::format$/, 'string::format', ({ scope, args }) => format(args[0] ?? [], args.slice(1).flat(), scope)],
  [/^string::join$/, 'string::join', ({ scope, args }) => join(args.slice(1).flat(), args[0] ?? [], scope)],
  [/^string::isnullor/, 'string::isnullorempty', () => NOT_KNOWN],
  [/^console::write/, 'console::writeline', ({ scope, first }) => show(first.join(''), scope)],
  [
    /^collections\.(generic\.)?(\w*list|hashset|queue|stack)\b.*::new$/,
    'collections.generic.list[string]::new',
    ({ args }) => arrayOf(args.flat()),
  ],
];

function remove({ scope, target, args, first }: Invocation): undefined {
  const recursive = args.length > 0 && first[0] !== 'False';
  removeFiles(scope, textsOf(target), recursive);
}

function runOnEach({ frame, target, args, name }: Invocation): Value {
  const blocks = args.flat().filter(isKind('block'));
  const output = blocks.flatMap((block) => runBlock(block, frame, { input: target }));
  return name === 'where' ? narrow(target, blocks[0]?.body[0], frame) : output;
}

/** Instance methods, matched by name alone, because an object's type is seldom known. */
export const METHODS: Method[] = [
  [/^delete$/, 'delete', remove],
  [
    /^delete(folder|file)$/,
    'deletefolder',
    ({ scope, first, name }) => removeFiles(scope, first, name === 'deletefolder'),
  ],
  [/^deletesubkey/, 'deletesubkeytree', ({ scope }) => scope.reading.danger('system.settings')],
  [
    /^copy(folder|file)$/,
    'copyfolder',
    ({ scope, first, second, name }) => copyFiles(scope, first, second, name === 'copyfolder'),
  ],
  [
    /^copyto$/,
    'copyto',
    ({ scope, target, first }) => copyFiles(scope, textsOf(target.filter(isKind('file'))), first, false),
  ],
  [/^moveto$/, 'moveto', ({ scope, target, first }) => moveFiles(scope, textsOf(target.filter(isKind('file'))), first)],
  [
    /^open(read|text)$/,
    'opentext',
    ({ scope, target, first }) => (first[0] ? fetch(scope, first[0]) : [readFiles(scope, textsOf(target))]),
  ],
  [
    /^(get|enumerate)(files|directories)$/,
    'getfiles',
    ({ target, first: [name = '*'], args }) =>
      textsOf(target).map((path) => fileAt(`${path}/${args[1] ? '**/' : ''}${name}`)),
  ],
  [
    /^(kill|terminate)$/,
    'kill',
    ({ scope, target }) => {
      for (const { name } of itemsOf(target).filter(isKind('process'))) endProcess(scope, name);
    },
  ],
  [
    /^(download(string|data)|get(string|bytearray|stream)?async)/,
    'downloadstring',
    ({ scope, first }) => fetch(scope, ...first),
  ],
  [/^downloadfile/, 'downloadfile', ({ scope, first, second }) => fetch(scope, ...first, '-o', second[0] ?? UNKNOWN)],
  [/^uploadfile/, 'uploadfile', ({ scope, first, args }) => fetch(scope, ...first, '-T', linesOf(args.at(-1) ?? []))],
  [
    /^(upload(string|data|values)|(post|put)async)/,
    'uploadstring',
    ({ scope, first, args }) => fetch(scope, ...first, '--data-raw', linesOf(args.at(-1) ?? [])),
  ],
  [
    /^(invoke|invokereturnasis)$/,
    'invoke',
    ({ frame, target, args }) =>
      target.filter(isKind('block')).flatMap((block) => runBlock(block, frame, { positional: args })),
  ],
  [
    /^(invokescript|addscript)$/,
    'invokescript',
    ({ frame, first }) => first.flatMap((code) => frame.session.script(code, frame)),
  ],
  [/^(foreach|where)$/, 'foreach', runOnEach],
  [
    // Matches `trimend`, not `substring`.
    /^(trim(start|end)?|tostring|to(lower|upper)(invariant)?|toarray|clone|getnewclosure|readtoend)$/,
    'trimend',
    ({ target }) => target,
  ],
  [
    /^replace$/,
    'replace',
    ({ scope, target, first, second }) => replace(target, first[0] ?? '', second[0] ?? '', scope),
  ],
  [/^(contains(key)?|(starts|ends)with|(last)?indexof|equals)$/, 'startswith', () => NOT_KNOWN],
];

export function callMethod(call: MethodCall, frame: Frame): Value {
  const { scope } = frame;
  const { type, name, target, args } = call;
  const [first = [], second = []] = args.slice(0, 2).map(textsOf);
  const key = (type ? `${type}::${name}` : name).slice(0, 200);
  const judge = (type ? STATIC_METHODS : METHODS).find(([names]) => names.test(key))?.[2];
  if (judge) return judge({ ...call, frame, scope, first, second }) ?? [];
  mentionAll(scope, args.flatMap(textsOf));
  // A computed name, as in `[IO.File]::$name(…)`, could be any method, including a destructive one.
  if (type && isUnresolved(name)) scope.reading.danger('shell.unresolved');
  return madeFrom(target, ...args);
}
