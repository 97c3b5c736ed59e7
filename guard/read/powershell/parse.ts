// Reads PowerShell's statements: chapter 8 of the language specification, with what version 7 added.
import { type Cursor, eat, expect, fail, nested, next, sees, skipLines, skipSpace, take, takeAhead } from './cursor.ts';
import { readExpression, readPrimary, skipBrackets } from './expressions.ts';
import { END, readChain } from './pipelines.ts';
import { readExpansion, text } from './strings.ts';
import type { Block, Node, Parameter } from './tree.ts';

// Matches `foreach (`, not `foreach {`.
const KEYWORD =
  /(?:if|while|for|switch|function|filter|class|enum|using|return|throw|exit|break|continue|trap)(?![\w.:\\/-])|foreach(?=\s*\()|(?:do|try|begin|process|end|clean|dynamicparam|data)(?=\s*\{)/iy;

const group = (body: Node[]): Node => ({ kind: 'group', body });
const branch = (body: Node[]): Node => ({ kind: 'branch', body });

function readEnclosed(cursor: Cursor, open: string, close: string): Node[] {
  expect(cursor, open);
  return readStatements(cursor, close);
}
const readCondition = (cursor: Cursor): Node => ({
  kind: 'cast',
  type: 'void',
  operand: group(readEnclosed(cursor, '(', ')')),
});
const readBody = (cursor: Cursor): Node[] => readEnclosed(cursor, '{', '}');

function readVariableName(cursor: Cursor): string {
  skipLines(cursor);
  if (take(cursor, /\ufdd0/y)) return '';
  const node = readExpansion(cursor);
  return node?.kind === 'variable' ? node.name : fail(cursor);
}

/** Types and attributes, as in `[Parameter(Mandatory)] [string]`, and the commas between those of a `catch`. */
function readAttributes(cursor: Cursor): string[] {
  const attributes: string[] = [];
  for (skipLines(cursor); next(cursor) === '['; skipLines(cursor)) {
    attributes.push(skipBrackets(cursor, '[', ']').toLowerCase());
    takeAhead(cursor, /,/y);
  }
  return attributes;
}

/** Reads a parameter list. The cursor must be just after the opening bracket. */
function readParameters(cursor: Cursor): Parameter[] {
  const parameters: Parameter[] = [];
  while (!takeAhead(cursor, /\)/y)) {
    if (parameters.length > 0) expect(cursor, ',');
    const isSwitch = readAttributes(cursor).includes('switch');
    const name = readVariableName(cursor);
    parameters.push({ name, isSwitch, initial: takeAhead(cursor, /=/y) ? readExpression(cursor, false) : undefined });
  }
  return parameters;
}

function readParamBlock(cursor: Cursor): Parameter[] {
  skipLines(cursor);
  if (sees(cursor, /\[[\w.]+\(/y)) readAttributes(cursor);
  return take(cursor, /param\s*\(/iy) ? readParameters(cursor) : [];
}

function readBlock(cursor: Cursor): Block {
  expect(cursor, '{');
  const start = cursor.at - 1;
  const parameters = readParamBlock(cursor);
  const body = readStatements(cursor, '}');
  return { kind: 'block', parameters, body, source: cursor.text.slice(start, cursor.at) };
}

function readIf(cursor: Cursor): Node {
  const body: Node[] = [];
  do body.push(readCondition(cursor), branch(readBody(cursor)));
  while (takeAhead(cursor, /elseif\b/iy));
  if (takeAhead(cursor, /else\b/iy)) body.push(branch(readBody(cursor)));
  return group(body);
}

function readForEach(cursor: Cursor): Node {
  expect(cursor, '(');
  readAttributes(cursor);
  const variable = readVariableName(cursor);
  if (!takeAhead(cursor, /in\b/iy)) fail(cursor);
  return { kind: 'each', variable, items: group(readStatements(cursor, ')')), body: readBody(cursor) };
}

function readSwitch(cursor: Cursor): Node {
  let readsFile = false;
  while (!readsFile && takeAhead(cursor, /-(?=\w)/y)) readsFile = /^f/i.test(take(cursor, /\w+/y) ?? '');
  const readValue = (): Node => {
    const word = takeAhead(cursor, /[^\s$@("'{};][^\s{};]*/y);
    skipLines(cursor);
    return word ? text(word) : readExpression(cursor);
  };
  skipLines(cursor);
  const items: Node = readsFile
    ? { kind: 'command', name: text('Get-Content'), args: [readValue()] }
    : readPrimary(cursor);
  const body: Node[] = [];
  expect(cursor, '{');
  while (!takeAhead(cursor, /\}/y)) {
    if (!takeAhead(cursor, /;/y))
      body.push({ kind: 'cast', type: 'void', operand: readValue() }, branch(readBody(cursor)));
  }
  return { kind: 'each', variable: '_', items, body };
}

function readTry(cursor: Cursor): Node {
  const body = readBody(cursor);
  while (takeAhead(cursor, /catch\b/iy)) {
    readAttributes(cursor);
    body.push(branch(readBody(cursor)));
  }
  if (takeAhead(cursor, /finally\b/iy)) body.push(group(readBody(cursor)));
  return group(body);
}

function readFunction(cursor: Cursor): Node {
  const name = (takeAhead(cursor, /[^\s(){};|&]+/y) ?? fail(cursor)).toLowerCase().replace(/^\w+:/, '');
  const parameters = takeAhead(cursor, /\(/y) ? readParameters(cursor) : [];
  const block = readBlock(cursor);
  return { kind: 'function', name, block: { ...block, parameters: [...parameters, ...block.parameters] } };
}

/** Reads the parts of a class that can run: its methods' bodies and its properties' initial values. */
function readClass(cursor: Cursor): Node {
  take(cursor, /[^{;]*/y);
  expect(cursor, '{');
  const members: Node[] = [];
  while (!takeAhead(cursor, /\}/y)) {
    readAttributes(cursor);
    if (take(cursor, /:\s*base(?=\s*\()/iy)) members.push(readCondition(cursor));
    else if (eat(cursor, '=')) members.push(readExpression(cursor));
    else if (eat(cursor, '(')) readParameters(cursor);
    else if (next(cursor) === '{') members.push(readBlock(cursor));
    else if (!take(cursor, /\$?\w+|;/y)) fail(cursor);
  }
  return branch(members);
}

function readKeywordStatement(cursor: Cursor, keyword: string): Node {
  switch (keyword) {
    case 'if':
      return readIf(cursor);
    case 'foreach':
      return readForEach(cursor);
    case 'while':
    case 'for':
      return group([readCondition(cursor), branch(readBody(cursor))]);
    case 'do':
      return group([
        group(readBody(cursor)),
        takeAhead(cursor, /while|until/iy) ? readCondition(cursor) : fail(cursor),
      ]);
    case 'switch':
      return readSwitch(cursor);
    case 'try':
      return readTry(cursor);
    case 'trap':
      readAttributes(cursor);
      return branch(readBody(cursor));
    case 'function':
    case 'filter':
      return readFunction(cursor);
    case 'class':
    case 'enum':
      return readClass(cursor);
    case 'using':
    case 'break':
    case 'continue':
      take(cursor, /[\w \t.$:\\/'"-]*/y);
      return group([]);
    case 'return':
    case 'throw':
    case 'exit':
      skipSpace(cursor);
      return sees(cursor, END) ? group([]) : readStatement(cursor);
    default:
      return group(readBody(cursor));
  }
}

function readStatement(cursor: Cursor): Node {
  return nested(cursor, () => {
    skipLines(cursor);
    take(cursor, /:\w+\s+/y);
    const keyword = take(cursor, KEYWORD)?.toLowerCase();
    if (keyword) return readKeywordStatement(cursor, keyword);
    const chain = readChain(cursor);
    // A statement that ends in a brace needs nothing after it.
    return sees(cursor, END) || cursor.text.slice(0, cursor.at).trimEnd().endsWith('}') ? chain : fail(cursor);
  });
}

/** Reads statements up to `closer`. An empty `closer` means the end of the script. */
function readStatements(cursor: Cursor, closer: string, body: Node[] = []): Node[] {
  for (;;) {
    do skipLines(cursor);
    while (eat(cursor, ';'));
    if (closer ? eat(cursor, closer) : next(cursor) === '') return body;
    body.push(readStatement(cursor));
    take(cursor, /&(?!&)/y);
  }
}

export interface Script {
  /** If parsing failed, this holds the statements before the error. */
  block: Block;
  /** The position of the syntax error, if there is one. */
  faultAt?: number;
}

/** Throws a `RangeError` for a script that nests too deeply. */
export function parsePowerShell(source: string): Script {
  // PowerShell takes typographic quotes and dashes for plain ones, and a carriage return for a new line.
  const plain = source
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201e]/g, '"')
    .replace(/(?<=\s)[\u2013-\u2015](?=[a-z])/gi, '-')
    .replace(/\r\n?/g, '\n');
  const cursor: Cursor = {
    text: plain,
    at: 0,
    depth: 0,
    statement: readStatement,
    statements: readStatements,
    block: readBlock,
  };
  const block: Block = { kind: 'block', parameters: [], body: [], source };
  try {
    block.parameters = readParamBlock(cursor);
    readStatements(cursor, '', block.body);
    return { block };
  } catch (error) {
    if (error instanceof SyntaxError) return { block, faultAt: cursor.at };
    throw error;
  }
}
