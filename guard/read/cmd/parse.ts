// Parses a cmd command line or batch file. Words keep their quotes and variables, which walk.ts expands later.

export type Statement =
  | { kind: 'command'; words: string[]; at: number }
  /** Statements that all run. */
  | { kind: 'group'; body: Statement[] }
  /** What follows `if`, `else`, `&&` or `||`. */
  | { kind: 'branch'; body: Statement }
  | { kind: 'pipeline'; stages: Statement[] }
  | { kind: 'for'; options: string[]; variable: string; set: string; body: Statement }
  | { kind: 'redirected'; body: Statement; redirections: Redirection[] };

export interface Redirection {
  /** Such as `>`, `2>>` or `<`. */
  operator: string;
  target: string;
}

const MAX_DEPTH = 40;
const SPACE = /(?:[^\S\n]|\^\n)*/y;
/** A quote that is left open ends with its line. A closing bracket ends a word only inside brackets. */
const WORD = /(?:"[^"\n]*"?|\^[\s\S]?|[^\s"^&|<>]+)+/y;
const INNER_WORD = /(?:"[^"\n]*"?|\^[\s\S]?|%\w{1,40}\(x86\)%|[^\s"^&|<>)])+/y;

/** This accepts almost any text, as cmd does. It throws a `RangeError` for a script that nests too deeply. */
export function parseCmd(text: string): Statement {
  let [at, brackets, depth] = [0, 0, 0];

  function take(pattern: RegExp): string | undefined {
    SPACE.lastIndex = at;
    SPACE.test(text);
    at = pattern.lastIndex = SPACE.lastIndex;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }
  const takeWord = (): string | undefined => take(brackets > 0 ? INNER_WORD : WORD);

  function takeRedirection(redirections: Redirection[]): boolean {
    const operator = take(/\d?(?:>>?|<)(?:&\d)?/y);
    if (operator && !operator.includes('&')) redirections.push({ operator, target: takeWord() ?? '' });
    return operator !== undefined;
  }

  function readIf(): Statement {
    take(/\/i\b/iy);
    take(/not\b/iy);
    const isUnary = take(/(?:exist|defined|errorlevel|cmdextversion)\b/iy);
    const left = takeWord() ?? '';
    if (!isUnary && !/==./.test(left)) {
      if (!left.endsWith('==')) take(/==|(?:equ|neq|lss|leq|gtr|geq)\b/iy);
      takeWord();
    }
    const body: Statement[] = [{ kind: 'branch', body: readChain() }];
    if (take(/else\b/iy)) body.push({ kind: 'branch', body: readChain() });
    return { kind: 'group', body };
  }

  function readFor(): Statement {
    const options: string[] = [];
    for (let word = takeWord(); word && !/^in$/i.test(word); word = takeWord()) options.push(word);
    const variable = options.pop()?.slice(-1) ?? '';
    const set = take(/\((?:"[^"\n]*"|'[^'\n]*'|[^)])*\)?/y)?.slice(1, -1) ?? '';
    take(/do\b/iy);
    return { kind: 'for', options, variable, set, body: readChain() };
  }

  function readStage(): Statement {
    take(/[@;,\s]*?(?=[^@;,\t ]|$)/y);
    if (take(/(?:rem(?=\s|$)|:)[^\n]*/iy)) return { kind: 'group', body: [] };
    if (take(/if(?=\s)/iy)) return readIf();
    if (take(/for(?=\s)/iy)) return readFor();
    const redirections: Redirection[] = [];
    const start = at;
    const words: string[] = [];
    const group = take(/\(/y) ? readLines() : undefined;
    for (;;) {
      if (takeRedirection(redirections)) continue;
      const word = group ? undefined : takeWord();
      if (!word) break;
      words.push(word);
    }
    const body: Statement = group ?? { kind: 'command', words, at: start };
    return redirections.length > 0 ? { kind: 'redirected', body, redirections } : body;
  }

  function readPipeline(): Statement {
    const stages = [readStage()];
    while (take(/\|(?!\|)/y)) stages.push(readStage());
    return { kind: 'pipeline', stages };
  }

  function readChain(): Statement {
    if (++depth > MAX_DEPTH) throw new RangeError('The script nests too deeply.');
    const body = [readPipeline()];
    let conditional: Statement[] | undefined;
    for (let operator = take(/&&?|\|\|/y); operator; operator = take(/&&?|\|\|/y)) {
      if (operator === '&') conditional = undefined;
      else if (operator === '||' || !conditional) {
        conditional = [];
        body.push({ kind: 'branch', body: { kind: 'group', body: conditional } });
      }
      (conditional ?? body).push(readPipeline());
    }
    depth--;
    return { kind: 'group', body };
  }

  /** Reads statements up to the closing bracket, or to the end of the script. */
  function readLines(inBrackets = true): Statement {
    brackets += Number(inBrackets);
    const body: Statement[] = [];
    while (at < text.length && !(inBrackets && take(/\)/y))) {
      body.push(readChain());
      take(/\n/y);
    }
    brackets -= Number(inBrackets);
    return { kind: 'group', body };
  }

  return readLines(false);
}
