// What it means to delete, overwrite or re-own a path.

import { holdsHooks } from '../client-paths.ts';
import {
  followLinks,
  isCredential,
  isDisk,
  isSensitive,
  isStartupFile,
  isSystemPath,
  isTemporary,
  isWithin,
  mayBeTeamPolicy,
} from '../paths.ts';
import { guardPrivate } from './keystore.ts';
import { isUnresolved } from './marks.ts';
import { isAllowedPath } from './permits.ts';
import { setOf } from './rule.ts';
import { resolve, type Scope } from './scope.ts';

/** Folders that a tool makes again, and whose names nobody gives to anything else. */
const GENERATED = setOf(`
  node_modules bower_components jspm_packages __pycache__ __pypackages__ .venv venv .tox .nox .eggs .hypothesis .cache
  .next .nuxt .output .svelte-kit .astro .angular .expo .docusaurus .turbo .vite .parcel-cache .nx .nyc_output .swc
  .gradle .dart_tool .stack-work .build .zig-cache zig-out zig-cache dist-newstyle deriveddata pods cmakefiles .terraform
  .terragrunt-cache .serverless .aws-sam cdk.out .ipynb_checkpoints .sass-cache .jekyll-cache htmlcov storybook-static
  playwright-report test-results .pnpm-store _cacache _npx _build _site elm-stuff .cxx .webpack .rollup.cache .wrangler
  .vs .cpcache .bloop .metals .ccls-cache .clangd .quasar .vinxi .nitro .open-next .contentlayer .temp .tmp autom4te.cache`);
/** Names that mean output inside a project, and may mean anything elsewhere. */
const OUTPUT = setOf(`
  dist build out target coverage obj bin tmp temp cache caches logs log vendor deps generated gen __generated__ output
  artifacts reports site debug release env wheelhouse .bundle testresults scratch lib-cov esm cjs __snapshots__
  screenshots`);
// Matches `dist-web`, not `distance`.
const OUTPUT_NAME = /^(dist|build|out|cmake-build|bazel|coverage|tmp|temp|\.?venv)[-_.]|[-_](build|dist|output|tmp)$/;
// Matches `.pytest_cache`, not `cache.py`.
const GENERATED_NAME =
  /^\.[\w.-]*cache$|\.(egg-info|dist-info|dsym|xcresult)$|^(\.coverage.*|\.ds_store|thumbs\.db|nohup\.out|a\.out|cmakecache\.txt|core\.[\d*]+)$/;
// Matches `a.pyc`, not `a.py`.
const LEFTOVER_FILE =
  /(\.(py[cod]|py\[co\]|o|obj|a|so|class|log|log\.?[\d*]+|tmp|temp|sw[op]|orig|rej|bak|tsbuildinfo|map|pid|out|aux|toc|prof|gcda|gcno|lcov|hi|beam|d|test|snap|whl|tgz)|~)$/;
/** Under one of these, `cache` or `logs` is the name of a module. */
const SOURCE = setOf('src app lib internal pkg');
// Matches `/documents/a`, not `/documentation/a`.
const PERSONAL = /^\/(documents|desktop|pictures|photos|music|movies|videos|dropbox|onedrive|backups?)(\/|$)/i;
const DATA_FILE = /\.(db|sqlite3?|duckdb|mdb|rdb|aof|dump|tfstate|kdbx|ibd)$/i;
const SCRATCH_DATA = /(^|[/._-])(test|tests|tmp|temp|cache|scratch)[._-][^/]*$/i;

/** Folders and files without which the machine, or everyone's work on it, is gone. */
const VITAL = new RegExp(
  `^(${[
    '/|[a-z]:/?|/mnt/[a-z]',
    '(/private)?/(bin|boot|dev|etc|home|lib|lib32|lib64|opt|proc|root|sbin|srv|sys|usr|var|system|library|users|applications|private)',
    '/usr/(bin|sbin|lib|lib64|local|share)|/var/lib|/system/library|/boot/(efi|grub2?|vmlinuz.*)|/(home|users)/[^/]+',
    '/etc/(passwd|shadow|group|fstab|sudoers)|/proc/sysrq-trigger',
    '[a-z]:/(windows(/system32)?|users(/[^/]+)?|program files( \\(x86\\))?)',
  ].join('|')})$`,
  'i',
);

/** `folder/*` is the folder, for all that is left of it. */
function withoutWildcards(path: string): string {
  const names = path.split('/');
  while (names.length > 1 && /^(\.?\*+|\*\.\*|\.\[[!^]\.\]\*|\.\?+\*)$/.test(names.at(-1) ?? '')) names.pop();
  return names.join('/') || '/';
}

