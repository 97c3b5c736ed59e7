// What PowerShell and cmd do to files. Each action is read as the matching Unix command, so the same rules apply.

import { fitsGlob } from '../../paths.ts';
import { mention, writeTo } from '../files.ts';
import { SECRET, UNKNOWN } from '../marks.ts';
import { resolve, type Scope, spend } from '../scope.ts';

/** Takes off the spellings that only Windows has. */
export function pathOf({ cwd }: Scope, written: string): string {
  const path = written
    .replace(/^(microsoft\.powershell\.core\\)?filesystem::/i, '')
    // This machine's own share of a drive.
    .replace(/^\\\\(localhost|127\.0\.0\.1|\.)\\([a-z])\$/i, '$2:')
    // A short name, such as `PROGRA~1`, is the start of a long one without its dots.
    .replace(/(?<=[\\/])(\w{6})~\d(?=[\\/]|$)/g, (name, start) =>
      /^agentp$/i.test(start) ? '.agentprivacy' : /^swords$/i.test(start) ? 'swordsman' : name,
    );
  // `\Users` is on the working folder's drive.
  return /^(\\(?!\\)|\/(users|windows)\b)/i.test(path) ? (/^[a-z]:/i.exec(cwd)?.[0] ?? '') + path : path;
}

const KEYSTORE_FILES = ['identity.json', 'ledger.jsonl', 'policy.json'];

/** Unlike bash's, these shells' wildcards also stand for the dot that begins a name. */
export function mentionWildcards(scope: Scope, written: string, recursive: boolean): void {
  if (!/[*?[]/.test(written)) return;
  const names = resolve(scope, written).split('/');
  const last = names.at(-1)?.toLowerCase() ?? '';
  if (names.includes('**') && KEYSTORE_FILES.some((file) => fitsGlob(last, file)))
    mention(scope, names.slice(0, names.indexOf('**')).join('/'), true);
  for (const folder of scope.reading.situation.privateFolders) {
    const wanted = folder.split('/');
    const fits = (name: string, i: number): boolean =>
      name !== '**' && fitsGlob(name.toLowerCase().replace(/\[[^\]]{1,64}\]/g, '?'), wanted[i]?.toLowerCase() ?? '');
    mention(scope, names.map((name, i) => (fits(name, i) ? (wanted[i] ?? name) : name)).join('/'), recursive);
  }
}

/** Reads a Unix program on these paths. With `recursive`, whatever lies below them counts as reached. */
export function runOnFiles(scope: Scope, program: string[], written: string[], input = '', recursive = false): string {
  const paths = written.filter(Boolean).map((path) => pathOf(scope, path).replace(/^-/, './-'));
  // The names in a home folder are no secret, however deep the listing goes.
  const judged = program[0] === 'ls' && !recursive ? paths.map((path) => path.replace(/\/\*\*.*/s, '')) : paths;
  for (const path of judged) {
    mentionWildcards(scope, path, recursive);
    if (recursive) mention(scope, resolve(scope, path), true);
  }
  return scope.reading.run([...program, ...judged], scope, input);
}

/** Notes arguments that may or may not be paths, of something that we know nothing about. */
export function mentionAll(scope: Scope, texts: string[]): void {
  for (const text of texts.filter((one) => one.length <= 4096 && !one.includes('\n') && /[\\/]|^\./.test(one))) {
    if (!/\s/.test(text) || /^([a-z]:|[~.\\/])/i.test(text)) mention(scope, pathOf(scope, text), 'maybe');
  }
}

export function readFiles(scope: Scope, paths: string[]): string {
  return paths.length > 0 ? runOnFiles(scope, ['cat'], paths) : '';
}

export function removeFiles(scope: Scope, paths: string[], recursive: boolean): void {
  for (const path of paths) mentionWildcards(scope, pathOf(scope, path), recursive);
  runOnFiles(scope, recursive ? ['rm', '-r'] : ['rm'], paths);
}

function transfer(scope: Scope, program: string[], sources: string[], targets: string[], recursive: boolean): void {
  if (sources.length === 0) return;
  for (const source of sources) mentionWildcards(scope, pathOf(scope, source), recursive);
  for (const target of targets.length > 0 ? targets : ['.']) runOnFiles(scope, program, [...sources, target]);
}

export function copyFiles(
  scope: Scope,
  sources: string[],
  targets: string[],
  recursive: boolean,
  forced = false,
): void {
  transfer(scope, ['cp', ...(recursive ? ['-r'] : []), ...(forced ? ['-f'] : [])], sources, targets, recursive);
}

export function moveFiles(scope: Scope, sources: string[], targets: string[]): void {
  transfer(scope, ['mv'], sources, targets, true);
}

export function writeFile(scope: Scope, written: string, content: string, append: boolean): void {
  if (/^(nul:?|\/dev\/null|)$/i.test(written)) return;
  const { written: files } = scope.reading;
  const path = resolve(scope, pathOf(scope, written));
  spend(scope, content.length >> 2);
  mentionWildcards(scope, path, false);
  writeTo(scope, path, append ? 'edit' : 'replace');
  if (!append && content.trim() === '' && !files.has(path)) writeTo(scope, path, 'empty');
  const whole = append && files.has(path) ? `${files.get(path)}\n${content}` : content;
  // These shells edit a file by writing it anew. One that was only edited is still known by its name.
  const isEdit = whole.startsWith(UNKNOWN) && !whole.includes(SECRET);
  files.set(path, isEdit ? '' : whole);
}
