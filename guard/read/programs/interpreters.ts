// Shells and interpreters: finding the code that they are given, and reading it as what it is.

import { setOf } from '../../rules/rule.ts';
import { BREAK } from '../bash/words.ts';
import { writeTo } from '../files.ts';
import { DECODED, DOWNLOADED, derivedFrom, isUnresolved, UNKNOWN } from '../marks.ts';
import { childOf, resolve, type Scope } from '../scope.ts';
import { hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';
import { readInline } from './inline.ts';
import { INTERPRETERS } from './kinds.ts';

export const SHELLS = setOf('sh bash zsh dash ksh ash fish csh tcsh mksh');

const VALUED = ['-r', '--require', '--import', '--loader', '--env-file', '-W', '-X', '-I', '-d', '--tsconfig'];

/** Reports code that cannot be known before it runs. Returns true if none of the code is left to read. */
export function isUnreadable(code: string, { reading }: Scope): boolean {
  const text = code.trim();
  if (!isUnresolved(text.charAt(0)) || text.length > 8) return false;
  if (text.includes(DOWNLOADED)) reading.danger('network.download-and-run');
  else reading.danger(text.includes(DECODED) ? 'shell.encoded' : 'shell.unresolved');
  return true;
}

/** Shell code that runs in a new process, with its positional arguments from `$0` on. */
export function runScript(code: string, scope: Scope, input = '', args: string[] = []): string {
  const inner = childOf(scope, { nested: true, pipefail: false });
  for (const [index, arg] of args.entries()) inner.variables.set(String(index), arg);
  if (args.length > 1) inner.variables.set('@', args.slice(1).join(BREAK));
  return scope.reading.bash(code, inner, input);
}

export function runShell(call: ProgramCall, scope: Scope): string {
  const operands = call.operands.filter(
    ({ text, after, index }) =>
      !/^-[a-z]*o$|^--(rcfile|init-file)$/i.test(after ?? '') &&
      !/^(-|\+[a-z]+)$/i.test(text) &&
      !/^\+[a-z]*o$/i.test(call.args[index - 1] ?? ''),
  );
  const [first] = operands;
  const options = call.args
    .slice(0, first?.index)
    .filter((arg) => /^-[a-z]+$/i.test(arg))
    .join('');
  const words = first ? call.args.slice(first.index) : [];
  if (options.includes('n')) return '';
  if (options.includes('c') || hasFlag(call, '--command'))
    return runScript(words[0] ?? '', scope, call.input, words.slice(1));
  if (!first || options.includes('s') || first.text === '/dev/stdin') return runScript(call.input, scope);
  // The file is a program like any other, known by its name or by what the command wrote to it.
  return runFile(words, scope, call.input);
}

function runFile([file = '', ...args]: string[], scope: Scope, input: string): string {
  // Whichever file it is, the guard would have known only its name.
  if (file.split('/').at(-1)?.replaceAll(UNKNOWN, '*').includes('*') && !/[\ufdd1\ufdd2]/.test(file)) return UNKNOWN;
  return scope.reading.run([/[/\\]/.test(file) ? file : `./${file}`, ...args], childOf(scope), input);
}

export function runInterpreter(call: ProgramCall, scope: Scope): string {
  const { language, code } = INTERPRETERS.get(call.program) ?? { language: 'node', code: ['-e', '--eval'] };
  const script = call.operands.find(({ after }) => !after || !VALUED.includes(after) || code.includes(after));
  const own = { ...call, args: call.args.slice(0, script ? script.index + 1 : undefined) };
  const words = script ? call.args.slice(script.index) : [];
  if (script?.after === '-m') return scope.reading.run(words, childOf(scope), call.input);

  let texts = valuesOf(own, ...code).length > 0 ? valuesOf(call, ...code) : [];
  if (texts.length > 0 && own.args.some((arg) => /^-[a-z0-9]{0,4}i/.test(arg))) {
    for (const path of operandsOf(call).slice(1)) writeTo(scope, path, 'edit');
  }
  if (texts.length === 0 && (!script || script.text === '-')) texts = [call.input];
  else if (texts.length === 0) {
    const written = scope.reading.written.get(resolve(scope, words[0] ?? ''));
    if (written === undefined || written === UNKNOWN) return runFile(words, scope, call.input);
    texts = [written];
  }
  const printsValue = language === 'node' && hasFlag(call, '-p', '--print');
  for (const text of texts)
    if (!isUnreadable(text, scope)) readInline(printsValue ? `console.log(${text})` : text, language, scope);
  if (call.program === 'osascript')
    for (const [, script = ''] of texts.join('\n').matchAll(/do (?:shell )?script "([^"]*)"/g))
      runScript(script, scope);
  if (call.input.includes(DOWNLOADED) && texts.some((text) => /(?<![.\w])(exec|eval)\(/.test(text))) {
    scope.reading.danger('network.download-and-run');
  }
  return derivedFrom(call.input);
}
