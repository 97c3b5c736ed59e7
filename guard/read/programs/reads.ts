// Which files a call reads, and whether secrets are among them.

import { setOf } from '../../rules/rule.ts';
import { classOf, mention, readFile } from '../files.ts';
import { SECRET, UNKNOWN } from '../marks.ts';
import { resolve, type Scope } from '../scope.ts';
import { hasFlag, operandsOf, type ProgramCall, valuesOf } from './call.ts';
import { INTERPRETERS, LISTERS, READERS, SEARCHERS, TALKERS } from './kinds.ts';

const ARCHIVERS = setOf('tar bsdtar zip 7z 7za cpio pax rar ditto restic borg rclone compress-archive');
const COPIERS = setOf('cp scp rsync install ln diff gzip copy copy-item');
const TEXT_FLAGS = setOf(`-m -am --message -e --regexp --grep --title --body --notes --description -S -G -k --exclude
  --exclude-dir --include --glob -g -name -iname -path --ignore`);
const SEARCH_VALUES = '-e --regexp -A -B -C -m -g --glob --include --exclude --exclude-dir -t --type'.split(' ');

/** The files among a searcher's arguments: its first operand is a pattern or a program, unless a flag gave that. */
export function searchedFiles(call: ProgramCall): string[] {
  const valued = call.program === 'awk' ? ['-F', '-v'] : SEARCH_VALUES;
  const given = hasFlag(call, '--regexp', '--expression', '--files') || valuesOf(call, '-e', '-f').length > 0;
  return operandsOf(call, ...valued).slice(given ? 0 : 1);
}

function descends(call: ProgramCall): boolean {
  const { program } = call;
  if (['rg', 'ag', 'ack'].includes(program)) return hasFlag(call, '--hidden', '-u', '--unrestricted', '-.');
  if (ARCHIVERS.has(program)) return !hasFlag(call, '-x', '--extract') && !/^x[a-z]*$/.test(call.args[0] ?? '');
  return (
    (SEARCHERS.has(program) || COPIERS.has(program)) &&
    hasFlag(call, '-r', '-R', '-a', '--recursive', '--archive', '-recurse') &&
    !['sed', 'jq', 'yq'].includes(program)
  );
}

/** Whether a search keeps to kinds of file that no private folder holds. */
function skipsPrivateFiles(call: ProgramCall): boolean {
  if (!SEARCHERS.has(call.program) || hasFlag(call, '--exclude')) return false;
  const globs = valuesOf(call, '--include', '-g', '--glob');
  // Matches `*.md`, not `*.json`.
  const apart =
    /^\*\.(md|mdx|rst|[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|php|c|h|cpp|cs|sh|css|html|vue|ya?ml|toml|sql|tex|org)$/;
  return globs.length > 0 && globs.every((glob) => apart.test(glob));
}

/** The paths in `--file=x`, `if=x`, `@x` and `x:/mount`. */
function pathsIn(arg: string): string[] {
  if (arg.length > 4096 || (/^[a-z]+:\/\//i.test(arg) && !arg.startsWith('file:'))) return [];
  if (/^(file|[a-z]):[/\\]/i.test(arg) || !/[=@:,]/.test(arg)) return [arg.replace(/^-[a-zA-Z](?=[~/])/, '')];
  return arg.split(/[=@:,]/).filter(Boolean);
}

function namedPaths(call: ProgramCall): string[] {
  if (SEARCHERS.has(call.program)) {
    const files = searchedFiles(call);
    return files.length === 0 && call.input === '' && (descends(call) || call.program === 'rg') ? ['.'] : files;
  }
  const isText = (index: number): boolean =>
    READERS.has(call.program)
      ? /^(head|tail) -[nc]$/.test(`${call.program} ${call.args[index - 1]}`)
      : TEXT_FLAGS.has(call.args[index - 1] ?? '') && !/^[~/]\S*$/.test(call.args[index] ?? '');
  return call.args.flatMap((arg, index) =>
    isText(index) || /^-[\w-]*$|^--(exclude|ignore)/.test(arg) ? [] : pathsIn(arg),
  );
}

/** Whether git prints what the files that it names hold, or once held. */
function showsCommitted(call: ProgramCall): boolean {
  if (call.program !== 'git' || hasFlag(call, '--stat', '--name-only', '--name-status', '--quiet', '-e', '-s'))
    return false;
  const [subcommand = ''] = operandsOf(call, '-C', '-c');
  return /^(show|cat-file|diff|blame)$/.test(subcommand) || (subcommand === 'log' && hasFlag(call, '-p', '--patch'));
}

/** Notes every path that a call names. Gives what it reads from them. */
export function readNamedFiles(call: ProgramCall, scope: Scope): string {
  const { program } = call;
  if (TALKERS.has(program)) return '';
  const paths = namedPaths(call);
  const copies = COPIERS.has(program) && program !== 'diff';
  const sources = copies && !hasFlag(call, '-t', '--target-directory') ? paths.slice(0, -1) : paths;
  const recursive = descends(call) && !skipsPrivateFiles(call);
  // `tar -C folder name` reads `folder/name`, and not all of the folder.
  const base = ARCHIVERS.has(program) ? valuesOf(call, '-C', '--directory')[0] : undefined;
  const mounts = ['docker', 'podman'].includes(program) ? valuesOf(call, '-v', '--volume') : [];
  for (const mount of mounts) if (/^[~/]/.test(mount)) mention(scope, mount.split(':')[0] ?? '', true);
  for (const [index, written] of paths.entries()) {
    const path = base && written !== base && !/^[~/]/.test(written) ? `${base}/${written}` : written;
    const mayDescend = written !== base && !LISTERS.has(program) && 'maybe';
    mention(scope, path, (recursive && written !== base && index < sources.length) || mayDescend);
  }
  if (showsCommitted(call))
    return paths.map((path) => (classOf(scope, path).sensitive ? readFile(scope, path) : '')).join('');
  const shown = READERS.has(program) || (SEARCHERS.has(program) && !hasFlag(call, '-q', '-c', '-l'));
  if (INTERPRETERS.has(program) || program === 'json.tool') {
    // What a one-liner prints is mostly made from the files after it.
    const isFilter = program === 'json.tool' || /^(perl|ruby)$/.test(program);
    if (isFilter && !call.args.some((arg) => /^-\w{0,4}i/.test(arg)))
      return paths.map((path) => readFile(scope, path)).join('');
  }
  if (!shown && !copies && !ARCHIVERS.has(program) && program !== 'source' && program !== '.') return '';
  const identity = new Set(program === 'scp' || program === 'rsync' ? valuesOf(call, '-i', '-e') : []);
  const read = sources.filter((written) => !identity.has(written));
  const content = read
    .map((written) => readFile(scope, written, program === 'source' || program === '.' ? 'load' : 'content'))
    .join('');
  // A copy or an archive of a secret is a secret, should a later part of the command send it.
  const made = copies ? paths.at(-1) : paths.find((path) => /\.(tar|tgz|gz|zip|7z)$/.test(path));
  if (made && content.includes(SECRET)) scope.reading.written.set(resolve(scope, made), SECRET);
  const staysInFiles = (copies && program !== 'gzip' && !/^\/dev\/(std|tty)/.test(made ?? '')) || (made && !shown);
  const editsInPlace = program === 'sed' && call.args.some((arg) => /^(-[a-zA-Z]{0,4}i|--in-place)/.test(arg));
  return staysInFiles || editsInPlace ? UNKNOWN : content;
}