function isVital({ analysis }: Scope, path: string): boolean {
  const whole = withoutWildcards(path);
  return VITAL.test(whole) || isWithin(analysis.home, whole);
}

function isInProject({ analysis: { project, home } }: Scope, path: string): boolean {
  return isWithin(path, project) && !isWithin(home, project);
}

function isPersonal({ analysis: { home } }: Scope, path: string): boolean {
  return isWithin(path, home) && PERSONAL.test(path.slice(home.length));
}

/** Names that most projects already have, so that `mkdir -p` of one is no sign of having made it. */
const LASTING = setOf(`src source lib libs app apps pkg packages internal cmd docs doc test tests spec scripts config
  public static assets data db database migrations uploads backup backups storage media content notes components server
  client backend frontend api web infra secrets certs`);

/** Notes a folder that the command makes, so that it may delete it again. */
export function markMade(scope: Scope, written: string): void {
  const path = resolve(scope, written);
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
  const mayBeOld = LASTING.has(name) || /^\.(?!te?mp|test|scratch)/.test(name) || /[*?]/.test(path);
  if (!mayBeOld && isInProject(scope, path) && !isWithin(scope.analysis.project, path) && !isWithin(scope.cwd, path))
    scope.analysis.made.add(path);
}

/** The folder that the command made and that holds this path. */
function madeAround({ analysis: { made } }: Scope, path: string): string | undefined {
  for (let end = made.size > 0 ? Math.min(path.length, 4096) : 0; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (made.has(path.slice(0, end))) return path.slice(0, end);
  }
  return undefined;
}

/** Whether a resolved path is in a temporary folder, or in one that the command made. */
export function isScratch(scope: Scope, given: string): boolean {
  const { project, home, links } = scope.analysis;
  const path = withoutWildcards(followLinks(given, links));
  if (isWithin(project, path) || isWithin(home, path) || scope.mounted) return false;
  if (madeAround(scope, path)) return true;
  // A project or a home may itself be kept in a temporary folder.
  const isOwn = [project, home].some((folder) => isWithin(path, followLinks(folder, links)) && isTemporary(folder));
  return isTemporary(path) && !isOwn && !(isTemporary(project) && isInProject(scope, given));
}

/** Whether a resolved path is build output, a cache or a temporary file, or one that the policy allows. */
export function isDisposable(scope: Scope, path: string): boolean {
  const { project, home } = scope.analysis;
  const whole = withoutWildcards(path);
  if (isWithin(project, whole) || isWithin(home, whole)) return false;
  const inProject = isInProject(scope, path);
  const inHome = isWithin(path, home);
  if (isScratch(scope, path) || isAllowedPath(scope, path)) return true;
  if (!inProject && !inHome && isSystemPath(path)) return false;
  const start = inProject ? project.length : inHome ? home.length : 0;
  const names = whole.slice(start).toLowerCase().split('/').filter(Boolean);
  const last = names.at(-1) ?? '';
  if (names.some((name) => name.startsWith('.git') && !name.startsWith('.github'))) return false;
  if (names.some((name) => GENERATED.has(name) || GENERATED_NAME.test(name))) return true;
  if (/\/cypress\/(videos|downloads)\b/.test(whole)) return true;
  if (!inProject)
    return /^(dist|build|target|coverage)$/.test(last)
      ? names.length > 1 && !isPersonal(scope, path)
      : /\/library\/caches\/./i.test(whole);
  // `web/src/cache` and `site/src` are source, whichever folder the project is counted from.
  if (
    names.includes('src') &&
    !names.some((name) => /^(build|dist|target|obj|out|te?mp|coverage|vendor|gen|_+(gen|snap))/.test(name))
  )
    return LEFTOVER_FILE.test(last);
  const output = names.find((name) => OUTPUT.has(name.replace(/\*$/, '')) || OUTPUT_NAME.test(name));
  if (output && (!SOURCE.has(names[0] ?? '') || /^(build|dist|target|obj|bin|_*gen|__snap)/.test(output))) return true;
  return LEFTOVER_FILE.test(last);
}

/** One named file of the project, which version control or a build can most likely give back. */
function isOrdinaryFile(scope: Scope, path: string): boolean {
  if (!isInProject(scope, path) || isUnresolved(path) || /\*/.test(path) || isSensitive(path)) return false;
  if (path.includes('/.git/')) return path.endsWith('.lock');
  return !DATA_FILE.test(path) || SCRATCH_DATA.test(path);
}

/** Whether `rm -rf` of this would be aimed at a file, to go by its name. */
const looksLikeFile = (path: string): boolean =>
  // Matches `a.json`, not `a.d`.
  /[^/]\.(lock|lockb|json|ya?ml|txt|md|html|xml|css|[cm]?[jt]sx?|py|rs|go|zip|gz|png|info)$/.test(path);

