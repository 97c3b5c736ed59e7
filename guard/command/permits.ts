// The policy's permissions, within a command. Each program that the command starts is matched alone, so one that is
// allowed carries no other with it: not the next in line, a substitution, a redirection, its input or its script.
import { fitsGlob, followLinks, isWithin } from '../paths.ts';
import type { Permit } from '../permissions/in-force.ts';
import { allowsOf, allowsPath, stopsForHost, stopsForPath, stopsOf } from '../permissions/match.ts';
import { plainWords } from '../permissions/schema.ts';
import { type Call, callOf, hasFlag, programName } from './call.ts';
import { isUnresolved } from './marks.ts';
import { matches } from './patterns.ts';
import { SEARCHERS, TALKERS } from './programs.ts';
import { setOf } from './rule.ts';
import { type Analysis, resolve, type Scope, spend } from './scope.ts';

/** They run a command here, as this user, with the arguments that it shows. */
const TRANSPARENT = setOf('sh bash zsh dash pwsh powershell cmd env timeout time nice nohup command exec');

const parsed = new WeakMap<Permit, string[]>();

function wordsOf(permit: Permit): string[] {
  const words = parsed.get(permit) ?? plainWords(permit.pattern) ?? [];
  parsed.set(permit, words);
  return words;
}

/** A wildcard stands for no flag, no way up out of a folder, and nothing that is known only once the command runs. */
function fitsWord(wanted: string, word: string): boolean {
  if (wanted === word) return true;
  const strays = /(^|[/\\])\.\.([/\\]|$)/.test(word) || (word.startsWith('-') && !wanted.startsWith('-'));
  return wanted.includes('*') && !strays && fitsGlob(wanted, word);
}

/** Word for word. A lone `*` at the end stands for any further arguments. */
function isExactly(pattern: string[], words: string[]): boolean {
  const fixed = pattern.length > 1 && pattern.at(-1) === '*' ? pattern.slice(0, -1) : pattern;
  const hasLength = fixed === pattern ? words.length === fixed.length : words.length >= fixed.length;
  return hasLength && fixed.every((wanted, i) => fitsWord(wanted, words[i] ?? '')) && !words.some(isUnresolved);
}

/** The program by any path, with these words and flags among whatever others. */
function isAmong(pattern: string[], call: Call): boolean {
  if (!fitsGlob(programName(pattern[0] ?? ''), call.program)) return false;
  const { operands, args } = callOf(pattern, '');
  const words = operands.filter(({ after }) => !after).map(({ text }) => text.toLowerCase());
  const hasFlag = (flag: string): boolean => matches(call, { words: [], flags: [[flag]], absent: [] });
  const hasWords = (...wanted: string[]): boolean =>
    matches(call, { words: wanted.map((word) => [word === '*' ? '...' : word]), flags: [], absent: [] });
  const spelled = (flag: string): string => flag.replace(/^(-.(?==|$))?(.*)/s, (_, a = '', b) => a + b.toLowerCase());
  return (
    hasWords(...words.flatMap((word, i) => (i === 0 ? [word] : ['*', word]))) &&
    // A word that follows a flag may be its value, which can also be given as `--flag=value`.
    operands.every(
      ({ text, after }) => !after || hasWords('*', text.toLowerCase()) || hasFlag(spelled(`${after}=${text}`)),
    ) &&
    args
      .filter((arg) => /^-(?!-?$)/.test(arg))
      .every(
        (flag) =>
          hasFlag(spelled(flag)) ||
          (/^-[a-zA-Z]{2,4}$/.test(flag) && [...flag.slice(1)].every((letter) => hasFlag(`-${letter}`))),
      )
  );
}

