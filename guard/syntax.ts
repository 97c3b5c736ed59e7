// Reads the three languages of config files. Each parser loads at first use, and no error quotes the text.
import { CodedError } from '../shared/errors.ts';
import { parseJson } from '../shared/json.ts';
import { checkDepth, MIB, tooLarge } from '../shared/limits.ts';

/** The YAML library searches the document once for each alias. */
const MAX_ALIASES = 100;

/** These two parsers are far slower than JSON's. */
function checkLength(text: string, what: string): void {
  if (text.length > MIB) throw tooLarge(what, '1 MiB for YAML and TOML');
}

function badSyntax(what: string, language: string, line: unknown): CodedError {
  const where = typeof line === 'number' ? ` near line ${line}` : '';
  return new CodedError('bad_syntax', `${what} is not valid ${language}${where}. Correct it, and save it as UTF-8.`);
}

/** JSON that may have comments and trailing commas. */
export async function parseJsonc(text: string, what: string): Promise<unknown> {
  const { createScanner } = await import('jsonc-parser');
  // The library's own parser recurses without limit and drops `__proto__`, so it only finds what JSON must not see.
  const scanner = createScanner(text);
  const kept: string[] = [];
  let [previous, comma] = ['', -1];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    const isComment = /^\/[/*]/.test(token) && !scanner.getTokenError();
    kept.push(isComment ? token.replace(/[^\n]+/g, ' ') : token);
    if (isComment || !token.trim()) continue;
    if (comma >= 0 && (token === '}' || token === ']')) kept[comma] = '';
    comma = token === ',' && previous !== '{' && previous !== '[' ? kept.length - 1 : -1;
    previous = token;
  }
  return parseJson(kept.join(''), what);
}

export async function parseToml(text: string, what: string): Promise<unknown> {
  checkLength(text, what);
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text);
  } catch (error) {
    throw badSyntax(what, 'TOML', error instanceof TomlError && error.line);
  }
}

/** Checks every document in the text, and returns a function that gives the first one's value. */
export async function parseYaml(text: string, what: string): Promise<() => unknown> {
  checkLength(text, what);
  const { parseAllDocuments, visit } = await import('./yaml.ts');
  // Checking for repeated keys, and quoting the line of each error, both take quadratic time.
  const documents = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false, merge: true, logLevel: 'error' });
  const error = documents.find(({ errors }) => errors.length > 0)?.errors[0];
  if (error) throw badSyntax(what, 'YAML', text.slice(0, error.pos[0]).split('\n').length);
  return () => {
    const [document] = documents;
    let [aliases, value]: [number, unknown] = [0, undefined];
    if (document) visit(document, { Alias: () => void aliases++ });
    if (aliases > MAX_ALIASES) throw tooLarge(what, `${MAX_ALIASES} YAML aliases`);
    try {
      value = document?.toJS();
    } catch {
      throw badSyntax(what, 'YAML, or its aliases expand too far', undefined);
    }
    checkDepth(value, what);
    return value;
  };
}
