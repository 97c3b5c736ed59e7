// Reads a policy file, which people write by hand. So a fault is reported with its line and its cause.
import { printParseErrorCode, visit } from 'jsonc-parser';
import { CodedError } from './errors.ts';
import { parseJson, repeatsMember, tryJson } from './json.ts';

/** Names a member in an error. The file may be untrusted, so only a short, plain name is quoted. */
export const memberName = (name = ''): string => (/^[\w$-]{1,24}$/.test(name) ? `The member "${name}"` : 'A member');

/** Common mistakes, recognised by the text at the position of the error. */
const CAUSES: [RegExp, string][] = [
  [/^(\/[/*]|#)/, 'JSON cannot hold a comment. Take it out, or put it in "note" or "reason"'],
  [/^(```|~~~)/, 'That is a Markdown fence. Take it out, and the one that closes it'],
  [/^[“”‘’']/, 'JSON needs straight double quotes. Type them again'],
  [/^(<{7}|={7}|>{7})/, 'That is the mark of a merge conflict. Settle the conflict'],
  [/^[\0\ufffd]/, 'The file is not UTF-8. Save it as that'],
  [/^$/, 'The file ends too early. Close every bracket and quote'],
];

function causeOf(code: string, before: string, rest: string): string {
  const usual = CAUSES.find(([start]) => start.test(rest))?.[1];
  if (usual) return usual;
  if (/^[\]}]/.test(rest) && before.trimEnd().endsWith(','))
    return 'The comma before this bracket is one too many. Take it out';
  if (code === 'CommaExpected') return 'A comma is missing before this. Add it';
  return code === 'InvalidEscapeCharacter'
    ? 'A backslash must be written twice'
    : 'This is not what JSON allows there. Correct it';
}

/**
 * Throws `bad_json` at the first error. A repeated member is an error, since a person reads the first and JSON the
 * last.
 */
export function parsePolicyJson(text: string, file: string): unknown {
  const value = tryJson(text);
  if (value !== undefined && !repeatsMember(text, value)) return parseJson(text, file);
  const open: Set<string>[] = [];
  let depth = 0;
  function fail(fault: string, line: number, cause: string): never {
    throw new CodedError('bad_json', `${file} ${fault} on line ${line + 1}. ${cause}.`);
  }
  // The library's parser is recursive, so limit the depth well before the stack could overflow.
  function enter(line: number): void {
    if (++depth > 64) fail('nests too deeply', line, 'Make it simpler');
  }
  visit(
    text,
    {
      onArrayBegin: (_offset, _length, line) => enter(line),
      onArrayEnd: () => void depth--,
      onObjectBegin(_offset, _length, line) {
        enter(line);
        open.push(new Set());
      },
      onObjectEnd() {
        depth--;
        open.pop();
      },
      onObjectProperty(name, _offset, _length, line) {
        if (open.at(-1)?.has(name))
          fail('gives a member twice', line, `${memberName(name)} is there already. Keep one`);
        open.at(-1)?.add(name);
      },
      onError(code, offset, _length, line) {
        fail(
          'is not valid JSON',
          line,
          causeOf(printParseErrorCode(code), text.slice(0, offset), text.slice(offset, offset + 8)),
        );
      },
    },
    { disallowComments: true },
  );
  return parseJson(text, file);
}
