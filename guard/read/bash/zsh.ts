// zsh's common syntax, rewritten as the bash that means the same. It is tried only on text that is not valid bash,
// and what it gives must be valid in turn.

/** What to find, what to put, zsh that it changes, and text that it must leave alone. */
type Rewrite = [found: RegExp, bash: string, changes: string, leaves: string];

// biome-ignore format: a table reads best with a row to a line
export const ZSH_REWRITES: Rewrite[] = [
  // Glob qualifiers only narrow a match. Those that run code, `e` and `+`, are left to fail.
  [/(?<=[\w*?/\]}])\((?:#q)?(?![-.N]*\+)[-+.,/@^:[\]\dA-Za-df-z]{1,24}\)(?=[\s;)|&]|$)/g, '', 'ls *.md(N)', 'ls *.md(e:x:)'],
  [/(?<=[\w/.*])\((?=[\w.*-]{1,40}(\|[\w.*-]{1,40}){1,20}\))/g, '@(', 'ls *.(js|ts)', 'echo $(a|b)'],
  [/(?<=\s)=\(/g, '<(', 'diff =(ls) b', 'a=(b c)'],
  [/&\|/g, '&', 'make &|', 'make |& cat'],
  [/\bforeach (\w+) \(([^()\n]{0,500})\)([^\0]{0,2000}?[;\n] {0,20})end\b/g, 'for $1 in $2; do $3done', 'foreach f (a b) ls $f; end', 'git submodule foreach ls'],
  [/\bfor (\w+) \(([^()\n]{0,500})\);?/g, 'for $1 in $2;', 'for f (a b) ls $f', 'for ((;;)); do ls; done'],
  [/\bfor (\w+) (\w+)(?<! in) in ([^;\n]{0,500})/g, 'for $1 in $3; do :; done; for $2 in $3', 'for k v in a b; do ls; done', 'for k in in b; do ls; done'],
  [/(\bfor \w+ in [^;\n]{0,500};) {0,9}(?!do\b|[\s{#])([^;\n]{1,500})/g, '$1 do $2; done', 'for f in a b; ls $f', 'for f in a b; do ls; done'],
  [/(?<=^|[;\n&|] {0,9})\( ?\) ?(?=\{)/g, '', '() { ls; }', 'f() { ls; }'],
  [/\} always \{/g, '}; {', '{ ls; } always { ls; }', 'echo always'],
  [/\bif (\[\[[^\n]{1,300}?\]\]|\(\([^\n]{1,300}?\)\)) \{([^{}]{0,2000})\}(?: else \{([^{}]{0,2000})\})?/g, 'if $1; then $2\nelse :\n$3\nfi', 'if [[ -f a ]] { ls }', 'if [[ -f a ]]; then ls; fi'],
  [/(?<=(?:^|\s)\{ [^{}\n]{0,500}[^;&\s{}]) \}/g, '; }', 'f() { ls }', 'f() { ls; }'],
];

const MAX_LENGTH = 16_384;

export function zshAsBash(text: string): string {
  return text.length > MAX_LENGTH
    ? text
    : ZSH_REWRITES.reduce((done, [found, bash]) => done.replace(found, bash), text);
}
