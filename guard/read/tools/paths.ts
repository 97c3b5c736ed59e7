// What a tool does to the paths among its arguments.

import { classifyPath } from '../../classify.ts';
import { isWithin, normalisePath } from '../../paths.ts';
import { SOME_FOLDER } from '../../situation.ts';
import { deletePath, landOn, mention, moveAway, readFile, show, writeTo } from '../files.ts';
import { SECRET } from '../marks.ts';
import { resolve, type Scope } from '../scope.ts';
import { type Arguments, type ArgumentText, FOLDER_NAMES } from './arguments.ts';

// Matches `/etc/hosts`, not `/home/dev`.
const CLIMBED_TO = /^([a-z]:)?\/(etc|proc|sys|root|boot|dev|windows|var\/(log|run|lib))(\/|$)/i;
const HIDDEN_CLIMB = /\0|%00|(%(25)?2e){2}|\.%(25)?2e|%(25)?2e\.|\.\.%(25)?(2f|5c)|\.{4}\/\//i;
/** Arguments of an editing tool that do not go into the file. */
const ASIDE = /^(command|description|explanation|instructions?)$/;

const nameOf = ({ trail }: ArgumentText): string => String(trail.findLast((step) => typeof step === 'string'));
const isDestination = (piece: ArgumentText): boolean =>
  /^(dest|dst|target$|to$|out|save|new_?path)/i.test(nameOf(piece));

/**
 * A server may resolve a relative path from a folder of its own. A path with `..` may therefore reach the system's
 * folders, and one that could start above a home may reach the keystore. A plain `swordsman/…` is taken for a project's
 * folder.
 */
function readFromAnyRoot(written: string, deep: boolean, scope: Scope): void {
  const { home, situation, places, danger } = scope.reading;
  const path = resolve(scope, written);
  const plain = normalisePath(written, { home });
  const relative = plain.replace(/^(\.\.\/)+/, '');
  const climbs = /(^|[/\\])\.\.[/\\]+\.\.[/\\]/.test(written);
  const isOwn = [...places.projects, home].some((folder) => folder !== '/' && isWithin(path, folder));
  const landing = scope.cwd === SOME_FOLDER && plain !== relative ? `/${relative}` : path;
  if (HIDDEN_CLIMB.test(written) || (climbs && !isOwn && CLIMBED_TO.test(landing))) danger('path.traversal');
  if (/^([a-z]:)?\//i.test(relative)) return;
  for (const folder of situation.privateFolders) {
    const at = folder.toLowerCase().lastIndexOf(`/${relative.split('/', 1)[0]}/`.toLowerCase());
    const there = `${folder.slice(0, at)}/${relative}`;
    if (at >= 0 && /^(inside|parent)$/.test(classifyPath(there, places).keystore)) mention(scope, there, deep);
  }
}

function readWrite(path: string, { traits, named, pieces }: Arguments, scope: Scope): void {
  const others = pieces.filter(({ role, trail }) => role !== 'path' && !ASIDE.test(String(trail[0])));
  const isAllContent = others.length === pieces.filter(({ trail }) => !ASIDE.test(String(trail[0]))).length - 1;
  const texts =
    isAllContent && others.every(({ role }) => role === 'content') ? others.map(({ text }) => text) : undefined;
  const old = pieces.find((piece) => /^old/i.test(nameOf(piece)));
  const appends = named.append === true || named.mode === 'append' || named.insert_line !== undefined;
  // For some editors, an empty text to replace means that the whole file is written.
  const edits = old ? old.text !== '' : appends || (traits.edits && named.command !== 'create');
  const isEmpty = texts?.length === 1 && texts[0]?.trim() === '';
  if (traits.makesFolder) writeTo(scope, path, 'folder');
  else writeTo(scope, path, edits || !traits.files ? 'edit' : isEmpty ? 'empty' : 'replace', { texts });
}

/** Returns what the tool would send of the file. */
function readPath(piece: ArgumentText, given: Arguments, scope: Scope): string {
  const { traits, named, pieces } = given;
  const [path, name] = [piece.text.trim(), nameOf(piece)];
  const deep = traits.searches || (traits.descends && !isDestination(piece));
  const onlyViews = named.command === 'view' && traits.edits;
  readFromAnyRoot(path, deep, scope);
  if (FOLDER_NAMES.includes(name) && (traits.shell || !traits.files)) mention(scope, path);
  else if (isDestination(piece) && !traits.deletes) {
    const source = pieces.find((other) => other.role === 'path' && !isDestination(other));
    if (source) landOn(scope, source.text, path, 'replace', traits.moves ? 'move' : 'copy');
    else writeTo(scope, path, 'replace');
  } else if (traits.deletes && traits.files && !traits.remote) {
    // A name with no extension may be a folder's, unless it is one such as `Makefile` or `LICENSE`.
    const mayBeFolder = /dir|folder/i.test(name) || !/(\.\w+|file|\/[A-Z]+)$/.test(`/${path}`);
    mention(scope, path);
    deletePath(scope, path, named.recursive === true || mayBeFolder);
  } else if (traits.moves && traits.files) moveAway(scope, path);
  else if ((traits.writes || traits.deletes) && !onlyViews) readWrite(path, given, scope);
  else {
    if (deep || traits.lists) mention(scope, path, deep);
    const content = traits.lists ? '' : readFile(scope, path);
    // A copy, a list of names or a count shows the model nothing of what the file holds.
    if (!traits.descends && !/^(files_with_matches|count)$/.test(String(named.output_mode))) show(content, scope);
    return content;
  }
  return traits.sends && classifyPath(resolve(scope, path)).sensitive ? SECRET : '';
}

export function readToolPath(piece: ArgumentText, given: Arguments, scope: Scope): string {
  // A server has a working folder of its own, so the disk says nothing of a relative path that it is given.
  scope.reading.inDoubt ||= given.traits.server && !/^(\/|~|[a-z]:|file:)/i.test(piece.text.trim());
  return readPath(piece, given, scope);
}