/** Matches the address in `https://a.example/x`, `git@a.example:repo`, `--host=a.example` and `-ha.example`. */
const addressesIn = (arg: string): string[] =>
  arg
    .slice(0, 4096)
    .split(/[\s'"(),;]+/)
    .flatMap((part) => [part, part.replace(/^[\w.-]+=|^-\w/, '')])
    .map((part) => (part.includes('://') ? part.replace(/^[^:]*\+/, '') : part.replace(/:(?!\d+(\/|$)).*/, '')))
    .filter((part) => /^[\w[]/.test(part));

/** Reports the permissions that stop this call. */
export function reportStops(call: Call, scope: Scope): void {
  const { permits, stop } = scope.analysis;
  for (const permit of stopsOf(permits, 'command')) if (isAmong(wordsOf(permit), call)) stop(permit);
  if (stopsOf(permits, 'host').length === 0 || TALKERS.has(call.program) || SEARCHERS.has(call.program)) return;
  for (const address of new Set(call.args.flatMap(addressesIn))) stopsForHost(permits, address).forEach(stop);
}

const holdsIn = ({ local, root }: Permit, cwd: string): boolean => !local || isWithin(cwd, root);

/** Whether the whole command is, letter for letter, one that is allowed. Only so can a pipeline or a list be. */
export const allowsWhole = (permits: Permit[], command: string, cwd: string): boolean =>
  allowsOf(permits, 'command').some((permit) => permit.pattern === command.trim() && holdsIn(permit, cwd));

/** A program that is being judged, and the pattern that allows it. */
interface Running {
  program: string;
  pattern: string[] | undefined;
}

function allowingPattern(words: string[], scope: Scope, input: string, outer: Running[]): string[] | undefined {
  const { permits, written } = scope.analysis;
  if (input !== '' || (written.size > 0 && words.some((word) => written.has(resolve(scope, word))))) return undefined;
  // The pattern `sudo make install` names what sudo runs.
  const around = outer.at(-1)?.pattern ?? [];
  const tails = around.map((_, i) => around.slice(i)).filter(([first = ''], i) => i > 0 && !first.includes('*'));
  const isDirect = outer.every(({ program }) => TRANSPARENT.has(program));
  const own = isDirect ? allowsOf(permits, 'command').filter((permit) => holdsIn(permit, scope.cwd)) : [];
  return [...tails, ...own.map(wordsOf)].find((pattern) => pattern.length > 0 && isExactly(pattern, words));
}

/** In `made`. A link can be moved, chained or matched by a wildcard, so after one no path is known to stay in its folder. */
const SOME_LINK = 'link:any';

function placesLink(call: Call, scope: Scope): boolean {
  if (call.program === 'ln' || (call.program === 'cp' && hasFlag(call, '-s', '--symbolic-link'))) return true;
  const { links } = scope.analysis;
  const isLink = (path: string): boolean => links.has(path) && !links.has(path.slice(0, path.lastIndexOf('/')));
  return /^(mv|cp|rsync)$/.test(call.program) && call.args.some((arg) => isLink(resolve(scope, arg)));
}

/** Has `analysis.isAllowed` say, at each moment, whether what is being judged is an allowed program's own doing. */
export function applyPermits(analysis: Analysis): void {
  const { run, script, windows } = analysis;
  const running: Running[] = [];
  const owners = analysis.permits.filter(({ from }) => from === 'policy');
  let teamBudget = analysis.budget;
  // Telling what is allowed draws on the reading's budget too, and an untrusted file allows nothing.
  const allowsAny = analysis.permits.some(({ action }) => action === 'allow');

  /** A team's file has a budget of its own. If its length could end the reading, it would hide a denial further on. */
  function spendOnPermits(scope: Scope, words: number): void {
    spend(scope, (owners.length * words) >> 3);
    teamBudget -= ((analysis.permits.length - owners.length) * words) >> 3;
    if (teamBudget >= 0) return;
    analysis.permits = owners;
    analysis.report('shell.too-complex');
  }

  function judged(isAllowed: boolean, judge: () => string): string {
    const before = analysis.isAllowed;
    analysis.isAllowed = isAllowed;
    try {
      return judge();
    } finally {
      analysis.isAllowed = before;
    }
  }

  analysis.script = (...given) => judged(false, () => script(...given));
  analysis.windows = {
    ...windows,
    powershell: (...given) => judged(false, () => windows.powershell(...given)),
    cmd: (...given) => judged(false, () => windows.cmd(...given)),
  };
  analysis.run = (words, scope, input) => {
    spendOnPermits(scope, words.length);
    const call = callOf(words, input);
    reportStops(call, scope);
    const pattern = allowsAny ? allowingPattern(words, scope, input, running) : undefined;
    running.push({ program: call.program, pattern });
    const output = judged(pattern !== undefined, () => run(words, scope, input));
    running.pop();
    if (allowsAny && placesLink(call, scope)) analysis.made.add(SOME_LINK);
    return output;
  };
}

/** Reports the permissions that stop a command at a resolved path, under any of its names. */
export function applyPathPermits({ analysis }: Scope, names: string[], recursive: boolean): void {
  if (analysis.permits.length === 0) return;
  for (const path of new Set(names)) stopsForPath(analysis.permits, path, recursive).forEach(analysis.stop);
}

/** Whether the policy allows this resolved path, and also where it leads. */
export const isAllowedPath = ({ analysis: { permits, links, made } }: Scope, path: string): boolean =>
  permits.length > 0 &&
  !made.has(SOME_LINK) &&
  allowsPath(permits, path) &&
  allowsPath(permits, followLinks(path, links));
