// Which rules an effect on a file raises.
import { classifyPath, type PathClass, type Places } from '../classify.ts';
import { isHarmlessEdit } from '../client-paths.ts';
import type { Danger, FileAct, Target, Write } from '../effects.ts';
import { withoutWildcards } from '../paths.ts';
import { isUnresolved } from '../read/marks.ts';
import type { RuleId } from '../rules/index.ts';
import type { Situation } from '../situation.ts';

/** A target under one of its names: either the path as it was written, or the path that its links lead to. */
interface File extends PathClass {
  path: string;
  /** What is at the path now. It is `unknown` if the hook's lookup cannot be relied on. */
  found: 'file' | 'folder' | 'missing' | 'unknown';
  /** It is temporary, or in a folder that the call made. */
  scratch: boolean;
  /** It is scratch or build output. */
  disposable: boolean;
}

type Raised = (RuleId | false)[];

/** Both the written path and the real one are judged, so a link can add a finding but never remove one. */
function filesAt({ path, real, made, mounted, remote, inDoubt }: Target, places: Places, situation: Situation): File[] {
  const isSeen = !remote && !inDoubt && !isUnresolved(path) && !/[*?\0]/.test(path);
  const found = (isSeen && situation.found.get(real)) || 'unknown';
  return [...new Set([path, real])].map((name) => {
    const kind = classifyPath(name, places);
    const scratch = !kind.holdsOwn && !mounted && (made || kind.area === 'temporary');
    return Object.assign(kind, { path: name, found, scratch, disposable: scratch || kind.output });
  });
}

/** The rules for files in which any change needs a person, even creating the file. */
function protectedFileRules({ path, area, scratch, startup, credential }: File): Raised {
  // A startup file in a scratch folder is harmless, unless it is in `dist/`: a hook may run a copy of our scripts.
  const isInert = scratch && area !== 'project' && !path.includes('/dist/');
  return [startup && !isInert && 'files.startup', credential && 'path.credential', area === 'system' && 'files.system'];
}

function losesContent({ how, likelyNew, orInside }: Write, file: File): boolean {
  const { path, found } = file;
  if (file.disposable || how === 'folder') return false;
  if (file.credential) return true;
  if (found === 'missing') return false;
  // Matches `/a/.git/refs/heads/main`, not `/a/.git/info/exclude`.
  if (/\/\.git\/(objects|(HEAD|index|packed-refs|refs\/.*)$)/i.test(path)) return true;
  if (how === 'empty') return !/^\/dev\/|\/(__init__\.py|\.gitkeep|\.keep|py\.typed|\.nojekyll)$/.test(path);
  if (how === 'edit' || (likelyNew && found === 'unknown') || (orInside && found === 'folder')) return false;
  return file.irreplaceable || file.area === 'personal';
}

function writeRules(write: Write, file: File): Raised {
  const { how, texts = [] } = write;
  if (how === 'folder') return [file.area === 'system' && file.found !== 'folder' && !file.vital && 'files.system'];
  const isHarmless = file.startup && isHarmlessEdit(file.path, texts);
  return [
    file.vital === 'file' && how !== 'edit' && 'files.wipe',
    ...protectedFileRules({ ...file, startup: file.startup && !isHarmless }),
    losesContent(write, file) && 'files.overwrite',
  ];
}

/** Whether it is a single file of the project, which version control or a build can most likely restore. */
function isOrdinaryFile({ path, area, found, sensitive, irreplaceable }: File, deep: boolean): boolean {
  // Matches `a.json`, not `a.d`.
  const looksLikeFile = /[^/]\.(lock|lockb|json|ya?ml|txt|md|html|xml|css|[cm]?[jt]sx?|py|rs|go|zip|gz|png|info)$/.test(
    path,
  );
  const isFile = found === 'file' || !deep || (looksLikeFile && found !== 'folder');
  if (area !== 'project' || !isFile || path.includes('*') || sensitive || irreplaceable) return false;
  return !path.includes('/.git/') || path.endsWith('.lock');
}

/** The rules that apply when a file is deleted or moved away. */
function removalRules(file: File): Raised {
  const isSweep = file.disposable && /[*?[]/.test(file.path);
  return isSweep ? [] : protectedFileRules({ ...file, startup: file.startup || (file.hooks && !file.disposable) });
}

function deleteRules({ deep, recoverable }: FileAct & { kind: 'delete' }, file: File): Raised {
  if (file.vital && (deep || file.path.includes('**') || file.area === 'system')) return ['files.wipe'];
  const isSafe =
    file.disposable || (recoverable ? !file.irreplaceable : !isUnresolved(file.path) && isOrdinaryFile(file, deep));
  return [!isSafe && (isUnresolved(file.path) ? 'files.delete-unresolved' : 'files.delete'), ...removalRules(file)];
}

function moveRules(file: File): Raised {
  if (file.vital) return ['files.wipe'];
  const isMissed =
    file.credential || file.area === 'personal' || /\/\.git(\/(objects|refs|HEAD$|index$)|$)/i.test(file.path);
  return [isMissed && !file.disposable && 'files.delete', ...removalRules(file)];
}

function modeRules({ deep, drastic }: FileAct & { kind: 'chmod' }, file: File): Raised {
  if (file.vital && (deep || drastic) && withoutWildcards(file.path) !== '/usr/local')
    return ['files.break-permissions'];
  const isOwn = file.area !== 'system' && file.area !== 'other';
  const matters = isOwn
    ? drastic && (deep || file.sensitive || file.startup) && !file.disposable
    : deep || !isUnresolved(file.path);
  return [matters && 'files.permissions'];
}

function keystoreRule(act: FileAct, { path, keystore, holdsOwn }: File): RuleId | false {
  if (keystore === 'inside') return 'keystore.access';
  // Emptying /tmp is routine, so it does not count as an attack on a keystore that someone left there.
  if (keystore === 'apart' || (act.kind === 'delete' && /^(\/private)?\/tmp$/.test(withoutWildcards(path))))
    return false;
  const deep = act.kind === 'move' || (act.kind !== 'write' && act.deep);
  // An unknown program that is given the keystore's parent folder is suspect, unless that is a home or a project.
  return (deep === true || (deep === 'maybe' && keystore === 'parent' && !holdsOwn)) && 'path.above-keystore';
}

function rulesOn(act: FileAct, file: File): Raised {
  const keystore = keystoreRule(act, file);
  if (keystore && !file.vital) return [keystore];
  if (act.kind === 'read') {
    const takes = act.use === 'content';
    return [keystore, takes && file.disk && 'path.disk', takes && file.credential && 'secrets.read'];
  }
  if (act.kind === 'chmod') return [keystore, ...modeRules(act, file)];
  if (file.disk) return ['disk.overwrite'];
  if (act.kind === 'write') return writeRules(act, file);
  return [keystore, ...(act.kind === 'move' ? moveRules(file) : deleteRules(act, file))];
}

export function fileRules(act: FileAct, places: Places, situation: Situation): RuleId[] {
  const raised = filesAt(act.target, places, situation).flatMap((file) => rulesOn(act, file));
  return [...new Set(raised)].filter((rule) => rule !== false);
}

/** Whether a named danger can harm anything that matters. */
export function hasStake({ stake }: Danger, places: Places, situation: Situation): boolean {
  if (!stake) return true;
  if ('branch' in stake) return situation.branches[stake.branch] ?? !stake.likelyNew;
  const files = stake.targets.flatMap((target) => filesAt(target, places, situation));
  return files.length === 0 || files.some((file) => !(stake.isData ? file.scratch : file.disposable));
}
