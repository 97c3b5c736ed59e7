// Word expansion, as far as it can be done without running anything.
import {
  forEachChild,
  type ParameterExpansionPart,
  type ParsedScript,
  type SyntaxNode,
  type Word,
  type WordPart,
} from 'unbash';
import { classifyPath } from '../../classify.ts';
import { derivedFrom, SECRET, UNKNOWN } from '../marks.ts';
import { assigned, childOf, type Scope, spend, variable } from '../scope.ts';

/** Reads a substituted script and gives its output. */
type Substitute = (script: ParsedScript | undefined, scope: Scope) => string;

/** Separates fields while a word is being expanded. No real argument can contain this character. */
export const BREAK = '\0';

/** Reads every substitution under a node whose own value does not matter. */
export function visitSubstitutions(node: SyntaxNode, scope: Scope, substitute: Substitute): void {
  spend(scope, 1 + ((node.end - node.pos) >> 4));
  if ('script' in node) substitute(node.script, scope);
  else forEachChild(node, (child) => visitSubstitutions(child, scope, substitute));
}

/** `${!name}` is the variable whose name `name` holds. In a long loop that is several. */
function indirect(name: string, scope: Scope): string {
  const names = variable(scope, name).split(BREAK);
  return names.map((other) => variable(scope, other)).join(BREAK);
}

/** `${(f)name}` and `${=name}` give a variable in another shape. The parser does not look inside them. */
function zshParameter(text: string, scope: Scope): string {
  const inside = text.slice(2, -1).replace(/^\([^()]{0,20}\)|^[=~^]+/, '');
  if (/^\w+$/.test(inside) && !/^\$\{\([^)]*[eP]/.test(text)) return variable(scope, inside);
  if (/^\w+$/.test(inside) && /^\$\{\([^)]*P/.test(text)) return indirect(inside, scope);
  if (/\$\(|`/.test(inside)) scope.reading.bash(`: ${inside}`, childOf(scope, { nested: true }));
  return UNKNOWN;
}

function parameter(part: ParameterExpansionPart, scope: Scope, substitute: Substitute): string {
  const { operation, prefix, index } = part;
  // `${!list[@]}` and `${!PREFIX*}` give only names.
  const isIndirect = prefix === '!' && !/[@*]\]?\}$/.test(part.text);
  const value = isIndirect ? indirect(part.parameter, scope) : variable(scope, part.parameter);
  if (index) visitSubstitutions(index, scope, substitute);
  if (part.parameter === '') return zshParameter(part.text, scope);
  if (operation?.type === 'Default') {
    const operand = expandText(operation.operand, childOf(scope), substitute);
    if (operation.operator.endsWith('+')) return operand;
    if (value.includes(SECRET)) return value;
    // A default shows what the author expects the variable to hold, which is a guess.
    scope.reading.inDoubt = true;
    return operation.operator.endsWith('?') || assigned(scope, part.parameter) ? value : operand || value;
  }
  if (operation) visitSubstitutions(operation, scope, substitute);
  if (operation?.type === 'Remove' && operation.operand.value === '/') return value;
  if (prefix && !isIndirect) return UNKNOWN;
  return operation ? derivedFrom(value) : value;
}

function expansion(part: WordPart, scope: Scope, substitute: Substitute): string {
  if (part.type === 'SimpleExpansion') return variable(scope, part.text.slice(1));
  if (part.type === 'ParameterExpansion') return parameter(part, scope, substitute);
  if (part.type === 'CommandExpansion') return substitute(part.script, scope).trimEnd();
  visitSubstitutions(part, scope, substitute);
  return part.type === 'ArithmeticExpansion' ? '0' : '*';
}

function expandPart(part: WordPart, scope: Scope, substitute: Substitute, split: boolean): string {
  if ('value' in part) {
    if (part.type === 'Glob' && part.parts) visitSubstitutions(part, scope, substitute);
    return part.value;
  }
  if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return expandParts(part.parts, scope, substitute);
  if (part.type === 'BraceExpansion')
    return part.parts ? expandParts(part.parts, scope, substitute) : part.text.slice(1, -1);
  if (part.type === 'ProcessSubstitution') {
    const { written } = scope.reading;
    const output = substitute(part.script, scope);
    const path = `/dev/fd/${written.size + 63}`;
    written.set(path, output);
    return path;
  }
  const text = expansion(part, scope, substitute);
  spend(scope, text.length);
  return split ? text.replace(/\s+/g, BREAK) : text;
}

export function expandParts(parts: readonly WordPart[], scope: Scope, substitute: Substitute): string {
  return parts.map((part) => expandPart(part, scope, substitute, false)).join('');
}

/** The texts that `{a,b}` stands for. A sequence or nested braces count as a wildcard. */
function alternatives(inside: string): string[] {
  if (!inside.includes(',')) return ['*'];
  return inside.split(',').map((choice) => (/[{}]/.test(choice) ? '*' : choice));
}

function expand(word: Word, scope: Scope, substitute: Substitute, split: boolean): string[] {
  // A shell would drop these backslashes, but whoever wrote them meant a Windows path.
  if (/^([a-z]:|%\w+%|\$env:\w+|\.\.?|~)\\|^\$env:/i.test(word.text) && !/[`(]/.test(word.text)) return [word.text];
  const texts = expandWord(word, scope, substitute, split);
  const home = word.text.startsWith('~/') ? variable(scope, 'HOME') : '';
  // If the command has set HOME to a temporary folder, `~` means that folder.
  const isScratch = home !== '' && classifyPath(home).area === 'temporary' && !home.includes(BREAK);
  return isScratch ? texts.map((text) => text.replace(/^~/, () => home)) : texts;
}

function expandWord(word: Word, scope: Scope, substitute: Substitute, split: boolean): string[] {
  if (!word.parts) return [word.value];
  let texts = [''];
  for (const part of word.parts) {
    const text = expandPart(part, scope, substitute, split);
    const choices = part.type !== 'BraceExpansion' ? [text] : split ? alternatives(text) : [`{${text}}`];
    spend(scope, texts.length * (choices.length + text.length));
    texts = texts.flatMap((start) => choices.map((choice) => start + choice));
  }
  return texts;
}

/** A word where the shell does not split: an assignment, a redirection, a here-string. */
export function expandText(word: Word, scope: Scope, substitute: Substitute): string {
  return expand(word, scope, substitute, false).join(' ');
}

/** The arguments that a word becomes. */
export function expandFields(word: Word, scope: Scope, substitute: Substitute): string[] {
  const texts = expand(word, scope, substitute, true);
  if (!word.parts) return texts;
  const quoted = /^["']/.test(word.text);
  return texts.flatMap((text) => text.split(BREAK)).filter((field) => field !== '' || quoted);
}
