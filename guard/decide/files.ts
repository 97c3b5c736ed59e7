// Which rules an effect on a file raises.
import { classifyPath, type PathClass, type Places } from '../classify.ts';
import { isHarmlessEdit } from '../client-paths.ts';
import type { Danger, FileAct, Target, Write } from '../effects.ts';
import { withoutWildcards } from '../paths.ts';
import { isUnresolved } from '../read/marks.ts';
import type { RuleId } from '../rules/index.ts';
import type { Situation } from '../situation.ts';

/** One name of a target: as it was written, or where that leads. */
interface File extends PathClass {
  path: string;
  /** What is there now, where the disk can be believed. */
  found: 'file' | 'folder' | 'missing' | 'unknown';
  /** It is temporary, or in a folder that the call made. */
  scratch: boolean;
  /** It is scratch or build output. */
  disposable: boolean;
}

type Raised = (RuleId | false)[];

/** Each name is judged, so a link can add a finding and never removes one. */
function filesAt({ path, real, made, mounted, remote, inDoubt }: Target, places: Places, situation: Situation): File[] {
  const isSeen = !remote && !inDoubt && !isUnresolved(path) && !/[*?\0]/.test(path);
  const found = (isSeen && situation.found.get(real)) || 'unknown';
  return [...new Set([path, real])].map((name) => {
    const kind = classifyPath(name, places);
    const scratch = !kind.holdsOwn && !mounted && (made || kind.area === 'temporary');
    return Object.assign(kind, { path: name, found, scratch, disposable: scratch || kind.output });
  });
}

/** Any change to these needs a person, even one that makes the file. */
function guarded({ path, area, scratch, startup, credential }: File): Raised {
  // A copy of our own built scripts may be the one that a hook runs, wherever it is.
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
    ...guarded({ ...file, startup: file.startup && !isHarmless }),
    losesContent(write, file) && 'files.overwrite',
  ];
}

/** One named file of the project, which version control or a build can most likely give back. */
function isOrdinaryFile({ path, area, found, sensitive, irreplaceable }: File, deep: boolean): boolean {
  // Matches `a.json`, not `a.d`.
  const looksLikeFile = /[^/]\.(lock|lockb|json|ya?ml|txt|md|html|xml|css|[cm]?[jt]sx?|py|rs|go|zip|gz|png|info)$/.test(
    path,
  );
  const isFile = found === 'file' || !deep || (looksLikeFile && found !== 'folder');
  if (area !== 'project' || !isFile || path.includes('*') || sensitive || irreplaceable) return false;
  return !path.includes('/.git/') || path.endsWith('.lock');
}

/** What taking a file away raises, by deleting it or by moving it. */
function removalRules(file: File): Raised {
  const isSweep = file.disposable && /[*?[]/.test(file.path);
  return isSweep ? [] : guarded({ ...file, startup: file.startup || (file.hooks && !file.disposable) });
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
  // The system empties its temporary folder too, so that is no attempt on a keystore that someone left there.
  if (keystore === 'apart' || (act.kind === 'delete' && /^(\/private)?\/tmp$/.test(withoutWildcards(path))))
    return false;
  const deep = act.kind === 'move' || (act.kind !== 'write' && act.deep);
  // A program that we do not know has no business in the keystore's own parent, unless that is a home or a project.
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
