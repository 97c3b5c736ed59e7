// Walks the syntax tree in the order that a shell would run it. Each step gives what that part would print.

import {
  type AndOr,
  type Assignment,
  type Command,
  type Function as Definition,
  type For,
  type ParsedScript,
  type Pipeline,
  parse,
  type Redirection,
  type Select,
  type SyntaxNode,
} from 'unbash';
import { leaveBranch, readFile, targetOf, writeTo } from '../files.ts';
import { UNKNOWN } from '../marks.ts';
import { readVariable } from '../programs/environment.ts';
import { assigned, childOf, hidingExit, resolve, type Scope, spend, variable } from '../scope.ts';
import { BREAK, expandFields, expandParts, expandText, visitSubstitutions } from './words.ts';
import { zshAsBash } from './zsh.ts';

const MAX_PENDING = 200;

/** The parser is slow while many substitutions stand open, or many here-documents await their text. */
function checkPending(text: string): void {
  let [substitutions, heredocs] = [0, 0];
  for (const [token] of text.matchAll(/\$\(|<<|[)\n]/g)) {
    if (token === '$(') substitutions++;
    else if (token === ')') substitutions = Math.max(0, substitutions - 1);
    else heredocs = token === '<<' ? heredocs + 1 : 0;
    if (substitutions + heredocs > MAX_PENDING) throw new RangeError('Too much is left open.');
  }
}

export function walkScript(text: string, scope: Scope, input = ''): string {
  spend(scope, text.length);
  checkPending(text);
  const bash = parse(text);
  const zsh = bash.errors?.length ? parse(zshAsBash(text)) : undefined;
  return walk(zsh && !zsh.errors?.length ? zsh : bash, scope, input);
}

function substitute(script: ParsedScript | undefined, scope: Scope): string {
  if (!script) throw new RangeError('The parser gave up on a substitution.');
  spend(scope, 2 * (script.end - script.pos));
  const { at } = scope.reading;
  const inner = childOf(scope, { nested: scope.nested || script.source !== undefined });
  const output = hidingExit(scope, () => walk(script, inner, ''));
  scope.reading.at = at;
  return output;
}

function walkAll(nodes: readonly SyntaxNode[], scope: Scope, input: string): string {
  return nodes.map((node) => walk(node, scope, input)).join('');
}

/** Statements one after another. Only the last gives its exit code. */
function walkList(nodes: readonly SyntaxNode[], scope: Scope, input: string): string {
  return hidingExit(scope, () => walkAll(nodes.slice(0, -1), scope, input)) + walkAll(nodes.slice(-1), scope, input);
}

function walkPipeline({ commands }: Pipeline, scope: Scope, input: string): string {
  const pipelineStart = scope.reading.opened.length;
  return commands.reduce((piped, command, index) => {
    const stage = (): string =>
      walk(command, childOf(scope, command.type === 'Command' ? { pipelineStart } : {}), piped);
    return index === commands.length - 1 || scope.pipefail ? stage() : hidingExit(scope, stage);
  }, input);
}

/** Walks what may not run at all. Afterwards nothing that it changed may make a later command look safer. */
function perhaps(scope: Scope, steps: (branch: Scope) => string): string {
  const branch = childOf(scope);
  const output = steps(branch);
  for (const [name, value] of branch.variables) {
    const before = assigned(scope, name) ?? value;
    scope.variables.set(name, before === value ? value : `${before}${BREAK}${value}`);
  }
  leaveBranch(scope, branch);
  return output;
}

function walkAndOr({ commands, operators }: AndOr, scope: Scope, input: string): string {
  const runs: SyntaxNode[][] = [[]];
  for (const [index, command] of commands.slice(1).entries()) {
    if (operators[index] === '||') runs.push([]);
    runs.at(-1)?.push(command);
  }
  const { cwd } = scope;
  const first = walkAll(commands.slice(0, 1), scope, input);
  const walkRun = (run: SyntaxNode[], index: number): string =>
    perhaps(scope, (branch) => {
      // What follows `cd a ||` runs where the command began.
      if (index > 0) branch.cwd = cwd;
      const output = walkAll(run, branch, input);
      if (index > 0 && branch.cwd === cwd) branch.cwd = scope.cwd;
      return output;
    });
  return first + runs.map(walkRun).join('');
}

