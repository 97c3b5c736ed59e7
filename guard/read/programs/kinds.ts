// Groups of programs. Except for interpreters, their arguments are data, in which a word such as `delete` is harmless.
import { CLIENTS } from '../../../shared/clients/index.ts';
import { setOf } from '../../rules/rule.ts';

/** Programs whose arguments are plain text, and not paths. */
export const TALKERS = setOf(`
  echo print printf setopt unsetopt autoload : true false exit return sleep wait seq expr let yes man info tldr whatis apropos which whereis help
  hash basename dirname export declare typeset local readonly unset set shift read alias unalias trap say logger tput
  notify-send date cal uname whoami id groups uptime nproc ps pgrep pidof top htop free lsof ss netstat pwd tr printenv
  write-host write-output compgen shopt ulimit umask getopts break continue clear jobs fg bg disown mktemp figlet cowsay`);

/** Programs that look at the names and sizes of files, and not at their contents. */
export const LISTERS = setOf(`
  ls ll la dir tree eza exa lsd stat file du df ncdu dust test [ realpath readlink wc cd pushd popd mkdir touch find fd
  fdfind locate md5sum sha1sum sha256sum sha512sum shasum cksum cloc tokei scc get-childitem lsblk blkid findmnt rmdir`);

/** They print the content of the files that they are given. */
export const READERS = setOf(`
  cat tac bat batcat head tail less more nl od xxd hexdump strings base64 base32 sort uniq cut paste column comm join
  fold fmt rev diff cmp colordiff delta zcat bzcat xzcat zless iconv expand envsubst get-content type glow shuf`);

/** They take a pattern or a program first, and then print from files. */
export const SEARCHERS = setOf('grep egrep fgrep zgrep rg ag ack sed awk mawk jq yq sd select-string findstr');

/** Each interpreter's language, and the flags that give it code. */
export const INTERPRETERS: ReadonlyMap<string, { language: string; code: string[] }> = new Map(
  Object.entries({
    'python pypy py ipython': { language: 'python', code: ['-c'] },
    'node nodejs tsx ts-node zx': { language: 'node', code: ['-e', '-p', '--eval', '--print'] },
    ruby: { language: 'ruby', code: ['-e'] },
    perl: { language: 'perl', code: ['-e', '-E'] },
    php: { language: 'php', code: ['-r'] },
    'lua rscript julia osascript': { language: 'other', code: ['-e'] },
  }).flatMap(([programs, kind]) => programs.split(' ').map((program) => [program, kind] as const)),
);

/** Compilers, checkers, test runners and editors: they work on the project and destroy nothing. */
const TOOLS = setOf(`
  tsc eslint prettier biome oxlint stylelint jest vitest mocha ava tap playwright cypress pytest unittest tox nox mypy
  pyright ruff black isort flake8 pylint bandit coverage rspec rubocop phpunit pest phpstan gofmt goimports golangci-lint
  rustc rustfmt gcc g++ cc clang clang++ clang-format clang-tidy javac kotlinc swiftc cmake ctest ninja meson shellcheck
  shfmt hadolint yamllint markdownlint esbuild webpack rollup vite protoc pandoc ffmpeg ffprobe magick convert code vim
  vi nvim nano emacs open xdg-open tar zip unzip gzip gunzip bzip2 xz zstd patch semgrep ast-grep sqlfluff pg_format
  bats codespell pydoc json.tool dig nslookup host ping traceroute whois aider llm ollama
  ${CLIENTS.flatMap(({ program, takesPrompt }) => (takesPrompt && program) || []).join(' ')}`);

export function takesOnlyData(program: string): boolean {
  return [TALKERS, LISTERS, READERS, SEARCHERS, TOOLS].some((programs) => programs.has(program));
}
