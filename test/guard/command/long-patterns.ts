import fs from 'node:fs';
import path from 'node:path';

const ROOT = path.join(import.meta.dirname, '../../..');
const LONG = 80;
/** A literal that begins a line, a value or an argument. */
const LITERAL = /(?<=^\s*|[=(:!,&|?] ?|return )\/(?![/*])((?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+)\/([a-z]*)/g;
const EXAMPLES = /\/\/ Matches `(.*)`, not `(.*)`\.$/;

/** Each long regular expression of the guard, with the examples in the comment above it. */
export function longPatterns() {
  const files = fs.readdirSync(path.join(ROOT, 'guard'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  // The rewrites of zsh have their examples in their own rows.
  return files
    .filter((file) => !file.endsWith('zsh.ts'))
    .flatMap((file) => {
      const lines = fs.readFileSync(path.join(ROOT, 'guard', file), 'utf8').split('\n');
      return lines.flatMap((line, index) => {
        const found = /^\s*(\/\/|\/?\*)/.test(line)
          ? []
          : [...line.matchAll(LITERAL)].filter(([, source]) => source.length > LONG);
        const above = lines.slice(Math.max(0, index - 2), index).findLast((text) => EXAMPLES.test(text));
        const [, matches, misses] = EXAMPLES.exec(above ?? '') ?? [];
        return found.map(([, source, flags]) => ({ at: `${file}:${index + 1}`, source, flags, matches, misses }));
      });
    });
}