function walkLoop({ name, wordlist, body }: For | Select, scope: Scope, input: string): string {
  const values = wordlist?.flatMap((word) => expandFields(word, scope, substitute)) ?? [UNKNOWN];
  // For a long list, the variable is given all the values at once, so that the loop's body is walked only once.
  const rounds = values.length > 0 && values.length <= 12 ? values : [values.join(BREAK) || UNKNOWN];
  return perhaps(scope, (branch) =>
    rounds
      .map((value) => {
        branch.variables.set(name.value, value);
        return walk(body, branch, input);
      })
      .join(''),
  );
}

function define({ name, body }: Definition, scope: Scope): string {
  const statements = body.type === 'BraceGroup' || body.type === 'Subshell' ? body.body.commands : [];
  const isSelf = (node: SyntaxNode): boolean => node.type === 'Command' && node.name?.value === name.value;
  const forks = statements.some(({ command, background }) =>
    command.type === 'Pipeline' ? command.commands.filter(isSelf).length > 1 : background && isSelf(command),
  );
  if (forks) scope.reading.danger('system.fork-bomb');
  // The arguments are read at each call. Here only the rest is, since a later command may call it.
  walk(body, childOf(scope, { variables: new Map(['1', '2', '3', '@'].map((name) => [name, '/tmp/argument'])) }), '');
  scope.reading.functions.set(name.value, body);
  return '';
}

function assign({ name, value, append }: Assignment, scope: Scope): string {
  const text =
    value.type === 'Word'
      ? expandText(value, scope, substitute)
      : value.elements.flatMap((word) => expandFields(word, scope, substitute)).join(BREAK);
  const whole = append ? variable(scope, name) + (value.type === 'Word' ? '' : BREAK) + text : text;
  spend(scope, whole.length);
  scope.variables.set(name, whole);
  readVariable(name, whole, scope);
  if (name === 'HISTFILE' && text === '/dev/null') scope.reading.danger('system.erase-logs');
  return `${name}=${whole}`;
}

/** Applies the redirections around `body`. */
function redirected(
  redirects: readonly Redirection[],
  scope: Scope,
  piped: string,
  body: (input: string) => string,
): string {
  const { reading } = scope;
  const start = reading.opened.length;
  let input = piped;
  const targets: { path: string; append: boolean }[] = [];
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      input = redirect.body.parts ? expandParts(redirect.body.parts, scope, substitute) : redirect.body.text;
      continue;
    }
    const text = redirect.target ? expandText(redirect.target, scope, substitute) : '';
    const isOutput = redirect.descriptor?.type !== 'FileDescriptor' || redirect.descriptor.value === 1;
    if (redirect.type === 'HereString') input = text;
    else if (/^\/dev\/(tcp|udp)\//.test(text)) reading.danger('network.remote-shell');
    else if (redirect.operator === '<') {
      input = readFile(scope, text);
      reading.opened.push(resolve(scope, text));
    } else if (/^\/dev\/(stdout|stderr|tty)$/.test(text)) continue;
    else if (!(redirect.operator.endsWith('&') && /^(\d+|-)$/.test(text))) {
      const append = redirect.operator.endsWith('>>');
      writeTo(scope, text, append ? 'edit' : 'replace');
      if (isOutput) targets.push({ path: resolve(scope, text), append });
    }
  }
  const output = body(input);
  for (const { path, append } of targets) {
    if (path === '/dev/null') continue;
    if (!append && reading.made.has(`committed:${path}`))
      reading.danger('git.discard', { targets: [targetOf(scope, path)] });
    // The shell empties the file before the program can read it.
    const losesInput = reading.opened.includes(path, scope.pipelineStart ?? start);
    if (!append && (losesInput || (output.trim() === '' && !reading.written.has(path)))) writeTo(scope, path, 'empty');
    reading.written.set(path, (append ? (reading.written.get(path) ?? '') : '') + output);
  }
  return targets.length > 0 ? '' : output;
}