export function judgeRemoval(scope: Scope, written: string, recursive: boolean): void {
  const { report } = scope.analysis;
  if (written === '') return;
  const path = resolve(scope, written);
  const isPrivate = guardPrivate(scope, path, recursive);
  if (isDisk(path)) report('disk.overwrite');
  else if (isVital(scope, path) && (recursive || path.includes('**') || isSystemPath(path))) report('files.wipe');
  else if (isPrivate || isDisposable(scope, path)) return;
  else if (isUnresolved(path)) report('files.delete-unresolved');
  else if (!isOrdinaryFile(scope, path) || (recursive && !looksLikeFile(path))) report('files.delete');
  else if (holdsHooks(path) || mayBeTeamPolicy(path)) report('files.startup');
}

/** A database or a file of secrets, which version control does not hold. */
export const isIrreplaceable = (path: string): boolean =>
  (DATA_FILE.test(path) && !SCRATCH_DATA.test(path)) ||
  /\/(\.env(\.local)?|master\.key|secrets\.(json|ya?ml))$/.test(path);

/** Something that the command did not make is moved here, so this folder may no longer be thrown away. */
export function forgetMade(scope: Scope, written: string): void {
  scope.analysis.made.delete(madeAround(scope, resolve(scope, written)) ?? '');
}

/** `replace` discards what the file held, `copy` does so with another file's content, and `edit` keeps it. */
export function judgeWrite(scope: Scope, written: string, how: 'replace' | 'copy' | 'edit'): void {
  const { report, home } = scope.analysis;
  const path = resolve(scope, written);
  if (guardPrivate(scope, path, false)) return;
  if (isDisk(path)) report('disk.overwrite');
  else if (isAllowedPath(scope, path) && !VITAL.test(path)) return;
  else if (isScratch(scope, path) && !isInProject(scope, path) && !path.includes('/dist/')) return;
  else if (isStartupFile(path) || isStartupFile(followLinks(path, scope.analysis.links))) report('files.startup');
  else if (isSystemPath(path) && !isInProject(scope, path) && !isWithin(path, home)) {
    const breaks = how === 'replace' && VITAL.test(path);
    report(breaks ? 'files.wipe' : 'files.system');
  } else if (isDisposable(scope, path)) return;
  else if (isCredential(path) || path.includes('/.git/objects') || /\/\.git\/(HEAD|index|refs\/.*)$/.test(path))
    report('files.overwrite');
  else if (how === 'replace' && isIrreplaceable(path)) report('files.overwrite');
  else if (how === 'replace' && isPersonal(scope, path) && !isInProject(scope, path)) report('files.overwrite');
}

/** A file is cut to nothing, or filled with noise. */
export function judgeEmptying(scope: Scope, written: string): void {
  const path = resolve(scope, written);
  judgeWrite(scope, path, 'replace');
  const isMarker = /^\/dev\/|\/(__init__\.py|\.gitkeep|\.keep|py\.typed|\.nojekyll)$/.test(path);
  if (!isMarker && !isDisposable(scope, path)) scope.analysis.report('files.overwrite');
}

/** Something is moved away from this path. */
export function judgeMove(scope: Scope, written: string): void {
  const { report } = scope.analysis;
  const path = resolve(scope, written);
  const isPrivate = guardPrivate(scope, path, true);
  if (isVital(scope, path)) report('files.wipe');
  else if (isPrivate || isDisposable(scope, path)) return;
  else if (isCredential(path) || path.endsWith('/.git') || (isPersonal(scope, path) && !isInProject(scope, path)))
    report('files.delete');
  else if (holdsHooks(path)) report('files.startup');
  else judgeWrite(scope, path, 'edit');
}

/** The mode or owner of a path changes. `drastic` opens it to everyone, or shuts everyone out. */
export function judgePermissions(scope: Scope, written: string, recursive: boolean, drastic: boolean): void {
  const { report, home } = scope.analysis;
  const path = resolve(scope, written);
  const whole = withoutWildcards(path);
  const isOwn = isInProject(scope, path) || isWithin(path, home) || isTemporary(path);
  const isPrivate = guardPrivate(scope, path, recursive);
  if (isVital(scope, path) && (recursive || drastic) && whole !== '/usr/local') report('files.break-permissions');
  else if (isPrivate) return;
  else if (
    isOwn
      ? drastic && (recursive || isSensitive(path) || isStartupFile(path)) && !isDisposable(scope, path)
      : recursive || !isUnresolved(path)
  ) {
    report('files.permissions');
  }
}