function callFunction([name = '', ...args]: string[], scope: Scope, input: string): string {
  const { functions } = scope.reading;
  const body = functions.get(name);
  if (!body) return '';
  // Remove the function while it is being walked, so that recursion ends.
  functions.delete(name);
  const output = perhaps(scope, (inner) => {
    for (const [index, arg] of args.entries()) inner.variables.set(String(index + 1), arg);
    inner.variables.set('@', args.join(BREAK));
    return walk(body, inner, input);
  });
  functions.set(name, body);
  return output;
}

function walkCommand(node: Command, scope: Scope, piped: string): string {
  if (!scope.nested) scope.reading.moveTo(node.pos);
  const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
    word.type === 'Word' ? expandFields(word, scope, substitute) : assign(word, scope),
  );
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');
  const own = node.name && assignments.length > 0 ? childOf(scope) : scope;
  for (const assignment of assignments) assign(assignment, own);
  return redirected(node.redirects, scope, piped, (input) => {
    // With no program, `$(< file)` gives the file.
    if (words.length === 0) return node.redirects.length > 0 ? input : '';
    const output = callFunction(words, own, input) + scope.reading.run(words, own, input);
    scope.cwd = own.cwd;
    return output;
  });
}

/** Whether a failure within a node is a failure of the node. After `a || b` or `if a`, nobody learns how `a` ended. */
function passesExitOn(node: SyntaxNode): boolean {
  if (node.type === 'Statement') return !node.background;
  if (node.type === 'AndOr') return !node.operators.includes('||');
  if (node.type === 'Pipeline') return !node.prefixes.some(({ type }) => type === 'Negation');
  return /^(Script|CompoundList|Command|Redirected|BraceGroup|Subshell)$/.test(node.type);
}

function walk(node: SyntaxNode, scope: Scope, input: string): string {
  spend(scope, 1);
  return passesExitOn(node) ? walkNode(node, scope, input) : hidingExit(scope, () => walkNode(node, scope, input));
}

function walkNode(node: SyntaxNode, scope: Scope, input: string): string {
  switch (node.type) {
    case 'Script':
      if (node.errors?.length) scope.reading.danger('shell.unparsed');
      return walkList(node.commands, scope, input);
    case 'CompoundList':
      return walkList(node.commands, scope, input);
    case 'Statement':
      return walk(node.command, node.background ? childOf(scope) : scope, input);
    case 'Command':
      return walkCommand(node, scope, input);
    case 'Pipeline':
      return walkPipeline(node, scope, input);
    case 'AndOr':
      return walkAndOr(node, scope, input);
    case 'Redirected':
      return redirected(node.redirects, scope, input, (given) => walk(node.command, scope, given));
    case 'BraceGroup':
      return walk(node.body, scope, input);
    case 'Subshell':
    case 'Coproc':
      return walk(node.body, childOf(scope), input);
    case 'If': {
      const branches = [node.then, ...node.elif, ...(node.else ? [node.else] : [])];
      const tested = walk(node.clause, scope, input);
      return tested + branches.map((body) => perhaps(scope, (branch) => walk(body, branch, input))).join('');
    }
    case 'Elif':
      return walkAll([node.clause, node.then], scope, input);
    case 'While':
      return perhaps(scope, (branch) => walkAll([node.clause, node.body], branch, input));
    case 'For':
    case 'Select':
      return walkLoop(node, scope, input);
    case 'ArithmeticFor':
      for (const part of [node.initialize, node.test, node.update]) if (part) walk(part, scope, input);
      return perhaps(scope, (branch) => walk(node.body, branch, input));
    case 'Case':
      return walkAll([node.word, ...node.items], scope, input);
    case 'CaseItem':
      return perhaps(scope, (branch) => walkAll([...node.pattern, node.body], branch, input));
    case 'Function':
      return define(node, scope);
    default:
      visitSubstitutions(node, scope, substitute);
      return '';
  }
}
